#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/config/timing.h"
#include "sim/units/cost.h"

namespace npusim {
namespace {

Cost streaming(const PathConfig& path, Bytes bytes) {
  return {path.issue_cycles + static_cast<Cycles>(std::ceil(static_cast<double>(bytes) / path.bytes_per_cycle)),
          path.latency_cycles};
}

// A strided or tall filter has to pick its rows out of several fractals.
Cost image_to_column_cost(const isa::Load3d& op, const Traffic& traffic, const Machine& machine) {
  const Load3dTiming& timing = machine.timing->load3d;
  const PathConfig& path = machine.path(traffic.path);
  const auto dense = [&](Path which) { return fractal_bytes / machine.path(which).bytes_per_cycle; };
  const auto slowest = static_cast<double>(timing.max_cycles_per_fractal);
  const bool slides_down = op.filter_height > 1 && op.height > op.filter_height;
  const double picking = std::has_single_bit(op.stride_width)
                             ? std::min(slowest, dense(Path::L1ToL0a) * op.stride_width + (slides_down ? 1 : 0))
                             : slowest;
  const double per_fractal = picking + dense(traffic.path) - dense(Path::L1ToL0a);
  const std::int64_t fractals = traffic.padded_bytes / fractal_bytes;
  return {path.issue_cycles + static_cast<Cycles>(std::ceil(per_fractal * static_cast<double>(fractals))),
          timing.latency_cycles};
}

// The fixpipe's rate is in elements, and the path gives it for 16-bit ones. Wider ones fill the wire to a memory on the
// chip. The halves of a split result go side by side.
Cost fixpipe_cost(const isa::Fixpipe& op, const isa::Footprint& footprint, const PathConfig& path) {
  constexpr std::int64_t spread_rows_slowdown = 4;
  const std::int64_t rows = std::int64_t{op.m} * (op.row_major ? op.matrices : 1);
  const Bytes read = bytes_of(DType::Fp16, rows * round_up(op.n, fractal_rows)) / isa::parts_of(op);
  const Bytes written = op.dst.space == Space::Gm ? 0 : footprint[0].pattern.bytes();
  return streaming(path, std::max(read, written) * (op.src_row_pitch > 1 ? spread_rows_slowdown : 1));
}

Path path_into(Space space) {
  if (space == Space::L1) return Path::GmToL1;
  return space == Space::L0a ? Path::L1ToL0a : Path::L1ToL0b;
}

}  // namespace

std::optional<Traffic> local_traffic_of(const isa::Operation& operation, const isa::Footprint& footprint) {
  if (std::holds_alternative<isa::FillLocal>(operation)) return std::nullopt;
  const isa::Pattern& written = footprint[0].pattern;
  Traffic traffic{.path = isa::path_between(footprint[1].pattern.base.space, written.base.space).value(),
                  .bytes = written.bytes(),
                  .padded_bytes = written.bytes()};
  if (const auto* op = std::get_if<isa::Load3d>(&operation))
    traffic.bytes = bytes_of(op->type, std::int64_t{op->m} * op->k);
  if (const auto* op = std::get_if<isa::Fixpipe>(&operation))
    traffic.bytes = traffic.padded_bytes = written.bytes() * isa::parts_of(*op);
  return traffic;
}

Cost transfer_cost(const isa::Operation& operation, const isa::Footprint& footprint, const Machine& machine) {
  const isa::Pattern& written = footprint[0].pattern;
  const std::optional<Traffic> traffic = local_traffic_of(operation, footprint);
  // A fill writes at the rate of the port that loads use.
  if (!traffic) return streaming(machine.path(path_into(written.base.space)), written.bytes());
  if (const auto* op = std::get_if<isa::Load3d>(&operation)) return image_to_column_cost(*op, *traffic, machine);
  const PathConfig& path = machine.path(traffic->path);
  if (const auto* op = std::get_if<isa::Fixpipe>(&operation)) return fixpipe_cost(*op, footprint, path);
  Cost cost = streaming(path, written.bytes());
  // No burst takes less than a cycle.
  cost.occupancy = std::max(cost.occupancy, written.runs());
  return cost;
}

}  // namespace npusim
