#pragma once

// What becomes of results that their type cannot hold.

#include "ascendc/api/language.h"

namespace AscendC {

enum class SaturationMode : uint8_t { FLOAT, INT, CAST };

}  // namespace AscendC

namespace npusim::api {

void set_saturation(AscendC::SaturationMode mode, bool is_on, Line line);
bool saturates(AscendC::SaturationMode mode);

}  // namespace npusim::api

namespace AscendC {

template <SaturationMode mode>
void SetSaturationFlag(bool enabled, NPUSIM_CALLER) {
  npusim::api::set_saturation(mode, enabled, line);
}
template <SaturationMode mode>
bool GetSaturationFlag() {
  return npusim::api::saturates(mode);
}

// Bit 48 is clear while floating results saturate.
template <int8_t startBit, int8_t endBit>
void SetCtrlSpr(int64_t value, NPUSIM_CALLER) {
  static_assert(startBit == 48 && endBit == 48, "Atlas A2 offers only bit 48 of CTRL");
  SetSaturationFlag<SaturationMode::FLOAT>(value == 0, line);
}
template <int8_t startBit, int8_t endBit>
int64_t GetCtrlSpr() {
  static_assert(startBit == 48 && endBit == 48, "Atlas A2 offers only bit 48 of CTRL");
  return GetSaturationFlag<SaturationMode::FLOAT>() ? 0 : 1;
}

}  // namespace AscendC
