#pragma once

// The control register, CTRL. Most of its bits say what becomes of results that their type cannot hold.

#include "ascendc/api/language.h"
#include "sim/isa/vector_ops.h"

namespace AscendC {

enum class SaturationMode : uint8_t { FLOAT, INT, CAST, FLOAT8 };
enum class OverrideStrategy : uint8_t { USE_API, USE_GLOBAL };

}  // namespace AscendC

namespace npusim::api {

// Saturation is on while its bit is clear, but for INT while it is set.
constexpr int control_bit(AscendC::SaturationMode mode) {
  constexpr int bits[] = {48, 53, 59, 50};
  return bits[index_of(mode)];
}
// While it is clear, each conversion chooses for itself.
inline constexpr int global_saturation_bit = 60;

template <int first, int last>
constexpr uint64_t control_field() {
#if __NPU_ARCH__ == 3510
  static_assert(
      (first >= 6 && first <= last && last <= 10) ||
          (first == last && (first == 45 || first == 48 || first == 50 || first == 53 || first == 59 || first == 60)),
      "Ascend 950 offers bits 6 to 10, 45, 48, 50, 53, 59 and 60 of CTRL");
#elif defined(__NPU_ARCH__)
  static_assert(first == 48 && last == 48, "Atlas A2 offers only bit 48 of CTRL");
#endif
  return ((uint64_t{2} << (last - first)) - 1) << first;
}

uint64_t control();
void set_control(uint64_t field, uint64_t bits, Line line);
// For Ascend 950's Cast of tensors, which chooses to saturate.
isa::Saturation saturation_of_casts();

}  // namespace npusim::api

namespace AscendC {

template <SaturationMode mode>
void SetSaturationFlag(bool enabled, NPUSIM_CALLER) {
  constexpr uint64_t bit = uint64_t{1} << npusim::api::control_bit(mode);
  npusim::api::set_control(bit, enabled == (mode == SaturationMode::INT) ? bit : 0, line);
}
template <SaturationMode mode>
bool GetSaturationFlag() {
  return (npusim::api::control() >> npusim::api::control_bit(mode) & 1) == (mode == SaturationMode::INT ? 1 : 0);
}

template <int8_t startBit, int8_t endBit>
void SetCtrlSpr(int64_t value, NPUSIM_CALLER) {
  npusim::api::set_control(npusim::api::control_field<startBit, endBit>(), static_cast<uint64_t>(value) << startBit,
                           line);
}
template <int8_t startBit, int8_t endBit>
int64_t GetCtrlSpr() {
  return (npusim::api::control() & npusim::api::control_field<startBit, endBit>()) >> startBit;
}
template <int8_t startBit, int8_t endBit>
void ResetCtrlSpr(NPUSIM_CALLER) {
  SetCtrlSpr<startBit, endBit>(startBit == npusim::api::global_saturation_bit ? 1 : 0, line);
}

template <OverrideStrategy strategy, int8_t bit = npusim::api::global_saturation_bit>
void SetSaturationStrategy(NPUSIM_CALLER) {
  SetCtrlSpr<bit, bit>(static_cast<int64_t>(strategy), line);
}
template <int8_t bit = npusim::api::global_saturation_bit>
OverrideStrategy GetSaturationStrategy() {
  return static_cast<OverrideStrategy>(GetCtrlSpr<bit, bit>());
}

}  // namespace AscendC
