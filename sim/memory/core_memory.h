#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/config/machine.h"
#include "sim/isa/control_ops.h"
#include "sim/isa/vector_ops.h"
#include "sim/memory/global_memory.h"

namespace npusim {

// The on-chip memories of a cube core and its two vector cores.
struct ClusterMemory {
  std::array<std::vector<std::uint8_t>, space_count> spaces;  // with the first vector core's UB
  std::vector<std::uint8_t> second_ub;
};

// The bytes that one core's instructions can reach. An on-chip memory is allocated when first used, as zeros.
class CoreMemory {
 public:
  // `sub_block` is for a vector core, whose UB it chooses; a cube core's addresses do that.
  CoreMemory(const Machine& machine, const GlobalMemory& global,
             std::shared_ptr<ClusterMemory> cluster = std::make_shared<ClusterMemory>(), std::uint8_t sub_block = 0)
      : machine_(machine), global_(global), cluster_(std::move(cluster)), sub_block_(sub_block) {}

  const Architecture& architecture() const { return machine_.architecture(); }

  // Addresses have passed the legality check. On-chip memories have slack after their end: UB's reserved part, and two
  // repeats.
  std::uint8_t* at(const Address& address);
  std::uint8_t* at(Space space, Bytes offset) { return at(Address{.offset = offset, .space = space}); }
  Bytes capacity(Space space) const;

  std::uint64_t& result(isa::ResultRegister which) { return results_[index_of(which)]; }
  std::array<std::uint8_t, isa::comparison_mask_bytes> comparison_mask{};
  std::vector<std::uint8_t> sparse_indices;  // two bits for each byte of L0B; empty until some are loaded

 private:
  const Machine& machine_;
  const GlobalMemory& global_;
  std::shared_ptr<ClusterMemory> cluster_;
  std::uint8_t sub_block_;
  std::array<std::uint64_t, isa::result_register_count> results_{};
};

}  // namespace npusim
