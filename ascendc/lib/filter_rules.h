#pragma once

// What the pages of Select and DropOut ask of their operands.

#include "ascendc/lib/filter.h"

namespace npusim::api::library {

enum DropOutMode : uint8_t { Inferred, PaddedBytes, DenseBytes, DenseBits, PaddedBits };

inline void check_data(Call& checked, const Filter& call) {
  const int64_t rows = call.shape.firstAxis;
  checked.reads("the source", call.src, rows * call.shape.srcLastAxis)
      .reads("the mask", call.mask, rows * call.shape.maskLastAxis)
      .writes("the destination", call.dst, rows * call.shape.srcLastAxis, InPlace::Allowed, &call.src);
}

inline void check_padded_rows(Call& checked, const Filter& call) {
  if (call.shape.firstAxis <= 1) return;
  checked.multiple("srcLastAxis", call.shape.srcLastAxis, block_bytes / call.src.width())
      .multiple("maskLastAxis", call.shape.maskLastAxis, block_bytes / call.mask.width());
}

[[gnu::always_inline]] inline void check_mask_of_elements(Call& checked, const Filter& call) {
  checked.within("maskLastAxis", call.shape.maskLastAxis, call.shape.srcLastAxis);
  if (call.shape.maskLastAxis != call.shape.srcLastAxis) check_padded_rows(checked, call);
}

[[gnu::always_inline]] inline uint32_t drop_out_mode(uint32_t given, int64_t columns, int64_t mask_bytes) {
  if (given != Inferred) return given;
  return columns < mask_bytes        ? PaddedBytes
         : columns == mask_bytes     ? DenseBytes
         : columns == 8 * mask_bytes ? DenseBits
                                     : PaddedBits;
}

// `dense` is the call with the mask's true pitch.
[[gnu::always_inline]] inline void check_drop_out(Call& checked, const Filter& dense, float keep_probability,
                                                  uint32_t mode) {
  checked.within("dropOutMode", mode, Inferred, PaddedBits)
      .require(keep_probability > 0, "keepProb must be more than 0");
  check_data(checked, dense);
  if (mode == PaddedBits)
    check_padded_rows(
        checked.within("maskLastAxis", dense.shape.maskLastAxis, ceil_div(int64_t{dense.shape.srcLastAxis}, 8)), dense);
}

}  // namespace npusim::api::library
