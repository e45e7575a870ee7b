#pragma once

// Parts of a TPipe's memory that the phases of a kernel divide anew.

#include "ascendc/api/pipe.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EXTERN_IMPL_BUFPOOL(Name, position, buffers)                                         \
 public:                                                                                     \
  static constexpr AscendC::TPosition poolPos = position;                                    \
  static constexpr int32_t bufSize = buffers;                                                \
  void Init() { pool_ = {poolPos, bufSize}; }                                                \
  void Reset(NPUSIM_CALLER) { npusim::api::reset_pool(pool_, line); }                        \
  AscendC::TBufHandle GetBufHandle(uint8_t index) const { return pool_.first_slot + index; } \
  void SetCurAddr(uint32_t address) { pool_.next = address; }                                \
  uint32_t GetCurAddr() const { return pool_.next; }                                         \
  void SetCurBufSize(uint8_t count) { pool_.used_slots = count; }                            \
  uint8_t GetCurBufSize() const { return pool_.used_slots; }                                 \
  npusim::api::Pool pool_ { poolPos, bufSize }
// NOLINTEND(bugprone-macro-parentheses)

namespace AscendC {

template <TPosition position, uint32_t bufIDSize = 4>
class TBufPool {
  static_assert(bufIDSize <= 16, "a TBufPool has at most 16 buffers");
  EXTERN_IMPL_BUFPOOL(TBufPool, position, bufIDSize);

  template <class Queue>
  bool InitBuffer(Queue& queue, uint8_t buffers, uint32_t bytes, NPUSIM_CALLER) {
    const TBufHandle first = GetBufHandle(GetCurBufSize());
    const uint32_t address = npusim::api::take_from_pool(pool_, buffers, bytes, line);
    queue.InitStartBufHandle(first, buffers, bytes);
    const uint32_t pitch = npusim::round_up(bytes, npusim::block_bytes);
    for (uint32_t i = 0; i < buffers; ++i) queue.InitBufHandle(this, i, first, address + i * pitch, bytes, line);
    return true;
  }
  template <TPosition place>
  bool InitBuffer(TBuf<place>& buffer, uint32_t bytes, NPUSIM_CALLER) {
    return InitBuffer<TBuf<place>>(buffer, 1, bytes, line);
  }

  template <class Pool>
  bool InitBufPool(Pool& pool, uint32_t bytes) {
    npusim::api::init_pool(Pool::poolPos, pool.pool_, bytes, &pool_, nullptr, {});
    return true;
  }
  template <class Pool, class Shared>
  bool InitBufPool(Pool& pool, uint32_t bytes, const Shared& shared, NPUSIM_CALLER) {
    npusim::api::init_pool(Pool::poolPos, pool.pool_, bytes, &pool_, &shared.pool_, line);
    return true;
  }
};

}  // namespace AscendC
