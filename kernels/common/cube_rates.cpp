#include "kernels/common/cube_rates.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/config/timing.h"

namespace npusim {
namespace {

double units_per_row(const RowsInGm& shape, Bytes unit) {
  const Bytes step = std::gcd(shape.alignment, unit);
  return static_cast<double>(round_up(shape.row_bytes, step) + unit - step) / static_cast<double>(unit);
}

double lines_per_row(const Machine& machine, const RowsInGm& shape) {
  return units_per_row(shape, machine.l2_line_bytes);
}

// A row's first and last pieces may each cover only part of a sector.
double partial_pieces_per_row(const Machine& machine, const RowsInGm& shape) {
  const Bytes sector = machine.timing->memory.sector_bytes;
  if (shape.alignment % sector == 0 && shape.row_bytes % sector == 0) return 0;
  return std::min(lines_per_row(machine, shape), shape.alignment % sector == 0 ? 1.0 : 2.0);
}

double transfer_cycles(const Machine& machine, Path which, const RowsInGm& shape, double request_cycles) {
  const PathConfig& path = machine.path(which);
  const Bytes sector = machine.timing->memory.sector_bytes;
  const double port_cycles = units_per_row(shape, sector) * sector / path.bytes_per_cycle;
  return path.issue_cycles + shape.rows * std::max(port_cycles, request_cycles);
}

}  // namespace

double overfetch(const Machine& machine, const RowsInGm& shape) {
  if (shape.is_dense) return 1;
  const MemoryTiming& memory = machine.timing->memory;
  const double sectors = units_per_row(shape, memory.sector_bytes) * memory.sector_bytes;
  const double lines = lines_per_row(machine, shape) * machine.l2_line_bytes;
  return std::min(std::lerp(sectors, lines, memory.partial_line_waste) / shape.row_bytes,
                  static_cast<double>(machine.l2_line_bytes) / memory.sector_bytes);
}

double l2_cycles(const Machine& machine, double nd2nz_bytes, double fixpipe_bytes, double other_bytes) {
  const DmaTiming& dma = machine.timing->dma;
  const double loads = l2_claim(nd2nz_bytes, nd2nz_bytes / dma.nd2nz_request_bytes, machine);
  const double stores = l2_claim(fixpipe_bytes, fixpipe_bytes / dma.fixpipe_request_bytes, machine);
  return (loads + stores * machine.timing->memory.l2_write_cost + other_bytes) / machine.l2_bytes_per_cycle();
}

double load_latency(const Machine& machine, double miss_share) {
  const MemoryTiming& memory = machine.timing->memory;
  return std::lerp(static_cast<double>(memory.l2_read_latency_cycles), static_cast<double>(memory.hbm_latency_cycles),
                   miss_share);
}

double load_cycles(const Machine& machine, const RowsInGm& shape, double miss_share, bool converts_to_nz) {
  const DmaTiming& dma = machine.timing->dma;
  const double requests = units_per_row(shape, converts_to_nz ? dma.nd2nz_request_bytes : machine.l2_line_bytes);
  return transfer_cycles(machine, Path::GmToL1, shape,
                         requests * load_latency(machine, miss_share) / dma.outstanding_requests +
                             partial_pieces_per_row(machine, shape) * dma.partial_read_cycles);
}

double store_cycles(const Machine& machine, const RowsInGm& shape) {
  const Timing& timing = *machine.timing;
  return transfer_cycles(machine, Path::L0cToGm, shape,
                         units_per_row(shape, timing.dma.fixpipe_request_bytes) *
                                 timing.memory.l2_write_latency_cycles / timing.dma.outstanding_requests +
                             partial_pieces_per_row(machine, shape) * timing.dma.partial_write_cycles);
}

double start_cycles(const Machine& machine, std::int64_t blocks) {
  const LaunchTiming& launch = machine.timing->launch;
  return (launch.start_ns + launch.block_start_ns + launch.block_dispatch_ns * blocks) * machine.clock_mhz / 1e3;
}

double soft_max(double first, double second) {
  const auto [lesser, greater] = std::minmax(first, second);
  if (greater <= 0) return 0;
  const double squared = lesser / greater * (lesser / greater);
  return greater * (1 + squared * squared * squared / 10);
}

}  // namespace npusim
