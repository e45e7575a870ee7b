#include "kernels/transpose/schedule.h"

#include <algorithm>
#include <numeric>

#include "kernels/common/device/rearrange.h"

namespace npusim::transpose {
namespace {

using Order = std::vector<std::size_t>;

void remove_axis(Permutation& problem, std::size_t axis) {
  problem.lengths.erase(problem.lengths.begin() + static_cast<std::ptrdiff_t>(axis));
  std::erase(problem.perm, axis);
  for (std::size_t& other : problem.perm) other -= other > axis ? 1 : 0;
}

void remove_needless_axes(Permutation& problem) {
  for (std::size_t axis = problem.lengths.size(); axis-- > 0 && problem.lengths.size() > 1;) {
    if (problem.lengths[axis] == 1) remove_axis(problem, axis);
  }
  for (std::size_t place = problem.perm.size(); place-- > 1;) {
    const std::size_t axis = problem.perm[place];
    if (problem.perm[place - 1] + 1 != axis) continue;
    problem.lengths[axis - 1] *= problem.lengths[axis];
    remove_axis(problem, axis);
  }
}

// Widens the extents along `order` until they make a run of `limit`, and returns how many axes that took. It stops
// short of the axes that are `barred`.
std::size_t grow_run(Schedule& schedule, const Order& order, std::int64_t limit, const Order& barred) {
  std::size_t taken = 0;
  for (const std::size_t axis : order) {
    if (taken > 0 && (limit < 2 || std::ranges::find(barred, axis) != barred.end())) break;
    const std::int64_t length = schedule.problem.lengths[axis];
    schedule.extents[axis] = std::max(schedule.extents[axis], std::min(length, limit));
    limit /= std::max<std::int64_t>(length, 1);
    ++taken;
  }
  return taken;
}

// The axes that make one run: those that the tile takes whole, and the next.
std::size_t run_axes_of(const Schedule& schedule, const Order& order) {
  const auto is_cut = [&](std::size_t axis) { return schedule.extents[axis] < schedule.problem.lengths[axis]; };
  return std::min<std::size_t>(std::ranges::find_if(order, is_cut) - order.begin() + 1, order.size());
}

// The rows follow the order of the other tensor, so that each column of a matrix tile is one of its runs.
Side side_of(const Schedule& schedule, const Order& order, std::size_t run_axes, const Order& other) {
  const DType unit = schedule.problem.unit;
  Side side{.axes = order, .run_axes = run_axes, .gm_strides = Shape(order.size()), .ub_strides = Shape(order.size())};
  std::int64_t stride = 1;
  for (const std::size_t axis : order) {
    side.gm_strides[axis] = stride;
    stride *= schedule.problem.lengths[axis];
  }
  side.axes.resize(run_axes);
  for (const std::size_t axis : side.axes) {
    side.ub_strides[axis] = side.run;
    side.run *= schedule.extents[axis];
  }
  side.pitch = block_padded(side.run, unit);
  if (schedule.method == Method::Matrix) {
    // An odd number of blocks keeps the 16 rows of one repeat in different bank groups.
    const std::int64_t block = elements_in(block_bytes, unit);
    side.pitch = (round_up(side.pitch, aiv::transposed_rows) / block | 1) * block;
  }
  for (const std::size_t axis : other) {
    if (std::ranges::find(side.axes, axis) != side.axes.end()) continue;
    side.axes.push_back(axis);
    side.ub_strides[axis] = side.elements();
    side.rows *= schedule.extents[axis];
  }
  if (schedule.method == Method::Matrix) side.rows = round_up(side.rows, aiv::transposed_rows);
  return side;
}

void cut_tiles(Schedule& schedule, const TileChoice& choice) {
  const Permutation& problem = schedule.problem;
  Order in(problem.perm.size());
  std::iota(in.rbegin(), in.rend(), 0);
  const Order out(problem.perm.rbegin(), problem.perm.rend());
  const auto units = [&](Bytes bytes) { return std::max<std::int64_t>(1, elements_in(bytes, problem.unit)); };
  schedule.extents.assign(in.size(), 1);
  if (choice.method == Method::Matrix) {
    const std::size_t in_axes = grow_run(schedule, in, units(choice.in_run), {out.front()});
    const Order taken(in.begin(), in.begin() + static_cast<std::ptrdiff_t>(in_axes));
    const std::size_t out_axes = grow_run(schedule, out, units(choice.out_run), taken);
    schedule.in = side_of(schedule, in, in_axes, out);
    schedule.out = side_of(schedule, out, out_axes, in);
    return;
  }
  grow_run(schedule, in, units(choice.in_run), {});
  grow_run(schedule, out, units(choice.out_run), {});
  // Without the vector unit the two sides are one buffer. It is in the order of y, as short stores cost more.
  const bool is_dma = choice.method == Method::Dma;
  schedule.in = side_of(schedule, in, is_dma ? 1 : run_axes_of(schedule, in), out);
  schedule.out = side_of(schedule, out, is_dma ? 1 : run_axes_of(schedule, out), is_dma ? out : in);
}

void place_buffers(Schedule& schedule) {
  UbLayout& ub = schedule.ub;
  ub.input.take(bytes_of(schedule.problem.unit, schedule.in.elements()));
  if (schedule.method == Method::Dma) return;
  ub.output.take(bytes_of(schedule.problem.unit, schedule.out.elements()));
  if (schedule.widens()) {
    schedule.widened = ub.scratch.take(bytes_of(schedule.work_type, schedule.in.elements()));
    schedule.moved = ub.scratch.take(bytes_of(schedule.work_type, schedule.out.elements()));
  }
  if (schedule.method != Method::Gather) return;
  schedule.table = ub.scratch.take(bytes_of(DType::Uint32, schedule.out.elements()));
  schedule.temporary = ub.scratch.take(2 * bytes_of(DType::Uint32, schedule.out.pitch));
}

}  // namespace

Permutation simplify(const Shape& shape, const std::vector<std::size_t>& perm, DType type) {
  if (element_count(shape) == 0) return {DType::Uint32, {0}, {0}};
  // The bytes of an element are one more axis, which stays last.
  Permutation problem{.lengths = shape, .perm = perm};
  problem.lengths.push_back(2 * bytes_of(type));  // doubled, so that it is never removed as an axis of length 1
  problem.perm.push_back(shape.size());
  remove_needless_axes(problem);
  const Bytes together = problem.lengths.back() / 2;
  problem.unit = together % 4 == 0 ? DType::Uint32 : together % 2 == 0 ? DType::Uint16 : DType::Uint8;
  problem.lengths.back() = elements_in(together, problem.unit);
  remove_needless_axes(problem);
  return problem;
}

Schedule make_schedule(const Permutation& problem, const TileChoice& choice) {
  const bool widens = problem.unit == DType::Uint8 && choice.method != Method::Dma;
  Schedule schedule{.problem = problem, .method = choice.method, .work_type = widens ? DType::Fp16 : problem.unit};
  cut_tiles(schedule, choice);
  schedule.tiles = 1;
  for (std::size_t axis = 0; axis < problem.lengths.size(); ++axis) {
    schedule.tiles *= ceil_div(problem.lengths[axis], schedule.extents[axis]);
  }
  schedule.ub.input_slots = schedule.ub.output_slots = choice.buffers;
  place_buffers(schedule);
  return schedule;
}

}  // namespace npusim::transpose
