#include "ascendc/api/saturation.h"

#include "ascendc/api/core_state.h"

namespace npusim::api {
namespace {

bool& saturation_flag(AscendC::SaturationMode mode) {
  constexpr std::array flags = {&isa::Saturation::floats, &isa::Saturation::integers, &isa::Saturation::casts};
  return state().modes.saturation.*flags[index_of(mode)];
}

}  // namespace

void set_saturation(AscendC::SaturationMode mode, bool is_on, Line line) {
  saturation_flag(mode) = is_on;
  state().issue(isa::SetRegisters{}, line);
}

bool saturates(AscendC::SaturationMode mode) { return saturation_flag(mode); }

}  // namespace npusim::api
