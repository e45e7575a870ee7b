#pragma once

// Loads and stores that start anywhere, as streams through a register that holds part of a block.

#include "ascendc/reg/layouts.h"

namespace npusim::api::reg {

template <Register R>
void load_from_stream(R& dst, AscendC::Reg::UnalignReg& head, const void* src, int64_t step_bytes, Line line) {
  if (head.next != src && head.tag != 0) check_head(src, head.next, line);
  load(place_of(dst), src, plain_layout<R>(false), head.tag, line);
  head.next = advanced(src, step_bytes);
}

}  // namespace npusim::api::reg

namespace AscendC::Reg {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_LOADS(Pre, Name)                                                                            \
  template <class T>                                                                                       \
  void Pre(UnalignReg& head, T* src, NPUSIM_CALLER) {                                                      \
    head = {impl::load_head(src, line), src};                                                              \
  }                                                                                                        \
  template <class T>                                                                                       \
  void Pre(UnalignReg& head, T* src, AddrReg offset, NPUSIM_CALLER) {                                      \
    Pre(head, impl::advanced(src, offset.bytes), line);                                                    \
  }                                                                                                        \
  template <class T = DefaultType, impl::Register R>                                                       \
  void Name(R& dst, UnalignReg& head, T* src, NPUSIM_CALLER) {                                             \
    impl::load_from_stream(dst, head, src, R::REG_NUM * npusim::repeat_bytes, line);                       \
  }                                                                                                        \
  template <class T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, impl::Register R>     \
  void Name(R& dst, UnalignReg& head, T*& src, uint32_t step, NPUSIM_CALLER) {                             \
    const int64_t bytes = step * int64_t{sizeof(T)};                                                       \
    impl::load_from_stream(dst, head, impl::then_advance<post>(src, bytes), bytes, line);                  \
  }                                                                                                        \
  template <class T = DefaultType, impl::Register R>                                                       \
  void Name(R& dst, UnalignReg& head, T*& src, AddrReg& offset, uint32_t step, NPUSIM_CALLER) {            \
    impl::load_from_stream(dst, head, impl::advanced(src, offset.bytes), step * int64_t{sizeof(T)}, line); \
    offset.bytes += step * sizeof(T);                                                                      \
  }
NPUSIM_LOADS(LoadUnAlignPre, LoadUnAlign)
NPUSIM_LOADS(DataCopyUnAlignPre, DataCopyUnAlign)
#undef NPUSIM_LOADS

#define NPUSIM_STORES(Name, Post)                                                                                    \
  template <class T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, impl::Register R>               \
  void Name(T*& dst, const R& src, UnalignReg& tail, uint32_t count, NPUSIM_CALLER) {                                \
    impl::store_unaligned(impl::then_advance<post>(dst, count * int64_t{sizeof(T)}), impl::place_of(src), sizeof(T), \
                          count, npusim::isa::Appending::No, tail.tag, line);                                        \
  }                                                                                                                  \
  template <class T, PostLiteral post = PostLiteral::POST_MODE_UPDATE>                                               \
  void Post(T*& end, UnalignReg& tail, int32_t step, NPUSIM_CALLER) {                                                \
    impl::store_tail(impl::stepped<post>(end, step * int64_t{sizeof(T)}), {}, tail.tag, line);                       \
  }                                                                                                                  \
  template <class T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, impl::Register R>               \
  void Name(T*& dst, const R& src, UnalignReg& tail, AddrReg& offset, NPUSIM_CALLER) {                               \
    T* to = impl::advanced(dst, offset.bytes);                                                                       \
    Name(to, src, tail, npusim::repeat_bytes / sizeof(T), line);                                                     \
    offset.bytes += npusim::repeat_bytes;                                                                            \
  }                                                                                                                  \
  template <class T>                                                                                                 \
  void Post(T*& dst, UnalignReg& tail, AddrReg offset, NPUSIM_CALLER) {                                              \
    impl::store_tail(impl::advanced(dst, offset.bytes), {}, tail.tag, line);                                         \
  }                                                                                                                  \
  template <class T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, impl::Register R>               \
  void Name(T* dst, const R& squeezed, UnalignReg& tail, NPUSIM_CALLER) {                                            \
    using enum npusim::isa::Appending;                                                                               \
    impl::store_unaligned(dst, impl::place_of(squeezed), sizeof(T), 0,                                               \
                          post == PostLiteral::POST_MODE_UPDATE ? AndCount : AtCount, tail.tag, line);               \
  }                                                                                                                  \
  template <class T>                                                                                                 \
  void Post(T* dst, UnalignReg& tail, NPUSIM_CALLER) {                                                               \
    impl::store_tail(dst, npusim::isa::Appending::AtCount, tail.tag, line);                                          \
  }                                                                                                                  \
  template <class T>                                                                                                 \
  void Name(T*& dst, MaskReg& src, UnalignReg& tail, NPUSIM_CALLER) {                                                \
    static_assert(sizeof(T) == 2 || sizeof(T) == 4, "an unaligned store takes a mask for lanes of 16 or 32 bits");   \
    impl::store_mask_unaligned(dst, src.tag, sizeof(T), tail.tag, line);                                             \
    dst = impl::advanced(dst, npusim::block_bytes / sizeof(T));                                                      \
  }
NPUSIM_STORES(StoreUnAlign, StoreUnAlignPost)
NPUSIM_STORES(DataCopyUnAlign, DataCopyUnAlignPost)
#undef NPUSIM_STORES
// NOLINTEND(bugprone-macro-parentheses)

template <class T = DefaultType, impl::Register R>
void Load(R& dst, T* src, NPUSIM_CALLER) {
  UnalignReg head;
  LoadUnAlignPre(head, src, line);
  LoadUnAlign(dst, head, src, line);
}

template <class T = DefaultType, impl::Register R>
void Store(T* dst, const R& src, uint32_t count = npusim::repeat_bytes / sizeof(T), NPUSIM_CALLER) {
  UnalignReg tail;
  StoreUnAlign(dst, src, tail, count, line);
  StoreUnAlignPost(dst, tail, 0, line);
}

}  // namespace AscendC::Reg

namespace AscendC {

// Outside a vector function, it is one of its own.
template <SpecialPurposeReg which>
void ClearSpr(NPUSIM_CALLER) {
  npusim::api::reg::clear_appended(line);
}

template <SpecialPurposeReg which>
int64_t GetSpr(NPUSIM_CALLER) {
  return npusim::api::read_appended(line);
}

namespace Reg {
using AscendC::ClearSpr, AscendC::GetSpr;
}  // namespace Reg

}  // namespace AscendC
