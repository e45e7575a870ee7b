#pragma once

// Vector calls that fill and gather without arithmetic.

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
struct GatherRepeatParams : BrcbRepeatParams {
  using BrcbRepeatParams::BrcbRepeatParams;
};

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
inline constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;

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

}  // namespace AscendC

namespace npusim::api {

// For the instructions that take no mask.
NPUSIM_USES("vector") void vector_unmasked(const VectorCall& call, int64_t repeats, Line line);
// Brcb and Gatherb, which also leave the mask full.
NPUSIM_USES("vector") void fill_blocks(const VectorCall& call, int64_t repeats, Line line);
// `base` counts bytes from `src`.
NPUSIM_USES("vector")
void gather(const Operand& dst, const Operand& src, const Operand& offsets, uint32_t base, const Lanes& lanes,
            uint32_t dst_repeat_stride, Line line);
NPUSIM_USES("vector")
void copy_lanes(const Operand& dst, const Operand& src, const Lanes& lanes, const AscendC::CopyRepeatParams& params,
                Line line);
// `call.mode` is the built-in pattern, or 0 if `call.src1` holds the bits. It leaves normal mode, and `mask` as the
// mask.
NPUSIM_USES("vector")
void gather_mask(VectorCall call, bool is_counter, uint32_t mask, const AscendC::GatherMaskParams& params, Line line);
bool is_built_in_pattern(uint8_t pattern, Line line);  // reports one that is not
uint64_t read_kept_lanes(Line line);

}  // namespace npusim::api

namespace AscendC {

template <class T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const npusim::api::Scalar<T>& value, const int32_t& count NPUSIM_AND_CALLER) {
  npusim::api::unary(NPUSIM_LINE, npusim::isa::VectorCode::Duplicate, dst, dst, npusim::api::to_bits(value),
                     NPUSIM_COUNT, {});
}
template <class T, bool isSetMask = true, class Mask, class Repeats, class BlockStride, class RepeatStride>
void Duplicate(const LocalTensor<T>& dst, const npusim::api::Scalar<T>& value, Mask mask, Repeats repeats,
               BlockStride dstBlkStride, RepeatStride dstRepStride NPUSIM_AND_CALLER) {
  npusim::api::unary(NPUSIM_LINE, npusim::isa::VectorCode::Duplicate, dst, dst, npusim::api::to_bits(value),
                     NPUSIM_REPEATS, UnaryRepeatParams(dstBlkStride, 1, dstRepStride, 8));
}

template <class T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, npusim::api::Mask mask, int64_t repeats,
          const CopyRepeatParams& params, NPUSIM_CALLER) {
  npusim::api::copy_lanes(dst.operand(), src.operand(), NPUSIM_REPEATS, params, line);
}

template <class T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, const BrcbRepeatParams& params,
          NPUSIM_CALLER) {
  npusim::api::fill_blocks({.code = npusim::isa::VectorCode::Brcb,
                            .dst = dst.operand(),
                            .src0 = src.operand(),
                            .strides = {{params.dstBlkStride, params.dstRepStride}, {}}},
                           repeats, line);
}

template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            int64_t count, NPUSIM_CALLER) {
  npusim::api::gather(dst.operand(), src.operand(), offsets.operand(), base, npusim::api::Lanes::first(count),
                      DEFAULT_REPEAT_STRIDE, line);
}
template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            npusim::api::Mask mask, int64_t repeats, uint32_t dstRepStride, NPUSIM_CALLER) {
  npusim::api::gather(dst.operand(), src.operand(), offsets.operand(), base,
                      npusim::api::Lanes::repeated(mask, repeats), dstRepStride, line);
}

template <class T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
             int64_t repeats, const GatherRepeatParams& params, NPUSIM_CALLER) {
  npusim::api::fill_blocks({.code = npusim::isa::VectorCode::Gatherb,
                            .dst = dst.operand(),
                            .src0 = src.operand(),
                            .src1 = offsets.operand(),
                            .strides = {{params.dstBlkStride == 0 ? 1 : params.dstBlkStride, params.dstRepStride}, {}}},
                           repeats, line);
}

template <class T, class U, GatherMaskMode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern, bool counterMode,
                uint32_t mask, const GatherMaskParams& params, uint64_t& kept, NPUSIM_CALLER) {
  npusim::api::gather_mask({npusim::isa::VectorCode::GatherMask, dst.operand(), src.operand(), pattern.operand()},
                           counterMode, mask, params, line);
  kept = npusim::api::read_kept_lanes(line);
}
template <class T, GatherMaskMode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counterMode, uint32_t mask,
                const GatherMaskParams& params, uint64_t& kept, NPUSIM_CALLER) {
  if (!npusim::api::is_built_in_pattern(pattern, line)) return;
  npusim::api::gather_mask(
      {.code = npusim::isa::VectorCode::GatherMask, .dst = dst.operand(), .src0 = src.operand(), .mode = pattern},
      counterMode, mask, params, line);
  kept = npusim::api::read_kept_lanes(line);
}

}  // namespace AscendC
