#include "sim/memory/core_memory.h"

#include "sim/isa/footprint.h"

namespace npusim {

std::uint8_t* CoreMemory::at(const Address& address) {
  if (address.space == Space::Gm) return global_.bytes(address.tensor).data() + address.offset;
  std::vector<std::uint8_t>& memory = address.space == Space::Ub && (sub_block_ | address.sub_block) != 0
                                          ? cluster_->second_ub
                                          : cluster_->spaces[index_of(address.space)];
  if (memory.empty()) memory.resize(static_cast<std::size_t>(capacity(address.space) + 2 * repeat_bytes));
  return memory.data() + address.offset;
}

Bytes CoreMemory::capacity(Space space) const {
  return space == Space::Ub ? architecture().addressable_ub(machine_.ub_bytes) : isa::capacity_of(machine_, space);
}

}  // namespace npusim
