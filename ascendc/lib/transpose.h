#pragma once

// Changes of layout: attention's transposes of NZ data, and the formats of three-dimensional convolutions.

#include <npusim/library_tilings.h>

#include "ascendc/api/vector_transpose.h"
#include "ascendc/lib/declare.h"
#include "ascendc/lib/layout.h"

namespace AscendC {

struct TransDataConfig {
  DataFormat srcFormat;
  DataFormat dstFormat;
};

template <class From, class To>
struct TransDataParams {
  From srcLayout;
  To dstLayout;
};

}  // namespace AscendC

namespace npusim::api::library {

// The shape of the side that is in the format NCDHW.
struct Volume {
  template <class Shape>
  explicit Volume(const Shape& shape) {
    const auto& [n, c, d, h, w] = shape;
    *this = {n, c, d, static_cast<int64_t>(h) * w};
  }
  Volume(int64_t n, int64_t c, int64_t d, int64_t hw) : samples(n), channels(c), depth(d), pixels(hw) {}

  int64_t samples;
  int64_t channels;
  int64_t depth;
  int64_t pixels;
};

NPUSIM_USES("vector")
void transpose_heads(const Tensor& dst, const Tensor& src, const Tensor& tmp, AscendC::TransposeType type,
                     const ConfusionTransposeTiling& tiling);
NPUSIM_USES("vector")
void transpose_heads_in_registers(const Tensor& dst, const Tensor& src, const Tensor& tmp, AscendC::TransposeType type,
                                  const ConfusionTransposeTiling& tiling);
NPUSIM_USES("vector")
void change_format(const Tensor& dst, const Tensor& src, const Tensor& tmp, const AscendC::TransDataConfig& config,
                   const Volume& volume);

}  // namespace npusim::api::library

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_TRANSPOSE(Name)                                                                                \
  NPUSIM_LIBRARY_CALL((template <class T> void Name), (const LocalTensor<T>& dst, const LocalTensor<T>& src), \
                      (TransposeType type, const ConfusionTransposeTiling& tiling),                           \
                      NPUSIM_TAKES(Name, T, int16_t, uint16_t, half, bfloat16_t, int32_t, uint32_t,           \
                                   float NPUSIM_ON_950(, int8_t, uint8_t));                                   \
                      NPUSIM_BODY_OF(transpose_heads)(dst, src, tmp, type, tiling))
NPUSIM_TRANSPOSE(Transpose)
NPUSIM_TRANSPOSE(ConfusionTranspose)
#undef NPUSIM_TRANSPOSE
// NOLINTEND(bugprone-macro-parentheses)

NPUSIM_LIBRARY_CALL(
    (template <const TransDataConfig& config, class T, class From, class To> void TransData),
    (const LocalTensor<T>& dst, const LocalTensor<T>& src), (const TransDataParams<From, To>& params),
    NPUSIM_TAKES(TransData, T, int16_t, uint16_t, half, bfloat16_t);
    using namespace npusim::api::library; if constexpr (config.srcFormat == DataFormat::NCDHW) {
      change_format(dst, src, tmp, config, Volume(params.srcLayout.GetShape()));
    } else { change_format(dst, src, tmp, config, Volume(params.dstLayout.GetShape())); })

}  // namespace AscendC
