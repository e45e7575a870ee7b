#pragma once

// The extreme numbers of each type, as scalars and as fillings for a tensor.

#include <limits>

#include "ascendc/api/vector_move.h"

namespace AscendC {

template <class T>
struct NumericLimits {
 private:
  static constexpr bool is_half = std::is_same_v<T, half>;
  static constexpr bool is_short_float = is_half || std::is_same_v<T, bfloat16_t>;

 public:
// The host's library knows all but the 16-bit floats.
#define NPUSIM_LIMIT(Name, half_bits, bfloat16_bits, usual)   \
  static constexpr T Name() {                                 \
    if constexpr (is_short_float) {                           \
      constexpr uint16_t bits[] = {half_bits, bfloat16_bits}; \
      return std::bit_cast<T>(bits[is_half ? 0 : 1]);         \
    } else {                                                  \
      return usual;                                           \
    }                                                         \
  }                                                           \
  static void Name(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, Name(), count); }
  NPUSIM_LIMIT(Max, 0x7BFF, 0x7F7F, std::numeric_limits<T>::max())
  NPUSIM_LIMIT(Lowest, 0xFBFF, 0xFF7F, std::numeric_limits<T>::lowest())
  NPUSIM_LIMIT(Min, 0x0400, 0x0080, std::numeric_limits<T>::min())
  NPUSIM_LIMIT(DeNormMin, 1, 1, std::numeric_limits<T>::denorm_min())
  NPUSIM_LIMIT(Infinity, 0x7C00, 0x7F80, std::numeric_limits<T>::infinity())
  NPUSIM_LIMIT(NegativeInfinity, 0xFC00, 0xFF80, -std::numeric_limits<T>::infinity())
  NPUSIM_LIMIT(QuietNaN, 0x7E00, 0x7FC0, std::numeric_limits<T>::quiet_NaN())
  NPUSIM_LIMIT(SignalingNaN, 0x7D00, 0x7FA0, std::numeric_limits<T>::signaling_NaN())
#undef NPUSIM_LIMIT
};

}  // namespace AscendC
