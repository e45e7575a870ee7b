#pragma once

// What the pages of the normalisations ask of their operands.

#include "ascendc/lib/norm.h"

namespace npusim::api::library {

inline constexpr const char* norm_names[] = {"LayerNorm", "LayerNorm", "Normalize", "DeepNorm", "RmsNorm"};
inline constexpr int64_t longest_deep_row = 2040;

inline void check_shape(Call& checked, const NormShape& shape, const Tensor& data) {
  checked.within("the number of rows in its tiling", shape.rows, 1)
      .multiple("the length of a row with its padding", shape.pitch, block_bytes / data.width())
      .within("the length of a row", shape.columns, 1, shape.pitch);
}

inline void check_operands(Call& checked, const Norm& call, int64_t elements, int64_t weight_count, int64_t statistics,
                           InPlace in_place) {
  checked.reads("the source", call.src, elements)
      .reads("gx", call.added, elements)
      .reads("gamma", call.gamma, weight_count)
      .reads("beta", call.beta, weight_count)
      .writes("the destination", call.dst, elements, in_place, &call.src)
      .writes("the tensor of means", call.mean, statistics)
      .writes("the tensor of variances", call.variance, statistics)
      .writes("the tensor of rstd", call.rstd, statistics);
}

[[gnu::always_inline]] inline void check_rows(Call& checked, NormKind kind, const Norm& call, const NormShape& shape) {
  check_shape(checked, shape, call.src);
  if (kind == NormKind::Deep) checked.within("H", shape.pitch, 1, longest_deep_row);
  if (kind == NormKind::Normalize) {
    checked.reads("the source", call.src, shape.rows * shape.pitch)
        .reads("gamma", call.gamma, shape.columns)
        .reads("beta", call.beta, shape.columns)
        .reads("the tensor of means", call.mean, shape.rows)
        .reads("the tensor of variances", call.variance, shape.rows)
        .writes("the destination", call.dst, shape.rows * shape.pitch, InPlace::Works, &call.src)
        .writes("the tensor of rstd", call.rstd, shape.rows, InPlace::Works, &call.variance);
  } else {
    const bool may_share = kind == NormKind::Layer || kind == NormKind::Rms;
    check_operands(checked, call, shape.rows * shape.pitch, shape.columns, shape.rows,
                   may_share ? InPlace::Allowed : InPlace::Works);
  }
}

[[gnu::always_inline]] inline void check_welford_update(Call& checked, const Moments& out, const Moments& in,
                                                        const Tensor& x, const AscendC::WelfordUpdateParam& param,
                                                        int64_t written) {
  const int64_t count = param.abComputeLength;
  checked.within("rnLength", param.rnLength, 1, 1)
      .multiple("abLength", param.abLength, block_bytes / x.width())
      .within("abComputeLength", count, 1, param.abLength)
      .reads("inputX", x, count)
      .reads("inputMean", in.mean, written)
      .reads("inputVariance", in.variance, written)
      .writes("outputMean", out.mean, written, InPlace::Works, &in.mean)
      .writes("outputVariance", out.variance, written, InPlace::Works, &in.variance);
}

}  // namespace npusim::api::library
