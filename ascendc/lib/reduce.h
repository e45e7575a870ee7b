#pragma once

// The library's reductions of a matrix, and running sums.

#include <npusim/library_tilings.h>

#include "ascendc/lib/declare.h"

namespace AscendC {

// A is an axis that stays, and R one that is reduced.
namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

struct SumParams {
  uint32_t outter = 1;  // rows
  uint32_t inner = 0;   // their pitch, in elements
  uint32_t n = 0;       // their length
};
using MeanParams = SumParams;

enum class CumSumAlgorithm : uint8_t { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };

struct CumSumConfig {
  bool isLastAxis = true;
  bool isReuseSource = false;
  bool outputLastRow = false;
  CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};

struct CumSumInfo {
  uint32_t outter = 0;
  uint32_t inner = 0;
};

}  // namespace AscendC

namespace npusim::api::library {

enum class Reducer : uint8_t { Sum, Mean, Max, Min, Prod, Any, All };
inline constexpr const char* reducer_names[] = {"ReduceSum",  "ReduceMean", "ReduceMax", "ReduceMin",
                                                "ReduceProd", "ReduceAny",  "ReduceAll"};

struct PatternReduction {
  Reducer reducer;
  Tensor dst;
  Tensor src;
  Tensor tmp;
  Extent extent;
  bool along_rows;
  bool is_reused;
  bool is_padded;
};

[[gnu::always_inline]] inline void check_row_sums(Call& checked, const Tensor& dst, const Tensor& src,
                                                  const AscendC::SumParams& params) {
  checked.multiple("inner", params.inner, block_bytes / src.width())
      .within("n", params.n, 1, params.inner)
      .reads("the source", src, (int64_t{params.outter} - 1) * params.inner + params.n)
      .writes("the destination", dst, params.outter, InPlace::Works);
}

NPUSIM_USES("vector") void reduce_by_pattern(const PatternReduction& call);
NPUSIM_USES("vector") void reduce_by_pattern_in_registers(const PatternReduction& call);
NPUSIM_USES("vector")
void sum_rows_in_registers(Reducer reducer, const Tensor& dst, const Tensor& src, const Tensor& tmp,
                           const AscendC::SumParams& params, bool sums_in_float);
NPUSIM_USES("vector")
void sum_rows(Reducer reducer, const Tensor& dst, const Tensor& src, const Tensor& tmp,
              const AscendC::SumParams& params, bool sums_in_float);
NPUSIM_USES("vector")
void xor_sum(const Tensor& dst, const Tensor& left, const Tensor& right, const Tensor& tmp, int64_t count);
NPUSIM_USES("vector")
void cumulative_sum(const Tensor& dst, const Tensor& last_row, const Tensor& src, const Tensor& tmp, Extent extent,
                    const AscendC::CumSumConfig& config);

}  // namespace npusim::api::library

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_ORDERED \
  half, float NPUSIM_ON_950(, bfloat16_t, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t)
#define NPUSIM_OPERANDS (const LocalTensor<T>& dst, const LocalTensor<T>& src)
#define NPUSIM_REDUCE(Name, ...)                                                                         \
  NPUSIM_LIBRARY_CALL((template <class T, class pattern, bool isReuseSource = false> void Reduce##Name), \
                      NPUSIM_OPERANDS, (const uint32_t* srcShape, bool srcInnerPad),                     \
                      NPUSIM_TAKES(Reduce##Name by pattern, T, __VA_ARGS__);                             \
                      NPUSIM_TAKES(Reduce##Name, pattern, Pattern::Reduce::AR, Pattern::Reduce::RA);     \
                      NPUSIM_BODY_OF(reduce_by_pattern)({npusim::api::library::Reducer::Name,            \
                                                         dst,                                            \
                                                         src,                                            \
                                                         tmp,                                            \
                                                         {srcShape[0], srcShape[1]},                     \
                                                         std::is_same_v<pattern, Pattern::Reduce::AR>,   \
                                                         isReuseSource,                                  \
                                                         srcInnerPad}))
NPUSIM_REDUCE(Sum, float NPUSIM_ON_950(, int32_t, uint32_t, int64_t, uint64_t))
NPUSIM_REDUCE(Mean, float)
NPUSIM_REDUCE(Prod, float)
NPUSIM_REDUCE(Max, NPUSIM_ORDERED)
NPUSIM_REDUCE(Min, NPUSIM_ORDERED)
NPUSIM_REDUCE(Any, uint8_t, float)
NPUSIM_REDUCE(All, uint8_t, float)
// NOLINTEND(bugprone-macro-parentheses)

NPUSIM_LIBRARY_CALL((template <class T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>
                     void Sum),
                    NPUSIM_OPERANDS, (const SumParams& params), NPUSIM_TAKES(Sum, T, half, float);
                    NPUSIM_BODY_OF(sum_rows)(npusim::api::library::Reducer::Sum, dst, src, tmp, params, false))

NPUSIM_LIBRARY_CALL((template <class T, class accType = T, bool isReuseSource = false, bool isBasicBlock = false,
                               int32_t reduceDim = -1>
                     void Mean),
                    NPUSIM_OPERANDS, (const MeanParams& params), NPUSIM_TAKES(Mean, T, half, float);
                    NPUSIM_TAKES(the sum of Mean, accType, T, float);
                    NPUSIM_BODY_OF(sum_rows)(npusim::api::library::Reducer::Mean, dst, src, tmp, params,
                                             sizeof(accType) > sizeof(T)))

#undef NPUSIM_REDUCE
#undef NPUSIM_OPERANDS
#undef NPUSIM_ORDERED

NPUSIM_LIBRARY_CALL((template <class T, bool isReuseSource = false> void ReduceXorSum),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1),
                    (uint32_t count), NPUSIM_TAKES(ReduceXorSum, T, int16_t);
                    NPUSIM_AS_ON_A2(ReduceXorSum); npusim::api::library::xor_sum(dst, src0, src1, tmp, count))

NPUSIM_LIBRARY_CALL((template <class T, const CumSumConfig& config = defaultCumSumConfig> void CumSum),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src),
                    (const CumSumInfo& info), NPUSIM_TAKES(CumSum, T, half, float);
                    NPUSIM_AS_ON_A2(CumSum);
                    npusim::api::library::cumulative_sum(dst, lastRow, src, tmp, {info.outter, info.inner}, config))

}  // namespace AscendC
