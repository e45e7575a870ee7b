#pragma once

#include <cstdint>

#include "sim/isa/dtype.h"
#include "sim/isa/launch.h"

namespace npusim::load {

struct Schedule {
  DType type = DType::Fp16;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t passes = 1;
  bool to_l1 = false;
  bool is_shared = false;

  std::int64_t tile_rows = 1;
  std::int64_t tile_columns = 1;
  std::int64_t column_splits = 1;
  bool bypass_l2 = false;
  bool rotates = false;
  Bytes buffer_bytes = 0;
};

// Device code.
void run_block(const Schedule& schedule, KernelArguments arguments);

}  // namespace npusim::load
