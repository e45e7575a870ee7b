#pragma once

#include <vector>

#include "kernels/fa/attention.h"
#include "kernels/kernel.h"

namespace npusim::fa {

// A problem with the length of each sequence, which only the host holds.
struct Batch {
  Attention attention;
  std::vector<Sequence> sequences;
};

std::vector<KeySpec> parameter_keys();

// Completes `params`, and throws InputError where they disagree with each other or with the supplied lengths.
Batch batch_of(const Problem& problem, Settings& params);

// The operations of both products, on the scores that the mask leaves.
double useful_flops(const Batch& batch);

}  // namespace npusim::fa
