#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "kernels/kernel.h"

namespace npusim::move {

enum class Op : std::uint8_t { Slice, Split, Concat, Pad, Tile, Trilu, Gather, Scatter };
enum class PadMode : std::uint8_t { Constant, Edge, Reflect, Wrap };

struct Spec {
  Op op = Op::Slice;
  Shape shape;  // of x; of y for concat and scatter
  std::size_t axis = 0;
  Shape starts;  // where y begins in x, along each axis; negative for pad
  Shape steps;
  Shape sizes;  // y's shape; for split and concat, the parts' lengths along the axis
  PadMode mode = PadMode::Constant;
  std::int64_t diagonal = 0;
  bool upper = true;
  std::int64_t count = 0;  // of indices
  std::size_t depth = 1;   // coordinates in each, for the axes from `axis` on
  std::vector<TensorSpec> tensors;

  bool is_indexed() const { return op >= Op::Gather; }
};

std::vector<KeySpec> parameter_keys();
// Completes `params` too. Throws InputError.
Spec spec_of(const Problem& problem, Settings& params);

std::vector<Expectation> reference(const Spec& spec, const TensorBytes& inputs);

}  // namespace npusim::move
