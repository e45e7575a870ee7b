#pragma once

// The entries of the device code.

#include <cstdint>

#include "kernels/fa/program.h"
#include "sim/isa/launch.h"

namespace npusim::fa {

// In the order of the plan's tensors. Those that a problem lacks are null.
struct Pointers {
  std::uint8_t *q, *k, *v, *o, *lse, *q_lens, *kv_lens, *block_table;
  std::uint8_t *metadata, *scores, *probabilities, *products, *partials;

  Pointers(const Program& p, KernelArguments arguments) {
    auto next = arguments.begin();
    q = *next++;
    k = *next++;
    v = p.is_latent ? k : *next++;
    o = *next++;
    lse = p.writes_lse ? *next++ : nullptr;
    q_lens = p.has_q_lens ? *next++ : nullptr;
    kv_lens = p.has_kv_lens ? *next++ : nullptr;
    block_table = p.is_paged() ? *next++ : nullptr;
    metadata = *next++;
    for (std::uint8_t** pointer : {&scores, &probabilities, &products}) *pointer = p.direct ? nullptr : *next++;
    partials = p.slots > 0 ? *next : nullptr;
  }
};

void run_cube_core(const Program& p, const Pointers& gm);
// With `merges` the vector cores then wait for each other, and put the partial results together.
void run_vector_core(const Program& p, const Pointers& gm, bool merges);
// The same as a launch of its own.
void run_merge_core(const Program& p, const Pointers& gm);

}  // namespace npusim::fa
