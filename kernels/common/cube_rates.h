#pragma once

// Rough costs on the cube core, for planners that choose among tilings. No reported cycle comes from them.

#include <cstdint>

#include "sim/config/machine.h"

namespace npusim {

// Rows of a row-major matrix in GM. `alignment` divides the address of every row's first byte.
struct RowsInGm {
  std::int64_t rows = 0;
  Bytes row_bytes = 0;
  Bytes alignment = 1;
  bool is_dense = false;  // each row continues the last
};

// The bytes' worth of time that HBM spends on each one wanted.
double overfetch(const Machine& machine, const RowsInGm& shape);

// The time that L2 needs for the traffic of all cores. The other bytes move in whole lines.
double l2_cycles(const Machine& machine, double nd2nz_bytes, double fixpipe_bytes, double other_bytes);

// One core's MTE2 time, with `miss_share` of the requests going to HBM.
double load_cycles(const Machine& machine, const RowsInGm& shape, double miss_share, bool converts_to_nz = true);
double load_latency(const Machine& machine, double miss_share);

double store_cycles(const Machine& machine, const RowsInGm& shape);

// From the launch until the last of `blocks` starts.
double start_cycles(const Machine& machine, std::int64_t blocks);

// Two limits that come close cost more than either.
double soft_max(double first, double second);

}  // namespace npusim
