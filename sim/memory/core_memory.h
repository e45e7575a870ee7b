#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/config/machine.h"
#include "sim/isa/control_ops.h"
#include "sim/isa/vector_ops.h"
#include "sim/memory/global_memory.h"

namespace npusim {

// The bytes that one core's instructions can reach. An on-chip memory is allocated when first used, as zeros.
class CoreMemory {
 public:
  CoreMemory(const Machine& machine, const GlobalMemory& global) : machine_(machine), global_(global) {}

  // Addresses have passed the legality check. On-chip memories have one repeat of slack after their end.
  std::uint8_t* at(const Address& address);
  std::uint8_t* at(Space space, Bytes offset) { return at(Address{.offset = offset, .space = space}); }
  Bytes capacity(Space space) const;

  std::uint64_t& result(isa::ResultRegister which) { return results_[index_of(which)]; }
  std::array<std::uint8_t, isa::comparison_mask_bytes> comparison_mask{};
  std::vector<std::uint8_t> sparse_indices;  // two bits for each byte of L0B; empty until some are loaded

 private:
  const Machine& machine_;
  const GlobalMemory& global_;
  std::array<std::vector<std::uint8_t>, space_count> local_;
  std::array<std::uint64_t, isa::result_register_count> results_{};
};

}  // namespace npusim
