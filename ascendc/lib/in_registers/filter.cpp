// Select and DropOut, each one vector function that needs no scratch.

#include "ascendc/api/lanes.h"
#include "ascendc/lib/filter_rules.h"

namespace npusim::api::library {
namespace {

using namespace lanes;

// Stores `choose(values, the mask's row, column)`. Without gaps in the mask, all rows are one.
template <class Choose>
void filter_rows(Call& checked, const Filter& call, bool is_dense, Bytes width, Choose choose) {
  if (!checked.aligned("the source", call.src).aligned("the destination", call.dst).aligned("the mask", call.mask))
    return;
  Extent extent{call.shape.firstAxis, call.shape.srcLastAxis};
  if (is_dense) extent = {1, extent.elements()};
  const lanes::Function function;
  for_passes(extent.rows, [&](int64_t row) {
    for_pieces(extent.columns, repeat_bytes / width, [&](int64_t column, int64_t count) {
      const int64_t first = row * extent.columns + column;
      store(Place(call.dst)[first],
            choose(load(Place(call.src)[first], width), Place(call.mask)[row * call.shape.maskLastAxis], column),
            count);
    });
  });
}

}  // namespace

void select_by_mask_in_registers(const Filter& call, float other, bool keeps_set) {
  Call checked("Select");
  check_data(checked, call);
  check_mask_of_elements(checked.multiple("srcLastAxis", call.shape.srcLastAxis, block_bytes / call.src.width()), call);
  const Bytes width = std::max(call.src.width(), call.mask.width());
  filter_rows(checked, call, call.shape.maskLastAxis == call.shape.srcLastAxis, width,
              [&](Register values, Place mask, int64_t column) {
                const Predicate keeps =
                    compare(load(mask[column], width), keeps_set ? Comparison::NotEqual : Comparison::Equal, 0);
                return select(keeps, values, constant(values.type, other));
              });
}

void drop_out_in_registers(const Filter& call, float keep_probability, uint32_t mode) {
  mode = drop_out_mode(mode, call.shape.srcLastAxis, call.shape.maskLastAxis);
  Filter dense = call;
  if (mode == DenseBytes) dense.shape.maskLastAxis = call.shape.srcLastAxis;
  Call checked("DropOut");
  check_drop_out(checked, dense, keep_probability, mode);
  if (mode < DenseBits) check_mask_of_elements(checked, dense);
  const Bytes width = call.src.width();
  filter_rows(checked, dense, mode == DenseBytes || mode == DenseBits, width,
              [&](Register values, Place mask, int64_t column) {
                const Predicate keeps = mode >= DenseBits ? load_bits(mask.offset + column / 8, width)
                                                          : compare(load(mask[column], width), Comparison::NotEqual, 0);
                return select(keeps, values * (1 / keep_probability), constant(values.type, 0));
              });
}

}  // namespace npusim::api::library
