#pragma once

// The constants that only the model reads. configs/ascend.yaml explains each and gives its origin.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/config/function_timing.h"
#include "sim/config/machine.h"
#include "sim/config/scalar_classes.h"

namespace npusim {

struct LaunchTiming {
  double start_ns = 0;
  double cold_start_ns = 0;
  double first_start_ns = 0;
  double block_dispatch_ns = 0;
  double block_start_ns = 0;
  double completion_ns = 0;
};

struct ScalarTiming {
  std::array<double, scalar_class_names.size()> op_cycles{};
  Cycles sync_issue_cycles = 0;
  Cycles transfer_issue_cycles = 0;
  Cycles cube_issue_cycles = 0;
  Cycles vector_issue_cycles = 0;
  Cycles register_cycles = 0;
  std::int64_t counter_mask_registers = 0;
  Cycles ub_read_cycles = 0;
  Cycles ub_write_cycles = 0;
  Bytes cache_bytes = 0;
  Bytes cube_cache_bytes = 0;
  std::int64_t cache_ways = 0;
  Bytes cache_line_bytes = 0;
  Cycles cache_hit_cycles = 0;
  std::int64_t store_buffer_lines = 0;
  Cycles write_back_cycles = 0;
};

struct QueueDepths {
  std::int64_t mte1 = 0;
  std::int64_t cube_core_dma = 0;
  std::int64_t vector_core_dma = 0;
  std::int64_t vector = 0;
  std::int64_t cube = 0;
  std::int64_t fixpipe = 0;
};

struct SyncTiming {
  Cycles flag_cycles = 0;
  Cycles vector_barrier_cycles = 0;
  Cycles cross_core_cycles = 0;
  Cycles pair_cycles = 0;
};

struct UbBanks {
  std::int64_t groups = 0;
  Bytes bank_span_bytes = 0;
};

struct DmaTiming {
  Cycles min_cycles = 0;
  std::int64_t outstanding_requests = 0;
  Bytes outstanding_bytes = 0;
  Bytes nd2nz_request_bytes = 0;
  double ragged_nd2nz_bytes_per_cycle = 0;
  double partial_read_cycles = 0;
  double partial_write_cycles = 0;
  double atomic_cost = 0;
  Cycles nd_latency_cycles = 0;
  double nd_efficiency = 0;
};

struct MemoryTiming {
  Bytes sector_bytes = 0;
  Cycles l2_read_latency_cycles = 0;
  Cycles l2_write_latency_cycles = 0;
  double l2_write_cost = 0;
  Cycles line_turn_cycles = 0;
  Cycles hbm_latency_cycles = 0;
  double hbm_store_wait = 0;
  double hbm_write_cost = 0;
  double partial_line_waste = 0;
  double partial_sector_bytes = 0;
  double l2_request_overhead_bytes = 0;
  std::int64_t l2_core_groups = 0;
  double saturation_sharpness = 0;
  double hbm_saturation_sharpness = 0;
  double l1_bytes_per_cycle = 0;
};

struct CubeTiming {
  Cycles issue_cycles = 0;
  Cycles min_latency_cycles = 0;
  Cycles max_latency_cycles = 0;
};

struct Load3dTiming {
  Cycles latency_cycles = 0;
  Cycles max_cycles_per_fractal = 0;
};

enum class VectorClass : std::uint8_t {
  Add,
  Mul,
  Max,
  Logic,
  MulAddDst,
  Div,
  Exp,
  Sqrt,
  Reciprocal,
  Cast,
  Copy,
  Duplicate,
  Compare,
  Select,
  WholeSum,
  WholeMax,
  BlockReduce,
  PairSum,
  Gather,
  GatherMask,
  Transpose,
  GatherBlocks,
  Sort,
  MergeSort,
};
inline constexpr std::array<std::string_view, 24> vector_class_names = {
    "add",          "mul",      "max",    "logic",       "mul_add_dst", "div",           "exp",       "sqrt",
    "reciprocal",   "cast",     "copy",   "duplicate",   "compare",     "select",        "whole_sum", "whole_max",
    "block_reduce", "pair_sum", "gather", "gather_mask", "transpose",   "gather_blocks", "sort",      "merge_sort"};

struct VectorRate {
  Cycles repeat_cycles_16bit = 0;
  Cycles repeat_cycles_32bit = 0;
  Cycles latency_cycles = 0;
};

struct VectorTiming {
  Cycles min_cycles = 0;
  std::array<VectorRate, vector_class_names.size()> rates{};
};

struct Timing {
  LaunchTiming launch;
  ScalarTiming scalar;
  QueueDepths queues;
  SyncTiming sync;
  UbBanks ub;
  DmaTiming dma;
  MemoryTiming memory;
  CubeTiming cube;
  Load3dTiming load3d;
  VectorTiming vector;
  FunctionTiming function;
  std::vector<std::string> assumed_keys;  // those whose line in the config is marked so
  std::vector<std::string> retired_keys;  // those that were set, to no effect
};

// L2's rate is stated for reads of whole lines. This is how many such bytes take it as long as these requests do.
inline double l2_claim(double bytes, double requests, const Machine& machine) {
  const double overhead = machine.timing->memory.l2_request_overhead_bytes;
  const auto line_bytes = static_cast<double>(machine.l2_line_bytes);
  return (bytes + overhead * requests) * line_bytes / (line_bytes + overhead);
}

}  // namespace npusim
