#pragma once

#include "ascendc/lib/matmul/job.h"

namespace npusim::api::mm {

// The order of C's base blocks. Along M first, it goes down bands of stepN columns, crossing the band at each row.
// Along N first, it goes across bands of stepM rows.
class Walk {
 public:
  // Moves to the next block. After the last it returns false, and then starts again.
  bool advance(const Spec& spec, const TCubeTiling& tiling, const Shape& single);
  void stop() { is_under_way_ = false; }
  bool is_under_way() const { return is_under_way_; }

  int32_t row = 0;  // in blocks
  int32_t column = 0;
  int32_t depth = 0;  // only if each depth is a result of its own
  int32_t m = 0;      // the block's size
  int32_t n = 0;
  Shape blocks;

 private:
  bool step(const TCubeTiling& tiling);

  int32_t band_ = 0;  // its first row or column
  bool is_under_way_ = false;
};

}  // namespace npusim::api::mm
