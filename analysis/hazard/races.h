#pragma once

#include <map>
#include <vector>

#include "analysis/hazard/race_report.h"
#include "analysis/hazard/scalar_caches.h"

namespace npusim::hazard {

// Compares each access with the history of its bytes.
class Races {
 public:
  Races(Order& order, const Buffers& buffers, const FlagLedger& flags, Findings& findings)
      : order_(order), buffers_(buffers), flags_(flags), findings_(findings), caches_(order, buffers, findings) {}

  void begin_launch(const Machine& machine);
  void begin_block(CoreId core);
  void check(const isa::Operation& operation, const StepRef& step, const Touches& touches);
  void flush(const isa::CacheFlush& op, const StepId& id) { caches_.flush(op, id); }
  void end_block(CoreId core) { caches_.end_block(core); }

  // What the host does between launches.
  void check_result(const Address& address, Bytes bytes);
  void overwrite(const Address& address, Bytes bytes);
  void forget(TensorId tensor);

 private:
  struct Read {
    StepRef step;
    Touch touch;
  };
  struct Tensor {
    HistoryMap histories;
    // Most tensors are only ever read. Their reads are set aside, and entered only if a write comes.
    std::vector<Read> early_reads;
  };

  void enter_in_gm(const StepRef& step, const Touch& touch);
  void enter(const StepRef& step, const Touch& touch, HistoryMap& histories);
  HistoryId advance(HistoryId old, const StepRef& step, const Touch& touch, Bytes offset, Bytes bytes);
  HistoryId after_write(const History& past, const StepRef& step, const std::vector<Visit>& rivals);
  HistoryId after_read(const History& past, const Visit& visit);
  void report(const Race& race) { hazard::report(race, order_, buffers_, flags_, findings_); }
  bool is_safe(const Visit& earlier, const Visit& later, Space space);

  Order& order_;
  const Buffers& buffers_;
  const FlagLedger& flags_;
  Findings& findings_;
  ScalarCaches caches_;
  HistoryPool pool_;
  std::map<TensorId, Tensor> tensors_;
  PerCore<std::array<HistoryMap, space_count>> on_chip_;

  // What the touch being entered has made of each history that it met.
  std::vector<HistoryId> successors_;
  std::vector<HistoryId> met_;
  isa::AtomicOp atomic_ = isa::AtomicOp::None;  // of the instruction in hand
  HistoryId overwritten_ = untouched;
};

}  // namespace npusim::hazard
