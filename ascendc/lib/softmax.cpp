#include "ascendc/lib/softmax.h"

#include <numbers>

#include "ascendc/lib/softmax_rules.h"

namespace npusim::api::library {
namespace {

using enum SoftmaxKind;

// The work on one batch of rows.
class SoftmaxBatch {
 public:
  SoftmaxBatch(const Softmax& call, const SoftmaxShape& shape, Scratch scratch, int64_t first, int64_t rows)
      : call_(call),
        first_(first),
        all_{rows, shape.pitch},
        valid_{rows, shape.columns},
        nz_rows_(call.is_nz ? shape.rows : 0),
        blocks_(rows * block_floats),
        space_(scratch, rows, is_packed()),
        scratch_(scratch) {}

  void run() {
    if (call_.kind == Grad || call_.kind == GradFront) return gradient();
    const Floats max = take_blocks();
    const Floats scale = take_blocks();
    const Grid<float> area = matrix(call_.src).is_direct() ? Grid<float>{} : take_rows();
    const Grid<float> x = matrix(call_.src).read(first_, all_, area);
    const Grid<float> y = matrix(call_.dst).place(first_, area);
    if (call_.kind == Simple) {
      exponentials(y, x, load(max, call_.earlier_max));
      combine(Binary::Div, all_, y, y, spread(load(max, call_.earlier_sum)));
    } else if (call_.kind == FlashV3) {
      shifted_flash(y, max, scale);
    } else if (call_.is_update) {
      update(y, x, max, scale);
    } else {
      start(y, x);
    }
    matrix(call_.dst).commit(first_, all_, y);
  }

 private:
  bool is_packed() const { return call_.config.mode == AscendC::SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC; }
  Matrix matrix(const Tensor& tensor) const { return {tensor, all_.columns, nz_rows_}; }
  Floats take_blocks() { return scratch_.take<float>(blocks_.n); }
  Grid<float> take_rows() { return {scratch_.take<float>(all_.elements()), all_.columns}; }
  Floats load(const Floats& blocks, const Tensor& from) const {
    return space_.load(blocks, {from, is_packed()}, first_, all_.rows);
  }
  void store(const Tensor& to, const Floats& blocks) const {
    space_.store({to, is_packed()}, first_, all_.rows, blocks);
  }

  void exponentials(const Grid<float>& y, const Grid<float>& x, const Floats& max) const {
    combine(Binary::Sub, all_, y, x, spread(max));
    transform(Unary::Exp, all_, y, y);
  }

  void start(const Grid<float>& y, const Grid<float>& x) const {
    const Floats max = space_.reduce(Binary::Max, valid_, x);
    store(call_.max, max);
    exponentials(y, x, max);
    const Floats sum = space_.reduce(Binary::Add, valid_, y);
    store(call_.sum, sum);
    if (call_.kind != FlashV2) combine(Binary::Div, all_, y, y, spread(sum));
    if (call_.kind != Log) return;
    transform(Unary::Ln, all_, y, y);
    transform(Unary::Muls, all_, y, y, std::numbers::log10e_v<float>);
  }

  // Adds the rows of `y` to the earlier sums times `scale`. Leaves that product in `scale`, and the total in `sum`.
  void add_to_sums(const Floats& sum, const Floats& scale, const Grid<float>& y) const {
    blocks_.mul(scale, scale, load(sum, call_.earlier_sum));
    blocks_.add(sum, scale, space_.reduce(Binary::Add, valid_, y));
    store(call_.sum, sum);
  }

  void update(const Grid<float>& y, const Grid<float>& x, const Floats& max, const Floats& scale) const {
    const Floats earlier_max = load(scale, call_.earlier_max);
    const Floats own_max = space_.reduce(Binary::Max, valid_, x);
    store(call_.other, own_max);
    blocks_.max(max, earlier_max, own_max);
    blocks_.sub(scale, earlier_max, max);
    blocks_.exp(scale, scale);
    store(call_.max, max);
    if (call_.kind == FlashV2) store(call_.exp_max, scale);
    exponentials(y, x, max);
    const Floats& sum = max;
    add_to_sums(sum, scale, y);
    if (call_.kind == FlashV2) return;
    blocks_.div(scale, scale, sum);
    store(call_.exp_max, scale);
    combine(Binary::Div, all_, y, y, spread(sum));
  }

  // Shifts each eighth of a row by how far its mean lies from the row's, which it leaves in `mean`.
  void shift_parts(const Grid<float>& x, const Floats& mean, const Floats& parts, float gain) const {
    constexpr int64_t lanes = lanes_of<float>;
    constexpr int64_t head = lanes * block_floats;  // summed block by block, and the rest is added lane by lane
    const Grid<float> partial{space_.partial(), lanes};
    const int64_t part = all_.columns / mean_parts;
    for (int64_t row = 0; row < all_.rows; ++row) {
      AscendC::BlockReduceSum(partial.at(row, 0), x.at(row, 0), head / lanes, lanes, 1, 1, blocks_per_repeat);
    }
    drain();
    fold_into(Binary::Add, {all_.rows, all_.columns - head}, partial, x.from(0, head));
    for_batches(all_.rows, most_repeats, [&](int64_t row, int32_t repeats) {
      AscendC::BlockReduceSum(parts[row * block_floats], partial.at(row, 0), repeats, lanes, 1, 1, blocks_per_repeat);
    });
    drain();
    blocks_.muls(parts, parts, 1 / static_cast<float>(part));
    blocks_.muls(mean, space_.reduce(Binary::Add, {all_.rows, mean_parts}, {parts, block_floats}), 1.0F / mean_parts);
    blocks_.sub(parts, mean, parts);
    blocks_.muls(parts, parts, gain);
    give_blocks(partial.first, parts, blocks_.n);
    const Grid<float> by_parts{x.first, part};
    combine(Binary::Sub, {all_.rows * mean_parts, part}, by_parts, by_parts, spread(partial.first));
  }

  // FlashV3, in place.
  void shifted_flash(const Grid<float>& y, const Floats& max, const Floats& scale) {
    const float gain = call_.params->alpha / (1 - call_.params->alpha);
    const Floats own_shift = take_blocks();
    const Floats mean = take_blocks();
    shift_parts(y, own_shift, scale, gain);
    if (!call_.is_update) {
      store(call_.other, own_shift);
      const Floats own_max = space_.reduce(Binary::Max, valid_, y);
      store(call_.max, own_max);
      exponentials(y, y, own_max);
      return store(call_.sum, space_.reduce(Binary::Add, valid_, y));
    }
    const auto tiles = static_cast<float>(call_.params->loopCnt);
    const Floats earlier_mean = load(scale, call_.earlier_mean);
    blocks_.muls(mean, earlier_mean, tiles - 1);
    blocks_.add(mean, mean, own_shift);
    blocks_.muls(mean, mean, 1 / tiles);
    blocks_.sub(own_shift, own_shift, mean);
    blocks_.muls(own_shift, own_shift, gain);
    blocks_.sub(scale, earlier_mean, mean);
    blocks_.muls(scale, scale, gain);
    store(call_.other, mean);
    blocks_.add(scale, scale, load(mean, call_.earlier_max));
    blocks_.add(max, own_shift, space_.reduce(Binary::Max, valid_, y));
    blocks_.max(max, max, scale);
    store(call_.max, max);
    blocks_.sub(scale, scale, max);
    blocks_.exp(scale, scale);
    store(call_.exp_max, scale);
    blocks_.sub(max, max, own_shift);
    exponentials(y, y, max);
    add_to_sums(max, scale, y);
  }

  void gradient() {
    const bool is_direct = matrix(call_.src).is_direct();
    const Grid<float> work = take_rows();
    const Grid<float> y = matrix(call_.src).read(first_, all_, is_direct ? work : take_rows());
    const Grid<float> dy = matrix(call_.other).read(first_, all_, is_direct ? work : take_rows());
    combine(Binary::Mul, all_, work, dy, y);
    const Floats sum = space_.reduce(Binary::Add, valid_, work);
    if (call_.kind == GradFront) return store(call_.dst, sum);
    const Grid<float> dx = matrix(call_.dst).place(first_, work);
    combine(Binary::Sub, all_, work, dy, spread(sum));
    combine(Binary::Mul, all_, dx, work, y);
    matrix(call_.dst).commit(first_, all_, dx);
  }

  const Softmax& call_;
  int64_t first_;
  Extent all_;
  Extent valid_;
  int64_t nz_rows_;
  Run blocks_;
  RowSpace space_;
  Scratch scratch_;
};

}  // namespace

void softmax(const Softmax& call) {
  const SoftmaxShape shape = shape_for(call);
  const bool is_packed = call.config.mode == AscendC::SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC;
  const bool is_staged = call.is_nz || !call.src.is_float();
  Call checked(softmax_names[index_of(call.kind)]);
  checked.prefer(shape.rows > 0, "its shape is empty, so it does nothing");
  if (shape.rows == 0) return;
  if (call.is_nz)
    state_limit("softmax of NZ data takes other instructions here than on a chip, so its time is rough", Line::here());
  check_operands(checked, call, shape, is_packed);
  const scratch::Need need = call.kind == FlashV3 ? scratch::softmax_flash_v3(shape.rows, shape.pitch)
                             : call.kind >= Grad  ? scratch::softmax_grad(shape.rows, shape.pitch, is_staged)
                                                  : scratch::softmax(shape.rows, shape.pitch, is_staged, is_packed);
  const Scratch space(checked.scratch(call.tmp, need));
  if (!checked) return;

  int64_t batch = need.batch(space.bytes());
  const SoftMaxTiling& tiling = call.tiling;
  if (tiling.srcM == shape.rows && tiling.srcK == shape.pitch && tiling.splitM > 0)
    batch = std::min<int64_t>(batch, tiling.splitM);
  const MaskScope mask;
  for_batches(shape.rows, batch,
              [&](int64_t first, int64_t rows) { SoftmaxBatch(call, shape, space, first, rows).run(); });
}

bool adjust_softmax(const Tensor& result, const Tensor& max, uint32_t from, float to,
                    const AscendC::SoftMaxShapeInfo& shape, bool is_nz, bool is_packed) {
  const int64_t rows = shape.srcM;
  const int64_t step = Statistic{max, is_packed}.elements(1);
  Call checked("AdjustSoftMaxRes");
  checked.multiple("srcK", shape.srcK, is_nz ? 16 : block_bytes / result.width())
      .reads("the tensor of maxima", max, rows * step)
      .writes("the result", result, rows * shape.srcK);
  if (!checked) return false;
  const MaskScope mask;
  bool found = false;
  vector_to_scalar();
  for (int64_t row = 0; row < rows; ++row) {
    const uint32_t bits =
        max.is_float() ? max.as<uint32_t>().GetValue(row * step) : max.as<uint16_t>().GetValue(row * step);
    if (bits != (max.is_float() ? from : from & UINT16_MAX)) continue;
    found = true;
    with_real_type(result, [&]<class T>(T) {
      const int64_t run = is_nz ? 16 : shape.srcK;
      fill({shape.srcK / run, run}, Grid<T>{result.as<T>()[row * run], rows * run}, static_cast<T>(to));
    });
  }
  scalar_to_vector();
  return found;
}

}  // namespace npusim::api::library
