#include "sim/isa/transfer_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/isa/grid.h"

namespace npusim::isa {
namespace {

using enum DType;

constexpr std::int64_t max_nz_extent = 16384;
constexpr std::int64_t max_u20 = (1 << 20) - 1;
constexpr std::int64_t max_u21 = (1 << 21) - 1;
constexpr std::int64_t max_u40 = (std::int64_t{1} << 40) - 1;
// Far more than any memory holds, so a copy with more pieces overwrites its own work. It keeps their count from
// overflowing.
constexpr double max_pieces = 1 << 26;

void require_placed(const char* operand, const Address& address, Bytes gm_alignment) {
  const Bytes alignment = address.space == Space::Gm ? gm_alignment : alignment_of(address.space);
  require_aligned(operand, address.space, address.offset, alignment);
}

void require_loops(const PaddedCopy& op) {
  require_path(op.dst, op.src, {Path::GmToUb, Path::UbToGm}, 1);
  double bursts = op.bursts;
  for (const CopyLoop& loop : op.loops) {
    require_range("a loop's size", loop.passes, 0, max_u21);
    require_range("a loop's stride in GM", loop.gm_pitch, 0, max_u40);
    require_range("a loop's stride in UB", loop.ub_pitch, 0, max_u21);
    if (loop.ub_pitch % block_bytes != 0) {
      fail(FaultKind::Alignment, fmt::format("a loop's stride in UB is {} B, not a multiple of 32", loop.ub_pitch));
    }
    bursts *= loop.passes;
  }
  if (bursts > max_pieces)
    fail(FaultKind::Range, fmt::format("its loops make {} bursts, and npusim takes at most {}", bursts, max_pieces));
}

void require_window(const Load3d& op) {
  constexpr std::int64_t max_extent = 32767;
  constexpr std::int64_t max_stride = 63;
  constexpr std::int64_t min_boundary = 1024;
  if (op.m == 0 || op.k == 0) return;
  require_range("l1H", op.height, 1, max_extent);
  require_range("l1W", op.width, 1, max_extent);
  require_range("channelSize", op.channels, 1, max_u16);
  require_range("mStartPt", op.m_start, 0, max_extent);
  require_range("strideH", op.stride_height, 1, max_stride);
  require_range("strideW", op.stride_width, 1, max_stride);
  const auto widest_filter = [](std::int64_t extent, std::int64_t dilation) {
    return dilation == 0 ? max_u16 : (extent - 1) / dilation + 1;
  };
  require_range("filterH", op.filter_height, 1,
                widest_filter(op.height + op.padding[2] + op.padding[3], op.dilation_height));
  require_range("filterW", op.filter_width, 1,
                widest_filter(op.width + op.padding[0] + op.padding[1], op.dilation_width));
  if (op.k_start % block_elements(op.type) != 0) {
    fail(FaultKind::Alignment,
         fmt::format("kStartPt is {}, not a multiple of {}", op.k_start, block_elements(op.type)));
  }
  if (op.boundary == 0) return;
  require_range("the boundary", op.boundary, std::max(min_boundary, op.src.offset + 1), UINT32_MAX);
  require_aligned("boundary", Space::L1, op.boundary, block_bytes);
}

}  // namespace

void require_path(const Address& dst, const Address& src, std::initializer_list<Path> allowed, Bytes gm_alignment) {
  const auto path = path_between(src.space, dst.space);
  if (!path || std::ranges::find(allowed, *path) == allowed.end()) {
    fail(FaultKind::Range, fmt::format("it cannot move data from {} to {}", name_of(src.space), name_of(dst.space)));
  }
  require_placed("destination", dst, gm_alignment);
  require_placed("source", src, gm_alignment);
}

void require_atomic(const Address& dst, Atomic atomic, Bytes run_bytes) {
  if (dst.space != Space::Gm || atomic.op == AtomicOp::None) return;
  require_type(atomic.type, {Int8, Int16, Int32, Fp16, Bf16, Fp32});
  require_aligned("atomic destination", Space::Gm, dst.offset, bytes_of(atomic.type));
  if (run_bytes % bytes_of(atomic.type) != 0) {
    fail(FaultKind::Alignment,
         fmt::format("{} B is not a whole number of atomic {} elements", run_bytes, name_of(atomic.type)));
  }
}

void check_rules(const BlockCopy& op, const Architecture& architecture) {
  using enum Path;
  const bool has_ub = op.dst.space == Space::Ub || op.src.space == Space::Ub;
  require_path(op.dst, op.src, {GmToUb, UbToGm, UbToUb, GmToL1, L1ToGm, L1ToBt, L1ToFb, UbToL1, L1ToUb},
               has_ub ? bytes_of(op.type) : 1);
  require_range("blockCount", op.bursts, 0, max_u12);
  require_range("blockLen", op.burst_blocks, 0, max_u16);
  require_range("srcStride", op.src_gap_blocks, 0, max_u16);
  require_range("dstStride", op.dst_gap_blocks, 0, max_u16);
  require_950(architecture, op.widens && op.type == Bf16, "bf16 bias");
  require_atomic(op.dst, op.atomic, block_bytes);
}

void check_rules(const PaddedCopy& op, const Architecture& architecture) {
  require_950(architecture, op.dst.space == Space::L1 && op.src.space == Space::Gm, "DataCopyPad from GM to L1");
  require_950(architecture, op.is_compact, "PaddingMode::Compact");
  require_950(architecture, has_loops(op), "loop mode");
  require_path(op.dst, op.src, {Path::GmToUb, Path::UbToGm, Path::GmToL1}, 1);
  if (has_loops(op)) require_loops(op);
  if (!is_a2(architecture)) {
    require_range("the stride in GM", op.gm_gap_bytes, op.src.space == Space::Gm ? -Bytes{op.burst_bytes} : 0, max_u40);
    require_range("the stride on the core", op.ub_gap_blocks, 0, max_u16);
  }
  require_range("blockCount", op.bursts, 0, max_u12);
  require_range("blockLen", op.burst_bytes, 0, max_u21);
  if ((op.burst_bytes & (bytes_of(op.type) - 1)) != 0) {
    fail(FaultKind::Alignment, fmt::format("blockLen counts bytes, and {} is not a whole number of {} elements",
                                           op.burst_bytes, name_of(op.type)));
  }
  require_range("leftPadding", op.left_padding, 0, block_elements(op.type));
  require_range("rightPadding", op.right_padding, 0, block_elements(op.type));
  if (bits_of(op.type) == 64 && op.filler == Filler::Value && op.padding_bits != 0) {
    fail(FaultKind::Range, "paddingValue must be 0 for 64-bit types");
  }
  require_atomic(op.dst, op.atomic, op.burst_bytes);
}

void check_rules(const NdCopy& op, const Architecture& architecture) {
  require_950(architecture, true, "N-dimensional DMA");
  require_path(op.dst, op.src, {Path::GmToUb}, 1);
  require_range("the element's width in bits", bits_of(op.type), 8, 64);
  double elements = 1;
  double span = 0;
  bool pads = false;
  for (std::size_t axis = 0; axis < max_copy_axes; ++axis) {
    require_range("loopSize", op.size[axis], 0, max_u20);
    require_range("loopSrcStride", op.src_pitch[axis], 0, max_u40);
    require_range("loopDstStride", op.dst_pitch[axis], 0, max_u20);
    elements *= static_cast<double>(op.padded_size(axis));
    span += (op.size[axis] - 1.0) * static_cast<double>(op.src_pitch[axis]);
    pads = pads || op.padded_size(axis) != op.size[axis];
  }
  if (elements > max_pieces)
    fail(FaultKind::Range, fmt::format("it moves {} elements, and npusim takes at most {}", elements, max_pieces));
  if (span > max_u40) fail(FaultKind::Range, fmt::format("its source spans {} elements, more than 2^40", span));
  if (pads && bits_of(op.type) == 64 && (op.pads_with_nearest || op.padding_bits != 0))
    fail(FaultKind::Range, "64-bit types are padded only with the constant 0");
}

void check_rules(const Nd2NzCopy& op, const Architecture& architecture) {
  const std::int64_t max_pitch = is_a2(architecture) ? max_u16 : UINT32_MAX;
  require_950(architecture, op.is_column_major, "DN to NZ; use Nd2NzParams, and transpose on the way to L0");
  require_950(architecture, op.has_small_rows, "enableSmallC0");
  require_path(op.dst, op.src, {Path::GmToL1, op.is_column_major ? Path::GmToL1 : Path::GmToUb}, 1);
  require_range("the element's width in bits", bits_of(op.type), 4, 32);
  require_range("ndNum", op.matrices, 0, max_u12);
  require_range("nValue", op.rows, 0, max_nz_extent);
  require_range("dValue", op.columns, 0, is_a2(architecture) ? max_u16 : max_u21);
  if (op.matrices == 0 || op.rows == 0 || op.columns == 0) return;
  require_range("srcNdMatrixStride", op.src_matrix_pitch, 0, max_pitch);
  require_range("srcDValue", op.src_row_pitch, (op.is_column_major ? op.columns : op.rows) > 1 ? 1 : 0, max_pitch);
  require_range("dstNzC0Stride", op.dst_strip_pitch_blocks, 1, max_nz_extent);
  require_range("dstNzNStride", op.dst_row_pitch_blocks, op.rows > 1 ? 1 : 0, max_nz_extent);
  require_range("dstNzMatrixStride", op.dst_matrix_pitch, 0, max_pitch);
}

void check_rules(const Load2d& op, const Architecture& architecture) {
  using enum Path;
  require_path(op.dst, op.src, {L1ToL0a, L1ToL0b, GmToL0a, GmToL0b, GmToL1}, 1);
  require_range("the element's width in bits", bits_of(op.type), op.src.space == Space::Gm ? 8 : 4, 32);
  if (op.indices) {
    if (!is_a2(architecture)) fail_chip("has no sparse products");
    require_path(op.dst, op.src, {L1ToL0b}, 1);
    require_aligned("matrix of indices", Space::L1, *op.indices, block_bytes);
  }
  require_range("startIndex", op.start, 0, max_u16);
  require_range("repeatTimes", op.repeats, 0, max_u8);
  require_range("srcStride", op.src_pitch, 0, max_u16);
  require_range("dstGap", op.dst_gap, 0, max_u16);
  if (op.transpose && (bits_of(op.type) != 16 || op.src.space != Space::L1)) {
    fail(FaultKind::Range, "ifTranspose needs a 16-bit type and a source in L1; use LoadDataWithTranspose");
  }
}

void check_rules(const LoadMatrix& op, const Architecture& architecture) {
  using enum Path;
  require_950(architecture, true, "form with LoadData2DParamsV2; use LoadData2DParams");
  require_path(op.dst, op.src, {L1ToL0a, L1ToL0b, GmToL1, L1ToL0aMx, L1ToL0bMx}, 1);
  require_range("the element's width in bits", bits_of(op.type), 4, 32);
  require_range(op.moves_scales() ? "yStep" : "mStep", op.fractals, 0, max_u8);
  require_range(op.moves_scales() ? "xStep" : "kStep", op.strips, 0, max_u8);
  require_range("dstStride", op.dst_pitch, 0, max_u16);
  if (!op.transpose) return;
  const bool is_wide = bits_of(op.type) == 32;
  const std::int64_t steps = is_wide ? op.strips : op.fractals;
  if (steps % square_fractals(op.type) != 0) {
    fail(FaultKind::Alignment,
         fmt::format("{} is {}, but to transpose {} it must be a multiple of {}", is_wide ? "kStep" : "mStep", steps,
                     name_of(op.type), square_fractals(op.type)));
  }
}

void check_rules(const LoadTransposed& op, const Architecture& architecture) {
  require_950(architecture, op.counts_fractals, "form with LoadData2dTransposeParamsV2; use LoadData2dTransposeParams");
  if (!is_a2(architecture) && op.dst.space == Space::L0a)
    fail_chip("offers it only towards L0B; use LoadData with LoadData2DParamsV2 and ifTranspose");
  require_range("srcFracGap", op.src_fractal_gap, 0, max_u16);
  require_path(op.dst, op.src, {Path::L1ToL0a, Path::L1ToL0b}, 1);
  require_range("the element's width in bits", bits_of(op.type), op.dst.space == Space::L0b ? 4 : 8, 32);
  require_range("startIndex", op.start, 0, max_u16);
  require_range("repeatTimes", op.repeats, 0, max_u8);
  require_range("srcStride", op.src_pitch, 0, max_u16);
  require_range("dstGap", op.dst_gap, 0, max_u16);
  require_range("dstFracGap", op.dst_fractal_gap, 0, max_u16);
}

void check_rules(const Load3d& op, const Architecture& architecture) {
  require_path(op.dst, op.src, {Path::L1ToL0a, Path::L1ToL0b}, 1);
  require_950(architecture, op.dst_strip_pitch.has_value(), "LoadDataWithStride");
  require_range("the element's width in bits", bits_of(op.type), is_a2(architecture) ? 4 : 8, 32);
  const bool can_transpose = bits_of(op.type) >= 16 || !is_a2(architecture);
  if (can_transpose || (!op.transpose && op.dst.space != Space::L0b)) return require_window(op);
  // The window is judged too, since a wider type would still need it.
  std::string message = fmt::format(
      "it cannot transpose {}, and towards L0B it always transposes; use LoadDataWithTranspose", name_of(op.type));
  try {
    require_window(op);
  } catch (const Violation& other) {
    message += "; also, " + other.message;
  }
  fail(FaultKind::Range, message);
}

void check_rules(const FillLocal& op, const Architecture& architecture) {
  constexpr std::int64_t max_units = 32767;
  if (op.dst.space != Space::L1 && op.dst.space != Space::L0a && op.dst.space != Space::L0b) {
    fail(FaultKind::Range, fmt::format("it cannot fill {}", name_of(op.dst.space)));
  }
  if (!is_a2(architecture) && op.dst.space != Space::L1)
    fail_chip(fmt::format("cannot fill {}; fill L1, and load from there", name_of(op.dst.space)));
  require_placed("destination", op.dst, 1);
  require_range("repeatTimes", op.repeats, 0, max_units);
  require_range("blockNum", op.units, 0, max_units);
  require_range("dstGap", op.gap_units, 0, max_units);
}

}  // namespace npusim::isa
