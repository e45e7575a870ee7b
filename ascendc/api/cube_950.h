#pragma once

// The cube core's calls that only Ascend 950 has: MX products, strided image loads, and its form of Fixpipe.

#include "ascendc/api/cube.h"

namespace AscendC {

// The older way to ask for an MX product of 8-bit floats: in L0A and L0B they have these types.
struct mx_fp8_e4m3_t : fp8_e4m3fn_t {
  using IsMx = void;
};
struct mx_fp8_e5m2_t : fp8_e5m2_t {
  using IsMx = void;
};

// In blocks of 16 x 2 scales. X runs along m or n, and y along k.
struct LoadData2DMxParams {
  using Field = npusim::api::Field;

  constexpr LoadData2DMxParams() = default;
  constexpr LoadData2DMxParams(Field x_start, Field y_start, Field x_steps, Field y_steps, Field src_pitch,
                               Field dst_pitch)
      : xStartPosition(x_start),
        yStartPosition(y_start),
        xStep(x_steps),
        yStep(y_steps),
        srcStride(src_pitch),
        dstStride(dst_pitch) {}

  uint32_t xStartPosition = 0;
  uint32_t yStartPosition = 0;
  uint32_t xStep = 0;
  uint32_t yStep = 0;
  uint32_t srcStride = 0;
  uint32_t dstStride = 0;
};

struct LoadDataRepeatParamWithStride : LoadDataRepeatParam {
  constexpr LoadDataRepeatParamWithStride() = default;
  constexpr LoadDataRepeatParamWithStride(Field pitch, Field repeats, Field along_k, Field dst_pitch)
      : LoadDataRepeatParam(pitch, repeats, along_k), dstStride(dst_pitch) {}

  uint32_t dstStride = 0;  // fractals between the destination's strips
};

// In the source, strides count rows of 16 elements; in the destination, elements.
struct Nz2NdParams {
  using Field = npusim::api::Field;

  constexpr Nz2NdParams() = default;
  constexpr Nz2NdParams(Field matrices, Field src_pitch, Field dst_pitch)
      : ndNum(matrices), srcNdStride(src_pitch), dstNdStride(dst_pitch) {}

  uint32_t ndNum = 1;
  uint32_t srcNdStride = 0;
  uint32_t dstNdStride = 0;
};

struct Nz2DnParams {
  using Field = npusim::api::Field;

  constexpr Nz2DnParams() = default;
  constexpr Nz2DnParams(Field matrices, Field src_pitch, Field dst_pitch, Field src_row_pitch)
      : dnNum(matrices), srcNzMatrixStride(src_pitch), dstDnMatrixStride(dst_pitch), srcNzC0Stride(src_row_pitch) {}

  uint32_t dnNum = 1;
  uint32_t srcNzMatrixStride = 0;
  uint32_t dstDnMatrixStride = 0;
  uint32_t srcNzC0Stride = 0;
};

template <CO2Layout format>
struct TransformParams {
  using PARAMS = std::conditional_t<format == CO2Layout::NZ, uint8_t,
                                    std::conditional_t<format == CO2Layout::ROW_MAJOR, Nz2NdParams, Nz2DnParams>>;
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 {
  using Field = npusim::api::Field;

  constexpr FixpipeParamsArch3510() = default;
  constexpr FixpipeParamsArch3510(Field n, Field m, Field src_pitch, Field dst_pitch)
      : nSize(n), mSize(m), srcStride(src_pitch), dstStride(dst_pitch) {}

  uint32_t nSize = 0;
  uint32_t mSize = 0;
  uint32_t srcStride = 0;  // rows
  uint32_t dstStride = 0;  // elements, in every layout
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  bool reluEn = false;
  uint32_t unitFlag = 0;
  uint32_t dualDstCtl = 0;  // 1 halves the rows between the two vector cores, and 2 the columns
  bool subBlockId = false;
  typename TransformParams<format>::PARAMS params{};
  bool isChannelSplit = false;
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsC310 : FixpipeParamsArch3510<format> {
  using FixpipeParamsArch3510<format>::FixpipeParamsArch3510;
};

}  // namespace AscendC

namespace npusim::api {

// `operand` is the matrix in L0A or L0B that the scales belong to.
NPUSIM_USES("cube")
void load_scales(const Operand& operand, const Operand& scales, const AscendC::LoadData2DMxParams& params, Line line);

template <AscendC::CO2Layout format>
void fixpipe(const Operand& dst, const Operand& sums, const Operand* scales,
             const AscendC::FixpipeParamsArch3510<format>& given, Line line) {
  AscendC::FixpipeParamsV220 params{given.nSize,  given.mSize,    given.srcStride, given.dstStride,
                                    given.reluEn, given.quantPre, given.deqScalar};
  params.unitFlag = given.unitFlag;
  params.isChannelSplit = given.isChannelSplit;
  FixpipeExtras extras{given.dualDstCtl, given.subBlockId};
  if constexpr (format == AscendC::CO2Layout::ROW_MAJOR) {
    params.ndNum = given.params.ndNum;
    params.srcNdStride = given.params.srcNdStride;
    params.dstNdStride = given.params.dstNdStride;
  } else if constexpr (format == AscendC::CO2Layout::COLUMN_MAJOR) {
    params.ndNum = given.params.dnNum;
    params.srcNdStride = given.params.srcNzMatrixStride;
    params.dstNdStride = given.params.dstDnMatrixStride;
    extras.src_row_pitch = given.params.srcNzC0Stride;
  }
  fixpipe(dst, sums, scales, params, {format}, line, extras);
}

}  // namespace npusim::api

namespace AscendC {

template <class T, class U = T>
void LoadData(const LocalTensor<U>& dst, const LocalTensor<T>& src, const LocalTensor<fp8_e8m0_t>& scales,
              const LoadData2DParamsV2& params, const LoadData2DMxParams& scale_params, NPUSIM_CALLER) {
  npusim::api::load_matrix(dst.operand(), src.operand(), params, line);
  npusim::api::load_scales(dst.operand(), scales.operand(), scale_params, line);
}

void SetLoadDataRepeatWithStride(const LoadDataRepeatParamWithStride& params, NPUSIM_CALLER);

template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>
void LoadDataWithStride(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& params,
                        NPUSIM_CALLER) {
  npusim::api::load_3d(dst.operand(), src.operand(), params, npusim::api::to_bits(params.padValue), config, line, true);
}

template <class C, class A, class B>
void MmadMx(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b, const MmadParams& params,
            NPUSIM_CALLER) {
  npusim::api::mmad(c.operand(), a.operand(), b.operand(), nullptr, params, npusim::api::Product::Mx, line);
}
template <class C, class A, class B, class Bias>
void MmadMx(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b, const LocalTensor<Bias>& bias,
            const MmadParams& params, NPUSIM_CALLER) {
  const npusim::api::Operand start = bias.operand();
  npusim::api::mmad(c.operand(), a.operand(), b.operand(), &start, params, npusim::api::Product::Mx, line);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_FIXPIPE(Dst)                                                                                      \
  template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                       \
  void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const FixpipeParamsArch3510<config.format>& params, \
               NPUSIM_CALLER) {                                                                                  \
    npusim::api::fixpipe(dst.operand(), src.operand(), nullptr, params, line);                                   \
  }                                                                                                              \
  template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                       \
  void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,                \
               const FixpipeParamsArch3510<config.format>& params, NPUSIM_CALLER) {                              \
    const npusim::api::Operand table = scales.operand();                                                         \
    npusim::api::fixpipe(dst.operand(), src.operand(), &table, params, line);                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)
NPUSIM_FIXPIPE(GlobalTensor)
NPUSIM_FIXPIPE(LocalTensor)
#undef NPUSIM_FIXPIPE

}  // namespace AscendC
