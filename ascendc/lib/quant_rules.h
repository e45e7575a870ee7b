#pragma once

// What the pages of AscendQuant, AscendDequant and AscendAntiQuant ask of their operands.

#include <algorithm>

#include "ascendc/lib/quant.h"

namespace npusim::api::library {

[[gnu::always_inline]] inline void check_channels(Call& checked, const Quantisation& call, int64_t count,
                                                  int64_t channels, int64_t offsets) {
  if (call.scale.tensor.is_given) {
    checked.within("scaleCount", channels, 1)
        .multiple("scaleCount", channels, block_bytes)
        .multiple("calCount", count, channels);
  }
  if (call.offset.tensor.is_given) checked.within("offsetCount", offsets, channels, channels);
}

// Returns the pitch of the result's rows. A single row that holds several of calCount becomes those, in `params`.
[[gnu::always_inline]] inline int64_t check_dequant(Call& checked, const Quantisation& call,
                                                    AscendC::DequantParams& params, AscendC::DeQuantMode mode) {
  const int64_t dst_block = block_bytes / call.dst.width();
  checked.multiple("n", params.n, elements_in<int32_t>(block_bytes)).within("calCount", params.calCount, 1, params.n);
  if (!checked) return 0;
  if (mode == AscendC::DeQuantMode::DEQUANT_WITH_SINGLE_ROW && params.m == 1 && params.calCount % dst_block == 0 &&
      params.n % params.calCount == 0) {
    params = {params.n / params.calCount, params.calCount, params.calCount};
  }
  const Extent extent{params.m, params.calCount};
  const int64_t dst_pitch = round_up(params.n, dst_block);
  checked.reads("the source", call.src, (extent.rows - 1) * params.n + extent.columns)
      .reads("the scale", call.scale.tensor, extent.columns)
      .writes("the destination", call.dst, (extent.rows - 1) * dst_pitch + extent.columns, InPlace::Works, &call.src);
  return dst_pitch;
}

// Returns how many groups lie along k; 0 if the scale is a number.
[[gnu::always_inline]] inline int64_t check_antiquant(Call& checked, const Quantisation& call, int64_t count, int64_t k,
                                                      bool is_transposed, Extent scale_shape) {
  const int64_t src_block = call.src.type == DType::Int4 ? 2 * block_bytes : block_bytes;
  const bool has_scales = call.scale.tensor.is_given;
  if (has_scales) checked.multiple("the size of the source", count, k).within("the size of the source", count, 1);
  if (!checked) return 0;
  const int64_t n = has_scales ? count / k : 0;
  const int64_t told = is_transposed ? scale_shape.columns : scale_shape.rows;
  const int64_t groups = !has_scales ? 0
                         : told > 0  ? told
                                     : std::max<int64_t>(call.scale.tensor.as<half>().GetSize() / n, 1);
  if (has_scales) {
    checked.multiple("k", k, groups)
        .multiple(is_transposed ? "the length of a group" : "the length of a row", is_transposed ? k / groups : n,
                  src_block);
  }
  checked.reads("the source", call.src, count)
      .reads("the scale", call.scale.tensor, groups * n)
      .reads("the offset", call.offset.tensor, groups * n)
      .writes("the destination", call.dst, count);
  return groups;
}

}  // namespace npusim::api::library
