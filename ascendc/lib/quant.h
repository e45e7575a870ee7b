#pragma once

// Quantisation to int8, and the ways back from int32, int8 and int4.

#include "ascendc/api/scalar.h"
#include "ascendc/lib/declare.h"

namespace AscendC {

struct AscendQuantConfig {
  constexpr AscendQuantConfig() = default;
  constexpr AscendQuantConfig(uint32_t count, uint32_t offsets, uint32_t scales, uint32_t tmp_bytes,
                              bool has_offset = false, int32_t group_axis = 1,
                              RoundMode rounding = RoundMode::CAST_RINT)
      : calcCount(count),
        offsetCount(offsets),
        scaleCount(scales),
        workLocalSize(tmp_bytes),
        hasOffset(has_offset),
        kDim(group_axis),
        roundMode(rounding) {}
  constexpr AscendQuantConfig(bool has_offset, int32_t group_axis = 1, RoundMode rounding = RoundMode::CAST_RINT)
      : hasOffset(has_offset), kDim(group_axis), roundMode(rounding) {}

  // Only a promise about the call's own arguments.
  uint32_t calcCount = 0;
  uint32_t offsetCount = 0;
  uint32_t scaleCount = 0;
  uint32_t workLocalSize = 0;
  // For Ascend 950's forms with a policy.
  bool hasOffset = false;
  int32_t kDim = 1;
  RoundMode roundMode = RoundMode::CAST_RINT;
};
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG;

enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

struct DequantParams {
  uint32_t m;
  uint32_t n;
  uint32_t calCount;  // of each row
};

struct AntiQuantShapeInfo {
  uint32_t offsetHeight = 0;
  uint32_t offsetWidth = 0;
  uint32_t scaleHeight = 0;
  uint32_t scaleWidth = 0;
};

}  // namespace AscendC

namespace npusim::api::library {

struct Quantisation {
  Tensor dst;
  Tensor src;
  Tensor tmp;
  Input scale;
  Input offset;

  template <class T>
  static Input number(T value) {
    return static_cast<double>(static_cast<float>(value));
  }
};

// `channels` and `offsets` are the lengths of the scale and the offset, or 0 for a number.
NPUSIM_USES("vector") void quantise(const Quantisation& call, int64_t count, int64_t channels, int64_t offsets);
NPUSIM_USES("vector")
void quantise_in_registers(const Quantisation& call, int64_t count, int64_t channels, int64_t offsets);
NPUSIM_USES("vector")
void dequantise(const Quantisation& call, AscendC::DequantParams params, AscendC::DeQuantMode mode);
NPUSIM_USES("vector")
void dequantise_in_registers(const Quantisation& call, AscendC::DequantParams params, AscendC::DeQuantMode mode);
// `scale_shape` is empty if neither the call nor the scale has one.
NPUSIM_USES("vector")
void antiquantise(const Quantisation& call, int64_t count, int64_t k, bool is_transposed, Extent scale_shape);
NPUSIM_USES("vector")
void antiquantise_in_registers(const Quantisation& call, int64_t count, int64_t k, bool is_transposed,
                               Extent scale_shape);

template <class T>
Extent scale_shape(const AscendC::AntiQuantShapeInfo& given, const AscendC::LocalTensor<T>& scale) {
  if (given.scaleHeight != 0 && given.scaleWidth != 0) return {given.scaleHeight, given.scaleWidth};
  const AscendC::ShapeInfo info = scale.GetShapeInfo();
  return info.shapeDim == 2 ? Extent{info.shape[0], info.shape[1]} : Extent{};
}

}  // namespace npusim::api::library

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_NUMBER npusim::api::library::Quantisation::number
#define NPUSIM_QUANT(parameters, scale, offset, count, channels, offsets)                                         \
  NPUSIM_LIBRARY_CALL(                                                                                            \
      (template <class T, bool isReuseSource = false, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG> \
       void AscendQuant),                                                                                         \
      (const LocalTensor<int8_t>& dst, const LocalTensor<T>& src), parameters,                                    \
      NPUSIM_TAKES(AscendQuant, T, half, float);                                                                  \
      NPUSIM_BODY_OF(quantise)({dst, src, tmp, scale, offset}, config.calcCount != 0 ? config.calcCount : count,  \
                               channels, offsets))
NPUSIM_QUANT((float scale, float offset, uint32_t count), scale, offset, count, 0, 0)
NPUSIM_QUANT((float scale, float offset), scale, offset, src.GetSize(), 0, 0)
NPUSIM_QUANT((const LocalTensor<T>& scale, npusim::api::Scalar<T> offset, uint32_t scaleCount, uint32_t count), scale,
             NPUSIM_NUMBER(offset), count, scaleCount, 0)
NPUSIM_QUANT((const LocalTensor<T>& scale, npusim::api::Scalar<T> offset), scale, NPUSIM_NUMBER(offset), src.GetSize(),
             scale.GetSize(), 0)
NPUSIM_QUANT((const LocalTensor<T>& scale, const LocalTensor<T>& offset, uint32_t scaleCount, uint32_t offsetCount,
              uint32_t count),
             scale, offset, count, scaleCount, offsetCount)
NPUSIM_QUANT((const LocalTensor<T>& scale, const LocalTensor<T>& offset), scale, offset, src.GetSize(), scale.GetSize(),
             offset.GetSize())

#define NPUSIM_DEQUANT_HEAD                                                            \
  template <class T, class S, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW> \
  void AscendDequant
#define NPUSIM_DEQUANT_OPERANDS(Scale) const LocalTensor<T>&dst, const LocalTensor<int32_t>&src, const Scale &scale
#define NPUSIM_DEQUANT_BODY(scale, ...)                                                                               \
  static_assert(std::is_same_v<T, half> ? std::is_same_v<S, uint64_t>                                                 \
                                        : SupportType<T, float, bfloat16_t>() && SupportType<S, float, bfloat16_t>(), \
                "on Atlas A2, AscendDequant gives half with uint64_t scales, and float or bfloat16_t with scales of " \
                "either of those");                                                                                   \
  NPUSIM_BODY_OF(dequantise)({dst, src, tmp, scale}, __VA_ARGS__, mode)
NPUSIM_LIBRARY_CALL((NPUSIM_DEQUANT_HEAD), (NPUSIM_DEQUANT_OPERANDS(LocalTensor<S>)), (DequantParams params),
                    NPUSIM_DEQUANT_BODY(scale, params))
NPUSIM_LIBRARY_CALL((NPUSIM_DEQUANT_HEAD), (NPUSIM_DEQUANT_OPERANDS(S)), (DequantParams params),
                    NPUSIM_DEQUANT_BODY(NPUSIM_NUMBER(scale), params))
NPUSIM_LIBRARY_CALL((NPUSIM_DEQUANT_HEAD), (NPUSIM_DEQUANT_OPERANDS(LocalTensor<S>)), (uint32_t count),
                    NPUSIM_DEQUANT_BODY(scale, {1, src.GetSize(), count}))
NPUSIM_DEQUANT_HEAD(NPUSIM_DEQUANT_OPERANDS(LocalTensor<S>), const LocalTensor<uint8_t>& tmp) {
  AscendDequant<T, S, mode>(dst, src, scale, tmp, scale.GetSize());
}
NPUSIM_DEQUANT_HEAD(NPUSIM_DEQUANT_OPERANDS(LocalTensor<S>)) {
  AscendDequant<T, S, mode>(dst, src, scale, scale.GetSize());
}

#define NPUSIM_ANTIQUANT(factors, scale, offset, shape)                                                               \
  NPUSIM_LIBRARY_CALL((template <class From, class T, bool isTranspose> void AscendAntiQuant),                        \
                      (const LocalTensor<T>& dst, const LocalTensor<From>& src, NPUSIM_OPEN factors),                 \
                      (uint32_t k, [[maybe_unused]] const AntiQuantShapeInfo& info = {}),                             \
                      NPUSIM_TAKES(AscendAntiQuant, From, int8_t, int4b_t);                                           \
                      NPUSIM_TAKES(the result of AscendAntiQuant, T, half, bfloat16_t); NPUSIM_BODY_OF(antiquantise)( \
                          {dst, src, tmp, scale, offset}, src.GetSize(), k, isTranspose, shape))
NPUSIM_ANTIQUANT((const LocalTensor<T>& offset, const LocalTensor<T>& scale), scale, offset,
                 npusim::api::library::scale_shape(info, scale))
NPUSIM_ANTIQUANT((const LocalTensor<T>& scale), scale, {}, npusim::api::library::scale_shape(info, scale))
NPUSIM_ANTIQUANT((npusim::api::Scalar<T> offset, npusim::api::Scalar<T> scale), NPUSIM_NUMBER(scale),
                 NPUSIM_NUMBER(offset), {})
NPUSIM_ANTIQUANT((npusim::api::Scalar<T> scale), NPUSIM_NUMBER(scale), {}, {})
// NOLINTEND(bugprone-macro-parentheses)

#undef NPUSIM_ANTIQUANT
#undef NPUSIM_DEQUANT_BODY
#undef NPUSIM_DEQUANT_OPERANDS
#undef NPUSIM_DEQUANT_HEAD
#undef NPUSIM_QUANT
#undef NPUSIM_NUMBER

}  // namespace AscendC
