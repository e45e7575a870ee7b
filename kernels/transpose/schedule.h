#pragma once

// A tile has an extent along every axis, chosen so that it is made of long runs both in x and in y.

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "kernels/common/ub_layout.h"
#include "sim/isa/launch.h"
#include "tiling/settings.h"

namespace npusim::transpose {

// What reorders the elements.
enum class Method : std::uint8_t {
  Dma,     // the transfers alone, when the last axis stays last
  Matrix,  // TransDataTo5HD, when it does not
  Gather,  // a table of offsets; slower, but its bursts span any number of short axes
};
inline constexpr std::array<std::string_view, 3> method_names = {"dma", "matrix", "gather"};

// The permutation at its simplest: no axis of length 1, and no two axes that are neighbours in both tensors. Types do
// not matter, so it moves units of 1, 2 or 4 bytes, the widest that stay together.
struct Permutation {
  DType unit = DType::Uint16;
  Shape lengths;                  // in the order of x
  std::vector<std::size_t> perm;  // the axis of x that each axis of y is

  bool keeps_last_axis() const { return perm.back() + 1 == perm.size(); }
};

Permutation simplify(const Shape& shape, const std::vector<std::size_t>& perm, DType type);

// One tensor's side of a tile. In UB it is rows, each a run of the tensor.
struct Side {
  std::vector<std::size_t> axes;  // innermost first in UB: those of a run, then those of the rows
  std::size_t run_axes = 1;
  Shape gm_strides;  // these two by axis of x
  Shape ub_strides;
  std::int64_t run = 1;
  std::int64_t pitch = 1;
  std::int64_t rows = 1;

  std::int64_t elements() const { return rows * pitch; }
};

struct Schedule {
  Permutation problem;
  Method method = Method::Matrix;
  DType work_type = DType::Uint16;  // bytes are widened, as the vector unit moves nothing narrower than 16 bits
  Shape extents;
  std::int64_t tiles = 0;
  Side in;
  Side out;

  UbLayout ub;
  Bytes widened = 0;  // these in scratch
  Bytes moved = 0;
  Bytes table = 0;
  Bytes temporary = 0;

  bool widens() const { return work_type != problem.unit; }
};

struct TileChoice {
  Method method = Method::Matrix;
  Bytes in_run = 0;  // at most, unless the other side's run needs more of the same axes
  Bytes out_run = 0;
  std::int64_t buffers = 2;
};

// It may not fit UB.
Schedule make_schedule(const Permutation& problem, const TileChoice& choice);

// Device code. The arguments are x and y.
void run_block(const Schedule& schedule, KernelArguments arguments);

}  // namespace npusim::transpose
