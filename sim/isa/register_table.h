#pragma once

// The types that each register instruction takes, and what it costs.

#include <string_view>

#include "sim/config/register_classes.h"
#include "sim/isa/register_codes.h"
#include "sim/isa/type_set.h"

namespace npusim::isa {

struct RegisterInfo {
  RegisterCode code;
  std::string_view name;
  RegisterClass on_floats;
  RegisterClass on_integers;
  TypeSet types;  // of the source
  // How many instructions the toolkit spends on a pair of registers with 64-bit lanes; 0 if the chip has the type.
  std::uint8_t steps_64bit = 0;
};

const RegisterInfo& info_of(RegisterCode code);
// About how many instructions the toolkit puts around the chip's own, for what that alone cannot do.
std::uint8_t extra_steps(RegisterCode code, DType type, bool keeps_subnormals, bool is_precise);
TypeSet register_casts_from(DType source);

constexpr DType unsigned_type(Bytes bytes) {
  return bytes == 1 ? DType::Uint8 : bytes == 2 ? DType::Uint16 : bytes == 4 ? DType::Uint32 : DType::Uint64;
}

}  // namespace npusim::isa
