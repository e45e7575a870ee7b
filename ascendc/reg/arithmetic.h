#pragma once

// The calls that work lane by lane.

#include "ascendc/reg/registers.h"

namespace npusim::api::reg {

using AscendC::Reg::MaskMergeMode;
using AscendC::Reg::MaskReg;

template <class T>
inline constexpr bool is_complex = std::is_same_v<T, complex32> || std::is_same_v<T, complex64>;

constexpr bool is_merging(MaskMergeMode mode) { return mode == MaskMergeMode::MERGING; }
constexpr bool is_merging(const auto* mode) { return is_merging(mode->mrgMode); }

constexpr bool can_merge(Code code) {
  using enum isa::RegisterCode;
  return code == Add || code == Max || code == Min || code == Cast || code == Duplicate || code == Broadcast;
}

// `mode` is a MaskMergeMode, or points to one of the structs that also choose an algorithm.
template <Code code, class Result, class Source = Result, auto mode = MaskMergeMode::ZEROING>
consteval Call call_of(uint8_t submode = 0, uint8_t variant = 0) {
  Call call{code, type_of<Result>, type_of<Source>, submode, variant};
  call.gives_pair = is_pair<Result>;
  call.merges = is_merging(mode);
  static_assert(!is_merging(mode) || can_merge(code), "this call has no MERGING mode; follow it with Select or Move");
  if constexpr (is_complex<ElementOf<Source>> && code < Code::Cast) {
    call.is_complex = true;
    call.type = call.source_type = dtype_of<typename ElementOf<Source>::EleType>();
  }
  if constexpr (std::is_pointer_v<decltype(mode)>) {
    if (keeps_subnormals(mode->algo)) call.variant |= isa::register_flags::keeps_subnormals;
    if constexpr (code == Code::Div) {
      using enum AscendC::DivAlgo;
      call.is_precise = mode->precisionMode || mode->algo == DIFF_COMPENSATION || mode->algo == PRECISION_0ULP_FTZ_TRUE;
    } else if constexpr (code == Code::Sqrt) {
      using enum AscendC::SqrtAlgo;
      call.is_precise = mode->precisionMode || mode->algo == FAST_INVERSE || mode->algo == PRECISION_0ULP_FTZ_FALSE;
    }
  }
  return call;
}

inline constexpr uint8_t with_scalar = isa::register_flags::has_scalar;

template <Register R>
void apply(Call call, R& dst, Tags a, Tags b, RegisterTag mask, uint64_t scalar, Line line) {
  assign(dst, compute(call, a, b, call.merges ? tags_of(dst) : Tags{}, mask, scalar, line));
}

template <Code code, Register R>
void carry(MaskReg& out, R& dst, const R& a, const R& b, Tags in, MaskReg mask, Line line) {
  const Tags results = compute(call_of<code, R>(), tags_of(a), tags_of(b), in, mask.tag, 0, line);
  dst.reg[0].tag = results.first;
  out.tag = results.second;
}

constexpr uint8_t layout_bits(AscendC::Reg::RegLayout layout) {
  return layout == AscendC::Reg::RegLayout::UNKNOWN ? 0 : static_cast<int>(layout) << isa::register_flags::layout_shift;
}

constexpr uint8_t rounding_of(AscendC::RoundMode mode) {
  return mode <= AscendC::RoundMode::CAST_HYBRID ? static_cast<uint8_t>(mode) : 0;
}

// A larger count does the same.
template <class Count>
constexpr uint64_t shift_count(Count count) {
  return static_cast<uint16_t>(count) < 64 ? static_cast<uint16_t>(count) : 64;
}

}  // namespace npusim::api::reg

namespace AscendC::Reg {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_UNARY(Name, code)                                                                                \
  template <class T = DefaultType, auto mode = MaskMergeMode::ZEROING, impl::Register R>                        \
  void Name(R& dst, const R& src, MaskReg mask, NPUSIM_CALLER) {                                                \
    impl::apply(impl::call_of<impl::Code::code, R, R, mode>(), dst, impl::tags_of(src), {}, mask.tag, 0, line); \
  }
NPUSIM_UNARY(Abs, Abs)
NPUSIM_UNARY(Neg, Neg)
NPUSIM_UNARY(Relu, Relu)
NPUSIM_UNARY(Not, Not)
NPUSIM_UNARY(Exp, Exp)
NPUSIM_UNARY(Sqrt, Sqrt)
NPUSIM_UNARY(Ln, Ln)
NPUSIM_UNARY(Log, Ln)
NPUSIM_UNARY(Log2, Log2)
NPUSIM_UNARY(Log10, Log10)
#undef NPUSIM_UNARY

#define NPUSIM_BINARY(Name, code)                                                                                    \
  template <class T = DefaultType, auto mode = MaskMergeMode::ZEROING, impl::Register R>                             \
  void Name(R& dst, const R& a, const R& b, MaskReg mask, NPUSIM_CALLER) {                                           \
    impl::apply(impl::call_of<impl::Code::code, R, R, mode>(), dst, impl::tags_of(a), impl::tags_of(b), mask.tag, 0, \
                line);                                                                                               \
  }
NPUSIM_BINARY(Add, Add)
NPUSIM_BINARY(Sub, Sub)
NPUSIM_BINARY(Mul, Mul)
NPUSIM_BINARY(Div, Div)
NPUSIM_BINARY(Max, Max)
NPUSIM_BINARY(Min, Min)
NPUSIM_BINARY(And, And)
NPUSIM_BINARY(Or, Or)
NPUSIM_BINARY(Xor, Xor)
NPUSIM_BINARY(Prelu, Prelu)
NPUSIM_BINARY(AbsSub, AbsSub)
NPUSIM_BINARY(FusedAbsSub, AbsSub)
#undef NPUSIM_BINARY

#define NPUSIM_WITH_SCALAR(Name, code, bits_of)                                                                 \
  template <class T = DefaultType, class U, MaskMergeMode mode = MaskMergeMode::ZEROING, impl::Register R>      \
  void Name(R& dst, const R& src, U scalar, MaskReg mask, NPUSIM_CALLER) {                                      \
    static_assert(!impl::is_merging(mode), #Name " has no MERGING mode; follow it with Select or Move");        \
    impl::apply(impl::call_of<impl::Code::code, R, R, mode>(0, impl::with_scalar), dst, impl::tags_of(src), {}, \
                mask.tag, impl::bits_of(scalar), line);                                                         \
  }
NPUSIM_WITH_SCALAR(Adds, Add, lane_bits<R>)
NPUSIM_WITH_SCALAR(Muls, Mul, lane_bits<R>)
NPUSIM_WITH_SCALAR(Maxs, Max, lane_bits<R>)
NPUSIM_WITH_SCALAR(Mins, Min, lane_bits<R>)
NPUSIM_WITH_SCALAR(LeakyRelu, Prelu, lane_bits<R>)
NPUSIM_WITH_SCALAR(ShiftLefts, ShiftLeft, shift_count)
NPUSIM_WITH_SCALAR(ShiftRights, ShiftRight, shift_count)
#undef NPUSIM_WITH_SCALAR

#define NPUSIM_SHIFT(Name)                                                                                     \
  template <class T = DefaultType, class U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING,         \
            impl::Register R, impl::Register Counts>                                                           \
  void Name(R& dst, const R& src, const Counts& counts, MaskReg mask, NPUSIM_CALLER) {                         \
    static_assert(impl::width_of<R> == impl::width_of<Counts>, "the counts must be as wide as the lanes");     \
    impl::apply(impl::call_of<impl::Code::Name, R, R, mode>(), dst, impl::tags_of(src), impl::tags_of(counts), \
                mask.tag, 0, line);                                                                            \
  }
NPUSIM_SHIFT(ShiftLeft)
NPUSIM_SHIFT(ShiftRight)
#undef NPUSIM_SHIFT

#define NPUSIM_MULTIPLY_ADD(Name, factor, term)                                                        \
  template <class T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, impl::Register R>      \
  void Name(R& dst, const R& a, const R& b, MaskReg mask, NPUSIM_CALLER) {                             \
    impl::assign(dst, impl::compute(impl::call_of<impl::Code::MulAdd, R, R, mode>(), impl::tags_of(a), \
                                    impl::tags_of(factor), impl::tags_of(term), mask.tag, 0, line));   \
  }
NPUSIM_MULTIPLY_ADD(MulAddDst, b, dst)
NPUSIM_MULTIPLY_ADD(Mula, b, dst)
NPUSIM_MULTIPLY_ADD(MulDstAdd, dst, b)
NPUSIM_MULTIPLY_ADD(FusedMulDstAdd, dst, b)
#undef NPUSIM_MULTIPLY_ADD

#define NPUSIM_CARRY(Out, InAndOut, code)                                                                       \
  template <class T = DefaultType, impl::Register R>                                                            \
  void Out(MaskReg& carry, R& dst, const R& a, const R& b, MaskReg mask, NPUSIM_CALLER) {                       \
    impl::carry<impl::Code::code>(carry, dst, a, b, {}, mask, line);                                            \
  }                                                                                                             \
  template <class T = DefaultType, impl::Register R>                                                            \
  void InAndOut(MaskReg& carry, R& dst, const R& a, const R& b, MaskReg carried, MaskReg mask, NPUSIM_CALLER) { \
    impl::carry<impl::Code::code>(carry, dst, a, b, {carried.tag}, mask, line);                                 \
  }
NPUSIM_CARRY(Add, AddC, AddCarry)
NPUSIM_CARRY(Sub, SubC, SubCarry)
NPUSIM_CARRY(AddCarryOut, AddCarryOuts, AddCarry)
NPUSIM_CARRY(SubCarryOut, SubCarryOuts, SubCarry)
#undef NPUSIM_CARRY

#define NPUSIM_FUSED(Power, Scaled)                                                                                 \
  template <class T = DefaultType, class U = DefaultType, RegLayout layout = RegLayout::ZERO,                       \
            MaskMergeMode mode = MaskMergeMode::ZEROING, impl::Register R, impl::Register S>                        \
  void Power(R& dst, const S& a, const S& b, MaskReg mask, NPUSIM_CALLER) {                                         \
    impl::apply(impl::call_of<impl::Code::ExpSub, R, S, mode>(0, impl::layout_bits(layout)), dst, impl::tags_of(a), \
                impl::tags_of(b), mask.tag, 0, line);                                                               \
  }                                                                                                                 \
  template <class T = DefaultType, class U = DefaultType, class Factor, RegLayout layout = RegLayout::ZERO,         \
            impl::Register R, impl::Register S>                                                                     \
  void Scaled(R& dst, const S& src, Factor factor, MaskReg mask, NPUSIM_CALLER) {                                   \
    static_assert(std::is_same_v<R, RegTensor<half>> && std::is_same_v<S, RegTensor<float>>,                        \
                  "MulsCast takes float to half");                                                                  \
    impl::apply(impl::call_of<impl::Code::Cast, R, S>(impl::rounding_of(RoundMode::CAST_ROUND),                     \
                                                      impl::with_scalar | impl::layout_bits(layout)),               \
                dst, impl::tags_of(src), {}, mask.tag, impl::lane_bits<S>(factor), line);                           \
  }
NPUSIM_FUSED(ExpSub, MulsCast)
NPUSIM_FUSED(FusedExpSub, FusedMulsCast)
#undef NPUSIM_FUSED

#define NPUSIM_COMPARE_SCALAR(Name)                                                                                  \
  template <class T = DefaultType, CMPMODE mode = CMPMODE::EQ, impl::Register R, class U>                            \
  void Name(MaskReg& dst, const R& src, U scalar, MaskReg mask, NPUSIM_CALLER) {                                     \
    impl::assign(dst,                                                                                                \
                 impl::compute(impl::call_of<impl::Code::Compare, R>(static_cast<uint8_t>(mode), impl::with_scalar), \
                               impl::tags_of(src), {}, {}, mask.tag, impl::lane_bits<R>(scalar), line));             \
  }
NPUSIM_COMPARE_SCALAR(Compares)
NPUSIM_COMPARE_SCALAR(CompareScalar)
#undef NPUSIM_COMPARE_SCALAR
// NOLINTEND(bugprone-macro-parentheses)

template <class T = DefaultType, CMPMODE mode = CMPMODE::EQ, impl::Register R>
void Compare(MaskReg& dst, const R& a, const R& b, MaskReg mask, NPUSIM_CALLER) {
  impl::assign(dst, impl::compute(impl::call_of<impl::Code::Compare, R>(static_cast<uint8_t>(mode)), impl::tags_of(a),
                                  impl::tags_of(b), {}, mask.tag, 0, line));
}

// The modulus of a complex number.
template <class T = DefaultType, class U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, impl::Register R,
          impl::Register S>
  requires impl::is_complex<impl::ElementOf<S>>
void Abs(R& dst, const S& src, MaskReg mask, NPUSIM_CALLER) {
  impl::apply(impl::call_of<impl::Code::Abs, R, S, mode>(), dst, impl::tags_of(src), {}, mask.tag, 0, line);
}

template <class T = DefaultType, class U, MaskMergeMode mode = MaskMergeMode::ZEROING, impl::Register R>
void Axpy(R& dst, const R& src, U scalar, MaskReg mask, NPUSIM_CALLER) {
  impl::assign(
      dst, impl::compute(impl::call_of<impl::Code::MulAdd, R, R, mode>(0, impl::with_scalar), impl::tags_of(src), {},
                         impl::tags_of(dst), mask.tag, impl::lane_bits<R>(scalar), line));
}

template <class T = DefaultType, impl::Register R>
void Mull(R& low, R& high, const R& a, const R& b, MaskReg mask, NPUSIM_CALLER) {
  const impl::Tags results =
      impl::compute(impl::call_of<impl::Code::MulWide, R>(), impl::tags_of(a), impl::tags_of(b), {}, mask.tag, 0, line);
  low.reg[0].tag = results.first;
  high.reg[0].tag = results.second;
}

template <class T = DefaultType, class U = DefaultType, const CastTrait& trait = castTrait, impl::Register R,
          impl::Register S>
void Cast(R& dst, const S& src, MaskReg mask, NPUSIM_CALLER) {
  constexpr bool has_layout =
      npusim::bits_of(impl::type_of<R>) != npusim::bits_of(impl::type_of<S>) && !impl::is_pair<R> && !impl::is_pair<S>;
  constexpr uint8_t variant = (has_layout ? impl::layout_bits(trait.layoutMode) : 0) |
                              (trait.satMode == SatMode::SAT ? npusim::isa::register_flags::saturates : 0);
  impl::apply(impl::call_of<impl::Code::Cast, R, S, trait.mrgMode>(impl::rounding_of(trait.roundMode), variant), dst,
              impl::tags_of(src), {}, mask.tag, 0, line);
}

template <class T = DefaultType, RoundMode rounding = RoundMode::CAST_NONE, MaskMergeMode mode = MaskMergeMode::ZEROING,
          impl::Register R>
void Truncate(R& dst, const R& src, MaskReg mask, NPUSIM_CALLER) {
  impl::apply(impl::call_of<impl::Code::Truncate, R, R, mode>(impl::rounding_of(rounding)), dst, impl::tags_of(src), {},
              mask.tag, 0, line);
}

}  // namespace AscendC::Reg
