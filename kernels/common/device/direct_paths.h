#pragma once

// Ascend 950's ways between a cube core and its two vector cores, which leave GM out.

#include "ascendc/ascend950.h"
#include "kernels/common/device/cube_tiles.h"

namespace npusim::cube {

inline constexpr std::uint8_t paired = 4;           // the cross-core mode
inline constexpr std::uint16_t second_vector = 16;  // a cube core adds this to an id

template <pipe_t pipe>
void tell_vectors(std::uint16_t id, NPUSIM_CALLER) {
  AscendC::CrossCoreSetFlag<paired, pipe>(id, line);
  AscendC::CrossCoreSetFlag<paired, pipe>(id + second_vector, line);
}

template <pipe_t pipe>
void await_vectors(std::uint16_t id, NPUSIM_CALLER) {
  AscendC::CrossCoreWaitFlag<paired, pipe>(id, line);
  AscendC::CrossCoreWaitFlag<paired, pipe>(id + second_vector, line);
}

inline constexpr AscendC::FixpipeConfig to_ub{AscendC::CO2Layout::ROW_MAJOR, true};

// Writes the upper half of an m by n tile of L0C to the first vector core's `dst`, and the lower to the second's.
template <class Sum>
void split_tile(const AscendC::LocalTensor<Sum>& dst, std::int64_t dst_pitch, const AscendC::LocalTensor<Sum>& src,
                std::int64_t m, std::int64_t n, std::uint8_t unit_flag, NPUSIM_CALLER) {
  AscendC::FixpipeParamsArch3510<AscendC::CO2Layout::ROW_MAJOR> params;
  params.nSize = round_up(n, fractal_side);
  params.mSize = round_up(m, 2);
  params.srcStride = round_up(m, fractal_side);
  params.dstStride = dst_pitch;
  params.unitFlag = unit_flag;
  params.dualDstCtl = 1;
  AscendC::Fixpipe<Sum, Sum, to_ub>(dst, src, params, line);
}

template <class T>
__ubuf__ T* in_ub(const AscendC::LocalTensor<T>& tensor) {
  return reinterpret_cast<__ubuf__ T*>(tensor.GetPhyAddr());  // NOLINT(performance-no-int-to-ptr): as the API has it
}

// From fp32 to every second 16-bit lane, starting with the first or the second.
inline constexpr AscendC::Reg::CastTrait to_even_lanes{AscendC::Reg::RegLayout::ZERO, AscendC::Reg::SatMode::NO_SAT,
                                                       AscendC::Reg::MaskMergeMode::ZEROING,
                                                       AscendC::RoundMode::CAST_RINT};
inline constexpr AscendC::Reg::CastTrait to_odd_lanes{AscendC::Reg::RegLayout::ONE, AscendC::Reg::SatMode::NO_SAT,
                                                      AscendC::Reg::MaskMergeMode::ZEROING,
                                                      AscendC::RoundMode::CAST_RINT};

}  // namespace npusim::cube
