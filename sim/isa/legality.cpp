#include "sim/isa/legality.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/isa/bells.h"
#include "sim/isa/rules.h"

namespace npusim::isa {
namespace {

using enum DType;

constexpr std::int64_t max_nz_extent = 16384;

std::string_view name_of(CoreKind kind) { return kind == CoreKind::Cube ? "cube" : "vector"; }

void require_pipe(CoreKind kind, Pipe pipe, FaultKind fault) {
  if (!has_pipe(kind, pipe)) fail(fault, fmt::format("a {} core has no {} pipe", name_of(kind), name_of(pipe)));
}

void require_id(std::int32_t id, int count) {
  if (id < 0 || id >= count) fail(FaultKind::Flag, fmt::format("id {} is outside its range of 0 to {}", id, count - 1));
}

void require_reachable(CoreKind kind, Space space) {
  if (space != Space::Gm && (space == Space::Ub) != (kind == CoreKind::Vector)) {
    fail(FaultKind::Range, fmt::format("a {} core has no {}", name_of(kind), name_of(space)));
  }
}

constexpr Bytes alignment_of(Space space) {
  if (space == Space::L0a || space == Space::L0b) return fractal_bytes;
  if (space == Space::Fb) return 4 * block_bytes;
  return space == Space::Ub || space == Space::L1 ? block_bytes : 2 * block_bytes;
}

void require_placed(const char* operand, const Address& address, Bytes gm_alignment) {
  const Bytes alignment = address.space == Space::Gm ? gm_alignment : alignment_of(address.space);
  require_aligned(operand, address.space, address.offset, alignment);
}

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

void check_rules(const BlockCopy& op) {
  using enum Path;
  const bool has_ub = op.dst.space == Space::Ub || op.src.space == Space::Ub;
  require_path(op.dst, op.src, {GmToUb, UbToGm, UbToUb, GmToL1, L1ToGm, L1ToBt, L1ToFb},
               has_ub ? bytes_of(op.type) : 1);
  require_range("blockCount", op.bursts, 0, max_u12);
  require_range("blockLen", op.burst_blocks, 0, max_u16);
  require_range("srcStride", op.src_gap_blocks, 0, max_u16);
  require_range("dstStride", op.dst_gap_blocks, 0, max_u16);
  require_atomic(op.dst, op.atomic, block_bytes);
}

void check_rules(const PaddedCopy& op) {
  constexpr std::int64_t max_burst_bytes = 2097151;
  require_path(op.dst, op.src, {Path::GmToUb, Path::UbToGm}, 1);
  require_range("blockCount", op.bursts, 0, max_u12);
  require_range("blockLen", op.burst_bytes, 0, max_burst_bytes);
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

void check_rules(const Nd2NzCopy& op) {
  require_path(op.dst, op.src, {Path::GmToL1, Path::GmToUb}, 1);
  require_range("the element's width in bits", bits_of(op.type), 4, 32);
  require_range("ndNum", op.matrices, 0, max_u12);
  require_range("nValue", op.rows, 0, max_nz_extent);
  require_range("dValue", op.columns, 0, max_u16);
  if (op.matrices == 0 || op.rows == 0 || op.columns == 0) return;
  require_range("srcNdMatrixStride", op.src_matrix_pitch, 0, max_u16);
  require_range("srcDValue", op.src_row_pitch, op.rows > 1 ? 1 : 0, max_u16);
  require_range("dstNzC0Stride", op.dst_strip_pitch_blocks, 1, max_nz_extent);
  require_range("dstNzNStride", op.dst_row_pitch_blocks, op.rows > 1 ? 1 : 0, max_nz_extent);
  require_range("dstNzMatrixStride", op.dst_matrix_pitch, 0, max_u16);
}

void check_rules(const Load2d& op) {
  using enum Path;
  require_path(op.dst, op.src, {L1ToL0a, L1ToL0b, GmToL0a, GmToL0b, GmToL1}, 1);
  require_range("the element's width in bits", bits_of(op.type), op.src.space == Space::Gm ? 8 : 4, 32);
  if (op.indices) {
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

void check_rules(const LoadTransposed& op) {
  require_path(op.dst, op.src, {Path::L1ToL0a, Path::L1ToL0b}, 1);
  require_range("the element's width in bits", bits_of(op.type), op.dst.space == Space::L0b ? 4 : 8, 32);
  require_range("startIndex", op.start, 0, max_u16);
  require_range("repeatTimes", op.repeats, 0, max_u8);
  require_range("srcStride", op.src_pitch, 0, max_u16);
  require_range("dstGap", op.dst_gap, 0, max_u16);
  require_range("dstFracGap", op.dst_fractal_gap, 0, max_u16);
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

void check_rules(const Load3d& op) {
  require_path(op.dst, op.src, {Path::L1ToL0a, Path::L1ToL0b}, 1);
  require_range("the element's width in bits", bits_of(op.type), 4, 32);
  if (bits_of(op.type) >= 16 || (!op.transpose && op.dst.space != Space::L0b)) return require_window(op);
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

void check_rules(const FillLocal& op) {
  constexpr std::int64_t max_units = 32767;
  if (op.dst.space != Space::L1 && op.dst.space != Space::L0a && op.dst.space != Space::L0b) {
    fail(FaultKind::Range, fmt::format("it cannot fill {}", name_of(op.dst.space)));
  }
  require_placed("destination", op.dst, 1);
  require_range("repeatTimes", op.repeats, 0, max_units);
  require_range("blockNum", op.units, 0, max_units);
  require_range("dstGap", op.gap_units, 0, max_units);
}

void require_unit_flag(UnitFlag flag) {
  if (flag != UnitFlag::Off) require_range("a unitFlag other than 0", static_cast<int>(flag), 2, 3);
}

void check_rules(const Mmad& op) {
  require_type(op.type, op.is_sparse ? TypeSet{Int8} : TypeSet{Fp16, Bf16, Fp32, Int8, Int4});
  require_range("m", op.m, 0, max_u12);
  require_range("n", op.n, 0, max_u12);
  require_range("k", op.k, 0, max_u12);
  require_unit_flag(op.unit_flag);
  require_aligned("result", Space::L0c, op.c, 2 * fractal_bytes);
  require_aligned("left matrix", Space::L0a, op.a, fractal_bytes);
  require_aligned("right matrix", Space::L0b, op.b, fractal_bytes);
  if (op.start == MmadStart::Bias) require_aligned("bias", Space::Bt, op.bias, alignment_of(Space::Bt));
}

void check_rules(const Fixpipe& op) {
  constexpr std::int64_t max_rows = 8192;
  constexpr std::int64_t max_matrix_pitch = 512;
  require_path(op.dst, {.offset = op.src, .space = Space::L0c}, {Path::L0cToGm, Path::L0cToL1}, 1);
  require_type(op.src_type, {Fp32, Int32});
  require_type(op.dst_type,
               op.src_type == Fp32 ? TypeSet{Fp32, Fp16, Bf16, Int8, Uint8} : TypeSet{Int32, Fp16, Int8, Uint8});
  if (op.dst.space == Space::L1) require_type(op.dst_type, {Fp16, Bf16, Int8, Uint8});
  if (op.channel_split && op.unit_flag != UnitFlag::Off) fail(FaultKind::Range, "channel split takes no unitFlag");
  require_range("nSize", op.n, 0, max_u12);
  require_range("mSize", op.m, 0, op.row_major ? max_rows : max_u16);
  require_range("srcStride", op.src_strip_pitch, 0, max_u16);
  if (op.m > 0 && op.n > 0) require_range("dstStride", op.dst_pitch, 1, 0xFFFFFFFF);
  require_range("ndNum", op.matrices, 0, max_u16);
  if (op.row_major && op.matrices > 1) {
    require_range("srcNdStride", op.src_matrix_pitch, 0, max_matrix_pitch);
    require_range("dstNdStride", op.dst_matrix_pitch, 0, max_u16);
  }
  require_unit_flag(op.unit_flag);
  require_atomic(op.dst, op.atomic, op.row_major ? bytes_of(op.dst_type, op.n) : block_bytes);
}

struct Check {
  CoreKind kind;
  const Architecture& architecture;

  template <class Op>
    requires std::same_as<Op, SetFlag> || std::same_as<Op, WaitFlag>
  void operator()(const Op& op) const {
    require_pipe(kind, op.from, FaultKind::Flag);
    require_pipe(kind, op.to, FaultKind::Flag);
    require_id(op.id, event_ids);
  }

  // A barrier on a pipe that the core lacks is common in code shared by both kinds, and has nothing to wait for.
  void operator()(const Barrier& op) const {
    if (op.pipe == Pipe::Scalar) fail(FaultKind::Range, "PIPE_S takes no barrier");
  }

  void require_cross_core_id(std::int32_t id, bool is_paired) const {
    if (is_paired && !architecture.has_pair_flags) fail_chip("has no cross-core mode 4");
    if (!is_bell(id)) require_id(id, (is_paired && kind == CoreKind::Cube ? 2 : 1) * cross_core_ids);
  }

  void operator()(const CrossCoreSet& op) const {
    const bool is_paired = op.mode == CrossCoreMode::Pair;
    if (op.pipe == Pipe::Scalar && !is_paired) fail(FaultKind::Flag, "PIPE_S cannot set a cross-core flag");
    require_pipe(kind, op.pipe, FaultKind::Flag);
    if (!is_paired)
      require_range("the mode", static_cast<int>(op.mode), 0, static_cast<int>(CrossCoreMode::CubeVectors));
    require_cross_core_id(op.id, is_paired);
  }

  void operator()(const CrossCoreWait& op) const {
    require_pipe(kind, op.pipe, FaultKind::Flag);
    require_cross_core_id(op.id, op.is_paired);
  }

  void operator()(const Mutex& op) const {
    if (architecture.mutexes == 0) fail_chip("has no mutexes");
    require_pipe(kind, op.pipe, FaultKind::Flag);
    require_id(op.id, architecture.mutexes);
  }

  template <class Op>
    requires std::same_as<Op, ScalarWork> || std::same_as<Op, CacheFlush> || std::same_as<Op, SetRegisters> ||
             std::same_as<Op, ReadRegister>
  void operator()(const Op& /*op*/) const {}

  void operator()(const ScalarAccess& op) const {
    const Space space = op.address.space;
    if (space != Space::Gm && space != Space::Ub && space != Space::Ssb) {
      fail(FaultKind::Range, fmt::format("the scalar unit cannot reach {}", name_of(space)));
    }
    if (space != Space::Ssb) require_reachable(kind, space);
    require_range("the element's size", op.bytes, 1, sizeof(op.bits));
  }

  template <class Op>
    requires std::same_as<Op, VectorOp> || std::same_as<Op, TransposeBlocks> || std::same_as<Op, MergeSort>
  void operator()(const Op& op) const {
    require_pipe(kind, Pipe::Vector, FaultKind::Range);
    check_rules(op, architecture);
  }

  void operator()(const VectorFunction& /*op*/) const {
    if (!architecture.has_vector_functions) fail_chip("has no vector functions");
    require_pipe(kind, Pipe::Vector, FaultKind::Range);
  }

  void operator()(const Mmad& op) const {
    require_pipe(kind, Pipe::Cube, FaultKind::Range);
    check_rules(op);
  }

  void operator()(const Fixpipe& op) const {
    require_pipe(kind, Pipe::Cube, FaultKind::Range);
    require_wire(Space::L0c, op.dst.space);
    check_rules(op);
  }

  void operator()(const FillLocal& op) const {
    require_reachable(kind, op.dst.space);
    check_rules(op);
  }

  template <class Op>
    requires requires(Op op) { op.src.space; }
  void operator()(const Op& op) const {
    require_wire(op.src.space, op.dst.space);
    check_rules(op);
  }

  // If no chip has the path, the instruction's own rules say so.
  void require_wire(Space from, Space to) const {
    const std::optional<Path> path = path_between(from, to);
    if (path && !architecture.has(*path))
      fail_chip(fmt::format("has no path from {} to {}", name_of(from), name_of(to)));
    if (path && row_of(*path).core == kind) return;
    require_reachable(kind, to);
    require_reachable(kind, from);
  }
};

std::optional<Violation> violation_of(const Operation& operation, CoreKind kind, const Architecture& architecture) {
  try {
    std::visit(Check{kind, architecture}, operation);
    return std::nullopt;
  } catch (const Violation& violation) {
    return violation;
  }
}

}  // namespace

std::optional<Diagnostic> check_fields(const Operation& operation, CoreKind kind, const Architecture& architecture) {
  const std::optional<Violation> violation = violation_of(operation, kind, architecture);
  if (!violation) return std::nullopt;
  std::string message = violation->message;
  if (violation->is_about_chip) {
    message = fmt::format("{} {}", architecture.chip, message);
    for (const Architecture& other : architectures) {
      if (violation_of(operation, kind, other)) continue;
      message += fmt::format("; if the source is for {}, use --config {}", other.chip, other.default_config);
    }
  }
  return Diagnostic{violation->kind, fmt::format("{}: {}", name_of(operation), message)};
}

Diagnostic bounds_fault(const Operation& operation, const Access& access, std::string_view name, Bytes capacity) {
  const Pattern& pattern = access.pattern;
  return {FaultKind::Bounds,
          fmt::format("{} {} bytes {} to {} of {}, which has {} B", name_of(operation),
                      access.writes ? "writes" : "reads", pattern.begin(), pattern.end() - 1, name, capacity)};
}

}  // namespace npusim::isa
