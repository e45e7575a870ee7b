#include "ascendc/lib/quant.h"

#include "ascendc/lib/grids.h"
#include "ascendc/lib/quant_rules.h"

namespace npusim::api::library {
namespace {

// Multiplies the rows of `values` by `factor`, or adds it: a number, or a row of `Given` from the element `first` on.
// That goes through `area` unless it has the type of the values.
template <class Given, class T>
void apply_to_rows(Binary op, Extent extent, const Grid<T>& values, const Input& factor, int64_t first,
                   const LocalTensor<T>& area) {
  if (!factor.tensor.is_given) {
    if (op == Binary::Add && factor.number == 0) return;
    return transform(op == Binary::Mul ? Unary::Muls : Unary::Adds, extent, values, values,
                     static_cast<T>(factor.number));
  }
  if constexpr (std::is_same_v<Given, T>) {
    combine(op, extent, values, values, {factor.tensor.as<T>()[first], 0});
  } else {
    Run(extent.columns).cast(area, factor.tensor.as<Given>()[first]);
    combine(op, extent, values, values, {area, 0});
  }
}

// The scales as floats. Those in 64 bits are in the lower half.
Floats float_scales(const Tensor& scales, int64_t count, const Floats& area) {
  if (scales.is_float()) return scales.as<float>();
  if (scales.type == DType::Bf16) {
    Run(count).cast(area, scales.as<bfloat16_t>());
  } else {
    pack(Keep::Even, {1, 2 * count}, area, {scales.as<float>(), 0});
  }
  return area;
}

// dst = scale (src + offset) for dense rows that share a row of scales from `first_scale` on, or a number.
template <class From>
void restore_rows(const Quantisation& call, Extent extent, int64_t first, int64_t first_scale, Scratch scratch) {
  const Grid<From> src{call.src.as<From>()[first], extent.columns};
  if (call.dst.type == DType::Fp16) {
    const Grid<half> dst{call.dst.as<half>()[first], extent.columns};
    convert(extent, dst, src);
    apply_to_rows<half>(Binary::Add, extent, dst, call.offset, first_scale, {});
    return apply_to_rows<half>(Binary::Mul, extent, dst, call.scale, first_scale, {});
  }
  const Grid<bfloat16_t> dst{call.dst.as<bfloat16_t>()[first], extent.columns};
  const int64_t capacity = lanes_of<float> * scratch::antiquant(extent.elements(), true).batch(scratch.bytes());
  const Halves narrow = scratch.take<half>(capacity);
  const Floats wide = scratch.take<float>(capacity);
  const Floats factors = scratch.take<float>(capacity);
  for_tiles(extent, capacity, [&](int64_t row, int64_t column, Extent tile) {
    const Grid<float> values{wide, tile.columns};
    convert(tile, Grid<half>{narrow, tile.columns}, src.from(row, column));
    Run(tile.elements()).cast(wide, narrow);
    apply_to_rows<bfloat16_t>(Binary::Add, tile, values, call.offset, first_scale + column, factors);
    apply_to_rows<bfloat16_t>(Binary::Mul, tile, values, call.scale, first_scale + column, factors);
    convert(tile, dst.from(row, column), values);
  });
}

Input number_at(const Input& factors, int64_t index) {
  if (!factors.tensor.is_given) return factors;
  return factors.tensor.type == DType::Fp16 ? Quantisation::number(factors.tensor.as<half>().GetValue(index))
                                            : Quantisation::number(factors.tensor.as<bfloat16_t>().GetValue(index));
}

}  // namespace

void quantise(const Quantisation& call, int64_t count, int64_t channels, int64_t offsets) {
  Call checked("AscendQuant");
  check_channels(checked, call, count, channels, offsets);
  checked.reads("the source", call.src, count)
      .reads("the scale", call.scale.tensor, channels)
      .reads("the offset", call.offset.tensor, offsets)
      .writes("the destination", call.dst, count, InPlace::Allowed, &call.src);
  const scratch::Need need = scratch::quant(count);
  Scratch scratch(checked.scratch(call.tmp, need));
  if (!checked) return;

  const MaskScope mask;
  const Extent extent = channels > 0 ? Extent{count / channels, channels} : Extent{1, count};
  const int64_t capacity = per_block<int8_t> * need.batch(scratch.bytes());
  const Halves work = scratch.take<half>(capacity);
  const Halves factors = scratch.take<half>(capacity);
  with_real_type(call.src, [&]<class T>(T) {
    for_tiles(extent, capacity, [&](int64_t row, int64_t column, Extent tile) {
      const int64_t first = row * extent.columns + column;
      const Grid<half> values{work, tile.columns};
      convert(tile, values, Grid<T>{call.src.as<T>()[first], tile.columns});
      apply_to_rows<T>(Binary::Mul, tile, values, call.scale, column, factors);
      apply_to_rows<T>(Binary::Add, tile, values, call.offset, column, factors);
      Run(tile.elements()).cast(call.dst.as<int8_t>()[first], work);
    });
  });
}

void dequantise(const Quantisation& call, AscendC::DequantParams params, AscendC::DeQuantMode mode) {
  Call checked("AscendDequant");
  const int64_t dst_pitch = check_dequant(checked, call, params, mode);
  if (dst_pitch == 0) return;
  const Extent extent{params.m, params.calCount};
  const scratch::Need need = scratch::dequant(extent.rows, extent.columns);
  Scratch scratch(checked.scratch(call.tmp, need));
  if (!checked) return;

  const MaskScope mask;
  const int64_t batch = need.batch(scratch.bytes());
  const Floats scale_area = scratch.take<float>(extent.columns);
  const Input scale =
      call.scale.tensor.is_given ? Input(float_scales(call.scale.tensor, extent.columns, scale_area)) : call.scale;
  const Grid<float> area{scratch.take<float>(0), round_up(extent.columns, per_block<float>)};
  for_batches(extent.rows, batch, [&](int64_t row, int64_t rows) {
    const Extent tile{rows, extent.columns};
    const Tensor dst = call.dst[row * dst_pitch];
    const Grid<float> values = dst.is_float() ? Grid<float>{dst.as<float>(), dst_pitch} : area;
    convert(tile, values, Grid<int32_t>{call.src.as<int32_t>()[row * params.n], params.n});
    apply_to_rows<float>(Binary::Mul, tile, values, scale, 0, {});
    if (dst.type == DType::Fp16) convert(tile, Grid<half>{dst.as<half>(), dst_pitch}, values);
    if (dst.type == DType::Bf16) convert(tile, Grid<bfloat16_t>{dst.as<bfloat16_t>(), dst_pitch}, values);
  });
}

void antiquantise(const Quantisation& call, int64_t count, int64_t k, bool is_transposed, Extent scale_shape) {
  Call checked("AscendAntiQuant");
  const int64_t groups = check_antiquant(checked, call, count, k, is_transposed, scale_shape);
  const Scratch space(checked.scratch(call.tmp, scratch::antiquant(count, call.dst.type == DType::Bf16)));
  if (!checked) return;

  const MaskScope mask;
  const auto restore = call.src.type == DType::Int4 ? restore_rows<AscendC::int4b_t> : restore_rows<int8_t>;
  if (!call.scale.tensor.is_given) return restore(call, {1, count}, 0, 0, space);
  const int64_t n = count / k;
  const int64_t length = k / groups;
  if (!is_transposed) {
    for (int64_t group = 0; group < groups; ++group) restore(call, {length, n}, group * length * n, group * n, space);
    return;
  }
  state_limit("transposed AscendAntiQuant takes other instructions here than on a chip, so its time is rough",
              Line::here());
  vector_to_scalar();
  for (int64_t run = 0; run < n * groups; ++run) {
    restore({call.dst, call.src, {}, number_at(call.scale, run), number_at(call.offset, run)}, {1, length},
            run * length, 0, space);
  }
  scalar_to_vector();
}

}  // namespace npusim::api::library
