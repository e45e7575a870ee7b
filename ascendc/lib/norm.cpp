#include "ascendc/lib/norm.h"

#include "ascendc/lib/norm_rules.h"
#include "ascendc/lib/rows.h"

namespace npusim::api::library {
namespace {

// A row's padding to a whole block is computed with it.
int64_t padded_columns(const NormShape& shape, const Tensor& data) {
  return round_up(shape.columns, block_bytes / data.width());
}

int64_t rows_at_a_time(const scratch::Need& need, const Scratch& space, int64_t asked) {
  const int64_t fitting = need.batch(space.bytes());
  return asked > 0 ? std::min(asked, fitting) : fitting;
}

// rstd = 1 / sqrt(variance + epsilon), with the help of `ones`
void inverse_deviation(const Run& run, const Floats& rstd, const Floats& variance, const Floats& ones, float epsilon) {
  run.adds(rstd, variance, epsilon);
  run.sqrt(rstd, rstd);
  run.fill(ones, 1);
  run.div(rstd, ones, rstd);
}

// The same row for all.
Grid<float> weights(const Tensor& tensor, int64_t columns, const Floats& area) {
  return {Matrix{tensor, columns}.read(0, {1, columns}, {area, columns}).first, 0};
}

void normalise_batch(NormKind kind, const Norm& call, const NormShape& shape, Scratch scratch, int64_t first,
                     int64_t rows) {
  const Extent all{rows, padded_columns(shape, call.src)};
  const Extent valid{rows, shape.columns};
  const Run blocks(rows * block_floats);
  const float share = 1 / static_cast<float>(shape.columns);
  const RowSpace space(scratch, rows, kind == NormKind::Normalize);
  const Floats mean = scratch.take<float>(blocks.n);
  const Floats rstd = scratch.take<float>(blocks.n);
  const Grid<float> work{scratch.take<float>(all.elements()), all.columns};
  const Grid<float> area{scratch.take<float>(all.elements()), all.columns};
  const Matrix result{call.dst, shape.pitch};
  const Grid<float> y = result.place(first, area);

  Grid<float> x = Matrix{call.src, shape.pitch}.read(first, all, area);
  if (kind == NormKind::Deep) {
    transform(Unary::Muls, all, area, x, call.alpha);
    combine(Binary::Add, all, area, area, Matrix{call.added, shape.pitch}.read(first, all, work));
    x = area;
  }
  if (kind == NormKind::Normalize) {
    combine(Binary::Sub, all, area, x, spread(space.load(mean, {call.mean, true}, first, rows)));
    x = area;
    inverse_deviation(blocks, rstd, space.load(rstd, {call.variance, true}, first, rows), mean, call.epsilon);
  } else {
    if (kind != NormKind::Rms) {
      // Dividing first keeps the sum from overflowing.
      transform(Unary::Muls, all, work, x, share);
      const Floats average = space.reduce(Binary::Add, valid, work);
      space.store({call.mean, true}, first, rows, average);
      combine(Binary::Sub, all, area, x, spread(average));
      x = area;
    }
    combine(Binary::Mul, all, work, x, x);
    if (kind != NormKind::Rms) transform(Unary::Muls, all, work, work, share);
    const Floats variance = space.reduce(Binary::Add, valid, work);
    if (kind == NormKind::Rms) blocks.muls(variance, variance, share);
    space.store({call.variance, true}, first, rows, variance);
    inverse_deviation(blocks, rstd, variance, mean, call.epsilon);
  }
  space.store({call.rstd, true}, first, rows, rstd);
  combine(Binary::Mul, all, y, x, spread(rstd));
  if (call.gamma.is_given) combine(Binary::Mul, all, y, y, weights(call.gamma, all.columns, work.first));
  if (call.beta.is_given) combine(Binary::Add, all, y, y, weights(call.beta, all.columns, work.first));
  result.commit(first, all, y);
}

// With n = (x - mean) rstd and g = dy gamma: dx = rstd (g - mean(g) - (n - mean(n)) mean(g n)).
void differentiate_batch(const NormGradient& call, const NormShape& shape, Scratch scratch, int64_t first,
                         int64_t rows) {
  const Extent all{rows, padded_columns(shape, call.x)};
  const Extent valid{rows, shape.columns};
  const Run blocks(rows * block_floats);
  const float share = 1 / static_cast<float>(shape.columns);
  const RowSpace space(scratch, rows, true);
  const Floats rstd = scratch.take<float>(blocks.n);
  const Floats slope = scratch.take<float>(blocks.n);
  const Floats offset = scratch.take<float>(blocks.n);
  const Grid<float> g{scratch.take<float>(all.elements()), all.columns};
  const Grid<float> n{scratch.take<float>(all.elements()), all.columns};
  const Grid<float> work{scratch.take<float>(all.elements()), all.columns};
  const auto matrix = [&](const Tensor& tensor) { return Matrix{tensor, shape.pitch}; };

  combine(Binary::Mul, all, g, matrix(call.dy).read(first, all, g), weights(call.gamma, all.columns, work.first));
  combine(Binary::Sub, all, n, matrix(call.x).read(first, all, n),
          spread(space.load(offset, {call.mean, true}, first, rows)));
  inverse_deviation(blocks, rstd, space.load(rstd, {call.variance, true}, first, rows), slope, call.epsilon);
  combine(Binary::Mul, all, n, n, spread(rstd));
  combine(Binary::Mul, all, work, g, n);
  blocks.muls(slope, space.reduce(Binary::Add, valid, work), share);
  blocks.mul(offset, space.reduce(Binary::Add, valid, n), slope);
  blocks.sub(offset, offset, space.reduce(Binary::Add, valid, g));
  blocks.muls(offset, offset, share);
  combine(Binary::Mul, all, work, n, spread(slope));
  combine(Binary::Sub, all, g, g, work);
  combine(Binary::Add, all, g, g, spread(offset));
  const Grid<float> dx = matrix(call.dx).place(first, g);
  combine(Binary::Mul, all, dx, g, spread(rstd));
  matrix(call.dx).commit(first, all, dx);
  matrix(call.normalised).write(first, all, n);
}

// y = y gamma + beta, with one of each for a row.
void scale_rows(const Norm& call, const RowSpace& space, const Floats& blocks, int64_t first, Extent extent,
                const Grid<float>& y) {
  combine(Binary::Mul, extent, y, y, spread(space.load(blocks, {call.gamma, true}, first, extent.rows)));
  combine(Binary::Add, extent, y, y, spread(space.load(blocks, {call.beta, true}, first, extent.rows)));
}

}  // namespace

void normalise_rows(NormKind kind, const Norm& call, const NormShape& shape) {
  Call checked(norm_names[index_of(kind)]);
  check_rows(checked, kind, call, shape);
  const int64_t columns = padded_columns(shape, call.src);
  const scratch::Need need = kind == NormKind::Rms ? scratch::rms_norm(shape.rows, columns, call.src.width())
                                                   : scratch::layer_norm(shape.rows, columns);
  const Scratch space(checked.scratch(call.tmp, need));
  if (!checked) return;
  const MaskScope mask;
  for_batches(shape.rows, rows_at_a_time(need, space, shape.batch),
              [&](int64_t first, int64_t rows) { normalise_batch(kind, call, shape, space, first, rows); });
}

void batch_norm(const Norm& call, const BatchNormTiling& tiling) {
  constexpr int64_t unit = 16;
  const int64_t samples = tiling.originalBLength;
  const int64_t features = tiling.meanVarSize;
  Call checked("BatchNorm");
  checked.within("B", samples, 1)
      .within("S * H", features, 1)
      .multiple("S * H", features, block_bytes / call.src.width());
  check_operands(checked, call, samples * features, samples, features, InPlace::Allowed);
  const scratch::Need need = scratch::batch_norm(samples, features);
  Scratch scratch(checked.scratch(call.tmp, need));
  if (!checked) return;

  const MaskScope mask;
  const int64_t pitch = unit * rows_at_a_time(need, scratch, tiling.shCurLength / unit);
  const float share = 1 / static_cast<float>(samples);
  const RowSpace space(scratch, samples, true);
  const Floats blocks = scratch.take<float>(samples * block_floats);
  const Grid<float> area{scratch.take<float>(samples * pitch), pitch};
  const Grid<float> work{scratch.take<float>(samples * pitch), pitch};
  const Grid<float> statistic{scratch.take<float>(pitch), 0};
  for_batches(features, pitch, [&](int64_t first, int64_t columns) {
    const Extent all{samples, columns};
    const auto average_work = [&](const Tensor& result) {
      reduce_columns(Binary::Add, all, statistic.first, work, work);
      Matrix{result[first], 0}.write(0, {1, columns}, statistic);
    };
    const Grid<float> x = Matrix{call.src[first], features}.read(0, all, area);
    transform(Unary::Muls, all, work, x, share);
    average_work(call.mean);
    combine(Binary::Sub, all, area, x, statistic);
    combine(Binary::Mul, all, work, area, area);
    transform(Unary::Muls, all, work, work, share);
    average_work(call.variance);
    inverse_deviation(columns, statistic.first, statistic.first, work.first, call.epsilon);
    const Matrix result{call.dst[first], features};
    const Grid<float> y = result.place(0, area);
    combine(Binary::Mul, all, y, area, statistic);
    scale_rows(call, space, blocks, 0, all, y);
    result.commit(0, all, y);
  });
}

void group_norm(const Norm& call, const GroupNormTiling& tiling) {
  const int64_t groups = int64_t{tiling.n} * tiling.g;
  const Extent all{tiling.d, tiling.hwAlignSize};
  const Extent valid{tiling.d, tiling.hw};
  Call checked("GroupNorm");
  checked.multiple("C", tiling.c, tiling.g).within("C / groupNum", all.rows, 1);
  check_shape(checked, {groups, all.columns, valid.columns}, call.src);
  check_operands(checked, call, groups * all.elements(), tiling.c, groups, InPlace::Allowed);
  Scratch scratch(checked.scratch(call.tmp, scratch::group_norm(all.rows, all.columns)));
  if (!checked) return;

  const MaskScope mask;
  const Run block(block_floats);
  const float share = 1 / static_cast<float>(valid.elements());
  const RowSpace space(scratch, all.rows, true);
  const Floats blocks = scratch.take<float>(all.rows * block_floats);
  const Floats rstd = scratch.take<float>(block_floats);
  const Grid<float> area{scratch.take<float>(all.elements()), all.columns};
  const Grid<float> work{scratch.take<float>(all.elements()), all.columns};
  const auto for_all = [](const Floats& value) { return Grid<float>{value, 0, Grid<float>::Walk::Spread}; };
  const Matrix result{call.dst, all.columns};
  // Only the valid part of `work` is ever written, so a group is summed as one row.
  fill(all, work, 0);
  for (int64_t group = 0; group < groups; ++group) {
    const auto average_work = [&](const Tensor& statistic) {
      const Floats total = space.reduce(Binary::Add, {1, all.elements()}, work);
      space.store({statistic, true}, group, 1, total);
      return total;
    };
    const Grid<float> x = Matrix{call.src, all.columns}.read(group * all.rows, all, area);
    transform(Unary::Muls, valid, work, x, share);
    combine(Binary::Sub, all, area, x, for_all(average_work(call.mean)));
    combine(Binary::Mul, valid, work, area, area);
    transform(Unary::Muls, valid, work, work, share);
    inverse_deviation(block, rstd, average_work(call.variance), blocks, call.epsilon);
    const Grid<float> y = result.place(group * all.rows, area);
    combine(Binary::Mul, all, y, area, for_all(rstd));
    scale_rows(call, space, blocks, group % tiling.g * all.rows, all, y);
    result.commit(group * all.rows, all, y);
  }
}

void layer_norm_grad(const NormGradient& call, const NormShape& shape) {
  const int64_t elements = shape.rows * shape.pitch;
  Call checked("LayerNormGrad");
  check_shape(checked, shape, call.x);
  checked.reads("inputDy", call.dy, elements)
      .reads("inputX", call.x, elements)
      .reads("gamma", call.gamma, shape.columns)
      .reads("the tensor of means", call.mean, shape.rows)
      .reads("the tensor of variances", call.variance, shape.rows)
      .writes("outputPdX", call.dx, elements, InPlace::Allowed)
      .writes("resForGamma", call.normalised, elements, InPlace::Allowed);
  const scratch::Need need = scratch::layer_norm_grad(shape.rows, padded_columns(shape, call.x));
  const Scratch space(checked.scratch(call.tmp, need));
  if (!checked) return;
  const MaskScope mask;
  for_batches(shape.rows, rows_at_a_time(need, space, shape.batch),
              [&](int64_t first, int64_t rows) { differentiate_batch(call, shape, space, first, rows); });
}

void layer_norm_grad_beta(const Tensor& d_gamma, const Tensor& d_beta, const Tensor& normalised, const Tensor& dy,
                          const Tensor& tmp, const NormShape& shape) {
  const Extent row{1, padded_columns(shape, dy)};
  Call checked("LayerNormGradBeta");
  check_shape(checked, shape, dy);
  checked.reads("resForGamma", normalised, shape.rows * shape.pitch)
      .reads("inputDy", dy, shape.rows * shape.pitch)
      .writes("outputPdGamma", d_gamma, shape.columns, InPlace::Allowed)
      .writes("outputPdBeta", d_beta, shape.columns, InPlace::Allowed);
  const scratch::Need need = scratch::layer_norm_grad_beta(shape.rows, row.columns);
  Scratch scratch(checked.scratch(tmp, need));
  if (!checked) return;

  const MaskScope mask;
  const int64_t batch = rows_at_a_time(need, scratch, shape.batch);
  const Floats totals = scratch.take<float>(2 * row.columns);
  const Grid<float> products{scratch.take<float>(batch * row.columns), row.columns};
  const Grid<float> area{scratch.take<float>(batch * row.columns), row.columns};
  Run(2 * row.columns).fill(totals, 0);
  for_batches(shape.rows, batch, [&](int64_t first, int64_t rows) {
    const Extent all{rows, row.columns};
    const auto add_rows = [&](const Floats& total, const Grid<float>& terms) {
      reduce_columns(Binary::Add, all, products.first, terms, products);
      Run(row.columns).add(total, total, products.first);
    };
    const Grid<float> gradient = Matrix{dy, shape.pitch}.read(first, all, area);
    combine(Binary::Mul, all, products, Matrix{normalised, shape.pitch}.read(first, all, products), gradient);
    add_rows(totals, products);
    add_rows(totals[row.columns], gradient);
  });
  Matrix{d_gamma, 0}.write(0, row, {totals, 0});
  Matrix{d_beta, 0}.write(0, row, {totals[row.columns], 0});
}

}  // namespace npusim::api::library
