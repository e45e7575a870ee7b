#pragma once

// Vector calls that fill, gather and transpose without arithmetic.

#include "ascendc/api/vector_arithmetic.h"

namespace AscendC {

struct CopyRepeatParams {
  using Field = npusim::api::Field;

  constexpr CopyRepeatParams() = default;
  constexpr CopyRepeatParams(Field dst_block, Field src_block, Field dst_repeat, Field src_repeat)
      : dstStride(dst_block), srcStride(src_block), dstRepeatSize(dst_repeat), srcRepeatSize(src_repeat) {}

  uint32_t dstStride = 0;
  uint32_t srcStride = 0;
  uint32_t dstRepeatSize = 8;
  uint32_t srcRepeatSize = 8;
};

struct BrcbRepeatParams {
  using Field = npusim::api::Field;

  constexpr BrcbRepeatParams() = default;
  constexpr BrcbRepeatParams(Field dst_block, Field dst_repeat) : dstBlkStride(dst_block), dstRepStride(dst_repeat) {}

  uint32_t dstBlkStride = 1;
  uint32_t dstRepStride = 8;
};

struct GatherMaskParams {
  using Field = npusim::api::Field;

  constexpr GatherMaskParams() = default;
  constexpr GatherMaskParams(Field src0_block, Field repeats, Field src0_repeat, Field src1_repeat)
      : src0BlockStride(src0_block),
        repeatTimes(repeats),
        src0RepeatStride(src0_repeat),
        src1RepeatStride(src1_repeat) {}

  uint32_t src0BlockStride = 1;
  uint32_t repeatTimes = 0;
  uint32_t src0RepeatStride = 8;
  uint32_t src1RepeatStride = 8;
};

struct TransDataTo5HDParams {
  using Field = npusim::api::Field;

  constexpr TransDataTo5HDParams() = default;
  constexpr TransDataTo5HDParams(bool dst_high, bool src_high, Field repeats, Field dst_repeat, Field src_repeat)
      : dstHighHalf(dst_high),
        srcHighHalf(src_high),
        repeatTimes(repeats),
        dstRepStride(dst_repeat),
        srcRepStride(src_repeat) {}

  bool dstHighHalf = false;
  bool srcHighHalf = false;
  uint32_t repeatTimes = 1;
  uint32_t dstRepStride = 0;
  uint32_t srcRepStride = 0;
};

}  // namespace AscendC

namespace npusim::api {

// For the instructions that take no mask.
NPUSIM_USES("vector") void vector_unmasked(const VectorCall& call, int64_t repeats, Line line);
NPUSIM_USES("vector")
void copy_lanes(const Operand& dst, const Operand& src, const Lanes& lanes, const AscendC::CopyRepeatParams& params,
                Line line);
// `call.mode` is the built-in pattern, or 0 if `call.src1` holds the bits.
NPUSIM_USES("vector")
void gather_mask(VectorCall call, bool is_counter, uint32_t mask, const AscendC::GatherMaskParams& params, Line line);
uint64_t read_kept_lanes(Line line);
// Each of the 16 addresses is an offset into UB, or what GetPhyAddr gave.
NPUSIM_USES("vector")
void transpose_blocks(const uint64_t* dst, const uint64_t* src, DType type, const AscendC::TransDataTo5HDParams& params,
                      Line line);

}  // namespace npusim::api

namespace AscendC {

template <class T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, npusim::api::Scalar<T> value, int64_t count, NPUSIM_CALLER) {
  npusim::api::unary(npusim::isa::VectorCode::Duplicate, dst, dst, npusim::api::to_bits(value), NPUSIM_COUNT, {}, line);
}
template <class T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, npusim::api::Scalar<T> value, npusim::api::Mask mask, int64_t repeats,
               uint32_t dstBlkStride, uint32_t dstRepStride, NPUSIM_CALLER) {
  npusim::api::unary(npusim::isa::VectorCode::Duplicate, dst, dst, npusim::api::to_bits(value), NPUSIM_REPEATS,
                     UnaryRepeatParams{dstBlkStride, 1, dstRepStride, 8}, line);
}

template <class T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, npusim::api::Mask mask, int64_t repeats,
          const CopyRepeatParams& params, NPUSIM_CALLER) {
  npusim::api::copy_lanes(dst.operand(), src.operand(), NPUSIM_REPEATS, params, line);
}

template <class T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, const BrcbRepeatParams& params,
          NPUSIM_CALLER) {
  npusim::api::vector_unmasked({.code = npusim::isa::VectorCode::Brcb,
                                .dst = dst.operand(),
                                .src0 = src.operand(),
                                .strides = {{params.dstBlkStride, params.dstRepStride}, {}}},
                               repeats, line);
}

template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, NPUSIM_CALLER) {
  npusim::api::vector_unmasked({npusim::isa::VectorCode::Transpose, dst.operand(), src.operand()}, 1, line);
}

template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            int64_t count, NPUSIM_CALLER) {
  const npusim::api::Operand from{src.operand().address + base, src.operand().type};
  npusim::api::vector({npusim::isa::VectorCode::Gather, dst.operand(), from, offsets.operand()},
                      npusim::api::Lanes::first(count), line);
}
template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            npusim::api::Mask mask, int64_t repeats, uint32_t dstRepStride, NPUSIM_CALLER) {
  npusim::api::vector({.code = npusim::isa::VectorCode::Gather,
                       .dst = dst.operand(),
                       .src0 = {src.operand().address + base, src.operand().type},
                       .src1 = offsets.operand(),
                       .strides = {{1, dstRepStride}, {}}},
                      npusim::api::Lanes::repeated(mask, repeats), line);
}

template <class T, class U>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern, bool counterMode,
                uint32_t mask, const GatherMaskParams& params, uint64_t& kept, NPUSIM_CALLER) {
  npusim::api::gather_mask({npusim::isa::VectorCode::GatherMask, dst.operand(), src.operand(), pattern.operand()},
                           counterMode, mask, params, line);
  kept = npusim::api::read_kept_lanes(line);
}
template <class T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counterMode, uint32_t mask,
                const GatherMaskParams& params, uint64_t& kept, NPUSIM_CALLER) {
  npusim::api::gather_mask(
      {.code = npusim::isa::VectorCode::GatherMask, .dst = dst.operand(), .src0 = src.operand(), .mode = pattern},
      counterMode, mask, params, line);
  kept = npusim::api::read_kept_lanes(line);
}

template <class T>
void TransDataTo5HD(const uint64_t* dst, const uint64_t* src, const TransDataTo5HDParams& params, NPUSIM_CALLER) {
  npusim::api::transpose_blocks(dst, src, npusim::api::dtype_of<T>(), params, line);
}
template <class T>
void TransDataTo5HD(const LocalTensor<T>* dst, const LocalTensor<T>* src, const TransDataTo5HDParams& params,
                    NPUSIM_CALLER) {
  uint64_t offsets[2][NCHW_CONV_ADDR_LIST_SIZE];
  for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
    offsets[0][i] = dst[i].region().address.offset;
    offsets[1][i] = src[i].region().address.offset;
  }
  TransDataTo5HD<T>(offsets[0], offsets[1], params, line);
}
template <class T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& params, NPUSIM_CALLER) {
  uint64_t addresses[2][NCHW_CONV_ADDR_LIST_SIZE];
  for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
    addresses[0][i] = dst.GetValue(i, line);
    addresses[1][i] = src.GetValue(i, line);
  }
  TransDataTo5HD<T>(addresses[0], addresses[1], params, line);
}

}  // namespace AscendC
