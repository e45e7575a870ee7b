#pragma once

// Loads and stores that start on a block. DataCopy is the old spelling of both.

#include "ascendc/reg/layouts.h"

namespace AscendC::Reg {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_LOADS(Name)                                                                                           \
  template <class T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, impl::Register R>                            \
  void Name(R& dst, T* src, NPUSIM_CALLER) {                                                                         \
    impl::load(impl::place_of(dst), src, impl::layout_of<R, dist>(), impl::absent, line);                            \
  }                                                                                                                  \
  template <class T = DefaultType, PostLiteral post, LoadDist dist = LoadDist::DIST_NORM, impl::Register R>          \
  void Name(R& dst, T*& src, int32_t step, NPUSIM_CALLER) {                                                          \
    Name<T, dist>(dst, impl::then_advance<post>(src, step * int64_t{sizeof(T)}), line);                              \
  }                                                                                                                  \
  template <class T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, impl::Register R>                            \
  void Name(R& dst, T* src, AddrReg offset, NPUSIM_CALLER) {                                                         \
    Name<T, dist>(dst, impl::advanced(src, offset.bytes), line);                                                     \
  }                                                                                                                  \
  template <class T = DefaultType, LoadDist dist, impl::Register R>                                                  \
  void Name(R& even, R& odd, T* src, NPUSIM_CALLER) {                                                                \
    impl::load({&even.reg[0].tag, &odd.reg[0].tag}, src, impl::layout_of<R, dist, 2>(), impl::absent, line);         \
  }                                                                                                                  \
  template <class T = DefaultType, PostLiteral post, LoadDist dist, impl::Register R>                                \
  void Name(R& even, R& odd, T*& src, int32_t step, NPUSIM_CALLER) {                                                 \
    Name<T, dist>(even, odd, impl::then_advance<post>(src, step * int64_t{sizeof(T)}), line);                        \
  }                                                                                                                  \
  template <class T = DefaultType, LoadDist dist, impl::Register R>                                                  \
  void Name(R& even, R& odd, T* src, AddrReg offset, NPUSIM_CALLER) {                                                \
    Name<T, dist>(even, odd, impl::advanced(src, offset.bytes), line);                                               \
  }                                                                                                                  \
  template <class T = DefaultType, DataCopyMode mode, impl::Register R>                                              \
  void Name(R& dst, T* src, uint32_t block_stride, MaskReg mask, NPUSIM_CALLER) {                                    \
    impl::move_blocks(impl::Code::LoadBlocks, dst.reg[0].tag, src, impl::width_of<R>, block_stride, mask.tag, line); \
  }                                                                                                                  \
  template <class T = DefaultType, DataCopyMode mode, PostLiteral post, impl::Register R>                            \
  void Name(R& dst, T*& src, uint32_t block_stride, uint32_t blocks, MaskReg mask, NPUSIM_CALLER) {                  \
    Name<T, mode>(dst, impl::stepped<post>(src, static_cast<int32_t>(blocks) * npusim::block_bytes), block_stride,   \
                  mask, line);                                                                                       \
  }                                                                                                                  \
  template <class T, MaskDist dist = MaskDist::DIST_NORM>                                                            \
  void Name(MaskReg& dst, T* src, NPUSIM_CALLER) {                                                                   \
    impl::load_mask(dst.tag, src, dist == MaskDist::DIST_US ? 2 : 1, dist == MaskDist::DIST_DS ? 2 : 1, line);       \
  }                                                                                                                  \
  template <class T, PostLiteral post, MaskDist dist = MaskDist::DIST_NORM>                                          \
  void Name(MaskReg& dst, T*& src, int32_t bytes, NPUSIM_CALLER) {                                                   \
    Name<T, dist>(dst, impl::then_advance<post>(src, bytes), line);                                                  \
  }                                                                                                                  \
  template <class T, MaskDist dist = MaskDist::DIST_NORM>                                                            \
  void Name(MaskReg& dst, T* src, AddrReg offset, NPUSIM_CALLER) {                                                   \
    Name<T, dist>(dst, impl::advanced(src, offset.bytes), line);                                                     \
  }
NPUSIM_LOADS(LoadAlign)
NPUSIM_LOADS(DataCopy)
#undef NPUSIM_LOADS

#define NPUSIM_STORES(Name)                                                                                        \
  template <class T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, impl::Register R>                        \
  void Name(T* dst, const R& src, MaskReg mask, NPUSIM_CALLER) {                                                   \
    impl::store(dst, impl::place_of(src), impl::layout_of<R, dist>(), impl::store_mask_of<dist>(mask), line);      \
  }                                                                                                                \
  template <class T = DefaultType, PostLiteral post, StoreDist dist = StoreDist::DIST_NORM, impl::Register R>      \
  void Name(T*& dst, const R& src, int32_t step, MaskReg mask, NPUSIM_CALLER) {                                    \
    Name<T, dist>(impl::then_advance<post>(dst, step * int64_t{sizeof(T)}), src, mask, line);                      \
  }                                                                                                                \
  template <class T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, impl::Register R>                        \
  void Name(T* dst, const R& src, AddrReg offset, MaskReg mask, NPUSIM_CALLER) {                                   \
    Name<T, dist>(impl::advanced(dst, offset.bytes), src, mask, line);                                             \
  }                                                                                                                \
  template <class T = DefaultType, StoreDist dist, impl::Register R>                                               \
  void Name(T* dst, const R& even, const R& odd, MaskReg /*ignored*/, NPUSIM_CALLER) {                             \
    impl::store(dst, {impl::place_of(even).first, impl::place_of(odd).first}, impl::layout_of<R, dist, 2>(),       \
                impl::absent, line);                                                                               \
  }                                                                                                                \
  template <class T = DefaultType, StoreDist dist, impl::Register R>                                               \
  void Name(T* dst, const R& even, const R& odd, AddrReg offset, MaskReg mask, NPUSIM_CALLER) {                    \
    Name<T, dist>(impl::advanced(dst, offset.bytes), even, odd, mask, line);                                       \
  }                                                                                                                \
  template <class T = DefaultType, DataCopyMode mode, impl::Register R>                                            \
  void Name(T* dst, const R& src, uint32_t block_stride, MaskReg mask, NPUSIM_CALLER) {                            \
    impl::move_blocks(impl::Code::StoreBlocks, *impl::place_of(src).first, dst, impl::width_of<R>, block_stride,   \
                      mask.tag, line);                                                                             \
  }                                                                                                                \
  template <class T = DefaultType, DataCopyMode mode, PostLiteral post, impl::Register R>                          \
  void Name(T*& dst, const R& src, uint32_t block_stride, uint32_t blocks, MaskReg mask, NPUSIM_CALLER) {          \
    Name<T, mode>(impl::stepped<post>(dst, static_cast<int32_t>(blocks) * npusim::block_bytes), src, block_stride, \
                  mask, line);                                                                                     \
  }                                                                                                                \
  template <class T, MaskDist dist = MaskDist::DIST_NORM>                                                          \
  void Name(T* dst, MaskReg& src, NPUSIM_CALLER) {                                                                 \
    static_assert(dist != MaskDist::DIST_DS, "a mask is stored with DIST_NORM or DIST_PACK");                      \
    impl::store_mask(dst, src.tag, dist == MaskDist::DIST_PACK ? 2 : 1, line);                                     \
  }                                                                                                                \
  template <class T, PostLiteral post, MaskDist dist = MaskDist::DIST_NORM>                                        \
  void Name(T*& dst, MaskReg& src, int32_t bytes, NPUSIM_CALLER) {                                                 \
    Name<T, dist>(impl::then_advance<post>(dst, bytes), src, line);                                                \
  }                                                                                                                \
  template <class T, MaskDist dist = MaskDist::DIST_NORM>                                                          \
  void Name(T* dst, MaskReg& src, AddrReg offset, NPUSIM_CALLER) {                                                 \
    Name<T, dist>(impl::advanced(dst, offset.bytes), src, line);                                                   \
  }
NPUSIM_STORES(StoreAlign)
NPUSIM_STORES(DataCopy)
#undef NPUSIM_STORES

#define NPUSIM_INDEXED(Elements, Blocks, Out)                                                                       \
  template <class Lane = DefaultType, class T, class Index = DefaultType, impl::Register R, impl::Register Indices> \
  void Elements(R& dst, T* base, const Indices& indices, MaskReg mask, NPUSIM_CALLER) {                             \
    impl::move_indexed(impl::Code::Gather, impl::place_of(dst), base, impl::indexed_layout<R, T, Indices>(),        \
                       impl::tags_of(indices), impl::width_of<Indices>, mask.tag, line);                            \
  }                                                                                                                 \
  template <class T = DefaultType, impl::Register R>                                                                \
  void Blocks(R& dst, T* base, const RegTensor<uint32_t>& offsets, MaskReg mask, NPUSIM_CALLER) {                   \
    impl::move_indexed(impl::Code::GatherBlocks, {&dst.reg[0].tag}, base, {4}, impl::tags_of(offsets), 4, mask.tag, \
                       line);                                                                                       \
  }                                                                                                                 \
  template <class T = DefaultType, class Index = DefaultType, impl::Register R, impl::Register Indices>             \
  void Out(T* base, const R& src, const Indices& indices, MaskReg mask, NPUSIM_CALLER) {                            \
    impl::move_indexed(impl::Code::Scatter, impl::place_of(src), base, impl::indexed_layout<R, T, Indices>(),       \
                       impl::tags_of(indices), impl::width_of<Indices>, mask.tag, line);                            \
  }
NPUSIM_INDEXED(Gather, GatherB, Scatter)
NPUSIM_INDEXED(DataCopyGather, DataCopyGatherB, DataCopyScatter)
#undef NPUSIM_INDEXED
// NOLINTEND(bugprone-macro-parentheses)

// Only the part between vector accesses is modelled.
template <MemType earlier, MemType later>
void LocalMemBar(NPUSIM_CALLER) {
  constexpr uint8_t kinds[] = {2, 1, 0, 0, 3, 0};  // as isa::barrier_stores and barrier_loads
  impl::barrier(kinds[npusim::index_of(earlier)], kinds[npusim::index_of(later)], line);
}

}  // namespace AscendC::Reg
