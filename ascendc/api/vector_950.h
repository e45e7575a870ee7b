#pragma once

// The calls and forms that Ascend 950 adds to the memory vector API.

#include "ascendc/api/vector_lanewise.h"
#include "ascendc/api/vector_move.h"
#include "ascendc/api/vector_precision.h"
#include "ascendc/api/vector_select.h"

namespace AscendC {

struct BinaryDefaultType {};
struct BinaryConfig {
  int8_t scalarTensorIndex = 1;  // which of two tensors gives only its first element
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG;

// Only SIMT code would make the second smaller.
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
constexpr uint32_t GetRuntimeUBSize() { return TOTAL_UB_SIZE; }

}  // namespace AscendC

namespace npusim::api {

// Whether a call means the form whose scalar may come first or lie in a tensor. `Named` is its first template argument.
template <class Named, class Left, class Right>
concept PlacesScalar =
    std::is_same_v<Named, AscendC::BinaryDefaultType> || !is_local_tensor<Left> || is_local_tensor<Right>;

constexpr Strides for_either_side(Strides strides) {
  strides.src1 = strides.src0;
  return strides;
}

inline LanewiseCall comparing(LanewiseCall call, AscendC::CMPMODE mode) {
  call.mode = static_cast<uint8_t>(mode);
  return call;
}
inline LanewiseCall choosing(LanewiseCall call, const library::Tensor& bits) {
  call.c = {bits};
  return call;
}

// The second of two sources may be left out, if the first holds all `2 * count` elements.
NPUSIM_USES("vector")
void interleave(const library::Tensor (&dst)[2], const library::Tensor (&src)[2], int64_t count, bool is_inverse);
// `offsets` count bytes from `base` bytes into `dst`.
NPUSIM_USES("vector")
void scatter(const library::Tensor& dst, const library::Tensor& src, const library::Tensor& offsets, uint32_t base,
             const Lanes& lanes, uint32_t src_repeat_stride);

}  // namespace npusim::api

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_LANEWISE(Name, Function, ...) \
  npusim::api::lanewise({#Name, npusim::api::Lanewise::Function, __VA_ARGS__}, npusim::api::Lanes::first(count))

namespace AscendC {

#define NPUSIM_PLACED(Name, Function) \
  npusim::api::with_scalar(#Name, npusim::api::Lanewise::Function, dst, left, right, config.scalarTensorIndex)
#define NPUSIM_SIDES const BinaryConfig &config = DEFAULT_BINARY_CONFIG, class T, class Left, class Right
#define NPUSIM_SCALAR_ANYWHERE(Name, Function, is_this_form, ...)                                                     \
  template <class Named = void, bool isSetMask = true, NPUSIM_SIDES>                                                  \
    requires is_this_form<Named, Left, Right>                                                                         \
  void Name(const LocalTensor<T>& dst, const Left& left, const Right& right, const int32_t& count) {                  \
    NPUSIM_TAKES(Name, T, __VA_ARGS__);                                                                               \
    npusim::api::lanewise(NPUSIM_PLACED(Name, Function), NPUSIM_COUNT);                                               \
  }                                                                                                                   \
  template <class Named = void, bool isSetMask = true, NPUSIM_SIDES>                                                  \
    requires is_this_form<Named, Left, Right>                                                                         \
  void Name(const LocalTensor<T>& dst, const Left& left, const Right& right, npusim::api::Mask mask, int64_t repeats, \
            const UnaryRepeatParams& params) {                                                                        \
    NPUSIM_TAKES(Name, T, __VA_ARGS__);                                                                               \
    npusim::api::lanewise(NPUSIM_PLACED(Name, Function), NPUSIM_REPEATS, npusim::api::for_either_side(params));       \
  }
#define NPUSIM_FACTORS int16_t, uint16_t, half, bfloat16_t, int32_t, uint32_t, float, int64_t, uint64_t
#define NPUSIM_NUMBERS int8_t, uint8_t, NPUSIM_FACTORS
#define NPUSIM_INTEGERS int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t
template <class...>
concept NpusimAnyForm = true;
NPUSIM_SCALAR_ANYWHERE(Adds, Add, npusim::api::PlacesScalar, NPUSIM_NUMBERS)
NPUSIM_SCALAR_ANYWHERE(Muls, Mul, npusim::api::PlacesScalar, NPUSIM_FACTORS)
NPUSIM_SCALAR_ANYWHERE(Maxs, Max, npusim::api::PlacesScalar, NPUSIM_NUMBERS)
NPUSIM_SCALAR_ANYWHERE(Mins, Min, npusim::api::PlacesScalar, NPUSIM_NUMBERS)
NPUSIM_SCALAR_ANYWHERE(Subs, Sub, NpusimAnyForm, NPUSIM_FACTORS)
NPUSIM_SCALAR_ANYWHERE(Divs, Div, NpusimAnyForm, half, float, int64_t, uint64_t)
NPUSIM_SCALAR_ANYWHERE(Ands, And, NpusimAnyForm, NPUSIM_INTEGERS)
NPUSIM_SCALAR_ANYWHERE(Ors, Or, NpusimAnyForm, NPUSIM_INTEGERS)
#undef NPUSIM_SCALAR_ANYWHERE

template <class = void, class = void, NPUSIM_SIDES>
void MulsCast(const LocalTensor<T>& dst, const Left& left, const Right& right, uint32_t count) {
  static_assert(std::is_same_v<T, half> && std::is_same_v<npusim::api::SourceElement<Left, Right>, float>,
                "MulsCast turns float into half");
  npusim::api::lanewise(NPUSIM_PLACED(MulsCast, MulsCast), npusim::api::Lanes::first(count));
}
template <class = void, class = void, NPUSIM_SIDES>
void FusedMulsCast(const LocalTensor<T>& dst, const Left& left, const Right& right, uint32_t count) {
  MulsCast<void, void, config>(dst, left, right, count);
}

#define NPUSIM_COMPARE_ANYWHERE(Name)                                                                              \
  template <class Named = void, class = void, bool isSetMask = true, NPUSIM_SIDES>                                 \
    requires npusim::api::PlacesScalar<Named, Left, Right>                                                         \
  void Name(const LocalTensor<T>& dst, const Left& left, const Right& right, CMPMODE mode, uint32_t count) {       \
    npusim::api::lanewise(npusim::api::comparing(NPUSIM_PLACED(Name, Compare), mode), NPUSIM_COUNT);               \
  }                                                                                                                \
  template <class Named = void, class = void, bool isSetMask = true, NPUSIM_SIDES>                                 \
    requires npusim::api::PlacesScalar<Named, Left, Right>                                                         \
  void Name(const LocalTensor<T>& dst, const Left& left, const Right& right, CMPMODE mode, npusim::api::Mask mask, \
            int64_t repeats, const UnaryRepeatParams& params) {                                                    \
    npusim::api::lanewise(npusim::api::comparing(NPUSIM_PLACED(Name, Compare), mode), NPUSIM_REPEATS,              \
                          npusim::api::for_either_side(params));                                                   \
  }
NPUSIM_COMPARE_ANYWHERE(Compares)
NPUSIM_COMPARE_ANYWHERE(CompareScalar)
#undef NPUSIM_COMPARE_ANYWHERE

// Two tensors are two whole sources, unless the call names BinaryDefaultType.
template <class Named = void, class Bits, NPUSIM_SIDES>
  requires npusim::api::PlacesScalar<Named, Left, void>
void Select(const LocalTensor<T>& dst, const LocalTensor<Bits>& bits, const Left& left, const Right& right, SELMODE,
            uint32_t count) {
  npusim::api::lanewise(npusim::api::choosing(NPUSIM_PLACED(Select, Select), bits), npusim::api::Lanes::first(count));
}
template <class Named = void, class Bits, bool isSetMask = true, NPUSIM_SIDES>
  requires npusim::api::PlacesScalar<Named, Left, void>
void Select(const LocalTensor<T>& dst, const LocalTensor<Bits>& bits, const Left& left, const Right& right, SELMODE,
            npusim::api::Mask mask, int64_t repeats, const BinaryRepeatParams& params) {
  npusim::api::lanewise(npusim::api::choosing(NPUSIM_PLACED(Select, Select), bits), NPUSIM_REPEATS, params);
}
#undef NPUSIM_SIDES
#undef NPUSIM_PLACED

#define NPUSIM_OF_TWO(Name, Function, head, Dst, Second, ...)                                             \
  template <NPUSIM_OPEN head>                                                                             \
  void Name(const LocalTensor<Dst>& dst, const LocalTensor<T>& src0, const LocalTensor<Second>& src1,     \
            uint32_t count) {                                                                             \
    NPUSIM_TAKES(Name, T, __VA_ARGS__);                                                                   \
    static_assert(sizeof(T) == sizeof(Second), "the sources of " #Name " must be as wide as each other"); \
    NPUSIM_LANEWISE(Name, Function, dst, npusim::api::dtype_of<T>(), {src0}, {src1});                     \
  }
NPUSIM_OF_TWO(Prelu, Prelu, (class T), T, T, half, float)
NPUSIM_OF_TWO(AbsSub, AbsSub, (class T), T, T, half, float)
NPUSIM_OF_TWO(FusedAbsSub, AbsSub, (class T), T, T, half, float)
NPUSIM_OF_TWO(ExpSub, ExpSub, (class U, class T), U, T, half, float)
NPUSIM_OF_TWO(FusedExpSub, ExpSub, (class U, class T), U, T, half, float)
NPUSIM_OF_TWO(ShiftLeft, ShiftLeft, (class T, class U), T, U, NPUSIM_INTEGERS)
NPUSIM_OF_TWO(ShiftRight, ShiftRight, (class T, class U), T, U, NPUSIM_INTEGERS)
#undef NPUSIM_OF_TWO

template <class T>
void Neg(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  NPUSIM_TAKES(Neg, T, int8_t, int16_t, half, int32_t, float, int64_t);
  NPUSIM_LANEWISE(Neg, Neg, dst, npusim::api::dtype_of<T>(), {src});
}

template <class T, RoundMode mode>
void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  NPUSIM_TAKES(Truncate, T, half, bfloat16_t, float);
  static_assert(mode >= RoundMode::CAST_RINT && mode <= RoundMode::CAST_TRUNC,
                "Truncate takes CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND or CAST_TRUNC");
  NPUSIM_LANEWISE(Truncate, Truncate, dst, npusim::api::dtype_of<T>(), {src}, {}, {}, static_cast<uint8_t>(mode));
}

template <class T>
void Mull(const LocalTensor<T>& low, const LocalTensor<T>& high, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
          uint32_t count) {
  NPUSIM_TAKES(Mull, T, int32_t, uint32_t);
  NPUSIM_LANEWISE(Mull, MultiplyWide, low, npusim::api::dtype_of<T>(), {src0}, {src1}, {}, 0, high);
}

template <class T>
void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) {
  NPUSIM_LANEWISE(Duplicate, Copy, dst, npusim::api::dtype_of<T>(), {src, true});
}

template <class T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  npusim::api::unary({}, npusim::isa::VectorCode::Copy, dst, src, 0, NPUSIM_COUNT, {});
}

// The forms with a precision.

template <class T, bool isSetMask, const DivConfig& config, class Mask, class Repeats>
void Div(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, Mask mask, Repeats repeats,
         const BinaryRepeatParams& params) {
  npusim::api::binary({}, npusim::isa::VectorCode::Div, dst, src0, src1, NPUSIM_REPEATS, params,
                      npusim::api::keeps_subnormals(config.algo));
}
template <class T, const DivConfig& config>
void Div(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, const int32_t& count) {
  npusim::api::binary({}, npusim::isa::VectorCode::Div, dst, src0, src1, npusim::api::Lanes::first(count), {},
                      npusim::api::keeps_subnormals(config.algo));
}

#define NPUSIM_PRECISE(Name)                                                                                 \
  template <class T, const Name##Config& config>                                                             \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) {                    \
    npusim::api::unary({}, npusim::isa::VectorCode::Name, dst, src, 0, npusim::api::Lanes::first(count), {}, \
                       npusim::api::keeps_subnormals(config.algo));                                          \
  }                                                                                                          \
  template <class T, bool isSetMask, const Name##Config& config, class Mask, class Repeats>                  \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, Mask mask, Repeats repeats,                \
            const UnaryRepeatParams& params) {                                                               \
    npusim::api::unary({}, npusim::isa::VectorCode::Name, dst, src, 0, NPUSIM_REPEATS, params,               \
                       npusim::api::keeps_subnormals(config.algo));                                          \
  }
NPUSIM_PRECISE(Exp)
NPUSIM_PRECISE(Ln)
NPUSIM_PRECISE(Sqrt)
NPUSIM_PRECISE(Rsqrt)
NPUSIM_PRECISE(Reciprocal)
#undef NPUSIM_PRECISE
// NOLINTEND(bugprone-macro-parentheses)

template <class T>
void Interleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                const LocalTensor<T>& src1, int32_t count) {
  npusim::api::interleave({dst0, dst1}, {src0, src1}, count, false);
}
template <class T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                  const LocalTensor<T>& src1, int32_t count) {
  npusim::api::interleave({dst0, dst1}, {src0, src1}, count, true);
}
template <class T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src, int32_t srcCount) {
  if (npusim::api::library::Call("DeInterleave").multiple("srcCount", srcCount, 2))
    npusim::api::interleave({dst0, dst1}, {src, {}}, srcCount / 2, true);
}

template <class T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
             uint32_t count) {
  npusim::api::scatter(dst, src, offsets, base, npusim::api::Lanes::first(count), DEFAULT_REPEAT_STRIDE);
}
template <class T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
             npusim::api::Mask mask, int64_t repeats, uint32_t srcRepStride) {
  npusim::api::scatter(dst, src, offsets, base, npusim::api::Lanes::repeated(mask, repeats), srcRepStride);
}

}  // namespace AscendC
