#include "sim/isa/overlap.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "sim/isa/rewrites.h"
#include "sim/isa/vector_lanes.h"
#include "sim/isa/vector_table.h"

namespace npusim::isa {
namespace {

using Breach = std::optional<Diagnostic>;

struct Run {
  Bytes begin = 0;
  Bytes end = 0;

  bool meets(const Run& other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
  bool operator==(const Run&) const = default;
};

Run extent_of(const Access& access) { return {access.pattern.begin(), access.pattern.end()}; }

Diagnostic breach(Severity severity, std::string message) {
  return {FaultKind::Overlap, std::move(message), {}, severity};
}

// The bytes of a window of UB that an instruction has written so far.
class Written {
 public:
  explicit Written(Run window) : window_(window), bytes_(window.end - window.begin) {}

  void add(Run run) {
    run = inside(run);
    std::fill(bytes_.begin() + run.begin, bytes_.begin() + run.end, 1);
  }

  std::optional<Bytes> first_in(Run run) const {
    run = inside(run);
    const auto found = std::find(bytes_.begin() + run.begin, bytes_.begin() + run.end, 1) - bytes_.begin();
    return found < run.end ? std::optional(window_.begin + found) : std::nullopt;
  }

 private:
  Run inside(Run run) const {
    const auto place = [&](Bytes offset) { return std::clamp(offset, window_.begin, window_.end) - window_.begin; };
    return {place(run.begin), place(run.end)};
  }

  Run window_;
  std::vector<char> bytes_;
};

// What one repeat touches of one operand.
using Runs = std::array<Run, 2 * blocks_per_repeat>;

Runs runs_of(const VectorOp& op, std::size_t operand, std::int64_t repeat) {
  using enum VectorCode;
  const std::int64_t lanes = lanes_per_repeat(op);
  const VectorMask mask = takes_no_mask(op.code) ? VectorMask::leading(lanes) : lanes_in_repeat(op, repeat);
  const std::int64_t span = lane_span(mask);
  const auto packed = [&](Bytes offset, Bytes pitch, Bytes bytes) {
    return Runs{Run{offset + repeat * pitch, offset + repeat * pitch + bytes}};
  };
  const auto dense = [&](Bytes offset, Bytes bytes) { return packed(offset, bytes, bytes); };
  const VectorOperand& place = operand == 0 ? op.dst : (operand == 1 ? op.src0 : op.src1);
  if (op.code == Transpose) return {Run{place.offset, place.offset + fractal_bytes}};
  if (op.code == Sort32) {
    return dense(place.offset,
                 sorted_per_repeat * (operand == 0 ? sorted_pair_bytes : (operand == 1 ? bytes_of(op.src_type) : 4)));
  }
  if (op.code == Brcb && operand == 1) return dense(place.offset, bytes_of(op.src_type, blocks_per_repeat));
  if (op.code == Gatherb && operand == 2) return dense(place.offset, block_bytes);
  const bool has_wider_offsets = op.code == Gather && operand == 2 && bits_of(op.src_type) != 32;
  if (has_wider_offsets) return packed(place.offset, 4 * lanes, 4 * span);
  if (is_selection(op.code) && operand == (op.code == Select ? 3U : 2U)) {
    return packed(op.bits, static_cast<Selection>(op.mode) == Selection::Repeated ? 0 : lanes / 8, ceil_div(span, 8));
  }
  if (operand == 0 && is_comparison(op.code)) return packed(place.offset, lanes / 8, ceil_div(span, 8));
  if (operand == 0 && is_reduction(op.code)) {
    const ResultLayout results = result_layout(op);
    return packed(place.offset, results.repeat_pitch, ceil_div(span, results.lanes) * results.bytes);
  }
  const DType type = operand == 0 && op.code != CastDequant ? op.dst_type : op.src_type;
  const std::int64_t per_block = block_elements(type);
  Runs runs{};
  for (std::int64_t first = 0; first < span; first += per_block) {
    const std::uint64_t word = (first < 64 ? mask.low : mask.high) >> (first & 63);
    const std::uint64_t active = word & VectorMask::leading(per_block).low;
    const Bytes block = operand_offset(place, repeat, bytes_of(type, first));
    if (active == 0) continue;
    runs[first / per_block] = {block + std::countr_zero(active) * bits_of(type) / 8,
                               block + bytes_of(type, std::bit_width(active))};
  }
  return runs;
}

// A repeat reads before it writes, so only sharing between repeats is sure to change a result.
struct Sharing {
  std::optional<Bytes> reread;  // the first byte that a repeat reads after an earlier one wrote it
  std::int64_t rereader = 0;
  bool is_partial = false;  // within a repeat, a block of the destination meets another block of the source
  bool is_ahead = false;    // and that is a later one
};

// `touched(is_destination, repeat)` gives Runs.
template <class Touched>
Sharing sharing_of(std::int64_t repeats, Run dst, Run src, Touched touched) {
  Written written({std::max(dst.begin, src.begin), std::min(dst.end, src.end)});
  Sharing sharing;
  for (std::int64_t repeat = 0; repeat < repeats; ++repeat) {
    const Runs writes = touched(true, repeat);
    const Runs reads = touched(false, repeat);
    for (std::size_t i = 0; i < reads.size(); ++i) {
      if (reads[i].begin == reads[i].end) continue;
      sharing.reread = written.first_in(reads[i]);
      sharing.rereader = repeat;
      if (sharing.reread) return sharing;
      for (std::size_t j = 0; j < writes.size(); ++j) {
        if (!reads[i].meets(writes[j]) || (i == j && reads[i] == writes[j])) continue;
        sharing.is_partial = true;
        sharing.is_ahead = sharing.is_ahead || j < i;
      }
    }
    for (const Run& run : writes) written.add(run);
  }
  return sharing;
}

Diagnostic reread_fault(const Sharing& sharing) {
  return breach(Severity::Error, fmt::format("repeat {} reads byte {} of UB, which an earlier repeat of the same call "
                                             "has written; give the destination bytes of its own",
                                             sharing.rereader, sharing.reread.value_or(0)));
}

Diagnostic partial_fault(Severity severity, Run dst, Run src) {
  return breach(severity,
                fmt::format("the destination at byte {} of UB and the source at byte {} overlap in part; within a "
                            "repeat they must be the same bytes or share none",
                            dst.begin, src.begin));
}

// Every repeat adds into the same lanes.
Breach check_accumulation(const VectorOp& op, std::size_t operand) {
  const bool has_type = op.src_type == DType::Fp16 || op.src_type == DType::Fp32 || op.src_type == DType::Int32;
  if (!row_of(op.code).accumulates || !has_type) {
    return breach(Severity::Error,
                  "each repeat reads what the one before wrote, which only Add, Sub, Mul, Max, Min, "
                  "AddRelu and SubRelu of fp16, fp32 or int32 may do");
  }
  if (operand == 2) return std::nullopt;
  return breach(Severity::Warning,
                "each repeat reads what the one before wrote, which the reference allows only "
                "through the second source; swap the sources");
}

Breach check_source(const VectorOp& op, std::size_t operand, Run dst, Run src) {
  using enum VectorCode;
  if ((op.code == Gather || op.code == Gatherb) && operand == 1) {
    return breach(Severity::Warning, "the reference forbids a destination in the bytes that are gathered from");
  }
  if (widens_two_repeats_in_place(op)) {
    return breach(Severity::Warning,
                  "the reference forbids widening in place, and more than two repeats would overwrite their source");
  }
  if (reads_dst(op.code) && op.dst_type != op.src_type) {
    return breach(Severity::Error, "an fp32 destination may share no bytes with an fp16 source");
  }
  const bool is_strided = operand == 1 ? op.code != Brcb && op.code != Sort32 : operand == 2 && reads_src1(op.code);
  const bool shrinks = is_reduction(op.code) || is_comparison(op.code) || bits_of(op.dst_type) < bits_of(op.src_type);
  const bool is_lane_for_lane = is_strided && !shrinks && bits_of(op.dst_type) == bits_of(op.src_type);
  const VectorOperand& source = operand == 1 ? op.src0 : op.src1;
  const std::int64_t repeats = op.code == Transpose ? 1 : repeats_of(op);
  if (is_lane_for_lane && source.offset == op.dst.offset && source.block_stride == op.dst.block_stride) {
    const bool is_same = source.repeat_stride == op.dst.repeat_stride;
    if (repeats == 1 || (is_same && source.block_stride == 1 && source.repeat_stride >= blocks_per_repeat))
      return std::nullopt;
    if (is_same && source.repeat_stride == 0) return check_accumulation(op, operand);
  }
  const Sharing sharing = sharing_of(
      repeats, dst, src, [&](bool writes, std::int64_t repeat) { return runs_of(op, writes ? 0 : operand, repeat); });
  const bool may_reread = operand == 2 && (op.dst.repeat_stride == 0 || source.repeat_stride == 0) &&
                          source.block_stride != 0 && !check_accumulation(op, operand);
  if (sharing.reread) return may_reread ? Breach() : reread_fault(sharing);
  if (op.code == Brcb)
    return breach(Severity::Warning, "the reference forbids a destination in the bytes of the source");
  // The pages of Cast and of the reductions let a smaller result take the place of its source.
  if (!sharing.is_partial || shrinks) return std::nullopt;
  const bool overtakes = is_lane_for_lane && (sharing.is_ahead || op.code == Transpose) && source.block_stride != 0;
  return partial_fault(overtakes ? Severity::Error : Severity::Warning, dst, src);
}

Breach check(const VectorOp& op, const Footprint& footprint) {
  if (op.code == VectorCode::GatherMask) return std::nullopt;
  const Run dst = extent_of(footprint[0]);
  Breach gravest;
  for (std::size_t operand = 1; footprint.begin() + operand < footprint.end(); ++operand) {
    const Run src = extent_of(footprint[operand]);
    if (!dst.meets(src) || (gravest && gravest->is_error())) continue;
    if (Breach found = check_source(op, operand, dst, src)) gravest = std::move(found);
  }
  return gravest;
}

// A repeat's blocks may be the same ones in another order.
Breach check(const TransposeBlocks& op, const Footprint& footprint) {
  const Run dst = extent_of(footprint[0]);
  const Run src = extent_of(footprint[1]);
  if (!dst.meets(src)) return std::nullopt;
  const Sharing sharing = sharing_of(op.repeats, dst, src, [&](bool writes, std::int64_t repeat) {
    const std::int64_t step = (op.first_step() + repeat) * (writes ? op.dst_repeat_stride : op.src_repeat_stride);
    auto blocks = writes ? op.dst : op.src;
    std::ranges::sort(blocks);
    Runs runs;
    std::ranges::transform(blocks, runs.begin(), [&](Bytes block) {
      return Run{(block + step) * block_bytes, (block + step + 1) * block_bytes};
    });
    return runs;
  });
  if (sharing.reread) return reread_fault(sharing);
  return sharing.is_partial ? partial_fault(Severity::Warning, dst, src) : Breach();
}

Breach check(const MergeSort& /*op*/, const Footprint& footprint) {
  const Run dst = extent_of(footprint[0]);
  for (const Access& list : footprint) {
    if (list.reads && dst.meets(extent_of(list))) {
      return breach(Severity::Error, fmt::format("the destination at byte {} of UB overlaps the list at byte {}",
                                                 dst.begin, list.pattern.begin()));
    }
  }
  return std::nullopt;
}

Breach check(const BlockCopy& op, const Footprint& footprint) {
  if (op.dst.space != op.src.space) return std::nullopt;
  const Run dst = extent_of(footprint[0]);
  const Run src = extent_of(footprint[1]);
  if (!dst.meets(src)) return std::nullopt;
  // It streams through the bursts, about a repeat's worth at a time.
  const std::int64_t pieces = ceil_div(op.burst_blocks, blocks_per_repeat);
  const Sharing sharing = sharing_of(op.bursts * pieces, dst, src, [&](bool writes, std::int64_t piece) {
    const Pattern& pattern = footprint[writes ? 0 : 1].pattern;
    const Bytes burst = pattern.begin() + piece / pieces * pattern.inner.pitch;
    const Bytes begin = burst + piece % pieces * repeat_bytes;
    return Runs{Run{begin, std::min(begin + repeat_bytes, burst + pattern.run_bytes)}};
  });
  if (!sharing.reread) return std::nullopt;
  return breach(Severity::Error,
                fmt::format("it writes byte {} of UB before it has read it; give the destination bytes of its own",
                            *sharing.reread));
}

template <class Op>
Breach check(const Op& /*op*/, const Footprint& /*footprint*/) {
  return std::nullopt;
}

}  // namespace

bool widens_two_repeats_in_place(const VectorOp& op) {
  return op.code == VectorCode::Cast && op.dst == VectorOperand{op.src0.offset} && op.src0.block_stride == 1 &&
         bits_of(op.dst_type) > bits_of(op.src_type) && repeats_of(op) == 2;
}

std::optional<Diagnostic> check_overlap(const Operation& operation, const Footprint& footprint) {
  if (writes_bytes_twice(operation, footprint))
    return breach(Severity::Error,
                  "the destination's strides are too small: it writes some bytes twice, in no fixed order");
  return std::visit([&](const auto& op) { return check(op, footprint); }, operation);
}

}  // namespace npusim::isa
