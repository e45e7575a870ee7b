#pragma once

#include <map>
#include <vector>

#include "analysis/hazard/buffers.h"
#include "analysis/hazard/histories.h"

namespace npusim::hazard {

// A scalar unit reaches GM through a private write-back cache that nothing keeps coherent. This finds stores that stay
// in it, lines written back over another core's store or over a copy, and reads of a stale line.
class ScalarCaches {
 public:
  ScalarCaches(const Order& order, const Buffers& buffers, Findings& findings)
      : order_(order), buffers_(buffers), findings_(findings) {}

  void begin_launch(const Machine& machine);
  void access(const StepRef& step, const Address& address, bool is_write);
  // After access(), for a read of bytes that `write` is ordered before.
  void check_fresh(const Step& read, const Address& address, const Step& write) const;
  // Each finds a copy into GM that a write-back may undo: one met after the scalar store, and one met before it.
  void check_copy(const Step& copy, const isa::Pattern& written) const;
  void check_write_back(const Address& stored, const HistoryMap& histories, const HistoryPool& pool) const;
  void flush(const isa::CacheFlush& op, const StepId& id);
  void end_block(CoreId core);

 private:
  using LineId = std::pair<TensorId, std::int64_t>;
  struct Store {
    StepRef step;
    Address address;
    StepRef fill;
  };
  struct Fill {
    LineId line;
    StepRef step;      // the access that brought the line in
    Bytes offset = 0;  // of that access
  };
  struct Cache {
    std::vector<Fill> fills;  // direct-mapped
    std::map<LineId, std::vector<StepRef>> dirty;
  };

  LineId line_of(const Address& address) const { return {address.tensor, address.offset / line_bytes_}; }
  Fill& fill_of(CoreId core, const LineId& line) const;
  void check_sharing(const Store& store);
  void require_apart(const Step& copy, const Store& store) const;

  const Order& order_;
  const Buffers& buffers_;
  Findings& findings_;
  Bytes line_bytes_ = 1;
  std::size_t lines_ = 1;
  PerCore<Cache> caches_;
  std::map<LineId, Store> last_stores_;
};

}  // namespace npusim::hazard
