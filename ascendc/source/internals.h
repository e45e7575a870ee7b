#pragma once

// Names that are in no reference, but that the vendor's own operators take from inside the toolkit.

#include "ascendc/api/debug.h"
#include "ascendc/kernel_operator.h"
#include "ascendc/lib/filter.h"

namespace npusim::api {

template <class T>
Operand operand_at(T* pointer) {
  return {locate_anywhere(pointer), dtype_of<T>()};
}

}  // namespace npusim::api

struct OpSystemRunCfg {
  uint64_t l2Cacheoffset;
};

namespace AscendC {

#if __NPU_ARCH__ == 3510
inline constexpr uint32_t ONE_BLOCK_SIZE = ONE_BLK_SIZE;
#endif
inline constexpr uint32_t TMP_UB_OFFSET = TOTAL_VEC_LOCAL_SIZE;
inline constexpr uint32_t TMP_UB_SIZE = 8 * 1024;
inline constexpr float PI = 3.14159265358979323846F;
inline constexpr uint32_t DROPOUT_MODE_BYTE_MISALIGN = 1;
inline constexpr uint32_t DROPOUT_MODE_BYTE_ALIGN = 2;
inline constexpr uint32_t DROPOUT_MODE_BIT_ALIGN = 3;
inline constexpr uint32_t DROPOUT_MODE_BIT_MISALIGN = 4;
inline constexpr uint32_t CACHE_LINE_SIZE = 64;
inline constexpr uint32_t FLOAT_REPEAT_SIZE = ONE_REPEAT_FLOAT_SIZE;
inline constexpr uint32_t BRCB_BROADCAST_NUMBER = 8;
inline constexpr int32_t HALF_FACTOR = 2;
inline constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1;
inline constexpr uint8_t DEFAULT_DATA_COPY_STRIDE = 0;
inline constexpr uint16_t SYNC_AIC_FLAG = 11;
inline constexpr uint16_t SYNC_AIV_FLAG = 12;
inline constexpr uint16_t SYNC_AIC_AIV_FLAG = 13;
inline constexpr uint16_t SYNC_AIV_ONLY_ALL = 14;

using TrueType = std::true_type;
using FalseType = std::false_type;

// Many kernels have their own of these names, which win: over a Field by needing no constructor, and over a template
// by having no pack.
constexpr uint16_t CeilDiv(npusim::api::Field a, npusim::api::Field b) {
  return DivCeil(static_cast<uint16_t>(a), static_cast<uint16_t>(b));
}
constexpr uint16_t CeilAlign(npusim::api::Field a, npusim::api::Field b) { return CeilDiv(a, b) * b; }
template <class T, class... None>
constexpr T CeilAlign(T a, T b, None... /*none*/) {
  return b == 0 ? 0 : (a + b - 1) / b * b;
}
template <class T, class... None>
constexpr T Align(T a, T b, None... /*none*/) {
  return AscendC::CeilAlign(a, b);
}

// The first only keeps the compiler from moving code, and printing needs no buffer here.
inline void Barrier(auto... /*none*/) {}
inline void InitDump(auto... /*where*/) {}

inline void DropOutBitModeInit() { DropOutBitModeInit(LocalTensor<int16_t>(npusim::api::spare_ub())); }

template <class C, class A, class B>
void MmadImpl(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b, const MmadParams& params,
              NPUSIM_CALLER) {
  Mmad(c, a, b, params, line);
}

template <class T>
struct SizeOfBits : std::integral_constant<uint32_t, std::is_same_v<T, int4b_t> ? 4 : sizeof(T) * ONE_BYTE_BIT_SIZE> {};

template <class T>
void DataCopyGM2UBImpl(T* dst, T* src, const DataCopyParams& params, NPUSIM_CALLER) {
  npusim::api::copy_blocks(npusim::api::operand_at(dst), npusim::api::operand_at(src), params, line);
}
template <class T>
void DataCopyUB2GMImpl(T* dst, T* src, const DataCopyParams& params) {
  DataCopyGM2UBImpl(dst, src, params);
}

template <class T>
void DataCopyPadGm2UBImpl(T* dst, T* src, const DataCopyParams& params, const DataCopyPadParams& padding,
                          NPUSIM_CALLER) {
  npusim::api::copy_padded(npusim::api::operand_at(dst), npusim::api::operand_at(src), params, padding, line);
}
template <class T>
void DataCopyPadGm2UBImpl(T* dst, T* src, const DataCopyExtParams& params, const DataCopyPadExtParams<T>& padding,
                          NPUSIM_CALLER) {
  npusim::api::copy_padded(
      npusim::api::operand_at(dst), npusim::api::operand_at(src), params,
      {padding.isPad, padding.leftPadding, padding.rightPadding, npusim::api::to_bits(padding.paddingValue)}, line);
}
template <class T, class Params = DataCopyExtParams>
void DataCopyPadUB2GMImpl(T* dst, T* src, const Params& params, NPUSIM_CALLER) {
  npusim::api::copy_padded(npusim::api::operand_at(dst), npusim::api::operand_at(src), params, {}, line);
}

template <class T>
void TransDataTo5HDImpl(T* dst[], T* src[], const TransDataTo5HDParams& params) {
  uint64_t offsets[2][NCHW_CONV_ADDR_LIST_SIZE];
  for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
    offsets[0][i] = npusim::api::locate_anywhere(dst[i]).offset;
    offsets[1][i] = npusim::api::locate_anywhere(src[i]).offset;
  }
  TransDataTo5HD<T>(offsets[0], offsets[1], params);
}
template <class T>
void TransDataTo5HDImpl(const uint64_t* dst, const uint64_t* src, const TransDataTo5HDParams& params) {
  TransDataTo5HD<T>(dst, src, params);
}

#define NPUSIM_BLOCK_REDUCE(Name, Code)                                                                              \
  template <class T>                                                                                                 \
  void Name(T* dst, T* src, int32_t repeats, uint32_t dstRepStride, uint32_t srcBlkStride, uint32_t srcRepStride,    \
            NPUSIM_CALLER) {                                                                                         \
    npusim::api::reduce(npusim::isa::VectorCode::Code, npusim::api::operand_at(dst), npusim::api::operand_at(src),   \
                        npusim::api::Lanes::repeated(0, repeats, false), dstRepStride, {srcBlkStride, srcRepStride}, \
                        line);                                                                                       \
  }
NPUSIM_BLOCK_REDUCE(BlockReduceSumIntrinsicsImpl, BlockSum)
NPUSIM_BLOCK_REDUCE(BlockReduceMaxIntrinsicsImpl, BlockMax)
NPUSIM_BLOCK_REDUCE(BlockReduceMinIntrinsicsImpl, BlockMin)
#undef NPUSIM_BLOCK_REDUCE

// The three arguments of SetFixpipeNz2ndFlag, 16 bits each.
inline void SetNdParaImpl(uint64_t fields) { SetFixpipeNz2ndFlag(fields, fields >> 16, fields >> 32); }

}  // namespace AscendC
