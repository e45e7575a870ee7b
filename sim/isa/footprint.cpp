#include "sim/isa/footprint.h"

#include <algorithm>

#include "sim/isa/grid.h"
#include "sim/isa/vector_footprint.h"
#include "sim/isa/vector_program.h"

namespace npusim::isa {
namespace {

constexpr Bytes l0c_row_bytes = fractal_rows * 4;
constexpr Bytes l0c_tile_bytes = fractal_rows * l0c_row_bytes;

// Counts and pitches come from 32-bit fields, so products are taken in 64 bits.
constexpr std::int64_t wide(std::uint32_t field) { return field; }

Access reading(const Pattern& pattern) { return {pattern, true, false}; }
Access writing(const Pattern& pattern) { return {pattern, false, true}; }
Access storing(const Pattern& pattern, Atomic atomic) {
  return {pattern, pattern.base.space == Space::Gm && atomic.op != AtomicOp::None, true};
}
Pattern local_run(Space space, Bytes offset, Bytes bytes) { return {{.offset = offset, .space = space}, bytes}; }
Pattern covering(const Pattern& pattern) { return {pattern.base, pattern.end() - pattern.begin()}; }

template <Control Op>
void add_accesses(const Op& /*op*/, Footprint& /*footprint*/) {}

void add_accesses(const ScalarAccess& op, Footprint& footprint) {
  footprint.add({{op.address, op.bytes}, !op.is_write || op.is_atomic, op.is_write});
}

void add_accesses(const BlockCopy& op, Footprint& footprint) {
  if (op.bursts == 0 || op.burst_blocks == 0) return;
  const Bytes run = op.burst_blocks * block_bytes;
  const Bytes stored = op.widens ? 2 * run : run;
  footprint.add(storing({op.dst, stored, {op.bursts, stored + op.dst_gap_blocks * block_bytes}}, op.atomic));
  footprint.add(reading({op.src, run, {op.bursts, run + op.src_gap_blocks * block_bytes}}));
}

void add_accesses(const PaddedCopy& op, Footprint& footprint) {
  if (op.bursts == 0 || op.burst_bytes == 0 || op.loops[0].passes == 0 || op.loops[1].passes == 0) return;
  const GridCopy grids = grids_of(op);
  footprint.add(storing(grids.written.as_pattern(), op.atomic));
  footprint.add(reading(grids.read.as_pattern()));
}

void add_accesses(const NdCopy& op, Footprint& footprint) {
  if (std::ranges::count(op.size, 0U) != 0) return;
  const GridCopy grids = grids_of(op);
  footprint.add(writing(grids.written.as_pattern()));
  footprint.add(reading(grids.read.as_pattern()));
}

void add_accesses(const Nd2NzCopy& op, Footprint& footprint) {
  if (op.matrices == 0 || op.rows == 0 || op.columns == 0) return;
  const Bytes strip_bytes = op.has_small_rows ? round_up(bytes_of(op.type, small_row * op.rows), block_bytes)
                                              : ((wide(op.rows) - 1) * op.dst_row_pitch_blocks + 1) * block_bytes;
  const Pattern strips{op.dst,
                       strip_bytes,
                       {ceil_div(bytes_of(op.type, op.columns), block_bytes), op.dst_strip_pitch_blocks * block_bytes},
                       {op.matrices, bytes_of(op.type, op.dst_matrix_pitch)}};
  footprint.add(writing(op.dst_row_pitch_blocks == 1 || op.rows == 1 ? strips : covering(strips)));
  footprint.add(reading({op.src,
                         bytes_of(op.type, op.is_column_major ? op.rows : op.columns),
                         {op.is_column_major ? op.columns : op.rows, bytes_of(op.type, op.src_row_pitch)},
                         {op.matrices, bytes_of(op.type, op.src_matrix_pitch)}}));
}

void add_accesses(const LoadMatrix& op, Footprint& footprint) {
  if (op.fractals == 0 || op.strips == 0) return;
  const std::int64_t c0 = block_elements(op.type);
  const std::int64_t fractals = op.transpose ? op.strips * c0 / fractal_rows : op.fractals;
  const std::int64_t strips = op.transpose ? op.fractals * fractal_rows / c0 : op.strips;
  const Bytes pitch = op.src_pitch * op.unit();
  const Bytes lowest = std::min<Bytes>(0, (wide(op.strips) - 1) * pitch);
  footprint.add(writing({op.dst, fractals * op.unit(), {strips, op.dst_pitch * op.unit()}}));
  footprint.add(reading({op.src + lowest, op.fractals * op.unit(), {op.strips, std::abs(pitch)}}));
}

void add_accesses(const Load2d& op, Footprint& footprint) {
  if (op.repeats == 0) return;
  const std::int64_t lowest = op.start - (op.backwards ? (wide(op.repeats) - 1) * op.src_pitch : 0);
  footprint.add(writing({op.dst, fractal_bytes, {op.repeats, (wide(op.dst_gap) + 1) * fractal_bytes}}));
  footprint.add(reading({op.src + lowest * fractal_bytes, fractal_bytes, {op.repeats, op.src_pitch * fractal_bytes}}));
  if (!op.indices) return;
  constexpr Bytes index_bytes = fractal_bytes / 4;
  footprint.add(reading(local_run(Space::L1, *op.indices + op.start * index_bytes, op.repeats * index_bytes)));
}

void add_accesses(const LoadTransposed& op, Footprint& footprint) {
  if (op.repeats == 0) return;
  const std::int64_t fractals = square_fractals(op.type);
  const Bytes unit = source_unit(op);
  footprint.add(writing({op.dst,
                         fractal_bytes,
                         {fractals, (wide(op.dst_fractal_gap) + 1) * fractal_bytes},
                         {op.repeats, (wide(op.dst_gap) + 1) * fractal_bytes}}));
  const std::int64_t lowest = op.start - (op.backwards ? (wide(op.repeats) - 1) * op.src_pitch : 0);
  footprint.add(reading({op.src + lowest * unit,
                         fractal_bytes,
                         {fractals, (wide(op.src_fractal_gap) + 1) * fractal_bytes},
                         {op.repeats, op.src_pitch * unit}}));
}

// With a plain 1 x 1 filter only the chosen rows and strips are read; otherwise any of the feature map may be.
Pattern source_of(const Load3d& op) {
  const std::int64_t c0 = block_elements(op.type);
  const std::int64_t pixels = std::int64_t{op.height} * op.width;
  const std::int64_t strips = ceil_div(op.channels, c0);
  if (!is_plain(op)) {
    const std::int64_t stored = narrow_channels(op) != 0 ? op.channels : strips * c0;
    const Bytes bytes = bytes_of(op.type, stored * pixels);
    const bool wraps = op.boundary != 0 && op.src.offset + bytes > op.boundary;
    return wraps ? local_run(Space::L1, 0, op.boundary) : Pattern{op.src, bytes};
  }
  const std::int64_t first = op.k_start / c0 * pixels + op.m_start;
  const std::int64_t last_strip = std::min(strips, ceil_div(op.k_start + op.k, c0)) - 1;
  const std::int64_t end = last_strip * pixels + std::min<std::int64_t>(pixels, op.m_start + op.m);
  return {op.src + first * block_bytes, std::max<std::int64_t>(end - first, 1) * block_bytes};
}

void add_accesses(const Load3d& op, Footprint& footprint) {
  if (op.m == 0 || op.k == 0) return;
  const std::int64_t c0 = block_elements(op.type);
  const bool transposes = op.transpose || op.dst.space == Space::L0b;
  const std::int64_t fractals = ceil_div(transposes ? op.k : op.m, fractal_rows);
  const std::int64_t strips = ceil_div(transposes ? op.m : op.k, c0);
  footprint.add(writing(op.dst_strip_pitch
                            ? Pattern{op.dst, fractals * fractal_bytes, {strips, *op.dst_strip_pitch * fractal_bytes}}
                            : Pattern{op.dst, fractals * strips * fractal_bytes}));
  footprint.add(reading(source_of(op)));
}

void add_accesses(const FillLocal& op, Footprint& footprint) {
  if (op.repeats == 0 || op.units == 0) return;
  const Bytes unit = op.dst.space == Space::L1 ? block_bytes : fractal_bytes;
  footprint.add(writing({op.dst, op.units * unit, {op.repeats, (wide(op.units) + op.gap_units) * unit}}));
}

void add_accesses(const Mmad& op, Footprint& footprint) {
  if (op.m == 0 || op.n == 0 || op.k == 0) return;
  const std::int64_t m1 = ceil_div(op.m, fractal_rows);
  const std::int64_t n1 = ceil_div(op.n, fractal_rows);
  const std::int64_t k1 = ceil_div(bytes_of(op.type, op.k), block_bytes);
  const MmadLayout layout(op);
  Pattern a = local_run(Space::L0a, op.a, k1 * layout.block_pitch);
  if (!op.has_nz_a) a.inner = {m1, layout.band_pitch};
  footprint.add({local_run(Space::L0c, op.c, m1 * n1 * l0c_tile_bytes), op.start == MmadStart::Accumulate, true});
  footprint.add(reading(a));
  const std::int64_t b_k1 = ceil_div(bytes_of(op.type, stored_depth(op)), block_bytes);
  footprint.add(reading(local_run(Space::L0b, op.b, b_k1 * n1 * fractal_bytes)));
  if (op.start == MmadStart::Bias) footprint.add(reading(local_run(Space::Bt, op.bias, n1 * l0c_row_bytes)));
  if (!op.is_mx) return;
  const Bytes a_scales = layout.scale_pairs * (op.is_gemv() ? 2 : m1 * block_bytes);
  footprint.add(reading(local_run(Space::L0aMx, op.a / bytes_per_mx_byte, a_scales)));
  footprint.add(reading(local_run(Space::L0bMx, op.b / bytes_per_mx_byte, layout.scale_pairs * n1 * block_bytes)));
}

Pattern destination_of(const Fixpipe& op) {
  if (!op.row_major) {
    const std::int64_t columns = strip_columns(op);
    return {op.dst, bytes_of(op.dst_type, columns * op.m), {ceil_div(op.n, columns), op.dst_pitch * block_bytes}};
  }
  return {op.dst,
          bytes_of(op.dst_type, op.transposes ? op.m : op.n),
          {op.transposes ? op.n : op.m, bytes_of(op.dst_type, op.dst_pitch)},
          {op.matrices, bytes_of(op.dst_type, op.dst_matrix_pitch)}};
}

void add_accesses(const Fixpipe& op, Footprint& footprint) {
  const std::int64_t matrices = op.row_major ? op.matrices : 1;
  if (op.m == 0 || op.n == 0 || matrices == 0) return;
  footprint.add(storing(destination_of(part_of(op, 0)), op.atomic));
  Pattern source = local_run(Space::L0c, op.src, ((wide(op.m) - 1) * op.src_row_pitch + 1) * l0c_row_bytes);
  source.inner = {ceil_div(op.n, fractal_rows), op.src_strip_pitch * l0c_row_bytes};
  source.outer = {matrices, op.src_matrix_pitch * l0c_row_bytes};
  footprint.add(reading(source));
  if (op.scaling == FixpipeScale::PerChannel) {
    footprint.add(reading(local_run(Space::Fb, static_cast<Bytes>(op.scale), bytes_of(DType::Uint64, op.n))));
  }
  if (op.split != FixpipeSplit::None) footprint.add(writing(destination_of(part_of(op, 1))));
}

void add_accesses(const VectorOp& op, Footprint& footprint) { add_vector_accesses(op, footprint); }
void add_accesses(const MergeSort& op, Footprint& footprint) { add_vector_accesses(op, footprint); }

void add_accesses(const VectorFunction& op, Footprint& footprint) {
  const auto cover = [](const std::vector<UbRun>& runs) {
    return runs.empty() ? local_run(Space::Ub, 0, 0)
                        : local_run(Space::Ub, runs.front().begin, runs.back().end - runs.front().begin);
  };
  footprint.add(writing(cover(op.program->writes)));
  footprint.add(reading(cover(op.program->reads)));
}

void add_accesses(const TransposeBlocks& op, Footprint& footprint) {
  if (op.repeats == 0) return;
  const auto cover = [&](const std::array<std::uint16_t, 16>& blocks, std::int64_t stride) {
    const auto [lowest, highest] = std::ranges::minmax(blocks);
    const std::int64_t span = highest - lowest + 1 + (wide(op.repeats) - 1) * stride;
    return local_run(Space::Ub, (lowest + op.first_step() * stride) * block_bytes, span * block_bytes);
  };
  footprint.add(writing(cover(op.dst, op.dst_repeat_stride)));
  footprint.add(reading(cover(op.src, op.src_repeat_stride)));
}

struct PipeOf {
  Pipe operator()(const SetFlag& op) const { return op.from; }
  Pipe operator()(const WaitFlag& op) const { return op.to; }
  Pipe operator()(const Barrier& op) const { return op.pipe == Pipe::All ? Pipe::Scalar : op.pipe; }
  Pipe operator()(const CrossCoreSet& op) const { return op.pipe; }
  Pipe operator()(const FillLocal& op) const { return op.dst.space == Space::L1 ? Pipe::Mte2 : Pipe::Mte1; }
  Pipe operator()(const Mmad& /*op*/) const { return Pipe::Cube; }
  Pipe operator()(const Fixpipe& /*op*/) const { return Pipe::Fixpipe; }
  Pipe operator()(const VectorOp& /*op*/) const { return Pipe::Vector; }
  Pipe operator()(const MergeSort& /*op*/) const { return Pipe::Vector; }
  Pipe operator()(const TransposeBlocks& /*op*/) const { return Pipe::Vector; }

  Pipe operator()(const VectorFunction& /*op*/) const { return Pipe::Vector; }
  Pipe operator()(const CrossCoreWait& op) const { return op.pipe; }
  Pipe operator()(const Mutex& op) const { return op.pipe; }
  Pipe operator()(const ScalarAccess& /*op*/) const { return Pipe::Scalar; }
  template <Control Op>
  Pipe operator()(const Op& /*op*/) const {
    return Pipe::Scalar;
  }
  // An illegal copy never reaches its pipe.
  template <class Op>
    requires requires(Op op) { op.src.space; }
  Pipe operator()(const Op& op) const {
    return row_of(path_between(op.src.space, op.dst.space).value_or(Path::GmToUb)).pipe;
  }
};

}  // namespace

Footprint footprint_of(const Operation& operation) {
  Footprint footprint;
  std::visit([&](const auto& op) { add_accesses(op, footprint); }, operation);
  return footprint;
}

Fixpipe part_of(const Fixpipe& op, int part) {
  if (op.split == FixpipeSplit::None) return op;
  Fixpipe half = op;
  const bool by_rows = op.split == FixpipeSplit::Rows;
  (by_rows ? half.m : half.n) /= 2;
  half.split = FixpipeSplit::None;
  half.dst.sub_block = static_cast<std::uint8_t>(part);
  if (part == 1) half.src = source_offset(op, 0, by_rows ? half.m : 0, by_rows ? 0 : half.n);
  return half;
}

Pipe pipe_of(const Operation& operation) { return std::visit(PipeOf{}, operation); }

}  // namespace npusim::isa
