#include "ascendc/lib/filter.h"

#include "ascendc/lib/filter_rules.h"
#include "ascendc/lib/grids.h"

namespace npusim::api::library {
namespace {

// The scalar of the selections that follow. Through the comparison mask, they need none of the reserved UB.
void choose_other(const Tensor& data, float other, Scratch& scratch) {
  with_real_type(data, [&]<class T>(T) {
    const auto block = scratch.take<T>(per_block<T>);
    Run(per_block<T>).fill(block, static_cast<T>(other));
    AscendC::SetCmpMask(block);
  });
  drain();
}

// dst = src where a bit is set, and that scalar elsewhere, for `count` elements from `first` on.
void select_by_bits(const Filter& call, int64_t first, int64_t count, const LocalTensor<uint8_t>& bits) {
  AscendC::SetMaskCount();
  with_real_type(call.src, [&]<class T>(T) {
    AscendC::SetVectorMask<T, AscendC::MaskMode::COUNTER>(static_cast<int32_t>(count));
    AscendC::Select(call.dst.as<T>()[first], bits, call.src.as<T>()[first], 1, AscendC::BinaryRepeatParams());
  });
  AscendC::SetMaskNorm();
}

// The mask becomes numbers of type T, which are compared with zero.
template <class T, class Mask>
void select_by_numbers(const Filter& call, float other, bool keeps_set, Scratch scratch) {
  constexpr int64_t unit = lanes_of<half>;
  Extent extent{call.shape.firstAxis, call.shape.srcLastAxis};
  if (call.shape.maskLastAxis == extent.columns) extent = {1, extent.elements()};
  const int64_t units = scratch::select(extent.elements(), sizeof(Mask)).batch(scratch.bytes());
  // Rows that are not whole blocks of T cannot be packed, and go one at a time.
  const int64_t capacity = extent.columns % per_block<T> == 0 ? units * unit : std::min(units * unit, extent.columns);
  choose_other(call.src, other, scratch);
  const auto numbers = scratch.take<T>(units * unit);
  const auto bits = scratch.take<uint8_t>(0);
  const Grid<Mask> mask{call.mask.as<Mask>(), call.shape.maskLastAxis};
  for_tiles(extent, capacity, [&](int64_t row, int64_t column, Extent tile) {
    const int64_t whole = round_up(tile.elements(), lanes_of<T>);
    if (whole > tile.elements()) Run(lanes_of<T>).fill(numbers[whole - lanes_of<T>], 0);
    convert(tile, Grid<T>{numbers, tile.columns}, mask.from(row, column));
    AscendC::CompareScalar(bits, numbers, static_cast<T>(0), keeps_set ? AscendC::CMPMODE::NE : AscendC::CMPMODE::EQ,
                           static_cast<uint32_t>(whole));
    drain();
    select_by_bits(call, row * extent.columns + column, tile.elements(), bits);
    drain();
  });
}

bool select_by_elements(Call& checked, const Filter& call, float other, bool keeps_set) {
  check_mask_of_elements(checked, call);
  const int64_t width = call.mask.width();
  const Scratch space(
      checked.scratch(call.tmp, scratch::select(int64_t{call.shape.firstAxis} * call.shape.srcLastAxis, width)));
  if (!checked) return false;
  const MaskScope mask;
  const auto choose = width == 1   ? select_by_numbers<half, uint8_t>
                      : width == 2 ? select_by_numbers<half, int16_t>
                                   : select_by_numbers<float, int32_t>;
  choose(call, other, keeps_set, space);
  return true;
}

}  // namespace

void select_by_mask(const Filter& call, float other, bool keeps_set) {
  Call checked("Select");
  check_data(checked, call);
  checked.multiple("srcLastAxis", call.shape.srcLastAxis, block_bytes / call.src.width());
  select_by_elements(checked, call, other, keeps_set);
}

void clear_comparison_mask(const Tensor& tmp) {
  Call checked("DropOutBitModeInit");
  Scratch scratch(checked.scratch(tmp, {block_bytes}));
  if (checked) choose_other(tmp, 0, scratch);
}

void drop_out(const Filter& call, float keep_probability, uint32_t mode) {
  const int64_t rows = call.shape.firstAxis;
  const int64_t columns = call.shape.srcLastAxis;
  const int64_t mask_bytes = call.shape.maskLastAxis;
  mode = drop_out_mode(mode, columns, mask_bytes);
  Filter dense = call;
  if (mode == DenseBytes) dense.shape.maskLastAxis = columns;
  Call checked("DropOut");
  check_drop_out(checked, dense, keep_probability, mode);
  if (!checked || rows * columns == 0) return;
  if (mode >= DenseBits) {
    Scratch scratch(checked.scratch(call.tmp, {block_bytes}));
    if (!checked) return;
    const MaskScope mask;
    const Extent runs = mode == DenseBits ? Extent{1, rows * columns} : Extent{rows, columns};
    choose_other(call.src, 0, scratch);
    for (int64_t row = 0; row < runs.rows; ++row) {
      select_by_bits(call, row * columns, runs.columns, call.mask.bytes[row * mask_bytes]);
    }
    drain();
  } else if (!select_by_elements(checked, dense, 0, true)) {
    return;
  }
  with_real_type(call.dst, [&]<class T>(T) {
    Run(rows * columns).muls(call.dst.as<T>(), call.dst.as<T>(), static_cast<T>(1 / keep_probability));
  });
}

}  // namespace npusim::api::library
