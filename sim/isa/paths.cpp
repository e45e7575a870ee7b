#include "sim/isa/paths.h"

namespace npusim::isa {

Bytes capacity_of(const Machine& machine, Space space) {
  const auto scales = [&](Path path, Bytes operand) {
    return machine.architecture().has(path) ? operand / bytes_per_mx_byte : 0;
  };
  switch (space) {
    case Space::Gm:
      return machine.hbm_bytes;
    case Space::Ub:
      return machine.ub_bytes;
    case Space::L1:
      return machine.l1_bytes;
    case Space::L0a:
      return machine.l0a_bytes;
    case Space::L0b:
      return machine.l0b_bytes;
    case Space::L0c:
      return machine.l0c_bytes;
    case Space::Bt:
      return machine.bt_bytes;
    case Space::Fb:
      return machine.fb_bytes;
    case Space::L0aMx:
      return scales(Path::L1ToL0aMx, machine.l0a_bytes);
    case Space::L0bMx:
      return scales(Path::L1ToL0bMx, machine.l0b_bytes);
    case Space::Ssb:
      break;
  }
  return machine.architecture().scalar_buffer_bytes;
}

}  // namespace npusim::isa
