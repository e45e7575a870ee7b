#pragma once

// What all vector calls share: masks, repeats and strides.

#include <optional>

#include "ascendc/api/tensor.h"
#include "sim/isa/vector_ops.h"

namespace AscendC {

// Pitches in blocks: between the blocks of a repeat, and between repeats.
struct BinaryRepeatParams {
  using Field = npusim::api::Field;

  constexpr BinaryRepeatParams() = default;
  constexpr BinaryRepeatParams(Field dst_block, Field src0_block, Field src1_block, Field dst_repeat, Field src0_repeat,
                               Field src1_repeat)
      : dstBlkStride(dst_block),
        src0BlkStride(src0_block),
        src1BlkStride(src1_block),
        dstRepStride(dst_repeat),
        src0RepStride(src0_repeat),
        src1RepStride(src1_repeat) {}

  uint32_t dstBlkStride = 1;
  uint32_t src0BlkStride = 1;
  uint32_t src1BlkStride = 1;
  uint32_t dstRepStride = 8;
  uint32_t src0RepStride = 8;
  uint32_t src1RepStride = 8;
  uint32_t blockNumber = 8;  // reserved, as are the rest
  bool repeatStrideMode = false;
  bool strideSizeMode = false;
};

struct UnaryRepeatParams {
  using Field = npusim::api::Field;

  constexpr UnaryRepeatParams() = default;
  constexpr UnaryRepeatParams(Field dst_block, Field src_block, Field dst_repeat, Field src_repeat,
                              bool upper_half = false)
      : dstBlkStride(dst_block),
        srcBlkStride(src_block),
        dstRepStride(dst_repeat),
        srcRepStride(src_repeat),
        halfBlock(upper_half) {}

  uint32_t dstBlkStride = 1;
  uint32_t srcBlkStride = 1;
  uint32_t dstRepStride = 8;
  uint32_t srcRepStride = 8;
  bool halfBlock = false;    // CastDequant goes by its template argument instead
  uint32_t blockNumber = 8;  // reserved, as are the rest
  bool repeatStrideMode = false;
  bool strideSizeMode = false;
};

enum class MaskMode : uint8_t { NORMAL, COUNTER };

}  // namespace AscendC

namespace npusim::api {

// A call's mask argument: a number of leading lanes, or two words with a bit for each lane.
struct Mask {
  template <class Number>
    requires std::is_convertible_v<Number, int64_t>
  constexpr Mask(const Number& lanes) : low(static_cast<int64_t>(lanes)) {}
  constexpr Mask(const uint64_t* words) : words(words) {}

  uint64_t low = 0;
  const uint64_t* words = nullptr;
};

// Which lanes a call works on.
struct Lanes {
  enum class Kind : uint8_t { Count, Masked, Register };

  static constexpr Lanes first(int64_t count, bool sets_mask = true) {
    return {sets_mask ? Kind::Count : Kind::Register, count, 1};
  }
  static constexpr Lanes repeated(Mask mask, int64_t repeats, bool sets_mask = true) {
    return {sets_mask ? Kind::Masked : Kind::Register, mask, repeats};
  }

  Kind kind;
  Mask mask;
  int64_t repeats;
};

struct Stride {
  uint32_t block = 1;
  uint32_t repeat = blocks_per_repeat;
};

struct Strides {
  constexpr Strides() = default;
  constexpr Strides(Stride dst, Stride src0, Stride src1 = {}) : dst(dst), src0(src0), src1(src1) {}
  constexpr Strides(const AscendC::UnaryRepeatParams& params)
      : dst{params.dstBlkStride, params.dstRepStride},
        src0{params.srcBlkStride, params.srcRepStride},
        widest_repeat(UINT8_MAX) {}
  constexpr Strides(const AscendC::BinaryRepeatParams& params)
      : dst{params.dstBlkStride, params.dstRepStride},
        src0{params.src0BlkStride, params.src0RepStride},
        src1{params.src1BlkStride, params.src1RepStride},
        widest_block(UINT8_MAX),
        widest_repeat(UINT8_MAX) {}

  // Without gaps: the narrower type fills fewer blocks in a repeat.
  template <class Dst, class Src>
  static constexpr Strides dense() {
    constexpr int64_t dst_bits = bits_of(dtype_of<Dst>());
    constexpr int64_t src_bits = bits_of(dtype_of<Src>());
    constexpr int64_t widest = dst_bits > src_bits ? dst_bits : src_bits;
    constexpr Stride src{1, blocks_per_repeat * src_bits / widest};
    return {{1, blocks_per_repeat * dst_bits / widest}, src, src};
  }

  Stride dst;
  Stride src0;
  Stride src1;
  uint32_t widest_block = UINT16_MAX;
  uint32_t widest_repeat = UINT16_MAX;
};

// Operands that the code does not read stay unset, but src0 always gives the source type.
struct VectorCall {
  isa::VectorCode code;
  Operand dst;
  Operand src0;
  Operand src1{{.space = Space::Ub}};
  Operand bits{{.space = Space::Ub}};
  uint64_t scalar = 0;
  uint8_t mode = 0;
  Strides strides;
};

NPUSIM_USES("vector") void vector(const VectorCall& call, const Lanes& lanes, Line line);
// For a call with repeats that is not one instruction: sets the mask register as such a call does, and gives its lanes.
// Reports what does not fit.
std::optional<isa::VectorMask> take_mask(const char* call, const Lanes& lanes, DType type, Line line);
// Whether the running core is Ascend 950's.
bool has_vector_functions();
// The end of Atlas A2's UB, where the toolchain's own calls keep their working values.
inline constexpr Bytes reserved_ub_bytes = 8 * kibibyte;
// Its start, for a call that is about to write `bytes` there. Warns if the kernel's buffers have taken them.
Operand reserved_ub(const char* call, DType type, Bytes bytes, Line line);
// What SetDeqScale left. On Atlas A2, reports if it was never called.
uint64_t dequant_scale(Line line);
void set_mask_mode(bool is_counter, Line line);
void set_mask_words(uint64_t high, uint64_t low, Line line);
void set_mask_lanes(int64_t lanes, bool is_counter, Line line);

}  // namespace npusim::api

namespace AscendC {

inline void SetMaskCount(NPUSIM_CALLER) { npusim::api::set_mask_mode(true, line); }
inline void SetMaskNorm(NPUSIM_CALLER) { npusim::api::set_mask_mode(false, line); }
inline void ResetMask(NPUSIM_CALLER) { npusim::api::set_mask_words(FULL_MASK, FULL_MASK, line); }

template <class T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low, NPUSIM_CALLER) {
  npusim::api::set_mask_words(high, low, line);
}

template <class T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int64_t lanes, NPUSIM_CALLER) {
  npusim::api::set_mask_lanes(lanes, mode == MaskMode::COUNTER, line);
}

}  // namespace AscendC
