#pragma once

// The cube core: loads into L0A and L0B, the matrix product, and the fixpipe out of L0C.

#include "ascendc/api/cube_params.h"
#include "ascendc/api/tensor.h"

namespace npusim::api {

NPUSIM_USES("cube")
void load_2d(const Operand& dst, const Operand& src, const AscendC::LoadData2DParams& params, Line line);
NPUSIM_USES("cube")
void load_transposed(const Operand& dst, const Operand& src, const AscendC::LoadData2dTransposeParams& params,
                     Line line);
NPUSIM_USES("cube")
void load_3d(const Operand& dst, const Operand& src, const ImageWindow& window, uint32_t padding_bits,
             AscendC::IsResetLoad3dConfig config, Line line);
void set_load_padding(uint32_t bits, Line line);
NPUSIM_USES("cube")
void fill_local(const Operand& dst, uint32_t repeats, uint32_t units, uint32_t gap, uint64_t bits, Line line);
// `bias` and `scales` may be null.
NPUSIM_USES("cube")
void mmad(const Operand& sums, const Operand& a, const Operand& b, const Operand* bias,
          const AscendC::MmadParams& params, Line line);
NPUSIM_USES("cube")
void fixpipe(const Operand& dst, const Operand& sums, const Operand* scales, const AscendC::FixpipeParamsV220& params,
             bool row_major, Line line);
NPUSIM_USES("cube")
void copy_from_l0c(const Operand& dst, const Operand& src, const AscendC::DataCopyCO12DstParams& params, Line line);
NPUSIM_USES("cube") void refuse_on_cube(const char* message, Line line);
void set_fixpipe_scales(const Operand& scales, Line line);

}  // namespace npusim::api

namespace AscendC {

template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParams& params, NPUSIM_CALLER) {
  npusim::api::load_2d(dst.operand(), src.operand(), params, line);
}
template <class T>
void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const LoadData2DParams& params, NPUSIM_CALLER) {
  npusim::api::load_2d(dst.operand(), src.operand(), params, line);
}
template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& params,
              NPUSIM_CALLER) {
  npusim::api::load_3d(dst.operand(), src.operand(), params, npusim::api::to_bits(params.padValue), config, line);
}

template <class T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& params, NPUSIM_CALLER) {
  npusim::api::load_transposed(dst.operand(), src.operand(), params, line);
}

void SetFmatrix(uint16_t height, uint16_t width, npusim::api::PadList padding, FmatrixMode mode, NPUSIM_CALLER);

template <class T>
void SetLoadDataPaddingValue(T value, NPUSIM_CALLER) {
  npusim::api::set_load_padding(npusim::api::to_bits(value), line);
}

template <class T, class U = T>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<U>& params, NPUSIM_CALLER) {
  npusim::api::fill_local(dst.template ReinterpretCast<U>().operand(), params.repeatTimes, params.blockNum,
                          params.dstGap, npusim::api::to_bits(params.initValue), line);
}
template <class T, class U = T>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& params, NPUSIM_CALLER) {
  InitConstValue(dst, params, line);
}

template <class C, class A, class B>
void Mmad(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b, const MmadParams& params,
          NPUSIM_CALLER) {
  npusim::api::mmad(c.operand(), a.operand(), b.operand(), nullptr, params, line);
}
template <class C, class A, class B, class Bias>
void Mmad(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b, const LocalTensor<Bias>& bias,
          const MmadParams& params, NPUSIM_CALLER) {
  const npusim::api::Operand start = bias.operand();
  npusim::api::mmad(c.operand(), a.operand(), b.operand(), &start, params, line);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_FIXPIPE(Dst)                                                                                         \
  template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                          \
  void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params, NPUSIM_CALLER) {      \
    npusim::api::fixpipe(dst.operand(), src.operand(), nullptr, params, config.format != CO2Layout::NZ, line);      \
  }                                                                                                                 \
  template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                          \
  void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,                   \
               const FixpipeParamsV220& params, NPUSIM_CALLER) {                                                    \
    const npusim::api::Operand table = scales.operand();                                                            \
    npusim::api::fixpipe(dst.operand(), src.operand(), &table, params, config.format != CO2Layout::NZ, line);       \
  }                                                                                                                 \
  template <class T, class U>                                                                                       \
  void DataCopy(const Dst<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params, NPUSIM_CALLER) { \
    npusim::api::copy_from_l0c(dst.operand(), src.operand(), params, line);                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)
NPUSIM_FIXPIPE(GlobalTensor)
NPUSIM_FIXPIPE(LocalTensor)
#undef NPUSIM_FIXPIPE

enum class HF32Mode : uint8_t { DISABLE, ENABLE };
void SetHF32Mode(bool enabled, NPUSIM_CALLER);
inline void SetHF32Mode(HF32Mode mode, NPUSIM_CALLER) { SetHF32Mode(mode == HF32Mode::ENABLE, line); }

void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint16_t dstNdStride, NPUSIM_CALLER);
void SetFixpipePreQuantFlag(uint64_t scale, NPUSIM_CALLER);

template <class T, bool setRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& scales, bool /*isUnitFlag*/ = false, NPUSIM_CALLER) {
  static_assert(!setRelu, "npusim does not support SetFixPipeConfig with a ReLU table");
  npusim::api::set_fixpipe_scales(scales.operand(), line);
}

}  // namespace AscendC
