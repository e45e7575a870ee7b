#pragma once

// The library's normalisations, their gradients, and Welford's running variance. All compute in fp32.

#include <npusim/library_tilings.h>

#include "ascendc/lib/declare.h"

namespace AscendC {

struct LayerNormConfig {
  bool isNoBeta = false;
  bool isNoGamma = false;
  bool isOnlyOutput = false;
  bool isOutputRstd = true;
};
inline constexpr LayerNormConfig LNCFG_NORM;

struct NormalizeConfig {
  ReducePattern reducePattern = ReducePattern::AR;
  int32_t aLength = -1;
  bool isNoBeta = false;
  bool isNoGamma = false;
  bool isOnlyOutput = false;
};
inline constexpr NormalizeConfig NLCFG_NORM;

struct LayerNormPara {
  uint32_t aLength;
  uint32_t rLength;
  uint32_t rLengthWithPadding;
};
using NormalizePara = LayerNormPara;

struct LayerNormGradShapeInfo {
  DataFormat dataFormat = DataFormat::ND;
};

struct WelfordUpdateConfig {
  bool isInplace = false;  // what lies past abComputeLength is copied to the results
};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG;

struct WelfordUpdateParam {
  uint32_t rnLength;
  uint32_t abLength;
  uint32_t abComputeLength;
  float nRec;
};

struct WelfordFinalizeConfig {
  bool isCorrection = false;
};
inline constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG;

struct WelfordFinalizePara {
  uint32_t rnLength;
  uint32_t abLength;
  uint32_t headCount;
  uint32_t headCountLength;
  uint32_t tailCount;
  uint32_t tailCountLength;
  float abRec;
  float rRec;
  float rRecWithCorrection;
};

}  // namespace AscendC

namespace npusim::api::library {

struct NormShape {
  int64_t rows;
  int64_t pitch;
  int64_t columns;    // without the padding
  int64_t batch = 0;  // the rows at a time that the tiling asks for
};

template <class Tiling>
NormShape rows_in(const Tiling& tiling, uint32_t batch) {
  return {int64_t{tiling.bLength} * tiling.sLength, tiling.hLength, tiling.originalHLength, batch};
}

enum class NormKind : uint8_t { Layer, LayerWithRstd, Normalize, Deep, Rms };

// Tensors that a kind does not have, and gamma or beta if the call does without, are left out.
struct Norm {
  Tensor dst;
  Tensor src;
  Tensor gamma;
  Tensor beta;
  Tensor tmp;
  float epsilon;
  Tensor mean;
  Tensor variance;
  Tensor rstd;
  Tensor added;  // DeepNorm normalises alpha * src + added
  float alpha = 1;
};

struct NormGradient {
  Tensor dx;
  Tensor normalised;
  Tensor dy;
  Tensor x;
  Tensor variance;
  Tensor mean;
  Tensor gamma;
  Tensor tmp;
  float epsilon;
};

struct Moments {
  Tensor mean;
  Tensor variance;
};

NPUSIM_USES("vector") void normalise_rows(NormKind kind, const Norm& call, const NormShape& shape);
NPUSIM_USES("vector") void normalise_rows_in_registers(NormKind kind, const Norm& call, const NormShape& shape);
NPUSIM_USES("vector") void batch_norm(const Norm& call, const BatchNormTiling& tiling);
NPUSIM_USES("vector") void group_norm(const Norm& call, const GroupNormTiling& tiling);
NPUSIM_USES("vector") void layer_norm_grad(const NormGradient& call, const NormShape& shape);
NPUSIM_USES("vector")
void layer_norm_grad_beta(const Tensor& d_gamma, const Tensor& d_beta, const Tensor& normalised, const Tensor& dy,
                          const Tensor& tmp, const NormShape& shape);
NPUSIM_USES("vector")
void welford_update(const Moments& out, const Moments& in, const Tensor& x, const Tensor& tmp,
                    const AscendC::WelfordUpdateParam& param, bool copies_rest);
NPUSIM_USES("vector")
void welford_update_in_registers(const Moments& out, const Moments& in, const Tensor& x, const Tensor& tmp,
                                 const AscendC::WelfordUpdateParam& param, bool copies_rest);
NPUSIM_USES("vector")
void welford_finalize(const Moments& out, const Moments& in, const Tensor& counts, const Tensor& tmp,
                      const AscendC::WelfordFinalizePara& param, bool is_corrected);

}  // namespace npusim::api::library

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_BODY(Name, ...)                                                 \
  NPUSIM_TAKES(Name, T, half, float __VA_OPT__(NPUSIM_ON_950(, __VA_ARGS__))); \
  using namespace npusim::api::library
#define NPUSIM_OPERANDS                                                                                              \
  (const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance, const LocalTensor<T>& src, \
   const LocalTensor<T>& gamma, const LocalTensor<T>& beta)
#define NPUSIM_NORM(...) {dst, src, gamma, beta, tmp, static_cast<float>(epsilon), mean, variance, __VA_ARGS__}

NPUSIM_LIBRARY_CALL((template <class T, bool isReuseSource = false> void LayerNorm), NPUSIM_OPERANDS,
                    (npusim::api::Scalar<T> epsilon, const LayerNormTiling& tiling), NPUSIM_BODY(LayerNorm);
                    NPUSIM_BODY_OF(normalise_rows)(NormKind::Layer, NPUSIM_NORM(), rows_in(tiling, tiling.bsCurLength)))

NPUSIM_LIBRARY_CALL((template <class T, bool isReuseSource = false, bool isBasicBlock = false> void BatchNorm),
                    NPUSIM_OPERANDS, (npusim::api::Scalar<T> epsilon, const BatchNormTiling& tiling),
                    NPUSIM_BODY(BatchNorm);
                    NPUSIM_AS_ON_A2(BatchNorm); batch_norm(NPUSIM_NORM(), tiling))

NPUSIM_LIBRARY_CALL((template <class T, bool isReuseSource = false> void GroupNorm), NPUSIM_OPERANDS,
                    (npusim::api::Scalar<T> epsilon, const GroupNormTiling& tiling), NPUSIM_BODY(GroupNorm);
                    NPUSIM_AS_ON_A2(GroupNorm); group_norm(NPUSIM_NORM(), tiling))

// The reference calls the third result rstd, but it is the variance.
NPUSIM_LIBRARY_CALL((template <class T, bool isReuseSrc = false, bool isBasicBlock = false> void DeepNorm),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
                     const LocalTensor<T>& src, const LocalTensor<T>& added, const LocalTensor<T>& beta,
                     const LocalTensor<T>& gamma),
                    (npusim::api::Scalar<T> alpha, npusim::api::Scalar<T> epsilon, const DeepNormTiling& tiling),
                    NPUSIM_BODY(DeepNorm);
                    NPUSIM_BODY_OF(normalise_rows)(NormKind::Deep, NPUSIM_NORM({}, added, static_cast<float>(alpha)),
                                                   rows_in(tiling, tiling.bsCurLength)))

NPUSIM_LIBRARY_CALL((template <class T, bool isBasicBlock = false> void RmsNorm),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma),
                    (npusim::api::Scalar<T> epsilon, const RmsNormTiling& tiling), NPUSIM_BODY(RmsNorm);
                    NPUSIM_BODY_OF(normalise_rows)(NormKind::Rms,
                                                   {dst, src, gamma, {}, tmp, static_cast<float>(epsilon)},
                                                   rows_in(tiling, tiling.mainBsLength)))

NPUSIM_LIBRARY_CALL((template <class U, class T, bool isReuseSource = false, const LayerNormConfig& config = LNCFG_NORM>
                     void LayerNorm),
                    (const LocalTensor<T>& dst, const LocalTensor<float>& mean, const LocalTensor<float>& rstd,
                     const LocalTensor<T>& src, const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon),
                    (const LayerNormPara& para, const LayerNormSeparateTiling& tiling),
                    NPUSIM_BODY(LayerNorm, bfloat16_t);
                    NPUSIM_TAKES(the gamma of LayerNorm, U, T, float); NPUSIM_BODY_OF(normalise_rows)(
                        NormKind::LayerWithRstd,
                        {dst, src, unless(config.isNoGamma, gamma), unless(config.isNoBeta, beta), tmp, epsilon, mean,
                         unless(config.isOutputRstd, rstd), unless(!config.isOutputRstd, rstd)},
                        {para.aLength, para.rLengthWithPadding, para.rLength, tiling.aCurLength}))

NPUSIM_LIBRARY_CALL((template <class U, class T, bool isReuseSource = false, const NormalizeConfig& config = NLCFG_NORM>
                     void Normalize),
                    (const LocalTensor<T>& dst, const LocalTensor<float>& rstd, const LocalTensor<float>& mean,
                     const LocalTensor<float>& variance, const LocalTensor<T>& src, const LocalTensor<U>& gamma,
                     const LocalTensor<U>& beta),
                    (float epsilon, const NormalizePara& para), NPUSIM_BODY(Normalize, bfloat16_t);
                    NPUSIM_TAKES(the gamma of Normalize, U, T, float);
                    NPUSIM_BODY_OF(normalise_rows)(NormKind::Normalize,
                                                   {dst, src, unless(config.isNoGamma, gamma),
                                                    unless(config.isNoBeta, beta), tmp, epsilon, mean, variance, rstd},
                                                   {para.aLength, para.rLengthWithPadding, para.rLength}))

NPUSIM_LIBRARY_CALL((template <class T, bool isReuseSource = false> void LayerNormGrad),
                    (const LocalTensor<T>& dx, const LocalTensor<T>& normalised, const LocalTensor<T>& dy,
                     const LocalTensor<T>& x, const LocalTensor<T>& variance, const LocalTensor<T>& mean,
                     const LocalTensor<T>& gamma),
                    (npusim::api::Scalar<T> epsilon, const LayerNormGradTiling& tiling,
                     const LayerNormGradShapeInfo& = {}),
                    NPUSIM_BODY(LayerNormGrad);
                    NPUSIM_AS_ON_A2(LayerNormGrad);
                    layer_norm_grad({dx, normalised, dy, x, variance, mean, gamma, tmp, static_cast<float>(epsilon)},
                                    rows_in(tiling, tiling.nohCalSize)))

NPUSIM_LIBRARY_CALL((template <class T, bool isReuseSource = false> void LayerNormGradBeta),
                    (const LocalTensor<T>& dGamma, const LocalTensor<T>& dBeta, const LocalTensor<T>& normalised,
                     const LocalTensor<T>& dy),
                    (const LayerNormGradBetaTiling& tiling), NPUSIM_BODY(LayerNormGradBeta);
                    NPUSIM_AS_ON_A2(LayerNormGradBeta);
                    layer_norm_grad_beta(dGamma, dBeta, normalised, dy, tmp, rows_in(tiling, tiling.bsCurLength)))

#define NPUSIM_MOMENTS(U) \
  const LocalTensor<U>&mean, const LocalTensor<U>&variance, const LocalTensor<U>&inMean, const LocalTensor<U>&inVariance
NPUSIM_LIBRARY_CALL(
    (template <class T, class U, bool isReuseSource = false, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG>
     void WelfordUpdate),
    (NPUSIM_MOMENTS(U), const LocalTensor<T>& x), (const WelfordUpdateParam& para),
    NPUSIM_BODY(WelfordUpdate, bfloat16_t);
    NPUSIM_TAKES(the mean of WelfordUpdate, U, float);
    NPUSIM_BODY_OF(welford_update)({mean, variance}, {inMean, inVariance}, x, tmp, para, config.isInplace))

#define NPUSIM_FINALIZE(before, counts)                                                                    \
  NPUSIM_LIBRARY_CALL(                                                                                     \
      (template <bool isReuseSource = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG> \
       void WelfordFinalize),                                                                              \
      before, (const WelfordFinalizePara& para), NPUSIM_AS_ON_A2(WelfordFinalize);                         \
      npusim::api::library::welford_finalize({mean, variance}, {inMean, inVariance}, counts, tmp, para,    \
                                             config.isCorrection))
NPUSIM_FINALIZE((NPUSIM_MOMENTS(float)), {})
NPUSIM_FINALIZE((NPUSIM_MOMENTS(float), const LocalTensor<int32_t>& counts), counts)
// NOLINTEND(bugprone-macro-parentheses)

#undef NPUSIM_FINALIZE
#undef NPUSIM_MOMENTS
#undef NPUSIM_NORM
#undef NPUSIM_OPERANDS
#undef NPUSIM_BODY

}  // namespace AscendC
