#include "ascendc/api/vector_transpose.h"

#include <algorithm>

#include "ascendc/api/core_state.h"

namespace npusim::api {
namespace {

// Moves 16 blocks of each channel at a time between planes (CHW) and pixels (HWC). Both sides are transposed against
// scratch rows of 16 lanes: a lane for each of those blocks, and a row for each pixel of a block and each channel.
// 32-bit elements travel as two of 16 bits, and 8-bit rows fill half of their block.
class ChannelShuffle {
 public:
  ChannelShuffle(Bytes scratch, int64_t channels, int64_t plane_blocks, DType type, bool to_pixels, Line line)
      : scratch_(scratch / block_bytes),
        channels_(channels),
        plane_blocks_(plane_blocks),
        parts_(bits_of(type) == 32 ? 2 : 1),
        halves_(bits_of(type) == 8 ? 2 : 1),
        to_pixels_(to_pixels),
        line_(line) {}

  // The addresses count blocks.
  void move(int64_t planes, int64_t pixels, int64_t lanes) const {
    for (const bool is_of_planes : {to_pixels_, !to_pixels_}) {
      for (int64_t half = 0; half < halves_; ++half)
        exchange(is_of_planes, is_of_planes ? planes : pixels, lanes, half);
      barrier(Pipe::Vector, line_);
    }
  }

 private:
  void exchange(bool is_of_planes, int64_t first, int64_t lanes, int64_t half) const {
    constexpr int64_t most = AscendC::MAX_REPEAT_TIMES;
    const bool fills_scratch = is_of_planes == to_pixels_;
    const int64_t outer_step = is_of_planes ? plane_blocks_ : 1;
    const int64_t row_step = is_of_planes ? parts_ : fractal_rows * halves_;
    for (int64_t done = 0; done < channels_; done += most) {
      uint64_t outer[fractal_rows];
      uint64_t rows[fractal_rows];
      for (int64_t i = 0; i < fractal_rows; ++i) {
        // Lanes beyond the last block repeat the first, and so write the same bytes again.
        outer[i] = (first + (i < lanes ? i : 0) * (is_of_planes ? 1 : channels_) + done * outer_step) * block_bytes;
        const int64_t place = half * fractal_rows + i;
        const int64_t row = is_of_planes ? place / parts_ * channels_ * parts_ + place % parts_ : place;
        rows[i] = (scratch_ + row + done * row_step) * block_bytes;
      }
      const int64_t repeats = std::min(most, channels_ - done);
      const int64_t steps = repeats > 1 ? 1 : 0;  // a single repeat would take the strides as offsets
      const DType type = halves_ == 2 ? DType::Uint8 : DType::Uint16;
      if (fills_scratch) {
        transpose_blocks(rows, outer, type, {false, half == 1, repeats, steps * row_step, steps * outer_step}, line_);
      } else {
        transpose_blocks(outer, rows, type, {half == 1, false, repeats, steps * outer_step, steps * row_step}, line_);
      }
    }
  }

  int64_t scratch_;
  int64_t channels_;
  int64_t plane_blocks_;
  int64_t parts_;
  int64_t halves_;
  bool to_pixels_;
  Line line_;
};

bool can_shuffle(CoreState& core, const Operand& dst, const Operand& src, const Region& scratch,
                 const AscendC::TransposeParamsExt& params, Line line) {
  constexpr int64_t max_extent = 4095;
  const int64_t pixels = int64_t{Field(int64_t{params.hSize} * std::min<int64_t>(params.wSize, INT32_MAX))};
  const auto is_aligned_in_ub = [&](const Operand& operand, const char* role) {
    if (!core.lies_in(operand, Space::Ub, role, line)) return false;
    if (operand.address.offset % block_bytes == 0) return true;
    core.report(FaultKind::Alignment, line, "the {} starts at byte {} of UB, not a multiple of 32", role,
                operand.address.offset);
    return false;
  };
  if (!core.fits("nSize", params.nSize, UINT16_MAX, line) || !core.fits("cSize", params.cSize, max_extent, line) ||
      !core.fits("hSize times wSize", pixels, max_extent, line) ||
      !core.fits("the element's width in bits", bits_of(src.type), 32, line) ||
      pixels * params.nSize * params.cSize == 0 || !is_aligned_in_ub(dst, "destination of Transpose") ||
      !is_aligned_in_ub(src, "source of Transpose") ||
      !is_aligned_in_ub({scratch.address}, "sharedTmpBuffer of Transpose")) {
    return false;
  }
  const Bytes bytes = bytes_of(src.type, pixels * params.nSize * params.cSize);
  const bool to_pixels = params.transposeType == AscendC::TransposeType::TRANSPOSE_NCHW2NHWC;
  const Bytes needed =
      (to_pixels ? params.cSize + 2 : 2 * params.cSize + 1) * fractal_bytes * (bits_of(src.type) == 8 ? 2 : 1);
  if (bytes_of(src.type, pixels) % block_bytes != 0) {
    core.report(FaultKind::Alignment, line, "Transpose: a plane of {} {} elements is not a multiple of 32 B", pixels,
                name_of(src.type));
  } else if (std::abs(dst.address.offset - src.address.offset) < bytes) {
    core.report(FaultKind::Overlap, line,
                "Transpose: between NCHW and NHWC, the destination may share no bytes with the source");
  } else if (scratch.bytes < needed) {
    core.report(FaultKind::Bounds, line, "Transpose needs a sharedTmpBuffer of {} B for {} channels, but it has {} B",
                needed, params.cSize, scratch.bytes);
  } else {
    return true;
  }
  return false;
}

}  // namespace

void transpose_blocks(const uint64_t* dst, const uint64_t* src, DType type, const AscendC::TransDataTo5HDParams& params,
                      Line line) {
  CoreState& core = state();
  if (core.skips(CoreKind::Vector)) return;
  isa::TransposeBlocks op{.repeats = params.repeatTimes,
                          .dst_repeat_stride = params.dstRepStride,
                          .src_repeat_stride = params.srcRepStride,
                          .type = type,
                          .dst_high_half = params.dstHighHalf,
                          .src_high_half = params.srcHighHalf};
  const auto capacity = static_cast<uint64_t>(core.core.capacity(Space::Ub));
  const auto to_block = [&](uint64_t address, std::uint16_t& block) {
    const uint64_t offset = address < capacity ? address : address - host_address({.space = Space::Ub});
    block = offset / block_bytes;
    if (offset >= capacity) {
      core.report(FaultKind::Bounds, line, "TransDataTo5HD is given an address outside UB");
    } else if (offset % block_bytes != 0) {
      core.report(FaultKind::Alignment, line, "TransDataTo5HD is given UB byte {}, not a multiple of 32", offset);
    }
    return offset < capacity && offset % block_bytes == 0;
  };
  for (std::size_t i = 0; i < op.dst.size(); ++i) {
    if (!to_block(dst[i], op.dst[i]) || !to_block(src[i], op.src[i])) return;
  }
  // The addresses go through four registers, of eight each.
  core.issue(isa::SetRegisters{4}, line);
  core.issue(op, line);
}

void transpose_layout(const Operand& dst, const Operand& src, const Region& scratch,
                      const AscendC::TransposeParamsExt& params, Line line) {
  using enum AscendC::TransposeType;
  CoreState& core = state();
  if (core.skips(CoreKind::Vector) || params.transposeType == TRANSPOSE_TYPE_NONE) return;
  if (params.transposeType == TRANSPOSE_ND2ND_B16) {
    if (params.hSize == fractal_rows && params.wSize == fractal_rows)
      return vector_unmasked({isa::VectorCode::Transpose, dst, src}, 1, line);
    return core.report(FaultKind::Range, line, "Transpose: TRANSPOSE_ND2ND_B16 takes a tile of 16 x 16, not {} x {}",
                       params.hSize, params.wSize);
  }
  if (params.transposeType < TRANSPOSE_ND2ND_B16) {
    return core.report(FaultKind::Range, line,
                       "Transpose takes only TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC and TRANSPOSE_NHWC2NCHW");
  }
  if (!can_shuffle(core, dst, src, scratch, params, line)) return;
  const bool to_pixels = params.transposeType == TRANSPOSE_NCHW2NHWC;
  const int64_t plane_blocks = bytes_of(src.type, int64_t{params.hSize} * params.wSize) / block_bytes;
  const ChannelShuffle shuffle(scratch.address.offset, params.cSize, plane_blocks, src.type, to_pixels, line);
  for (int64_t image = 0; image < params.nSize; ++image) {
    const int64_t start = image * params.cSize * plane_blocks;
    const int64_t planes = (to_pixels ? src : dst).address.offset / block_bytes + start;
    const int64_t pixels = (to_pixels ? dst : src).address.offset / block_bytes + start;
    for (int64_t done = 0; done < plane_blocks; done += fractal_rows) {
      shuffle.move(planes + done, pixels + done * params.cSize, std::min(fractal_rows, plane_blocks - done));
    }
  }
}

}  // namespace npusim::api
