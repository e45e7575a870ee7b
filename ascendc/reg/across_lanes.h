#pragma once

// The calls that fill a register, reduce one, or move lanes between registers.

#include "ascendc/reg/arithmetic.h"

namespace npusim::api::reg {

constexpr Code code_of(AscendC::ReduceType type) {
  using enum AscendC::ReduceType;
  return type == SUM ? Code::Sum : type == MAX ? Code::Largest : Code::Smallest;
}

template <Code code, MaskMergeMode mode, Register R, Register S>
void reduce(R& dst, const S& src, MaskReg mask, Bytes group, Line line) {
  static_assert(width_of<R> == width_of<S> || (code == Code::Sum && width_of<R> == 4 && width_of<S> == 2),
                "only a sum of 16-bit integers has a wider result");
  apply(call_of<code, R, S, mode>(), dst, tags_of(src), {}, mask.tag, group, line);
}

// A pair's low words and its high words are shuffled apart.
template <Code code, Register R>
void shuffle(R& first, R& second, const R& a, const R& b, Line line) {
  constexpr Call call{code, !is_pair<R> ? type_of<R> : width_of<R> == 8 ? DType::Uint32 : DType::Uint16};
  for (int i = 0; i < R::REG_NUM; ++i) {
    const Tags results = compute(call, {a.reg[i].tag}, {b.reg[i].tag}, {}, absent, 0, line);
    first.reg[i].tag = results.first;
    second.reg[i].tag = results.second;
  }
}

}  // namespace npusim::api::reg

namespace AscendC::Reg {

template <class T = DefaultType, impl::Number U, impl::Register R>
void Duplicate(R& dst, U scalar, NPUSIM_CALLER) {
  impl::apply(impl::call_of<impl::Code::Duplicate, R>(), dst, {}, {}, impl::absent, impl::lane_bits<R>(scalar), line);
}

template <class T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, impl::Number U, impl::Register R>
void Duplicate(R& dst, U scalar, MaskReg mask, NPUSIM_CALLER) {
  impl::apply(impl::call_of<impl::Code::Duplicate, R, R, mode>(), dst, {}, {}, mask.tag, impl::lane_bits<R>(scalar),
              line);
}

template <class T = DefaultType, HighLowPart part = HighLowPart::LOWEST, MaskMergeMode mode = MaskMergeMode::ZEROING,
          impl::Register R>
void Duplicate(R& dst, const R& src, MaskReg mask, NPUSIM_CALLER) {
  static_assert(part == HighLowPart::LOWEST, "Duplicate takes only the lowest lane of a register");
  impl::apply(impl::call_of<impl::Code::Broadcast, R, R, mode>(), dst, impl::tags_of(src), {}, mask.tag, 0, line);
}

template <class T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, class U, impl::Register R>
void Arange(R& dst, U least, NPUSIM_CALLER) {
  impl::apply(impl::call_of<impl::Code::Arange, R>(static_cast<uint8_t>(order)), dst, {}, {}, impl::absent,
              impl::lane_bits<R>(least), line);
}

template <class T = DefaultType, impl::Register R>
void Select(R& dst, const R& on, const R& off, MaskReg mask, NPUSIM_CALLER) {
  impl::apply(impl::call_of<impl::Code::Select, R>(), dst, impl::tags_of(on), impl::tags_of(off), mask.tag, 0, line);
}

template <ReduceType type = ReduceType::SUM, class T = DefaultType, class U = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, impl::Register R, impl::Register S>
void Reduce(R& dst, const S& src, MaskReg mask, NPUSIM_CALLER) {
  impl::reduce<impl::code_of(type), mode>(dst, src, mask, npusim::repeat_bytes, line);
}

template <class T = DefaultType, class U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, impl::Register R,
          impl::Register S>
void ReduceSum(R& dst, const S& src, MaskReg mask, NPUSIM_CALLER) {
  Reduce<ReduceType::SUM, T, U, mode>(dst, src, mask, line);
}

template <ReduceType type = ReduceType::SUM, class T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING,
          impl::Register R>
void ReduceDataBlock(R& dst, const R& src, MaskReg mask, NPUSIM_CALLER) {
  impl::reduce<impl::code_of(type), mode>(dst, src, mask, npusim::block_bytes, line);
}

template <ReduceType type = ReduceType::SUM, class T = DefaultType, class U = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, impl::Register R, impl::Register S>
void ReduceDataBlock(R& dst, const S& src, MaskReg mask, NPUSIM_CALLER) {
  impl::reduce<impl::code_of(type), mode>(dst, src, mask, npusim::block_bytes, line);
}

template <PairReduce type = PairReduce::SUM, class T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING,
          impl::Register R>
void PairReduceElem(R& dst, const R& src, MaskReg mask, NPUSIM_CALLER) {
  impl::reduce<impl::Code::Sum, mode>(dst, src, mask, 2 * impl::width_of<R>, line);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_REDUCTION(Name, code, group)                                                       \
  template <class T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, impl::Register R> \
  void Name(R& dst, const R& src, MaskReg mask, NPUSIM_CALLER) {                                  \
    impl::reduce<impl::Code::code, mode>(dst, src, mask, group, line);                            \
  }
NPUSIM_REDUCTION(ReduceMax, Largest, npusim::repeat_bytes)
NPUSIM_REDUCTION(ReduceMin, Smallest, npusim::repeat_bytes)
NPUSIM_REDUCTION(ReduceSumWithDataBlock, Sum, npusim::block_bytes)
NPUSIM_REDUCTION(ReduceMaxWithDataBlock, Largest, npusim::block_bytes)
NPUSIM_REDUCTION(ReduceMinWithDataBlock, Smallest, npusim::block_bytes)
NPUSIM_REDUCTION(PairReduceSum, Sum, 2 * impl::width_of<R>)
#undef NPUSIM_REDUCTION

#define NPUSIM_MOVES(Move, Keep, Count)                                                                          \
  template <class T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, impl::Register R>                \
  void Move(R& dst, const R& src, MaskReg mask, NPUSIM_CALLER) {                                                 \
    static_assert(mode == MaskMergeMode::MERGING, "a register is moved only in MERGING mode");                   \
    Select(dst, src, dst, mask, line);                                                                           \
  }                                                                                                              \
  template <class T = DefaultType, impl::Register R>                                                             \
  void Move(R& dst, const R& src, NPUSIM_CALLER) {                                                               \
    impl::apply(impl::call_of<impl::Code::Select, R>(), dst, impl::tags_of(src), {}, impl::absent, 0, line);     \
  }                                                                                                              \
  template <class T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, impl::Register R>        \
  void Keep(R& dst, const R& src, MaskReg mask, NPUSIM_CALLER) {                                                 \
    impl::apply(impl::call_of<impl::Code::Squeeze, R>(static_cast<uint8_t>(store)), dst, impl::tags_of(src), {}, \
                mask.tag, 0, line);                                                                              \
  }                                                                                                              \
  template <class T = DefaultType, impl::Register R>                                                             \
  void Count(R& dst, MaskReg mask, NPUSIM_CALLER) {                                                              \
    impl::apply(impl::call_of<impl::Code::CountBefore, R>(), dst, {}, {}, mask.tag, 0, line);                    \
  }
NPUSIM_MOVES(Move, Squeeze, Unsqueeze)
NPUSIM_MOVES(Copy, GatherMask, PrefixSum)
#undef NPUSIM_MOVES
// NOLINTEND(bugprone-macro-parentheses)

template <class T = DefaultType, impl::Register R>
void Interleave(R& first, R& second, const R& even, const R& odd, NPUSIM_CALLER) {
  impl::shuffle<impl::Code::Interleave>(first, second, even, odd, line);
}

template <class T = DefaultType, impl::Register R>
void DeInterleave(R& even, R& odd, const R& first, const R& second, NPUSIM_CALLER) {
  impl::shuffle<impl::Code::Deinterleave>(even, odd, first, second, line);
}

template <class T = DefaultType, class U = DefaultType, HighLowPart part = HighLowPart::LOWEST, impl::Register R,
          impl::Register S>
void Pack(R& dst, const S& src, NPUSIM_CALLER) {
  static_assert(2 * impl::width_of<R> == impl::width_of<S>, "Pack halves the lanes' width");
  impl::apply(impl::call_of<impl::Code::Pack, R, S>(static_cast<uint8_t>(part)), dst, impl::tags_of(src), {},
              impl::absent, 0, line);
}

template <class T = DefaultType, class U = DefaultType, HighLowPart part = HighLowPart::LOWEST, impl::Register R,
          impl::Register S>
void UnPack(R& dst, const S& src, NPUSIM_CALLER) {
  static_assert(impl::width_of<R> == 2 * impl::width_of<S>, "UnPack doubles the lanes' width");
  impl::apply(impl::call_of<impl::Code::Unpack, R, S>(static_cast<uint8_t>(part)), dst, impl::tags_of(src), {},
              impl::absent, 0, line);
}

template <class T = DefaultType, class U = DefaultType, impl::Register R, impl::Register Indices>
void Gather(R& dst, const R& src, const Indices& indices, NPUSIM_CALLER) {
  static_assert(impl::width_of<R> == impl::width_of<Indices> && impl::width_of<R> <= 4,
                "Gather between registers takes lanes and indices of one width, up to 32 bits");
  impl::apply(impl::call_of<impl::Code::Permute, R>(), dst, impl::tags_of(src), impl::tags_of(indices), impl::absent, 0,
              line);
}

template <class T = DefaultType, class U = DefaultType, HistogramsBinType bin, HistogramsType type, impl::Register S,
          impl::Register R>
void Histograms(R& counts, const S& src, MaskReg mask, NPUSIM_CALLER) {
  static_assert(std::is_same_v<R, RegTensor<uint16_t>>, "Histograms counts in uint16_t");
  impl::apply(impl::call_of<impl::Code::Histogram, R, S>(static_cast<int>(bin) + 2 * static_cast<int>(type)), counts,
              impl::tags_of(src), impl::tags_of(counts), mask.tag, 0, line);
}

}  // namespace AscendC::Reg
