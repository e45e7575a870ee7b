#pragma once

#include <map>
#include <string>

#include "analysis/hazard/findings.h"
#include "analysis/hazard/order.h"
#include "analysis/hazard/touches.h"

namespace npusim::hazard {

// The tensors of a run and the buffers that each core has declared.
class Buffers {
 public:
  void begin_launch(const LaunchBegan& event);
  void declare(CoreId core, const isa::Allocation& allocation);
  // `last_issued` is the sequence number of the core's latest instruction.
  void release(CoreId core, std::int64_t last_issued);

  Bytes tensor_bytes(TensorId tensor) const { return tensors_.at(tensor).bytes; }
  BufferId id_of(CoreId core, const Address& address) const;
  // "tensor 'x'", "the VECIN queue buffer (add.cpp:12) at UB offset 512", or "UB".
  std::string name_of(CoreId core, const Address& address) const;
  // "bytes 0 to 31 of ", and the name. Bytes count from the start of what is named.
  std::string describe(CoreId core, const Address& address, Bytes bytes) const;

  // Reports an operand that begins in a buffer and ends outside it.
  void check_bounds(const Step& step, const Touches& touches, Findings& findings) const;

 private:
  // Views may overlap. One that lies inside another is left out, so these are in the order of their ends too.
  using Allocations = std::map<Bytes, isa::Allocation>;
  struct CoreBuffers {
    std::array<Allocations, space_count> spaces;
    // Pipes lag behind the scalar unit: instructions up to this one were issued under buffers since released.
    std::int64_t released_after = -1;
  };

  const isa::Allocation* holder_of(CoreId core, const Address& address) const;

  std::map<TensorId, TensorInfo> tensors_;
  PerCore<CoreBuffers> cores_;
};

}  // namespace npusim::hazard
