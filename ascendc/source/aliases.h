#pragma once

// Other spellings of what kernel_operator.h offers: the compiler's own intrinsics, and older and newer names.

#include "ascendc/kernel_operator.h"
#include "ascendc/source/earlier_chips.h"
#include "ascendc/source/internals.h"
#include "ascendc/source/tensor_traits.h"

inline void set_mask_norm(NPUSIM_CALLER) { AscendC::SetMaskNorm(line); }
inline void set_mask_count(NPUSIM_CALLER) { AscendC::SetMaskCount(line); }
inline void set_vector_mask(uint64_t high, uint64_t low, NPUSIM_CALLER) {
  npusim::api::set_mask_words(high, low, line);
}
inline void set_atomic_none(NPUSIM_CALLER) { AscendC::SetAtomicNone(line); }
inline void wait_flag_dev(int32_t id, NPUSIM_CALLER) { npusim::api::cross_core_wait(id, line); }
// Bits 4 and 5 hold the mode, and bits 8 to 11 the flag.
inline void ffts_cross_core_sync(pipe_t pipe, uint64_t config, NPUSIM_CALLER) {
  npusim::api::cross_core_set(config >> 4 & 3, static_cast<npusim::Pipe>(pipe), config >> 8 & 15, line);
}
// Cross-core flags need no memory here.
inline void set_ffts_base_addr(uint64_t) {}

inline void icache_preload(int64_t length, NPUSIM_CALLER) { AscendC::ICachePreLoad(length, line); }
#define PRELOAD(length) ::icache_preload(length)
inline int64_t get_rsvd_cnt(NPUSIM_CALLER) { return npusim::api::read_kept_lanes(line); }

// In the order of AscendC::ReduceOrder.
enum Order_t : uint8_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

// Objects and not macros, as kernels also name their own variables so.
inline constexpr struct {
  operator int64_t() const { return get_block_idx(); }
} block_idx;
inline constexpr struct {
  operator int64_t() const { return get_block_num(); }
} block_num;

constexpr uint64_t sbitset0(uint64_t bits, int64_t position) { return bits & ~(uint64_t{1} << position); }
constexpr uint64_t sbitset1(uint64_t bits, int64_t position) { return bits | uint64_t{1} << position; }
constexpr int64_t clz(uint64_t bits) { return AscendC::ScalarCountLeadingZero(bits); }

namespace AscendC {

inline void SetSyncBaseAddr(uint64_t) {}
template <pipe_t pipe, uint8_t mode = 2>
void NotifyEvent(int32_t id, NPUSIM_CALLER) {
  CrossCoreSetFlag<mode, pipe>(id, line);
}
template <pipe_t pipe = PIPE_S, uint8_t mode = 0>
void WaitEvent(int32_t id, NPUSIM_CALLER) {
  CrossCoreWaitFlag<mode, pipe>(id, line);
}

template <class T>
DataCopyPadExtParams(bool, npusim::api::Field, npusim::api::Field, T) -> DataCopyPadExtParams<T>;

template <class T>
void SetFixPipeConfigImpl(const LocalTensor<T>& scales, NPUSIM_CALLER) {
  SetFixPipeConfig(scales, false, line);
}

inline void Load3DSetFMatrixCal(uint16_t height, uint16_t width, npusim::api::PadList padding, NPUSIM_CALLER) {
  SetFmatrix(height, width, padding, FmatrixMode::FMATRIX_LEFT, line);
}
inline void Load3DSetFMatrixBCal(uint16_t height, uint16_t width, npusim::api::PadList padding, NPUSIM_CALLER) {
  SetFmatrix(height, width, padding, FmatrixMode::FMATRIX_RIGHT, line);
}
template <class T>
void Load3DSetPaddingCal(T value, NPUSIM_CALLER) {
  SetLoadDataPaddingValue(value, line);
}

template <int bit>
constexpr int64_t GetBitCount(uint64_t value) {
  return ScalarGetCountOfValue<bit>(value);
}
template <int bit>
constexpr int64_t GetSFFValue(uint64_t value) {
  return ScalarGetSFFValue<bit>(value);
}
constexpr int64_t CountLeadingZero(uint64_t value) { return ScalarCountLeadingZero(value); }

constexpr bfloat16_t Cast(const float& value) { return value; }
constexpr float Cast(const bfloat16_t& value) { return value; }
template <class From, class To, RoundMode mode>
To Cast(From value) {
  return ScalarCast<From, To, mode>(value);
}

struct AscendCUtils {
  static void SetOverflow(uint64_t keeps_infinities, NPUSIM_CALLER) { SetCtrlSpr<48, 48>(keeps_infinities, line); }
  template <class T>
  static void SetMask(int64_t lanes, NPUSIM_CALLER) {
    SetVectorMask<T>(lanes, line);
  }
  template <class T>
  static void SetMask(uint64_t high, uint64_t low, NPUSIM_CALLER) {
    SetVectorMask<T>(high, low, line);
  }
  template <class T>
  static void SetMaskCount(NPUSIM_CALLER) {
    AscendC::SetMaskCount(line);
  }
  template <class T>
  static void SetMaskNorm(NPUSIM_CALLER) {
    AscendC::SetMaskNorm(line);
  }
  static void ResetMask(NPUSIM_CALLER) { AscendC::ResetMask(line); }
  static int64_t GetRsvdCnt(NPUSIM_CALLER) { return npusim::api::read_kept_lanes(line); }
  static constexpr int32_t GetBitSize(int32_t bytes) { return bytes * ONE_BYTE_BIT_SIZE; }
  static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
  static constexpr int32_t GetC0Count(int32_t element_bytes) { return DEFAULT_C0_SIZE / element_bytes; }
};

inline int64_t GetAccVal(NPUSIM_CALLER) { return GetAccVal<int64_t>(line); }

template <class T = int64_t>
T GetReduceRepeatSumSpr(NPUSIM_CALLER) {
  return GetAccVal<T>(line);
}

template <class T>
void GetReduceRepeatMaxMinSpr(T& value, T& index, NPUSIM_CALLER) {
  GetReduceMaxMinCount(value, index, line);
}

template <ReduceType type, class T, class U = T, bool isSetMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, npusim::api::Mask mask, int64_t repeats,
                  uint32_t dstRepStride, uint32_t srcBlkStride, uint32_t srcRepStride,
                  ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, NPUSIM_CALLER) {
  using enum npusim::isa::VectorCode;
  npusim::api::reduce(type == ReduceType::SUM   ? WholeSum
                      : type == ReduceType::MAX ? WholeMax
                                                : WholeMin,
                      dst.operand(), src.operand(), NPUSIM_REPEATS, dstRepStride, {srcBlkStride, srcRepStride}, line,
                      type == ReduceType::SUM ? ReduceOrder{} : order);
}

template <ReduceType type, class T, class U = T, bool isSetMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, npusim::api::Mask mask, int64_t repeats,
                     uint32_t dstRepStride, uint32_t srcBlkStride, uint32_t srcRepStride, NPUSIM_CALLER) {
  using enum npusim::isa::VectorCode;
  npusim::api::reduce(type == ReduceType::SUM   ? BlockSum
                      : type == ReduceType::MAX ? BlockMax
                                                : BlockMin,
                      dst.operand(), src.operand(), NPUSIM_REPEATS, dstRepStride, {srcBlkStride, srcRepStride}, line);
}

template <ReduceType type, class T, class U = T, bool isSetMask = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, npusim::api::Mask mask, int64_t repeats,
                    uint32_t dstRepStride, uint32_t srcBlkStride, uint32_t srcRepStride, NPUSIM_CALLER) {
  static_assert(type == ReduceType::SUM, "pairs can only be summed");
  PairReduceSum<T, isSetMask>(dst, src, repeats, mask, dstRepStride, srcBlkStride, srcRepStride, line);
}

}  // namespace AscendC
