#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "kernels/common/device/conversion.h"
#include "kernels/common/tiles.h"
#include "kernels/common/ub_layout.h"
#include "kernels/reduce/problem.h"
#include "sim/config/machine.h"

namespace npusim::reduce {

// The launch's arguments.
enum class Tensor : std::uint8_t { X, Y, Workspace };

// Load, widen, pad, reduce, narrow, store. A task is one A tile with one of `group_r` shares of the R tiles.
struct Pass {
  Tensor source = Tensor::X;
  Tensor destination = Tensor::Y;
  DType input_type = DType::Fp32;
  DType work_type = DType::Fp32;
  DType output_type = DType::Fp32;
  Conversion widen;
  Conversion narrow;
  Combine combine = Combine::Add;
  std::uint64_t identity_bits = 0;
  std::int64_t divisor = 1;
  bool uses_scalar_unit = false;

  Tiles tiles;
  std::int64_t group_r = 1;
  std::int64_t share_pitch = 0;  // in the destination, from one share's results to the next's

  UbLayout ub;
  std::array<Bytes, 2> widened{};  // these in scratch
  Bytes between_types = 0;
  Bytes temporary = 0;
  Bytes constant = 0;
  Bytes cache = 0;
  Bytes cache_level_bytes = 0;

  bool widens() const { return !widen.is_copy(); }
  std::int64_t tasks() const { return tiles.a.tiles * group_r; }
  std::int64_t r_tiles_per_task() const { return ceil_div(tiles.r.tiles, group_r); }
};

// Bursts in UB must start on a block in each of the types that they pass through.
std::int64_t alignment_of(const Spec& spec, bool tail_a);

// Over x. With `group_r` above 1 it leaves partial results in the workspace. It may not fit UB.
Pass first_pass(const Spec& spec, const Tiles& tiles, std::int64_t group_r, const Machine& machine);
// Over those partial results, as RA.
Pass merge_pass(const Spec& spec, const Pass& first, std::int64_t blocks, const Machine& machine);

// Device code.
void run_pass(const Pass& pass, KernelArguments arguments);
void run_passes_across_barrier(const Pass& first, const Pass& merge, KernelArguments arguments);

}  // namespace npusim::reduce
