#pragma once

// Making masks, and computing with them.

#include "ascendc/reg/arithmetic.h"

namespace npusim::api::reg {

template <size_t bytes>
inline constexpr DType word_of = bytes == 1   ? DType::Uint8
                                 : bytes == 2 ? DType::Uint16
                                 : bytes == 4 ? DType::Uint32
                                              : DType::Uint64;

inline Tags on_masks(Call call, Tags a, Tags b, RegisterTag mask, uint64_t scalar, Line line) {
  call.on_masks = true;
  return compute(call, a, b, {}, mask, scalar, line);
}

template <Code code, class T>
void shuffle_masks(MaskReg& first, MaskReg& second, MaskReg a, MaskReg b, Line line) {
  const Tags results = on_masks({code, word_of<sizeof(T)>}, {a.tag}, {b.tag}, absent, 0, line);
  first.tag = results.first;
  second.tag = results.second;
}

template <size_t width>
MaskReg make_mask(uint32_t lanes, uint8_t period, Line line) {
  return {
      on_masks({.code = Code::MakeMask, .type = word_of<width>, .mode = period}, {}, {}, absent, lanes, line).first};
}

}  // namespace npusim::api::reg

namespace AscendC::Reg {

template <class T, MaskPattern pattern = MaskPattern::ALL, const RegTrait& trait = RegTraitNumOne>
MaskReg CreateMask(NPUSIM_CALLER) {
  constexpr size_t width = sizeof(T) / trait.REG_NUM;
  constexpr uint32_t all = npusim::repeat_bytes / width;
  constexpr uint32_t lanes[] = {all, 1, 2, 3, 4, 8, 16, 32, 64, 128, all, all, all / 2, all / 4, 0};
  constexpr uint32_t count = lanes[npusim::index_of(pattern)];
  return impl::make_mask<width>(count, pattern == MaskPattern::M3 ? 3 : pattern == MaskPattern::M4 ? 4 : 1, line);
}

template <class T, const RegTrait& trait = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& left, NPUSIM_CALLER) {
  constexpr size_t width = sizeof(T) / trait.REG_NUM;
  constexpr uint32_t all = npusim::repeat_bytes / width;
  const uint32_t lanes = left < all ? left : all;
  left -= lanes;
  return impl::make_mask<width>(lanes, 1, line);
}

template <class T>
MaskReg MoveMask(NPUSIM_CALLER) {
  static_assert(sizeof(T) == 2 || sizeof(T) == 4, "MoveMask is for lanes of 16 or 32 bits");
  return {impl::mask_of_vector_unit(sizeof(T), line)};
}

template <class T = DefaultType, int16_t part, impl::Register R>
void MaskGenWithRegTensor(MaskReg& dst, const R& src, NPUSIM_CALLER) {
  constexpr int width = impl::width_of<R>;
  static_assert((width == 2 || width == 4) && part >= 0 && part < 8 * width,
                "MaskGenWithRegTensor takes one of 16 parts for 16-bit lanes, and one of 32 for 32-bit lanes");
  impl::assign(dst, impl::on_masks({.code = impl::Code::BitsToMask, .type = impl::word_of<width>, .mode = 1},
                                   impl::tags_of(src), {}, impl::absent, part * npusim::block_bytes / width, line));
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_MASK_LOGIC(Name, code)                                                                                 \
  inline void Name(MaskReg& dst, MaskReg a, MaskReg b, MaskReg mask, NPUSIM_CALLER) {                                 \
    impl::assign(dst, impl::on_masks({impl::Code::code, npusim::DType::Uint8}, {a.tag}, {b.tag}, mask.tag, 0, line)); \
  }
NPUSIM_MASK_LOGIC(And, And)
NPUSIM_MASK_LOGIC(Or, Or)
NPUSIM_MASK_LOGIC(Xor, Xor)
NPUSIM_MASK_LOGIC(Select, Select)
NPUSIM_MASK_LOGIC(MaskAnd, And)
NPUSIM_MASK_LOGIC(MaskOr, Or)
NPUSIM_MASK_LOGIC(MaskXor, Xor)
NPUSIM_MASK_LOGIC(MaskSel, Select)
#undef NPUSIM_MASK_LOGIC

#define NPUSIM_MASK_CALLS(Invert, Move, Weave, Unweave, Narrow, Widen)                                             \
  inline void Invert(MaskReg& dst, MaskReg src, MaskReg mask, NPUSIM_CALLER) {                                     \
    impl::assign(dst, impl::on_masks({impl::Code::Not, npusim::DType::Uint8}, {src.tag}, {}, mask.tag, 0, line));  \
  }                                                                                                                \
  inline void Move(MaskReg& dst, MaskReg src, MaskReg mask, NPUSIM_CALLER) { And(dst, src, src, mask, line); }     \
  inline void Move(MaskReg& dst, MaskReg src, NPUSIM_CALLER) { And(dst, src, src, src, line); }                    \
  template <class T>                                                                                               \
  void Weave(MaskReg& first, MaskReg& second, MaskReg even, MaskReg odd, NPUSIM_CALLER) {                          \
    impl::shuffle_masks<impl::Code::Interleave, T>(first, second, even, odd, line);                                \
  }                                                                                                                \
  template <class T>                                                                                               \
  void Unweave(MaskReg& even, MaskReg& odd, MaskReg first, MaskReg second, NPUSIM_CALLER) {                        \
    impl::shuffle_masks<impl::Code::Deinterleave, T>(even, odd, first, second, line);                              \
  }                                                                                                                \
  template <HighLowPart part = HighLowPart::LOWEST>                                                                \
  void Narrow(MaskReg& dst, MaskReg src, NPUSIM_CALLER) {                                                          \
    constexpr impl::Call call{impl::Code::Pack, impl::word_of<1>, impl::word_of<2>, static_cast<uint8_t>(part)};   \
    impl::assign(dst, impl::on_masks(call, {src.tag}, {}, impl::absent, 0, line));                                 \
  }                                                                                                                \
  template <HighLowPart part = HighLowPart::LOWEST>                                                                \
  void Widen(MaskReg& dst, MaskReg src, NPUSIM_CALLER) {                                                           \
    constexpr impl::Call call{impl::Code::Unpack, impl::word_of<2>, impl::word_of<1>, static_cast<uint8_t>(part)}; \
    impl::assign(dst, impl::on_masks(call, {src.tag}, {}, impl::absent, 0, line));                                 \
  }
NPUSIM_MASK_CALLS(Not, Move, Interleave, DeInterleave, Pack, UnPack)
NPUSIM_MASK_CALLS(MaskNot, MaskMov, MaskInterleave, MaskDeInterleave, MaskPack, MaskUnPack)
#undef NPUSIM_MASK_CALLS
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace AscendC::Reg
