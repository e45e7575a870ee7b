#pragma once

#include <map>
#include <string>

#include "analysis/hazard/findings.h"
#include "analysis/hazard/order.h"
#include "analysis/hazard/touches.h"
#include "sim/memory/global_memory.h"

namespace npusim::hazard {

// The tensors of a run and the buffers that each core has declared. Pipes lag behind the scalar unit, which may have
// released a buffer by the time it is used, so each question names the step that asks it.
class Buffers {
 public:
  explicit Buffers(const GlobalMemory& memory) : memory_(memory) {}

  void begin_block(CoreId core) { cores_[core] = {}; }
  void declare(CoreId core, const isa::Allocation& allocation, Findings& findings);
  // `next` is the first instruction that the old buffers do not hold for.
  void release(const StepId& next);

  Bytes tensor_bytes(TensorId tensor) const { return memory_.size(tensor); }
  BufferId id_of(const StepId& user, const Address& address) const;
  // Where the on-chip buffer ends that the address lies in, if it lies in one.
  std::optional<Bytes> end_of_holder(const StepId& user, const Address& address) const;
  // "tensor 'x'", "the VECIN queue at UB offset 512 (declared at add.cpp:12)", or "UB".
  std::string name_of(const StepId& user, const Address& address) const;
  // "bytes 0 to 31 of ", and the name. Bytes count from the start of what is named.
  std::string describe(const StepId& user, const Address& address, Bytes bytes) const;

  // Reports an operand that belongs to a buffer and ends outside it.
  void check_bounds(const Step& step, const Touches& touches, Findings& findings) const;

 private:
  // Views may overlap. One that lies inside another is left out, so these are in the order of their ends too.
  using Allocations = std::map<Bytes, isa::Allocation>;
  using Layout = std::array<Allocations, space_count>;
  struct CoreBuffers {
    std::map<std::int64_t, Layout> layouts{{-1, {}}};  // by the first instruction that each holds for
  };

  const isa::Allocation* holder_of(const StepId& user, const Address& address) const;
  void report_overrun(const Step& step, const Touch& first, Bytes end, const isa::Allocation& holder,
                      Findings& findings) const;

  const GlobalMemory& memory_;
  PerCore<CoreBuffers> cores_;
};

}  // namespace npusim::hazard
