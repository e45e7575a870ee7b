#include "kernels/common/planning.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "kernels/common/ub_layout.h"
#include "sim/isa/launch.h"

namespace npusim {
namespace {

constexpr Bytes sector_bytes = gm_line_bytes / 4;

// On average over the rows.
double units_touched(Bytes row_bytes, Bytes alignment, Bytes unit) {
  const Bytes step = std::gcd(alignment, unit);
  return static_cast<double>(round_up(row_bytes, step) + unit - step) / static_cast<double>(unit);
}

}  // namespace

KeySpec blocks_key() {
  return integer_key("blocks", "blocks in the launch; more than the cores run in waves", 1, max_blocks);
}

KeySpec integer_key(std::string name, std::string help, std::int64_t min, std::int64_t max, std::string default_value) {
  return {.name = std::move(name),
          .default_value = std::move(default_value),
          .help = std::move(help),
          .min = min,
          .max = max};
}

KeySpec flag_key(std::string name, std::string help, std::string default_value) {
  return {.name = std::move(name),
          .type = KeySpec::Type::Flag,
          .default_value = std::move(default_value),
          .help = std::move(help)};
}

KeySpec choice_key(std::string name, std::string help, std::vector<std::string> choices, std::string default_value) {
  return {.name = std::move(name),
          .type = KeySpec::Type::Choice,
          .default_value = std::move(default_value),
          .help = std::move(help),
          .choices = std::move(choices)};
}

Bytes total_bytes(const std::vector<BufferNeed>& buffers) {
  Bytes total = 0;
  for (const BufferNeed& buffer : buffers) total += buffer.bytes * buffer.copies;
  return total;
}

void require_fit(const Machine& machine, Space space, const std::vector<BufferNeed>& buffers, std::string_view advice) {
  const Bytes need = total_bytes(buffers);
  const Bytes capacity = capacity_of(machine, space);
  if (need <= capacity) return;
  std::vector<std::string> parts;
  for (const BufferNeed& buffer : buffers) {
    if (buffer.bytes * buffer.copies == 0) continue;
    parts.push_back(buffer.copies == 1 ? fmt::format("{} {}", buffer.name, buffer.bytes)
                                       : fmt::format("{} buffers of {} {}", buffer.copies, buffer.name, buffer.bytes));
  }
  throw TilingError(fmt::format("tiling needs {} B of {}, which has {} B, so {} B too many ({}); {}", need,
                                name_of(space), capacity, need - capacity, joined(parts, " + "), advice));
}

void require_few_tiles(double tiles, std::string_view keys, double max_tiles) {
  if (tiles <= max_tiles) return;
  throw TilingError(fmt::format(
      "the problem takes {:.0f} tiles, and the most that one run simulates is {:.0f}; shrink it or raise {}", tiles,
      max_tiles, keys));
}

Cycles least_cycles_for(const Machine& machine, const std::vector<CompulsoryTraffic>& traffic) {
  double cycles = 0;
  Bytes most_bytes = 0;
  for (const CompulsoryTraffic& flow : traffic) {
    cycles = std::max(cycles, flow.bytes / (machine.path(flow.path).bytes_per_cycle * flow.cores));
    most_bytes = std::max(most_bytes, flow.bytes);
  }
  // Transfers that bypass L2 run beside those that hit it, so only the sum of the two peaks is a safe limit.
  const double peak_bytes_per_cycle = (machine.l2_gb_per_s + machine.hbm_gb_per_s) * 1e3 / machine.clock_mhz;
  return static_cast<Cycles>(std::max(cycles, most_bytes / peak_bytes_per_cycle));
}

// Each request asks for half a line, or for a sector if the rows are not aligned to that. It takes a whole line's turn,
// but Ascend 950's narrower port is full with half lines.
double nd2nz_row_bytes(const Machine& machine, Bytes row_bytes, Bytes alignment) {
  const Bytes turn = machine.generation == Generation::A2 ? gm_line_bytes : gm_line_bytes / 2;
  const bool is_aligned = std::gcd(row_bytes, alignment) % (gm_line_bytes / 2) == 0;
  return units_touched(row_bytes, alignment, is_aligned ? gm_line_bytes / 2 : sector_bytes) * turn;
}

// Part of a sector has to be read, changed and written, which costs several lines.
double stored_row_bytes(Bytes row_bytes, Bytes alignment) {
  const bool is_aligned = std::gcd(row_bytes, alignment) % sector_bytes == 0;
  return units_touched(row_bytes, alignment, sector_bytes) * sector_bytes + (is_aligned ? 0 : 4 * gm_line_bytes);
}

TilingAxis integer_axis(std::string key, std::vector<std::int64_t> values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  TilingAxis axis{.key = std::move(key)};
  for (const std::int64_t value : values) axis.values.push_back(std::to_string(value));
  return axis;
}

std::vector<std::int64_t> doublings(std::int64_t low, std::int64_t high) {
  std::vector<std::int64_t> values;
  for (std::int64_t value = low; value < high; value *= 2) values.push_back(value);
  values.push_back(high);
  return values;
}

TilingAxis blocks_axis(std::int64_t tasks, std::int64_t cores) {
  const std::int64_t most = std::clamp<std::int64_t>(tasks, 1, cores);
  std::vector<std::int64_t> values = doublings(1, most);
  values.push_back(ceil_div(most, 2));
  values.push_back(ceil_div(most * 3, 4));
  return integer_axis("blocks", std::move(values));
}

}  // namespace npusim
