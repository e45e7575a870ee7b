#include "kernels/move/schedule.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "kernels/common/vector_planning.h"
#include "kernels/common/work_split.h"

namespace npusim::move {
namespace {

constexpr std::size_t most_pieces = 1 << 20;
constexpr std::int64_t most_bursts = 4095;
constexpr Bytes largest_gap = std::numeric_limits<std::uint32_t>::max();

void require_few_pieces(std::size_t count) {
  if (count > most_pieces)
    throw InputError(fmt::format("it takes more than the limit of {} strided copies", most_pieces));
}

// A stretch of one axis of y, and where it comes from in x.
struct Segment {
  std::int64_t to = 0;
  std::int64_t length = 0;
  std::optional<std::int64_t> from;  // unset for a fill
  std::int64_t step = 1;
};

std::vector<Segment> padded_axis(PadMode mode, std::int64_t length, std::int64_t start, std::int64_t size) {
  if (mode == PadMode::Constant) return {{0, -start}, {-start, length, 0}, {length - start, size + start - length}};
  if (mode == PadMode::Edge || length <= 1)
    return {{0, -start, 0, 0}, {-start, length, 0}, {length - start, size + start - length, length - 1, 0}};
  const std::int64_t period = mode == PadMode::Wrap ? length : 2 * length - 2;
  std::vector<Segment> segments;
  for (std::int64_t to = 0; to < size; to += segments.back().length) {
    const std::int64_t phase = ((to + start) % period + period) % period;
    segments.push_back(phase < length ? Segment{to, std::min(length - phase, size - to), phase}
                                      : Segment{to, std::min(period - phase, size - to), period - phase, -1});
    require_few_pieces(segments.size());
  }
  return segments;
}

class Builder {
 public:
  Builder(const Spec& spec, Bytes tile)
      : spec_(spec), last_(spec.tensors.size() - 1), schedule_{.type = spec.tensors.back().dtype, .tile = tile} {}

  Schedule build() {
    switch (spec_.op) {
      case Op::Slice:
      case Op::Pad:
        add_slice_or_pad();
        break;
      case Op::Split:
      case Op::Concat:
        add_parts();
        break;
      case Op::Tile:
        add_tiles();
        break;
      case Op::Trilu:
        add_triangles();
        break;
      case Op::Gather:
      case Op::Scatter:
        add_indexed();
    }
    return std::move(schedule_);
  }

 private:
  Axes byte_axes(std::size_t tensor) const {
    Axes axes = dense_axes(spec_.tensors[tensor].shape);
    for (Axis& axis : axes) axis.stride *= bytes_of(schedule_.type);
    return axes;
  }

  std::vector<Segment> whole() const {
    std::vector<Segment> box;
    for (const std::int64_t length : spec_.shape) box.push_back({0, length, 0});
    return box;
  }

  void add_slice_or_pad() {
    schedule_.has_value = spec_.op == Op::Pad && spec_.mode == PadMode::Constant;
    std::vector<Segment> box;
    for (const std::int64_t length : spec_.sizes) box.push_back({0, length, 0});
    add_segments(box, 0);
  }

  void add_segments(std::vector<Segment> box, std::size_t axis) {
    if (axis == box.size()) return add_box(0, last_, box);
    const std::int64_t start = spec_.starts[axis];
    for (const Segment& segment : spec_.op == Op::Pad
                                      ? padded_axis(spec_.mode, spec_.shape[axis], start, spec_.sizes[axis])
                                      : std::vector<Segment>{{0, spec_.sizes[axis], start, spec_.steps[axis]}}) {
      box[axis] = segment;
      // A fill takes the inner axes whole.
      if (segment.length > 0) add_segments(box, segment.from ? axis + 1 : box.size());
    }
  }

  void add_parts() {
    std::vector<Segment> box = whole();
    std::int64_t start = 0;
    for (std::size_t i = 0; i < spec_.sizes.size(); start += spec_.sizes[i++]) {
      const bool splits = spec_.op == Op::Split;
      box[spec_.axis] = {splits ? 0 : start, spec_.sizes[i], splits ? start : 0};
      add_box(splits ? 0 : i, splits ? i + 1 : last_, box);
    }
  }

  void add_tiles() {
    const Axes x = byte_axes(0);
    const Axes y = byte_axes(last_);
    std::vector<Run> runs;
    for (std::size_t i = 0; i < x.size(); ++i) {
      runs.push_back({y[i].length / std::max<std::int64_t>(x[i].length, 1), 0, x[i].length * y[i].stride});
      runs.push_back({x[i].length, x[i].stride, y[i].stride});
    }
    add({0, last_}, runs);
  }

  void add_triangles() {
    std::vector<Segment> box = whole();
    const std::int64_t columns = spec_.shape.back();
    for (std::int64_t row = 0; element_count(spec_.shape) > 0 && row < spec_.shape.rbegin()[1]; ++row) {
      const std::int64_t cut = std::clamp<std::int64_t>(row + spec_.diagonal + (spec_.upper ? 0 : 1), 0, columns);
      box.rbegin()[1] = {row, 1, row};
      for (const bool is_right : {false, true}) {
        box.back() = is_right ? Segment{cut, columns - cut, cut} : Segment{0, cut, 0};
        if (is_right != spec_.upper) box.back().from.reset();
        add_box(0, last_, box);
      }
    }
  }

  void add_indexed() {
    const bool scatters = schedule_.scatters = spec_.op == Op::Scatter;
    const Axes table = byte_axes(scatters ? last_ : 0);
    const Axes list = byte_axes(scatters ? 0 : last_);
    schedule_.indexed.assign(&table[spec_.axis], &table[spec_.axis] + spec_.depth);
    schedule_.index_type = spec_.tensors[1].dtype;
    std::vector<Run> runs;
    for (std::size_t i = 0; i < list.size(); ++i) {
      const Bytes stride = i == spec_.axis ? 0 : table[i < spec_.axis ? i : i + spec_.depth - 1].stride;
      runs.push_back(scatters ? Run{list[i].length, list[i].stride, stride}
                              : Run{list[i].length, stride, list[i].stride});
    }
    const Run indices = runs[spec_.axis];
    runs.erase(runs.begin() + spec_.axis);
    add({0, last_}, runs, indices);
  }

  void add_box(std::size_t source, std::size_t target, const std::vector<Segment>& box) {
    const bool is_fill = std::ranges::any_of(box, [](const Segment& segment) { return !segment.from; });
    const Axes x = byte_axes(source);
    const Axes y = byte_axes(target);
    Piece piece{is_fill ? std::nullopt : std::optional(source), target};
    std::vector<Run> runs;
    for (std::size_t i = 0; i < box.size(); ++i) {
      piece.from += box[i].from.value_or(0) * x[i].stride;
      piece.to += box[i].to * y[i].stride;
      const std::int64_t step = box[i].length > 1 ? box[i].step : 0;
      runs.push_back({box[i].length, is_fill ? y[i].stride : step * x[i].stride, y[i].stride});
    }
    add(std::move(piece), runs);
  }

  // `runs` are outermost first.
  void add(Piece piece, const std::vector<Run>& runs, const Run& indices = {}) {
    std::vector<Run> joined = {{bytes_of(schedule_.type), 1, 1}};
    for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
      Run& inner = joined.back();
      if (run->length == 0 || indices.length == 0) return;
      if (run->length == 1 || (run->from == inner.length * inner.from && run->to == inner.length * inner.to)) {
        inner.length *= run->length;
      } else {
        joined.push_back(*run);
      }
    }
    if (indices.length == 0) return;
    piece.burst = joined.front().length;
    joined.erase(joined.begin());
    // The engine's gaps are unsigned.
    const auto walked_length = [&](const Run& run) {
      return run.from >= piece.burst && std::max(run.from, run.to) <= largest_gap ? run.length : 0;
    };
    if (const auto rows = std::ranges::max_element(joined, {}, walked_length);
        rows != joined.end() && walked_length(*rows) > 0) {
      piece.rows = *rows;
      joined.erase(rows);
    }
    cut_into_tiles(piece);
    piece.loops.push_back(indices);
    piece.loops.insert(piece.loops.end(), joined.begin(), joined.end());
    account_for(piece);
    schedule_.pieces.push_back(std::move(piece));
    require_few_pieces(schedule_.pieces.size());
  }

  void cut_into_tiles(Piece& piece) const {
    const Bytes grain = schedule_.tile % gm_line_bytes == 0 ? gm_line_bytes : block_bytes;
    piece.tile_burst = std::min(piece.burst, even_piece(piece.burst, schedule_.tile, grain));
    piece.tile_rows =
        even_piece(piece.rows.length, std::min(most_bursts, schedule_.tile / round_up(piece.tile_burst, block_bytes)));
    piece.loops = {{ceil_div(piece.burst, piece.tile_burst), piece.tile_burst, piece.tile_burst},
                   {ceil_div(piece.rows.length, piece.tile_rows), piece.tile_rows * piece.rows.from,
                    piece.tile_rows * piece.rows.to}};
  }

  void account_for(Piece& piece) {
    piece.tiles = 1;
    for (const Run& loop : piece.loops) piece.tiles *= loop.length;
    const std::int64_t rows = piece.tiles / piece.loops[rows_loop].length * piece.rows.length;
    piece.first_cost = schedule_.cost;
    piece.tile_cost = piece.tile_rows * burst_cost_bytes(piece.tile_burst) + 2 * gm_line_bytes;
    schedule_.cost += piece.tiles * piece.tile_cost;
    schedule_.tiles += piece.tiles;
    schedule_.bursts += rows;
    schedule_.bytes += rows / piece.loops[burst_loop].length * piece.burst;
    schedule_.fills = schedule_.fills || !piece.source;
  }

  const Spec& spec_;
  std::size_t last_;
  Schedule schedule_;
};

}  // namespace

Schedule make_schedule(const Spec& spec, Bytes tile) { return Builder(spec, tile).build(); }

}  // namespace npusim::move
