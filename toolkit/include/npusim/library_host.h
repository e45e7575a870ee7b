#pragma once

// The library's host functions: how much scratch each call needs, and its tiling.

#include <graph/tensor.h>
#include <npusim/library_tilings.h>
#include <tiling/platform/platform_ascendc.h>

namespace npusim::scratch {

using Platform = platform_ascendc::PlatformAscendC;
using Shape = const ge::Shape&;
using std::uint32_t;

inline Count elements_of(const ge::Shape& shape) { return shape.GetShapeSize() > 0 ? shape.GetShapeSize() : 0; }
inline Count columns_of(const ge::Shape& shape) { return shape.GetDim(shape.GetDimNum() - 1); }
inline Count rows_of(const ge::Shape& shape) {
  return columns_of(shape) > 0 ? elements_of(shape) / columns_of(shape) : 0;
}
inline Count width_of(ge::DataType type) { return ge::GetSizeByDataType(type); }

inline uint32_t field(Count value) { return static_cast<uint32_t>(value < UINT32_MAX ? value : UINT32_MAX); }
inline float reciprocal(Count value) { return value > 0 ? 1.0F / static_cast<float>(value) : 0; }

inline uint32_t size_for_host(Count bytes) {
  if (bytes > 0) {
    npusim_state_limit(
        "but for elementwise functions and Sort, Get...TmpSize gives npusim's sizes, so a chip's host may choose other "
        "tiles");
  }
  return field(bytes);
}

inline bool tell(const Need& need, uint32_t& most, uint32_t& least) {
  most = size_for_host(need.most());
  least = size_for_host(need.least());
  return true;
}

// For a shape of {B, S, H} and perhaps H without its padding.
template <class Tiling>
void describe_rows(const ge::Shape& shape, Count original_columns, Tiling& tiling) {
  tiling = {};
  tiling.bLength = field(shape.GetDim(0));
  tiling.sLength = field(shape.GetDim(1));
  tiling.hLength = field(shape.GetDim(2));
  tiling.originalHLength = field(original_columns > 0 ? original_columns : shape.GetDim(2));
}
inline Count tokens_of(const ge::Shape& shape) { return shape.GetDim(0) * shape.GetDim(1); }

inline bool layer_norm_tiling(const ge::Shape& shape, Count original_columns, Count bytes, LayerNormTiling& tiling) {
  describe_rows(shape, original_columns, tiling);
  tiling.meanVarSize = field(tokens_of(shape));
  tiling.inputXSize = tiling.meanVarSize * tiling.hLength;
  tiling.bsCurLength = field(layer_norm(tokens_of(shape), tiling.hLength).batch(bytes));
  tiling.bshCurLength = tiling.bsCurLength * tiling.hLength;
  tiling.lastDimValueBack = reciprocal(tiling.originalHLength);
  return tiling.bsCurLength > 0;
}

inline bool is_basic_block(Count rows, Count columns) { return rows % 8 == 0 && columns % 64 == 0 && columns < 2048; }

inline Need reduction(const ge::Shape& shape, Count width, AscendC::ReducePattern pattern, bool is_reused) {
  const bool along_rows = pattern == AscendC::ReducePattern::AR;
  if (width == 1) return reduce_bytes(rows_of(shape), columns_of(shape), along_rows);
  return (along_rows ? reduce_rows : reduce_columns)(rows_of(shape), columns_of(shape), width, is_reused);
}

}  // namespace npusim::scratch

// From here the functions see the table. The namespace AscendC gets them, and none of the table's names.
namespace npusim::scratch::host {

using AscendC::ReducePattern, AscendC::SortConfig, AscendC::TopKMode;

// NOLINTBEGIN(bugprone-macro-parentheses)
// In these macros, `before` is a list of parameters in parentheses.
#define NPUSIM_LIST(...) __VA_ARGS__
#define NPUSIM_SIZES(Name, before, need)                                                      \
  inline bool Get##Name##MaxMinTmpSize(NPUSIM_LIST before, uint32_t& most, uint32_t& least) { \
    return tell(need, most, least);                                                           \
  }
#define NPUSIM_EACH_SIZE(Name, parameters, need)                                            \
  inline uint32_t Get##Name##MaxTmpSize parameters { return size_for_host((need).most()); } \
  inline uint32_t Get##Name##MinTmpSize parameters { return size_for_host((need).least()); }
#define NPUSIM_FACTOR(Name, before, value)                                                          \
  inline void Get##Name##TmpBufferFactorSize(NPUSIM_LIST before, uint32_t& live, uint32_t& extra) { \
    live = field(value);                                                                            \
    extra = 0;                                                                                      \
  }
#define NPUSIM_MATH_SIZES(Name, Row)                                                                             \
  NPUSIM_SIZES(Name, (Shape shape, uint32_t width, bool), elementwise(Function::Row, elements_of(shape), width)) \
  NPUSIM_FACTOR(Name, (uint32_t width), factor(Function::Row, width))
#define NPUSIM_USUAL_SIZES(Name, ...) NPUSIM_MATH_SIZES(Name, Name)
NPUSIM_FUNCTIONS(NPUSIM_USUAL_SIZES)
NPUSIM_MATH_SIZES(Clamp, ClampMax)

NPUSIM_SIZES(Round, (const Platform&, Shape shape, uint32_t width, bool),
             elementwise(Function::Round, elements_of(shape), width))
NPUSIM_FACTOR(Round, (const Platform&, uint32_t width), factor(Function::Round, width))
NPUSIM_SIZES(Gelu, (Shape shape, uint32_t width), elementwise(Function::Gelu, elements_of(shape), width))
NPUSIM_EACH_SIZE(Gelu, (Shape shape, uint32_t width), elementwise(Function::Gelu, elements_of(shape), width))
NPUSIM_SIZES(Power, (Shape base, Shape exponent, bool, uint32_t width, bool),
             elementwise(Function::Power, elements_of(elements_of(base) > elements_of(exponent) ? base : exponent),
                         width))
NPUSIM_FACTOR(Power, (bool, bool, bool, uint32_t width), factor(Function::Power, width))

inline void GetSwiGLUMaxMinTmpSize(Shape shape, uint32_t width, uint32_t& most, uint32_t& least, bool is_reused) {
  GetSwiGLUMaxMinTmpSize(shape, width, is_reused, most, least);
}
inline void GetSiluTmpSize(Shape shape, uint32_t width, bool is_reused, uint32_t& most, uint32_t& least) {
  GetSiluMaxMinTmpSize(shape, width, is_reused, most, least);
}
inline void GetSwishTmpSize(Shape shape, uint32_t width, bool is_reused, uint32_t& most, uint32_t& least) {
  GetSwishMaxMinTmpSize(shape, width, is_reused, most, least);
}

// Only Ascend 950 has these, and they work in its registers.
#define NPUSIM_NO_SIZES(Name)                                          \
  NPUSIM_SIZES(Name, (const Platform&, Shape, uint32_t, bool), Need{}) \
  NPUSIM_FACTOR(Name, (const Platform&, uint32_t), 0)
NPUSIM_NO_SIZES(BitwiseAnd)
NPUSIM_NO_SIZES(BitwiseNot)
NPUSIM_NO_SIZES(BitwiseOr)
NPUSIM_NO_SIZES(BitwiseXor)
NPUSIM_NO_SIZES(Fma)
NPUSIM_NO_SIZES(IsInf)
NPUSIM_NO_SIZES(IsNan)
NPUSIM_NO_SIZES(LogicalAnd)
NPUSIM_NO_SIZES(LogicalAnds)
NPUSIM_NO_SIZES(LogicalNot)
NPUSIM_NO_SIZES(LogicalOr)
NPUSIM_NO_SIZES(LogicalOrs)
NPUSIM_NO_SIZES(LogicalXor)
NPUSIM_NO_SIZES(Rint)
NPUSIM_NO_SIZES(SinCos)
NPUSIM_NO_SIZES(Where)
NPUSIM_SIZES(Hypot, (Shape, uint32_t, bool), Need{})
NPUSIM_FACTOR(Hypot, (uint32_t), 0)
NPUSIM_SIZES(Quantize, (Shape, uint32_t), Need{})
NPUSIM_SIZES(Dequantize, (Shape, uint32_t), Need{})
NPUSIM_SIZES(AntiQuantize, (Shape, Shape, bool, ge::DataType, ge::DataType), Need{})
NPUSIM_FACTOR(Dequantize, (Shape), 0)
NPUSIM_FACTOR(AntiQuantize, (Shape, Shape, ge::DataType, ge::DataType), 0)
inline void GetQuantizeTmpBufferFactorSize(uint32_t& live, uint32_t& extra) { live = extra = 0; }

// Softmax. Where a function is told only the width of the sums, the data may still be half.

#define NPUSIM_ROWS rows_of(shape), columns_of(shape)
NPUSIM_EACH_SIZE(SoftMax, (Shape shape, uint32_t, bool), softmax(NPUSIM_ROWS, true))
NPUSIM_EACH_SIZE(LogSoftMax, (Shape shape, uint32_t, bool), softmax(NPUSIM_ROWS, true))
NPUSIM_EACH_SIZE(SoftMaxFlash, (Shape shape, uint32_t, bool, bool), softmax(NPUSIM_ROWS, true))
NPUSIM_EACH_SIZE(SoftMaxFlashV2, (Shape shape, uint32_t width, uint32_t, bool, bool = false, bool is_packed = false),
                 softmax(NPUSIM_ROWS, width < 4, is_packed))
NPUSIM_EACH_SIZE(SoftMaxGrad, (Shape shape, uint32_t width, bool, bool), softmax_grad(NPUSIM_ROWS, width < 4))

inline void GetSoftMaxFlashV3MaxMinTmpSize(Shape shape, uint32_t, uint32_t, uint32_t& most, uint32_t& least, bool,
                                           bool = false) {
  tell(softmax_flash_v3(NPUSIM_ROWS), most, least);
}

inline void SoftMaxTilingFunc(Shape shape, uint32_t width, uint32_t bytes, SoftMaxTiling& tiling) {
  tiling = softmax_tiling(NPUSIM_ROWS, width, softmax(NPUSIM_ROWS, true), bytes);
}
inline void LogSoftMaxTilingFunc(Shape shape, uint32_t width, uint32_t bytes, LogSoftMaxTiling& tiling) {
  SoftMaxTilingFunc(shape, width, bytes, tiling);
}
inline void SoftMaxFlashTilingFunc(Shape shape, uint32_t width, uint32_t bytes, SoftMaxTiling& tiling, bool = false) {
  SoftMaxTilingFunc(shape, width, bytes, tiling);
}
inline void SoftMaxFlashV2TilingFunc(Shape shape, uint32_t width, uint32_t sum_width, uint32_t bytes,
                                     SoftMaxTiling& tiling, bool, bool = false, bool is_packed = false) {
  tiling = softmax_tiling(NPUSIM_ROWS, sum_width, softmax(NPUSIM_ROWS, width < 4, is_packed), bytes);
}
inline void SoftMaxFlashV3TilingFunc(Shape shape, uint32_t, uint32_t sum_width, uint32_t bytes, SoftMaxTiling& tiling,
                                     bool, bool = false) {
  tiling = softmax_tiling(NPUSIM_ROWS, sum_width, softmax_flash_v3(NPUSIM_ROWS), bytes);
}
inline void SoftMaxGradTilingFunc(Shape shape, uint32_t width, uint32_t bytes, SoftMaxTiling& tiling, bool = false) {
  tiling = softmax_tiling(NPUSIM_ROWS, width, softmax_grad(NPUSIM_ROWS, width < 4), bytes);
}
inline bool IsBasicBlockInSoftMax(const SoftMaxTiling& tiling, uint32_t width = 2) {
  return is_basic_block(tiling.splitM, tiling.splitK) && tiling.tailM == 0 && tiling.splitK * width >= repeat;
}

// Norms

#define NPUSIM_TOKENS tokens_of(shape), shape.GetDim(2)
#define NPUSIM_PADDED_ROWS rows_of(shape), padded(columns_of(shape), 16)
NPUSIM_SIZES(LayerNorm, (Shape shape, uint32_t, bool), layer_norm(NPUSIM_TOKENS))
NPUSIM_SIZES(LayerNorm, (Shape shape, uint32_t, bool, bool, bool), layer_norm(NPUSIM_PADDED_ROWS))
NPUSIM_SIZES(Normalize, (Shape shape, uint32_t, uint32_t, bool, bool, bool), layer_norm(NPUSIM_PADDED_ROWS))
NPUSIM_SIZES(DeepNorm, (Shape shape, uint32_t, bool, bool), layer_norm(NPUSIM_TOKENS))
NPUSIM_SIZES(LayerNormGrad, (Shape shape, uint32_t, bool), layer_norm_grad(NPUSIM_TOKENS))
NPUSIM_SIZES(LayerNormGradBeta, (Shape shape, uint32_t, bool), layer_norm_grad_beta(NPUSIM_TOKENS))
NPUSIM_SIZES(GroupNorm, (Shape shape, uint32_t width, bool, uint32_t groups),
             group_norm(groups > 0 ? shape.GetDim(1) / groups : 0,
                        padded(shape.GetDim(2) * shape.GetDim(3), width > 2 ? 8 : 16)))
NPUSIM_SIZES(WelfordUpdate, (Shape shape, uint32_t, uint32_t, bool, bool), welford_update(elements_of(shape)))
NPUSIM_SIZES(WelfordFinalize, (Shape shape, uint32_t, bool), welford_finalize(elements_of(shape)))

inline bool GetRmsNormMaxMinTmpSize(Shape shape, uint32_t width, uint32_t& most, uint32_t& least,
                                    bool is_basic = false) {
  return (!is_basic || is_basic_block(NPUSIM_TOKENS)) && tell(rms_norm(NPUSIM_TOKENS, width), most, least);
}
inline bool GetBatchNormMaxMinTmpSize(Shape shape, Shape original, uint32_t, bool, uint32_t& most, uint32_t& least,
                                      bool = false) {
  return tell(batch_norm(original.GetDim(0), shape.GetDim(1) * shape.GetDim(2)), most, least);
}

inline void GetLayerNormNDTilingInfo(Shape shape, uint32_t bytes, uint32_t, bool, LayerNormTiling& tiling) {
  layer_norm_tiling(shape, shape.GetDim(3), bytes, tiling);
}
inline void GetLayerNormNDTillingInfo(Shape shape, uint32_t bytes, uint32_t, bool, LayerNormTiling& tiling) {
  layer_norm_tiling(shape, shape.GetDim(3), bytes, tiling);
}
inline void GetLayerNormNDTilingInfo(Shape shape, uint32_t bytes, uint32_t, bool, bool,
                                     LayerNormSeparateTiling& tiling) {
  tiling = {};
  tiling.aLength = field(rows_of(shape));
  tiling.rLength = field(columns_of(shape));
  tiling.aCurLength = field(layer_norm(NPUSIM_PADDED_ROWS).batch(bytes));
  tiling.rValueBack = reciprocal(tiling.rLength);
}
inline bool GetDeepNormTilingInfo(Shape shape, Shape original, uint32_t bytes, uint32_t, bool, bool is_basic,
                                  DeepNormTiling& tiling) {
  return (!is_basic || is_basic_block(NPUSIM_TOKENS)) && layer_norm_tiling(shape, columns_of(original), bytes, tiling);
}
inline void GetLayerNormGradNDTilingInfo(Shape shape, uint32_t bytes, uint32_t, bool, LayerNormGradTiling& tiling) {
  describe_rows(shape, shape.GetDim(3), tiling);
  tiling.stackBufferSize = bytes;
  tiling.nohCalSize = field(layer_norm_grad(NPUSIM_TOKENS).batch(bytes));
}
inline void GetLayerNormGradBetaNDTilingInfo(Shape shape, uint32_t bytes, uint32_t, bool,
                                             LayerNormGradBetaTiling& tiling) {
  describe_rows(shape, shape.GetDim(3), tiling);
  tiling.stackBufferSize = bytes;
  tiling.bsLength = field(tokens_of(shape));
  tiling.bshLength = tiling.bsLength * tiling.hLength;
  tiling.bsCurLength = field(layer_norm_grad_beta(NPUSIM_TOKENS).batch(bytes));
}
inline bool GetRmsNormTilingInfo(Shape shape, Shape original, uint32_t bytes, uint32_t width, RmsNormTiling& tiling,
                                 bool is_basic = false) {
  describe_rows(shape, columns_of(original), tiling);
  tiling.reciprocalOfHLength = reciprocal(tiling.originalHLength);
  tiling.mainBsLength = field(rms_norm(NPUSIM_TOKENS, width).batch(bytes));
  tiling.mainBshLength = tiling.mainBsLength * tiling.hLength;
  return tiling.mainBsLength > 0 && (!is_basic || is_basic_block(NPUSIM_TOKENS));
}
inline bool GetBatchNormNDTilingInfo(Shape shape, Shape original, uint32_t bytes, uint32_t, bool,
                                     BatchNormTiling& tiling, bool = false) {
  tiling = {};
  tiling.originalBLength = field(original.GetDim(0));
  tiling.meanVarSize = field(shape.GetDim(1) * shape.GetDim(2));
  tiling.shCurLength = field(16 * batch_norm(tiling.originalBLength, tiling.meanVarSize).batch(bytes));
  tiling.firstDimValueBack = reciprocal(tiling.originalBLength);
  return tiling.shCurLength > 0;
}
inline void GetGroupNormNDTilingInfo(Shape shape, uint32_t, uint32_t width, bool, uint32_t groups,
                                     GroupNormTiling& tiling) {
  tiling = {};
  tiling.n = field(shape.GetDim(0));
  tiling.c = field(shape.GetDim(1));
  tiling.hw = field(shape.GetDim(2) * shape.GetDim(3));
  tiling.g = groups;
  tiling.d = groups > 0 ? tiling.c / groups : 0;
  tiling.hwAlignSize = field(padded(tiling.hw, width > 2 ? 8 : 16));
  tiling.dhwAlignSize = tiling.d * tiling.hwAlignSize;
  tiling.inputXSize = tiling.n * tiling.c * tiling.hwAlignSize;
  tiling.meanVarSize = tiling.n * groups;
  tiling.factor = reciprocal(Count{tiling.d} * tiling.hw);
}

// Reductions and sorting

#define NPUSIM_REDUCE_SIZES(Name)                                                                   \
  NPUSIM_SIZES(Name, (Shape shape, ge::DataType type, ReducePattern pattern, bool, bool is_reused), \
               reduction(shape, width_of(type), pattern, is_reused))
NPUSIM_REDUCE_SIZES(ReduceSum)
NPUSIM_REDUCE_SIZES(ReduceMean)
NPUSIM_REDUCE_SIZES(ReduceMax)
NPUSIM_REDUCE_SIZES(ReduceMin)
NPUSIM_REDUCE_SIZES(ReduceAny)
NPUSIM_REDUCE_SIZES(ReduceAll)
NPUSIM_SIZES(ReduceProd, (Shape shape, ge::DataType type, ReducePattern pattern, bool, bool is_reused),
             pattern == ReducePattern::AR ? multiply_rows(rows_of(shape))
                                          : reduction(shape, width_of(type), pattern, is_reused))
NPUSIM_SIZES(ReduceXorSum, (Shape shape, uint32_t, bool), xor_sum(elements_of(shape)))
NPUSIM_SIZES(Sum, (uint32_t columns, uint32_t width, bool), sum(1, columns, width))
NPUSIM_SIZES(Mean, (uint32_t columns, uint32_t width, uint32_t sum_width, bool),
             sum_width > width ? widened_mean(columns) : sum(1, columns, width))
NPUSIM_SIZES(CumSum, (Shape shape, uint32_t width, bool along_rows, bool),
             cumulative_sum(NPUSIM_ROWS, width, along_rows))
NPUSIM_SIZES(Sort, (Shape shape, ge::DataType, ge::DataType, bool, const SortConfig&),
             sort_by_config(elements_of(shape)))
NPUSIM_SIZES(TopK,
             (const Platform&, std::int32_t columns, std::int32_t rows, bool, bool has_indices, TopKMode mode, bool,
              uint32_t),
             top_k(rows, columns, mode == TopKMode::TOPK_NSMALL, has_indices))

inline uint32_t GetSortTmpSize(const Platform&, uint32_t elements, uint32_t) { return field(sort(elements).least()); }
inline uint32_t GetConcatTmpSize(const Platform&, uint32_t, uint32_t) { return 0; }

inline bool TopKTilingFunc(const Platform&, std::int32_t columns, std::int32_t rows, std::int32_t k, uint32_t width,
                           bool has_indices, TopKMode mode, bool, TopkTiling& tiling) {
  if (width != 2 && width != 4) return false;
  tiling = {};
  tiling.tmpLocalSize =
      static_cast<std::int32_t>(top_k(rows, columns, mode == TopKMode::TOPK_NSMALL, has_indices).least() / width);
  tiling.allDataSize = rows * columns;
  tiling.sortRepeat = field(columns / 32);
  tiling.kAlignFourBytes = static_cast<std::int32_t>(padded(k, 8));
  tiling.kAlignTwoBytes = static_cast<std::int32_t>(padded(k, 16));
  return true;
}

// Quantisation and selection

#define NPUSIM_ANTIQUANT (Shape shape, Shape, bool, ge::DataType, ge::DataType result)
NPUSIM_SIZES(AscendQuant, (Shape shape, uint32_t), quant(elements_of(shape)))
NPUSIM_SIZES(AscendDequant, (Shape shape, uint32_t), dequant(NPUSIM_ROWS))
NPUSIM_SIZES(AscendAntiQuant, NPUSIM_ANTIQUANT, antiquant(elements_of(shape), result == ge::DT_BF16))
NPUSIM_EACH_SIZE(AscendAntiQuant, NPUSIM_ANTIQUANT, antiquant(elements_of(shape), result == ge::DT_BF16))
NPUSIM_SIZES(DropOut, (Shape shape, uint32_t, bool), select(elements_of(shape), 1))
NPUSIM_EACH_SIZE(DropOut, (Shape shape, uint32_t, bool), select(elements_of(shape), 1))

#define NPUSIM_SELECT (Shape, Shape, uint32_t, Shape mask, uint32_t mask_width, bool)
#define NPUSIM_SELECT_SIZES(Name)                                          \
  NPUSIM_SIZES(Name, NPUSIM_SELECT, select(elements_of(mask), mask_width)) \
  NPUSIM_EACH_SIZE(Name, NPUSIM_SELECT, select(elements_of(mask), mask_width))
NPUSIM_SELECT_SIZES(Select)
NPUSIM_SELECT_SIZES(SelectWithBytesMask)

// Sequences, broadcasts, padding and transposes

inline void GetArangeMaxMinTmpSize(uint32_t& most, uint32_t& least) { tell({}, most, least); }
inline void GetArithProgressionMaxMinTmpSize(uint32_t& most, uint32_t& least) { tell({}, most, least); }
NPUSIM_SIZES(BroadCast, (const Platform&, Shape from, Shape shape, uint32_t width, bool),
             broadcast(elements_of(from), NPUSIM_ROWS, width, columns_of(from) == 1))
NPUSIM_SIZES(Pad, (Shape shape, uint32_t width), pad(columns_of(shape), width))
NPUSIM_SIZES(UnPad, (const Platform&, Shape, uint32_t), Need{})

inline void PadTilingFunc(Shape shape, Shape original, uint32_t, uint32_t, PadTiling& tiling) {
  tiling = {};
  tiling.srcHeight = field(rows_of(shape));
  tiling.srcWidth = field(columns_of(shape));
  tiling.srcOriWidth = field(columns_of(original));
}
inline void UnPadTilingFunc(Shape shape, uint32_t, uint32_t, UnPadTiling& tiling) {
  tiling = {};
  tiling.srcHeight = field(rows_of(shape));
  tiling.srcWidth = field(columns_of(shape));
}

// The tiling is the shape: {B, N, S, H / N}, or {H, W}.
#define NPUSIM_TRANSPOSE(Name)                                                                                     \
  NPUSIM_SIZES(Name, (Shape shape, uint32_t width, uint32_t),                                                      \
               shape.GetDimNum() == 4 ? transpose(shape.GetDim(2), shape.GetDim(3), width) : Need{})               \
  inline void Get##Name##TilingInfo(Shape shape, uint32_t, uint32_t, uint32_t, ConfusionTransposeTiling& tiling) { \
    tiling = {field(shape.GetDim(0)), field(shape.GetDim(1)), field(shape.GetDim(2)), field(shape.GetDim(3))};     \
  }
NPUSIM_TRANSPOSE(Transpose)
NPUSIM_TRANSPOSE(ConfusionTranspose)
inline void GetConfusionTransposeOnlyTilingInfo(Shape shape, uint32_t bytes, uint32_t width,
                                                ConfusionTransposeTiling& tiling) {
  GetTransposeTilingInfo(shape, bytes, width, 0, tiling);
}

// One of the two shapes is {N, C, D, H, W}.
template <class Config>
bool GetTransDataMaxMinTmpSize(const Platform&, Shape from, Shape to, ge::DataType, const Config&, uint32_t& most,
                               uint32_t& least) {
  Shape plain = from.GetDimNum() == 5 ? from : to;
  return tell(trans_data(plain.GetDim(3) * plain.GetDim(4)), most, least);
}
// NOLINTEND(bugprone-macro-parentheses)

#undef NPUSIM_TRANSPOSE
#undef NPUSIM_SELECT_SIZES
#undef NPUSIM_SELECT
#undef NPUSIM_ANTIQUANT
#undef NPUSIM_REDUCE_SIZES
#undef NPUSIM_PADDED_ROWS
#undef NPUSIM_TOKENS
#undef NPUSIM_ROWS
#undef NPUSIM_NO_SIZES
#undef NPUSIM_USUAL_SIZES
#undef NPUSIM_MATH_SIZES
#undef NPUSIM_FACTOR
#undef NPUSIM_EACH_SIZE
#undef NPUSIM_SIZES
#undef NPUSIM_LIST

}  // namespace npusim::scratch::host

namespace AscendC {
using namespace npusim::scratch::host;
using npusim::scratch::host::SoftMaxFlashV2TilingFunc;  // which the kernel's would hide
}  // namespace AscendC
