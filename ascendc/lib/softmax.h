#pragma once

// The softmax family. All of it computes in fp32, row by row.

#include <npusim/library_tilings.h>

#include "ascendc/lib/declare.h"

namespace AscendC {

enum class SoftmaxMode : uint8_t { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };

struct SoftmaxConfig {
  bool isCheckTiling = true;
  uint32_t oriSrcM = 0;
  uint32_t oriSrcK = 0;
  SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG;

// With padding, and then without.
struct SoftMaxShapeInfo {
  uint32_t srcM = 0;
  uint32_t srcK = 0;
  uint32_t oriSrcM = 0;
  uint32_t oriSrcK = 0;
};

struct SoftMaxParams {
  uint32_t srcM = 0;
  uint32_t srcK = 0;
  uint32_t oriSrcM = 0;
  uint32_t oriSrcK = 0;
  uint32_t loopCnt = 1;
  uint32_t splitMeanCnt = 8;
  float alpha = 0.9375F;
};

}  // namespace AscendC

namespace npusim::api::library {

// Grad and GradFront take their gradient in `other`.
enum class SoftmaxKind : uint8_t { Plain, Log, Simple, Flash, FlashV2, FlashV3, Grad, GradFront };

struct Softmax {
  SoftmaxKind kind;
  Tensor dst;
  Tensor src;
  Tensor tmp;
  const SoftMaxTiling& tiling;
  AscendC::SoftMaxShapeInfo shape;
  bool is_nz = false;
  AscendC::SoftmaxConfig config;
  Tensor sum;
  Tensor max;
  bool is_update = false;
  Tensor exp_max;
  Tensor earlier_sum;
  Tensor earlier_max;
  Tensor other;  // FlashV2's maximum of this tile alone, FlashV3's mean, or the gradient
  Tensor earlier_mean;
  const AscendC::SoftMaxParams* params = nullptr;
};

NPUSIM_USES("vector") void softmax(const Softmax& call);
NPUSIM_USES("vector") void softmax_in_registers(const Softmax& call);
NPUSIM_USES("vector")
bool adjust_softmax(const Tensor& result, const Tensor& max, uint32_t from, float to,
                    const AscendC::SoftMaxShapeInfo& shape, bool is_nz, bool is_packed);

// The shape that a call is given, or else the one that its source carries.
template <class T>
AscendC::SoftMaxShapeInfo shape_of(const AscendC::SoftMaxShapeInfo& given, const AscendC::LocalTensor<T>& src,
                                   bool is_nz) {
  if (given.srcM != 0 && given.srcK != 0) return given;
  const AscendC::ShapeInfo info = src.GetShapeInfo();
  if (info.shapeDim < 2 || is_nz) return given;
  AscendC::SoftMaxShapeInfo shape{1, info.shape[info.shapeDim - 1]};
  for (int axis = 0; axis + 1 < info.shapeDim; ++axis) shape.srcM *= info.shape[axis];
  if (info.originalShapeDim > 0) shape.oriSrcK = info.originalShape[info.originalShapeDim - 1];
  return shape;
}

}  // namespace npusim::api::library

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_RUN(Kind, is_nz, ...)                                                       \
  NPUSIM_TAKES(softmax, T, half, float);                                                   \
  NPUSIM_BODY_OF(softmax)({npusim::api::library::SoftmaxKind::Kind, dst, src, tmp, tiling, \
                           npusim::api::library::shape_of(shape, src, is_nz), is_nz, __VA_ARGS__})
#define NPUSIM_SHAPE (const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {})
#define NPUSIM_OPTIONS bool isReuseSource = false, bool isBasicBlock = false
#define NPUSIM_NZ_OPTIONS NPUSIM_OPTIONS, bool isDataFormatNZ = false, const SoftmaxConfig &config = SOFTMAX_DEFAULT_CFG
#define NPUSIM_ROWS(Data, Sums) \
  const LocalTensor<Data>&dst, const LocalTensor<Sums>&sum, const LocalTensor<Sums>&max, const LocalTensor<Data>&src
#define NPUSIM_EARLIER(Data, Sums) \
  const LocalTensor<Data>&expMax, const LocalTensor<Sums>&inSum, const LocalTensor<Sums>&inMax

// Each has a form in which all tensors have one type, and one for half data with float sums and maxima.
#define NPUSIM_FAMILY(Data, Sums)                                                                                    \
  NPUSIM_LIBRARY_CALL((template <class T, NPUSIM_NZ_OPTIONS> void SoftMax), (NPUSIM_ROWS(Data, Sums)), NPUSIM_SHAPE, \
                      NPUSIM_RUN(Plain, isDataFormatNZ, config, sum, max))                                           \
  NPUSIM_LIBRARY_CALL((template <class T, NPUSIM_NZ_OPTIONS> void SimpleSoftMax), (NPUSIM_ROWS(Data, Sums)),         \
                      NPUSIM_SHAPE, NPUSIM_RUN(Simple, isDataFormatNZ, config, {}, {}, false, {}, sum, max))         \
  NPUSIM_LIBRARY_CALL((template <class T, NPUSIM_OPTIONS> void SoftmaxFlash),                                        \
                      (NPUSIM_ROWS(Data, Sums), NPUSIM_EARLIER(Data, Sums)),                                         \
                      (const SoftMaxTiling& tiling, bool isUpdate = false, const SoftMaxShapeInfo& shape = {}),      \
                      NPUSIM_RUN(Flash, false, {}, sum, max, isUpdate, expMax, inSum, inMax))                        \
  NPUSIM_LIBRARY_CALL((template <class T, bool isUpdate = false, NPUSIM_NZ_OPTIONS> void SoftmaxFlashV2),            \
                      (NPUSIM_ROWS(Data, Sums), NPUSIM_EARLIER(Data, Sums)), NPUSIM_SHAPE,                           \
                      NPUSIM_RUN(FlashV2, isDataFormatNZ, config, sum, max, isUpdate, expMax, inSum, inMax))
NPUSIM_FAMILY(T, T)
NPUSIM_FAMILY(half, float)

NPUSIM_LIBRARY_CALL((template <class T, NPUSIM_OPTIONS, const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG>
                     void SoftMax),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src), NPUSIM_SHAPE,
                    NPUSIM_RUN(Plain, false, config))

NPUSIM_LIBRARY_CALL((template <class T, bool isUpdate = false, NPUSIM_NZ_OPTIONS> void SoftmaxFlashV2),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& tileMax, const LocalTensor<T>& sum,
                     const LocalTensor<T>& max, const LocalTensor<T>& src, NPUSIM_EARLIER(T, T)),
                    NPUSIM_SHAPE,
                    NPUSIM_RUN(FlashV2, isDataFormatNZ, config, sum, max, isUpdate, expMax, inSum, inMax, tileMax))

NPUSIM_LIBRARY_CALL((template <class T, class U, bool isUpdate = false, NPUSIM_NZ_OPTIONS> void SoftmaxFlashV3),
                    (const LocalTensor<T>& dst, const LocalTensor<U>& mean, const LocalTensor<U>& sum,
                     const LocalTensor<U>& max, const LocalTensor<T>& src, const LocalTensor<T>& expMax,
                     const LocalTensor<U>& inMean, const LocalTensor<U>& inSum, const LocalTensor<U>& inMax),
                    (const SoftMaxTiling& tiling, const SoftMaxParams& params), NPUSIM_TAKES(SoftmaxFlashV3, T, half);
                    NPUSIM_TAKES(the statistics of SoftmaxFlashV3, U, float); NPUSIM_AS_ON_A2(SoftmaxFlashV3);
                    const SoftMaxShapeInfo shape{params.srcM, params.srcK, params.oriSrcM, params.oriSrcK};
                    NPUSIM_RUN(FlashV3, false, {}, sum, max, isUpdate, expMax, inSum, inMax, mean, inMean, &params))

#define NPUSIM_GRADIENT (const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src)
#define NPUSIM_RUN_GRADIENT(Kind) NPUSIM_RUN(Kind, isDataFormatNZ, {}, {}, {}, false, {}, {}, {}, grad)
NPUSIM_LIBRARY_CALL((template <class T, bool isReuseSource = false, bool isDataFormatNZ = false> void SoftmaxGrad),
                    NPUSIM_GRADIENT,
                    (const SoftMaxTiling& tiling, bool isFront = false, const SoftMaxShapeInfo& shape = {}),
                    if (isFront) { NPUSIM_RUN_GRADIENT(GradFront); } else { NPUSIM_RUN_GRADIENT(Grad); })
NPUSIM_LIBRARY_CALL((template <class T, bool isBasicBlock = false, bool isDataFormatNZ = false> void SoftmaxGradFront),
                    NPUSIM_GRADIENT, NPUSIM_SHAPE, NPUSIM_RUN_GRADIENT(GradFront))
// NOLINTEND(bugprone-macro-parentheses)

// The logarithm is to the base 10.
template <class T, bool isReuseSource = false, bool isDataFormatNZ = false>
void LogSoftMax(NPUSIM_ROWS(T, T), const LocalTensor<uint8_t>& tmp, const LogSoftMaxTiling& tiling,
                const SoftMaxShapeInfo& shape = {}) {
  NPUSIM_RUN(Log, isDataFormatNZ, {}, sum, max);
}

#undef NPUSIM_RUN_GRADIENT
#undef NPUSIM_GRADIENT
#undef NPUSIM_FAMILY
#undef NPUSIM_EARLIER
#undef NPUSIM_ROWS
#undef NPUSIM_NZ_OPTIONS
#undef NPUSIM_OPTIONS
#undef NPUSIM_SHAPE
#undef NPUSIM_RUN

// Fills with `to` each row whose maximum has the bits `from`, and returns whether there was one.
template <class T, class U, bool isDataFormatNZ = false, uint8_t stepSizeMode = 0>
bool AdjustSoftMaxRes(const LocalTensor<T>& result, const LocalTensor<U>& max, uint32_t from, npusim::api::Scalar<T> to,
                      const SoftMaxShapeInfo& shape) {
  NPUSIM_TAKES(AdjustSoftMaxRes, T, half, float);
  NPUSIM_TAKES(AdjustSoftMaxRes, U, half, float);
  NPUSIM_AS_ON_A2(AdjustSoftMaxRes);
  return npusim::api::library::adjust_softmax(result, max, from, static_cast<float>(to), shape, isDataFormatNZ,
                                              stepSizeMode != 0);
}

// The tilings that a kernel can work out for itself.

constexpr SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(uint32_t rows, uint32_t columns, uint32_t dataTypeSize,
                                                     uint32_t sumTypeSize, uint32_t tmpBytes, bool /*isUpdate*/ = false,
                                                     bool /*isBasicBlock*/ = false, bool isDataFormatNZ = false,
                                                     bool isFlashOutputBrc = false) {
  const auto need = npusim::scratch::softmax(rows, columns, dataTypeSize < 4 || isDataFormatNZ, isFlashOutputBrc);
  return npusim::scratch::softmax_tiling(rows, columns, sumTypeSize, need, tmpBytes);
}

constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t dataTypeSize,
                                                 uint32_t sumTypeSize, uint32_t tmpBytes, bool isUpdate = false,
                                                 bool isBasicBlock = false, bool isDataFormatNZ = false,
                                                 bool isFlashOutputBrc = false) {
  return SoftMaxFlashV2TilingFuncImpl(shape.srcM, shape.srcK, dataTypeSize, sumTypeSize, tmpBytes, isUpdate,
                                      isBasicBlock, isDataFormatNZ, isFlashOutputBrc);
}

}  // namespace AscendC
