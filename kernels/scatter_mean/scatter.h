#pragma once

// The problem: each entry of index names the position along one axis of y to which its line of src belongs.

#include <cstdint>
#include <vector>

#include "kernels/kernel.h"

namespace npusim::scatter_mean {

// src is seen as [head, src_size, body, tail], index as [head, src_size, body] and y as [head, out_size, body, tail].
struct Scatter {
  std::int64_t head = 1;
  std::int64_t src_size = 1;
  std::int64_t body = 1;
  std::int64_t tail = 1;
  std::int64_t out_size = 1;

  constexpr std::int64_t lines() const { return head * src_size * body; }
  constexpr std::int64_t out_lines() const { return head * out_size * body; }
  constexpr std::int64_t out_line(std::int64_t line, std::int64_t index) const {
    return (line / (src_size * body) * out_size + index) * body + line % body;
  }

  // Single values are scattered along the last axis, so other launches first move that axis there.
  constexpr bool needs_transposing() const { return tail == 1 && body > 1; }
  constexpr Scatter as_launched() const { return tail == 1 ? Scatter{head * body, src_size, 1, 1, out_size} : *this; }
};

struct Operands {
  Scatter scatter;
  TensorSpec src;
  TensorSpec index;
  Shape out_shape;
};

std::vector<KeySpec> parameter_keys();

// Fills in the parameters that depend on others, and checks the user's indices. Throws InputError.
Operands operands_of(const Problem& problem, Settings& params);

Expectation reference(const Scatter& scatter, const TensorBytes& inputs);

}  // namespace npusim::scatter_mean
