#include "ascendc/lib/matmul/walk.h"

namespace npusim::api::mm {

bool Walk::advance(const Spec& spec, const TCubeTiling& tiling, const Shape& single) {
  if (!is_under_way_) {
    if (single.m <= 0 || single.n <= 0 || single.k <= 0) return false;
    blocks = {pieces(single.m, tiling.baseM), pieces(single.n, tiling.baseN), pieces(single.k, tiling.baseK)};
    row = column = depth = band_ = 0;
    is_under_way_ = true;
  } else if (!spec.outputs_each_depth || ++depth == blocks.k) {
    depth = 0;
    do {
      is_under_way_ = step(tiling);
      if (!is_under_way_) return false;
    } while (spec.triangle == Triangle::Upper ? row > column : spec.triangle == Triangle::Lower && row < column);
  }
  m = least(tiling.baseM, single.m - row * tiling.baseM);
  n = least(tiling.baseN, single.n - column * tiling.baseN);
  return true;
}

bool Walk::step(const TCubeTiling& tiling) {
  const bool n_first = tiling.iterateOrder == 1;
  int32_t& along = n_first ? column : row;
  int32_t& across = n_first ? row : column;
  const int32_t width = n_first ? blocks.m : blocks.n;
  const int32_t band_end = least(band_ + most(n_first ? tiling.stepM : tiling.stepN, 1), width);
  if (++across < band_end) return true;
  if (++along == (n_first ? blocks.n : blocks.m)) {
    along = 0;
    band_ = band_end;
  }
  across = band_;
  return band_ < width;
}

}  // namespace npusim::api::mm
