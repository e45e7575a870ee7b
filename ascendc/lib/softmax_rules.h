#pragma once

// The shape of a call of the softmax family, and what its page asks of its operands.

#include "ascendc/lib/rows.h"
#include "ascendc/lib/softmax.h"

namespace npusim::api::library {

inline constexpr const char* softmax_names[] = {"SoftMax",      "LogSoftMax",      "SimpleSoftMax",
                                                "SoftmaxFlash", "SoftmaxFlashV2",  "SoftmaxFlashV3",
                                                "SoftmaxGrad",  "SoftmaxGradFront"};
inline constexpr int64_t mean_parts = 8;  // FlashV3 takes a mean for each eighth of a row

struct SoftmaxShape {
  int64_t rows;
  int64_t pitch;
  int64_t columns;  // without the padding
};

[[gnu::always_inline]] inline SoftmaxShape shape_for(const Softmax& call) {
  const AscendC::SoftMaxShapeInfo& given = call.shape;
  if (given.srcM != 0 && given.srcK != 0)
    return {given.srcM, given.srcK, given.oriSrcK != 0 ? given.oriSrcK : given.srcK};
  const AscendC::SoftmaxConfig& fixed = call.config;
  if (fixed.oriSrcM != 0 && fixed.oriSrcK != 0) {
    return {fixed.oriSrcM, round_up(fixed.oriSrcK, block_bytes / call.src.width()), fixed.oriSrcK};
  }
  // An empty shape that a kernel passes on purpose has one of its sides.
  if (given.srcM != 0 || given.srcK != 0) return {0, 0, 0};
  return {call.tiling.srcM, call.tiling.srcK, call.tiling.srcK};
}

[[gnu::always_inline]] inline void check_operands(Call& checked, const Softmax& call, const SoftmaxShape& shape,
                                                  bool is_packed) {
  using enum SoftmaxKind;
  checked.multiple("srcK", shape.pitch, call.is_nz ? 16 : block_bytes / call.src.width())
      .within("oriSrcK", shape.columns, 1, shape.pitch);
  const int64_t elements = shape.rows * shape.pitch;
  const auto size = [&](const Tensor& tensor) {
    return tensor.is_given ? Statistic{tensor, is_packed}.elements(shape.rows) : 0;
  };
  const auto updated = [&](const Tensor& tensor) { return call.is_update ? size(tensor) : 0; };
  checked.reads("the source", call.src, elements);
  if (call.kind == Grad || call.kind == GradFront) {
    checked.reads("the gradient", call.other, elements);
    checked.writes("the destination", call.dst, call.kind == Grad ? elements : size(call.dst), InPlace::Allowed);
    return;
  }
  checked
      .reads("the earlier sums", call.earlier_sum,
             call.kind == Simple ? size(call.earlier_sum) : updated(call.earlier_sum))
      .reads("the earlier maxima", call.earlier_max,
             call.kind == Simple ? size(call.earlier_max) : updated(call.earlier_max))
      .reads("the earlier means", call.earlier_mean, updated(call.earlier_mean))
      .writes("the destination", call.dst, elements, call.kind == Log ? InPlace::Works : InPlace::Allowed, &call.src)
      .writes("the tensor of sums", call.sum, size(call.sum), InPlace::Allowed, &call.earlier_sum)
      .writes("the tensor of maxima", call.max, size(call.max), InPlace::Allowed, &call.earlier_max)
      .writes("expMaxTensor", call.exp_max, updated(call.exp_max));
  if (call.kind == FlashV3) {
    checked.writes("the tensor of means", call.other, size(call.other), InPlace::Allowed, &call.earlier_mean)
        .within("srcK", shape.pitch, lanes_of<float> * mean_parts)
        .multiple("srcK", shape.pitch, lanes_of<float>)
        .multiple("srcM", shape.rows, blocks_per_repeat)
        .within("oriSrcK", shape.columns, shape.pitch, shape.pitch)
        .within("splitMeanCnt", call.params->splitMeanCnt, mean_parts, mean_parts)
        .within("loopCnt", call.params->loopCnt, call.is_update ? 1 : 0);
  } else {
    checked.writes("outReduceMax", call.other, updated(call.other))
        .require(is_packed || !call.other.is_given,
                 "with outReduceMax, it does nothing unless the mode is SOFTMAX_OUTPUT_WITHOUT_BRC")
        .require(!is_packed || (call.kind == FlashV2 && !call.is_nz),
                 "only SoftmaxFlashV2 on ND data takes SOFTMAX_OUTPUT_WITHOUT_BRC");
  }
}

}  // namespace npusim::api::library
