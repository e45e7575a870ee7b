#pragma once

// Quantisation and the ways back, with a scale for the whole matrix, each column, each row or each group.

#include "ascendc/api/vector_lanewise.h"
#include "ascendc/lib/quant.h"

namespace AscendC {

enum class QuantizePolicy : uint8_t { PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP };
using AntiQuantizePolicy = QuantizePolicy;
using DequantizePolicy = QuantizePolicy;
using AscendQuantPolicy = QuantizePolicy;
using AscendDeQuantPolicy = QuantizePolicy;
using AscendAntiQuantPolicy = QuantizePolicy;

// kDim is the axis along which groups lie.
struct QuantizeConfig {
  QuantizePolicy policy;
  bool hasOffset;
  RoundMode roundMode = RoundMode::CAST_RINT;
  int32_t kDim = 1;
};
struct AntiQuantizeConfig {
  QuantizePolicy policy;
  bool hasOffset = false;
  int32_t kDim = 1;
};
using DequantizeConfig = AntiQuantizeConfig;

struct AscendDeQuantConfig {
  bool hasOffset;
  int32_t kDim = 1;
};
struct AscendAntiQuantConfig {
  bool hasOffset;
  bool isTranspose;
  int32_t kDim = 1;
};

struct QuantizeParams {
  uint32_t m;
  uint32_t n;
  uint32_t groupSize = 0;
};
using AntiQuantizeParams = QuantizeParams;
using DequantizeParams = QuantizeParams;

struct AscendQuantParam {
  uint32_t m;
  uint32_t n;
  uint32_t calCount;  // of all rows
  uint32_t groupSize = 0;
};
using AscendDeQuantParam = AscendQuantParam;
using AscendAntiQuantParam = AscendQuantParam;

}  // namespace AscendC

namespace npusim::api::library {

// Quantising gives src * scale + offset, and the other two (src + offset) * scale.
enum class Rescale : uint8_t { Quantize, Dequantize, AntiQuantize };

NPUSIM_USES("vector")
void rescale(const char* name, Rescale kind, const Quantisation& call, const AscendC::QuantizeConfig& config,
             const AscendC::QuantizeParams& shape);

template <class Given>
Input factor_of(const Given& given) {
  if constexpr (is_local_tensor<Given>) {
    return given;
  } else {
    return Quantisation::number(given);
  }
}

constexpr AscendC::QuantizeParams rows_counted(const AscendC::AscendQuantParam& given) {
  return {given.n == 0 ? 0 : given.calCount / given.n, given.n, given.groupSize};
}

}  // namespace npusim::api::library

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_RESCALE(Name, Kind, policy, rounding, shape)                           \
  using namespace npusim::api::library;                                               \
  rescale(#Name, Rescale::Kind, {dst, src, tmp, factor_of(scale), factor_of(offset)}, \
          {policy, config.hasOffset, rounding, config.kDim}, shape)
#define NPUSIM_MATRICES const LocalTensor<T>&dst, const LocalTensor<U>&src
#define NPUSIM_ANY_FACTORS const Scale &scale, const Offset &offset
#define NPUSIM_NEAREST RoundMode::CAST_RINT

NPUSIM_LIBRARY_CALL((template <const QuantizeConfig& config, class T, class U, class Scale, class Offset>
                     void Quantize),
                    (NPUSIM_MATRICES), (NPUSIM_ANY_FACTORS, const QuantizeParams& params),
                    NPUSIM_RESCALE(Quantize, Quantize, config.policy, config.roundMode, params))
#define NPUSIM_WAY_BACK(Name)                                                                                         \
  NPUSIM_LIBRARY_CALL((template <const Name##Config& config, class T, class U, class Scale, class Offset> void Name), \
                      (NPUSIM_MATRICES, NPUSIM_ANY_FACTORS), (const QuantizeParams& params),                          \
                      NPUSIM_RESCALE(Name, Name, config.policy, NPUSIM_NEAREST, params))
NPUSIM_WAY_BACK(Dequantize)
NPUSIM_WAY_BACK(AntiQuantize)
#undef NPUSIM_WAY_BACK

// The older names, which take the policy on its own.
NPUSIM_LIBRARY_CALL((template <class T, class U, class S, bool isReuseSource, const AscendQuantConfig& config,
                               const QuantizePolicy& policy, class Offset>
                     void AscendQuant),
                    (NPUSIM_MATRICES),
                    (const LocalTensor<S>& scale, const Offset& offset, const AscendQuantParam& params),
                    NPUSIM_RESCALE(AscendQuant, Quantize, policy, config.roundMode, rows_counted(params)))
#define NPUSIM_WAY_BACK(Name, Config, Kind, ...)                                                                      \
  NPUSIM_LIBRARY_CALL(                                                                                                \
      (template <class T, class U, class S, const Config& config, const QuantizePolicy& policy> void Name),           \
      (NPUSIM_MATRICES, const LocalTensor<S>& scale, const LocalTensor<S>& offset), (const AscendQuantParam& params), \
      __VA_ARGS__;                                                                                                    \
      NPUSIM_RESCALE(Name, Kind, policy, NPUSIM_NEAREST, rows_counted(params)))
NPUSIM_WAY_BACK(AscendDequant, AscendDeQuantConfig, Dequantize)
NPUSIM_WAY_BACK(AscendAntiQuant, AscendAntiQuantConfig, AntiQuantize,
                static_assert(!config.isTranspose, "npusim does not take isTranspose with a policy"))
// NOLINTEND(bugprone-macro-parentheses)

#undef NPUSIM_WAY_BACK
#undef NPUSIM_NEAREST
#undef NPUSIM_ANY_FACTORS
#undef NPUSIM_MATRICES
#undef NPUSIM_RESCALE

}  // namespace AscendC
