#include "ascendc/lib/reduce.h"

#include "ascendc/lib/rows.h"

namespace npusim::api::library {
namespace {

constexpr Binary reducer_ops[] = {Binary::Add, Binary::Add, Binary::Max, Binary::Min,
                                  Binary::Mul, Binary::Max, Binary::Min};

// No instruction multiplies a repeat's lanes, so the even ones are multiplied by the odd ones until one is left.
void multiply_rows(Extent extent, const Floats& dst, const Grid<float>& src, Scratch scratch) {
  constexpr int64_t lanes = lanes_of<float>;
  const int64_t batch = block_floats * scratch::multiply_rows(extent.rows).batch(scratch.bytes());
  const Floats factors = scratch.take<float>(batch * lanes);
  const Floats even = scratch.take<float>(batch * lanes / 2);
  const Floats odd = scratch.take<float>(batch * lanes / 2);
  for_batches(extent.rows, batch, [&](int64_t first, int64_t rows) {
    Run(rows * lanes).fill(factors, 1);
    fold_into(Binary::Mul, {rows, extent.columns}, {factors, lanes}, src.from(first));
    for (int64_t left = rows * lanes; left > rows; left /= 2) {
      pack(Keep::Even, {1, left}, even, {factors, 0});
      pack(Keep::Odd, {1, left}, odd, {factors, 0});
      Run(left / 2).mul(left / 2 == rows ? dst[first] : factors, even, odd);
    }
  });
}

template <class T>
void reduce_matrix(Binary op, bool along_rows, Extent extent, const LocalTensor<T>& dst, const Grid<T>& src,
                   int64_t batch, const LocalTensor<T>& spare) {
  if (batch == 0)
    return along_rows ? reduce_rows(op, extent, dst, src, src) : reduce_columns(op, extent, dst, src, src);
  if (along_rows) {
    return for_batches(extent.rows, batch, [&](int64_t first, int64_t rows) {
      reduce_rows(op, {rows, extent.columns}, dst[first], src.from(first), {spare, lanes_of<T>});
    });
  }
  const int64_t pitch = batch * per_block<T>;
  for_batches(extent.columns, pitch, [&](int64_t first, int64_t columns) {
    reduce_columns(op, {extent.rows, columns}, dst[first], src.from(0, first), {spare, pitch});
  });
}

// As a tree: each row's repeats are summed, and then those sums.
template <class T>
void sum_as_tree(Extent extent, const LocalTensor<T>& dst, const Grid<T>& src, Scratch scratch) {
  constexpr int64_t lanes = lanes_of<T>;
  if (extent.columns <= lanes) return reduce_short_rows(Binary::Add, extent, dst, src);
  const int64_t whole = extent.columns / lanes;
  const int64_t parts = ceil_div(extent.columns, lanes);
  const int64_t batch = scratch::sum(extent.rows, extent.columns, sizeof(T)).batch(scratch.bytes());
  const int64_t pitch = round_up(parts, per_block<T>);
  const Grid<T> sums{scratch.take<T>(batch * pitch), pitch};
  for_batches(extent.rows, batch, [&](int64_t first, int64_t rows) {
    for (int64_t row = 0; row < rows; ++row) {
      reduce_short_rows(Binary::Add, {whole, lanes}, sums.at(row, 0), {src.at(first + row, 0), lanes});
      if (parts == whole) continue;
      reduce_short_rows(Binary::Add, {1, extent.columns % lanes}, sums.at(row, whole),
                        {src.at(first + row, whole * lanes), 0});
    }
    sum_as_tree({rows, parts}, dst[first], sums, scratch);
  });
}

void mean_in_float(Extent extent, const Halves& dst, const Grid<half>& src, Scratch scratch) {
  constexpr int64_t batch = per_block<half>;
  const Floats sums = scratch.take<float>(batch);
  const Floats row = scratch.take<float>(extent.columns);
  for_batches(extent.rows, batch, [&](int64_t first, Run rows) {
    for (int64_t i = 0; i < rows.n; ++i) {
      Run(extent.columns).cast(row, src.at(first + i, 0));
      sum_as_tree({1, extent.columns}, sums[i], {row, 0}, scratch);
    }
    rows.muls(sums, sums, 1 / static_cast<float>(extent.columns));
    rows.cast(dst[first], sums);
  });
}

// Makes each of the dense `rows` the sum of those up to it. Sklansky's way adds a block's last row to all of the next.
void accumulate(Extent extent, const Grid<float>& rows, AscendC::CumSumAlgorithm algorithm) {
  if (algorithm == AscendC::CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE) {
    for (int64_t row = 1; row < extent.rows; ++row) {
      Run(extent.columns).add(rows.at(row, 0), rows.at(row - 1, 0), rows.at(row, 0));
    }
    return;
  }
  for (int64_t span = 1; span < extent.rows; span *= 2) {
    for (int64_t row = span; row < extent.rows; row += 2 * span) {
      combine(Binary::Add, {std::min(span, extent.rows - row), extent.columns}, rows.from(row), rows.from(row),
              {rows.at(row - 1, 0), 0});
    }
  }
}

}  // namespace

void reduce_by_pattern(const PatternReduction& call) {
  const Binary op = reducer_ops[index_of(call.reducer)];
  const Extent extent = call.extent;
  const int64_t width = call.src.width();
  const int64_t pitch = round_up(extent.columns, block_bytes / width);
  const int64_t results = call.along_rows ? extent.rows : extent.columns;
  const bool multiplies_lanes = op == Binary::Mul && call.along_rows;
  Call checked(reducer_names[index_of(call.reducer)]);
  checked.within("srcShape[0]", extent.rows, 1)
      .within("srcShape[1]", extent.columns, 1)
      .require(call.is_padded || pitch == extent.columns,
               "on Atlas A2, srcInnerPad must be true, and rows padded to 32 B")
      .reads("the source", call.src, extent.rows * pitch)
      .writes("the destination", call.dst, results, InPlace::Works);
  const scratch::Need need = width == 1         ? scratch::reduce_bytes(extent.rows, extent.columns, call.along_rows)
                             : multiplies_lanes ? scratch::multiply_rows(extent.rows)
                             : call.along_rows
                                 ? scratch::reduce_rows(extent.rows, extent.columns, width, call.is_reused)
                                 : scratch::reduce_columns(extent.rows, extent.columns, width, call.is_reused);
  Scratch scratch(checked.scratch(call.tmp, need));
  if (!checked) return;

  const MaskScope mask;
  if (multiplies_lanes) return multiply_rows(extent, call.dst.as<float>(), {call.src.as<float>(), pitch}, scratch);
  if (width == 1) {
    const Halves found = scratch.take<half>(results);
    const Grid<half> rows{scratch.take<half>(0), round_up(extent.columns, per_block<half>)};
    convert(extent, rows, Grid<uint8_t>{call.src.as<uint8_t>(), pitch});
    reduce_matrix(op, call.along_rows, extent, found, rows, 0, {});
    return Run(results).cast(call.dst.as<uint8_t>(), found);
  }
  with_real_type(call.src, [&]<class T>(T) {
    const int64_t batch = need.least() == 0 ? 0 : need.batch(scratch.bytes());
    reduce_matrix(op, call.along_rows, extent, call.dst.as<T>(), {call.src.as<T>(), pitch}, batch, scratch.take<T>(0));
  });
  if (call.reducer != Reducer::Mean) return;
  const auto terms = static_cast<float>(call.along_rows ? extent.columns : extent.rows);
  Run(results).muls(call.dst.as<float>(), call.dst.as<float>(), 1 / terms);
}

void sum_rows(Reducer reducer, const Tensor& dst, const Tensor& src, const Tensor& tmp,
              const AscendC::SumParams& params, bool sums_in_float) {
  const Extent extent{params.outter, params.n};
  Call checked(reducer == Reducer::Sum ? "Sum" : "Mean");
  check_row_sums(checked, dst, src, params);
  const Scratch space(checked.scratch(tmp, sums_in_float ? scratch::widened_mean(extent.columns)
                                                         : scratch::sum(extent.rows, extent.columns, src.width())));
  if (!checked || extent.rows == 0) return;
  const MaskScope mask;
  if (sums_in_float) return mean_in_float(extent, dst.as<half>(), {src.as<half>(), params.inner}, space);
  with_real_type(src, [&]<class T>(T) {
    sum_as_tree(extent, dst.as<T>(), {src.as<T>(), params.inner}, space);
    if (reducer == Reducer::Mean)
      Run(extent.rows).muls(dst.as<T>(), dst.as<T>(), 1 / static_cast<float>(extent.columns));
  });
}

void xor_sum(const Tensor& dst, const Tensor& left, const Tensor& right, const Tensor& tmp, int64_t count) {
  constexpr int64_t lanes = lanes_of<float>;
  Call checked("ReduceXorSum");
  checked.within("the count", count, 1)
      .reads("the source", left, count)
      .reads("the second source", right, count)
      .writes("the destination", dst, 1);
  const scratch::Need need = scratch::xor_sum(count);
  Scratch scratch(checked.scratch(tmp, need));
  if (!checked) return;

  const MaskScope mask;
  const int64_t pitch = need.batch(scratch.bytes()) * lanes;
  const Grid<float> partial{scratch.take<float>(lanes), lanes};
  const auto both = scratch.take<int16_t>(pitch);
  const auto either = scratch.take<int16_t>(pitch);
  const Floats terms = scratch.take<float>(pitch);
  Run(lanes).fill(partial.first, 0);
  for_batches(count, pitch, [&](int64_t first, Run run) {
    run.bit_xor(either, left.as<int16_t>()[first], right.as<int16_t>()[first], both);
    run.cast(terms, either);
    fold_into(Binary::Add, {1, run.n}, partial, {terms, 0});
  });
  reduce_short_rows(Binary::Add, {1, lanes}, terms, partial);
  Run(1).cast(dst.as<int16_t>(), terms);
}

void cumulative_sum(const Tensor& dst, const Tensor& last_row, const Tensor& src, const Tensor& tmp, Extent extent,
                    const AscendC::CumSumConfig& config) {
  constexpr int64_t side = 16;
  Call checked("CumSum");
  checked.within("outter", extent.rows, 1)
      .within("inner", extent.columns, 1)
      .multiple("inner", extent.columns, block_bytes / src.width())
      .reads("the source", src, extent.elements())
      .writes("the destination", dst, extent.elements(), InPlace::Allowed)
      .writes("lastRowTensor", last_row, config.outputLastRow ? extent.columns : 0, InPlace::Allowed);
  const scratch::Need need = scratch::cumulative_sum(extent.rows, extent.columns, src.width(), config.isLastAxis);
  Scratch scratch(checked.scratch(tmp, need));
  if (!checked) return;

  const MaskScope mask;
  const int64_t batch = need.least() == 0 ? extent.columns : side * need.batch(scratch.bytes());
  with_real_type(src, [&]<class T>(T) {
    const Grid<T> from{src.as<T>(), extent.columns};
    const Grid<T> to{dst.as<T>(), extent.columns};
    if (config.isLastAxis) {
      const int64_t pitch = round_up(extent.columns, side);
      const Grid<float> rows{scratch.take<float>(batch * pitch), pitch};
      const Floats turned = scratch.take<float>(batch * pitch);
      for_batches(extent.rows, batch, [&](int64_t first, int64_t count) {
        const Grid<float> columns{turned, round_up(count, side)};
        convert({count, extent.columns}, rows, from.from(first));
        transpose_matrix({columns.pitch, pitch}, columns, rows);
        accumulate({extent.columns, count}, columns, config.algorithm);
        transpose_matrix({pitch, columns.pitch}, rows, columns);
        convert({count, extent.columns}, to.from(first), rows);
      });
    } else {
      for_batches(extent.columns, batch, [&](int64_t first, int64_t count) {
        const Matrix result{dst[first], extent.columns};
        const Grid<float> rows = result.place(0, {scratch.take<float>(0), batch});
        convert({extent.rows, count}, rows, from.from(0, first));
        accumulate({extent.rows, count}, rows, config.algorithm);
        result.commit(0, {extent.rows, count}, rows);
      });
    }
    if (config.outputLastRow) convert({1, extent.columns}, Grid<T>{last_row.as<T>(), 0}, to.from(extent.rows - 1));
  });
}

}  // namespace npusim::api::library
