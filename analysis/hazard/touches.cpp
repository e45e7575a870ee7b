#include "analysis/hazard/touches.h"

#include <algorithm>

#include "sim/isa/grid.h"
#include "sim/units/vector/repeat.h"
#include "sim/units/vector/steered.h"

namespace npusim::hazard {
namespace {

using isa::Pattern;
using Stride = Pattern::Stride;

Address in_ub(Bytes offset) { return {.offset = offset, .space = Space::Ub}; }

// Runs that meet or overlap become one.
void merge_runs(Pattern& pattern) {
  for (Stride* stride : {&pattern.inner, &pattern.outer, &pattern.inner}) {
    if (stride->pitch > pattern.run_bytes) continue;
    pattern.run_bytes += (stride->count - 1) * stride->pitch;
    *stride = {};
  }
}

class Lister {
 public:
  Lister(const isa::Footprint& footprint, std::span<const std::uint8_t> ub, Touches& touches)
      : footprint_(footprint), ub_(ub), touches_(touches) {}

  template <class Op>
  void operator()(const Op& /*op*/) {
    add_exact_from(0);
  }

  void operator()(const isa::PaddedCopy& op) { isa::has_loops(op) ? add_grids(isa::grids_of(op)) : add_exact_from(0); }
  void operator()(const isa::NdCopy& op) { add_grids(isa::grids_of(op)); }

  void operator()(const isa::Nd2NzCopy& op) {
    if (op.has_small_rows) return add_exact_from(0);
    const Stride rows{op.rows, op.dst_row_pitch_blocks * block_bytes};
    const Stride strips{ceil_div(bytes_of(op.type, op.columns), block_bytes), op.dst_strip_pitch_blocks * block_bytes};
    for (std::int64_t matrix = 0; matrix < op.matrices; ++matrix) {
      add(0, {op.dst + matrix * bytes_of(op.type, op.dst_matrix_pitch), block_bytes, rows, strips});
    }
    add_exact_from(1);
  }

  void operator()(const isa::Load3d& op) {
    add(0, footprint_[0].pattern);
    Pattern source = footprint_[1].pattern;
    const Bytes strip_bytes = Bytes{op.height} * op.width * block_bytes;
    if (isa::is_plain(op)) {  // the same rows of each strip
      source.inner = {ceil_div(source.run_bytes, strip_bytes), strip_bytes};
      source.run_bytes -= (source.inner.count - 1) * strip_bytes;
    }
    add(1, source);
  }

  void operator()(const isa::Fixpipe& op) {
    if (op.row_major) {
      add(0, footprint_[0].pattern);
    } else {
      const isa::Fixpipe part = isa::part_of(op, 0);
      add_strips(0, footprint_[0].pattern, part.m, bytes_of(op.dst_type, part.n));
    }
    if (op.src_row_pitch == 1) {
      add_strips(1, footprint_[1].pattern, op.m, bytes_of(op.src_type, op.n));
    } else {
      add_spread_rows(op);
    }
    add_exact_from(2);
  }

  void operator()(const isa::TransposeBlocks& op) {
    const auto add_blocks = [&](std::uint8_t operand, const auto& blocks, std::int64_t stride, bool high_half) {
      const Bytes bytes = bits_of(op.type) == 8 ? block_bytes / 2 : block_bytes;
      for (const std::uint16_t block : blocks) {
        const Bytes offset = (block + op.first_step() * stride) * block_bytes + (high_half ? block_bytes - bytes : 0);
        add(operand, {in_ub(offset), bytes, {op.repeats, stride * block_bytes}});
      }
    };
    add_blocks(0, op.dst, op.dst_repeat_stride, op.dst_high_half);
    add_blocks(1, op.src, op.src_repeat_stride, op.src_high_half);
  }

  void operator()(const isa::MergeSort& op) {
    if (!op.stops_when_exhausted || ub_.empty()) return add_exact_from(0);
    for (std::uint8_t operand = 0; footprint_.begin() + operand < footprint_.end(); ++operand) add_moved(operand, op);
  }

  void operator()(const isa::VectorOp& op) {
    using enum isa::VectorCode;
    if (op.code == Transpose || op.code == Sort32 || op.code >= SetCmpMask) return add_exact_from(0);
    if (op.code == GatherMask) return add_gather_mask(op);
    if (op.code == Brcb || op.code == Gatherb) {
      add(0, {in_ub(op.dst.offset),
              block_bytes,
              {blocks_per_repeat, op.dst.block_stride * block_bytes},
              {op.repeats, op.dst.repeat_stride * block_bytes}});
      if (op.code == Gatherb) add_moved(1, op);
      return add_exact_from(op.code == Gatherb ? 2 : 1);
    }
    if (op.code == Compare || op.code == CompareScalar) {
      add_packed(0, isa::as_written(op), op.dst.offset, 8, 1, isa::lanes_per_repeat(op) / 8);
    } else if (isa::is_reduction(op.code)) {
      add_results(isa::as_written(op));
    } else if (op.code == CastDequant) {
      add_moved(0, op);
    } else if (op.code != CompareToMask) {
      add_lanes(0, op, op.dst, op.dst_type);
    }
    if (op.code == Gather) return add_gather_sources(op);
    if (isa::reads_src0(op.code)) add_lanes(1, op, op.src0, op.src_type);
    if (isa::reads_src1(op.code)) add_lanes(2, op, op.src1, op.src_type);
    if (op.code == CastDequant) add_exact_from(2);
    if (isa::selects_from_ub(op)) {
      add_packed(op.code == Select ? 3 : 2, op, op.bits, 8, 1, op.mode == 1 ? 0 : isa::lanes_per_repeat(op) / 8);
    }
  }

 private:
  // Lanes [begin, end) of the repeats [first_repeat, first_repeat + repeats).
  struct Stretch {
    std::int64_t begin;
    std::int64_t end;
    std::int64_t first_repeat;
    std::int64_t repeats;
  };

  void add(std::uint8_t operand, Pattern pattern) {
    if (pattern.run_bytes <= 0 || pattern.runs() == 0) return;
    merge_runs(pattern);
    touches_.push_back({pattern, operand, footprint_[operand].reads, footprint_[operand].writes});
  }

  void add_exact_from(std::uint8_t operand) {
    for (; footprint_.begin() + operand < footprint_.end(); ++operand) add(operand, footprint_[operand].pattern);
  }

  void add_grids(const isa::GridCopy& grids) {
    grids.written.merged().for_each_plane([&](const Pattern& plane) { add(0, plane); });
    grids.read.merged().for_each_plane([&](const Pattern& plane) { add(1, plane); });
  }

  void add_spread_rows(const isa::Fixpipe& op) {
    const Pattern& whole = footprint_[1].pattern;
    const Stride rows{op.m, bytes_of(op.src_type, op.src_row_pitch * fractal_rows)};
    for (std::int64_t column = 0; column < op.n; column += fractal_rows) {
      const Bytes run = bytes_of(op.src_type, std::min(fractal_rows, op.n - column));
      add(1, {whole.base + column / fractal_rows * whole.inner.pitch, run, rows, whole.outer});
    }
  }

  // One operand's side of the moves that the data steers, in rising order.
  void add_moved(std::uint8_t operand, const isa::Operation& operation) {
    if (ub_.empty()) return;
    std::vector<std::pair<Bytes, Bytes>> runs;
    for (const effects::Move& move : effects::moves_of(operation, ub_)) {
      const Bytes begin = operand == 0 ? move.to : move.from;
      if (operand == 0 || operand == move.operand) runs.emplace_back(begin, begin + move.bytes);
    }
    std::ranges::sort(runs);
    for (std::size_t i = 0; i < runs.size();) {
      auto [begin, end] = runs[i];
      for (++i; i < runs.size() && runs[i].first <= end; ++i) end = runs[i].second;
      add(operand, {in_ub(begin), end - begin});
    }
  }

  // Strips of `rows` rows, of which the last may be narrower than the pattern has it.
  void add_strips(std::uint8_t operand, Pattern strips, std::int64_t rows, Bytes matrix_row_bytes) {
    const Bytes row_bytes = strips.run_bytes / rows;
    strips.inner.count = matrix_row_bytes / row_bytes;
    add(operand, strips);
    const Address last = strips.base + strips.inner.count * strips.inner.pitch;
    add(operand, {last, matrix_row_bytes % row_bytes, {rows, row_bytes}, strips.outer});
  }

  template <class Visit>
  static void for_each_stretch(const isa::VectorOp& op, Visit visit) {
    const std::int64_t lanes = isa::lanes_per_repeat(op);
    if (op.mask.is_counter) {
      const auto count = static_cast<std::int64_t>(op.mask.low);
      if (count >= lanes) visit(Stretch{0, lanes, 0, count / lanes});
      if (count % lanes != 0) visit(Stretch{0, count % lanes, count / lanes, 1});
      return;
    }
    const effects::Repeat repeat(nullptr, 0, isa::lanes_in_repeat(op, 0));
    if (!repeat.has_holes()) return visit(Stretch{0, repeat.span(), 0, op.repeats});
    for (std::int64_t begin = 0, end = 0; begin < repeat.span(); begin = ++end) {
      while (end < repeat.span() && repeat.is_active(end)) ++end;
      if (end > begin) visit(Stretch{begin, end, 0, op.repeats});
    }
  }

  void add_lanes(std::uint8_t index, const isa::VectorOp& op, const isa::VectorOperand& operand, DType type) {
    for_each_stretch(op, [&](const Stretch& stretch) {
      const Stride repeats{stretch.repeats, operand.repeat_stride * block_bytes};
      const auto place = [&](Bytes position) {
        return in_ub(isa::operand_offset(operand, stretch.first_repeat, position));
      };
      const Bytes begin = stretch.begin * bits_of(type) / 8;
      const Bytes end = bytes_of(type, stretch.end);
      if (operand.block_stride == 1) return add(index, {place(begin), end - begin, repeats});
      const Bytes body = std::min(round_up(begin, block_bytes), end);
      const Bytes tail = std::max(round_down(end, block_bytes), body);
      add(index, {place(begin), body - begin, repeats});
      add(index,
          {place(body), block_bytes, {(tail - body) / block_bytes, operand.block_stride * block_bytes}, repeats});
      add(index, {place(tail), end - tail, repeats});
    });
  }

  // `bytes` for each `group` lanes, side by side, with repeats `pitch` apart.
  void add_packed(std::uint8_t index, const isa::VectorOp& op, Bytes offset, std::int64_t group, Bytes bytes,
                  Bytes pitch) {
    for_each_stretch(op, [&](const Stretch& stretch) {
      const std::int64_t first = stretch.begin / group;
      add(index, {in_ub(offset + stretch.first_repeat * pitch + first * bytes),
                  (ceil_div(stretch.end, group) - first) * bytes,
                  {stretch.repeats, pitch}});
    });
  }

  void add_results(const isa::VectorOp& op) {
    const effects::ResultLayout results = effects::result_layout(op);
    add_packed(0, op, op.dst.offset, results.lanes, results.bytes, results.repeat_pitch);
  }

  // The source is taken to be everything from the lowest element gathered to the highest.
  void add_gather_sources(const isa::VectorOp& op) {
    const std::int64_t lanes = isa::lanes_per_repeat(op);
    const Bytes element = bytes_of(op.src_type);
    Bytes lowest = std::ssize(ub_);
    Bytes end = 0;
    for_each_stretch(op, [&](const Stretch& stretch) {
      for (std::int64_t i = 0; i < stretch.repeats && !ub_.empty(); ++i) {
        for (std::int64_t lane = stretch.begin; lane < stretch.end; ++lane) {
          const std::int64_t position = (stretch.first_repeat + i) * lanes + lane;
          const Bytes at = op.src0.offset + Bytes{effects::load<std::uint32_t>(&ub_[op.src1.offset], position)};
          if (at + element > std::ssize(ub_)) continue;  // the model reports it
          lowest = std::min(lowest, at);
          end = std::max(end, at + element);
        }
      }
    });
    add(1, {in_ub(lowest), end - lowest});
    if (end > lowest) touches_.back().lead = lowest - op.src0.offset;
    add_packed(2, op, op.src1.offset, 1, sizeof(std::uint32_t), bytes_of(DType::Uint32, lanes));
  }

  void add_gather_mask(const isa::VectorOp& op) {
    if (!ub_.empty()) {
      const std::int64_t kept = effects::for_each_kept_lane(op, ub_.data(), [](std::int64_t, Bytes) {});
      add(0, {in_ub(op.dst.offset), std::min(bytes_of(op.dst_type, kept), std::ssize(ub_) - op.dst.offset)});
    }
    add_exact_from(1);
  }

  const isa::Footprint& footprint_;
  std::span<const std::uint8_t> ub_;
  Touches& touches_;
};

}  // namespace

void list_touches(const isa::Operation& operation, const isa::Footprint& footprint, std::span<const std::uint8_t> ub,
                  Touches& touches) {
  touches.clear();
  std::visit(Lister(footprint, ub, touches), operation);
}

std::optional<Address> destination_of(const isa::Operation& operation) {
  return std::visit(
      []<class Op>(const Op& op) -> std::optional<Address> {
        if constexpr (requires { op.dst.space; }) return op.dst;
        if constexpr (std::is_same_v<Op, isa::VectorOp>) return in_ub(op.dst.offset);
        if constexpr (std::is_same_v<Op, isa::TransposeBlocks>) return in_ub(op.dst[0] * block_bytes);
        if constexpr (std::is_same_v<Op, isa::MergeSort>) return in_ub(op.dst);
        if constexpr (std::is_same_v<Op, isa::Mmad>) return Address{.offset = op.c, .space = Space::L0c};
        if constexpr (std::is_same_v<Op, isa::ScalarAccess>) return op.address;
        return std::nullopt;
      },
      operation);
}

}  // namespace npusim::hazard
