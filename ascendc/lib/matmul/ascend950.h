#pragma once

// The steps in which Ascend 950's schedule differs from that of Atlas A2: its loads into L0, its products and its
// ways out of L0C. Offsets are in bytes.

#include "ascendc/lib/matmul/feed.h"

namespace npusim::api::mm::ascend950 {

// One base block on its way from L1 to L0A or L0B.
struct BlockLoad {
  const MatrixSpec& spec;
  const Feed& feed;
  BlockView view;
  Address dst;
  int32_t outer = 0;
};

void load(const BlockLoad& block, int32_t k_block, int32_t k);
void multiply(const Spec& spec, int32_t sums, int32_t a, int32_t b, AscendC::MmadParams params);

// With the direct paths, an operand in UB is the core's own share, and its rows are filled up to whole blocks.
void take_as_own_share(const MatrixSpec& spec, Source& source);

// How the scales of an operand lie, given its own share of the matrix and the whole.
Source scales_of(const MatrixSpec& spec, const Source& matrix, const Place& place, bool rows_are_k, int32_t whole_outer,
                 int32_t whole_k);

QuantMode_t conversion(const Spec& spec, const Place& scales);
// `first` counts elements from the output's place, and `scales` is an offset in L1, or negative.
void store(const Spec& spec, const Output& output, int64_t first, int32_t sums, int32_t scales,
           AscendC::FixpipeParamsV220 params);

}  // namespace npusim::api::mm::ascend950
