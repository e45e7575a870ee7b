#include <algorithm>
#include <span>

#include "sim/units/numbers/arithmetic.h"
#include "sim/units/unit_effects.h"
#include "sim/units/vector/repeat.h"

namespace npusim::effects {
namespace {

using isa::Rounding;

void read_doubles(const isa::VectorOp& op, const Repeat& repeat, Lanes<double>& values) {
  if (holds_floats(op.src_type)) {
    Lanes<float> floats;
    repeat.read(op.src0, op.src_type, floats.data());
    std::copy_n(floats.begin(), repeat.span(), values.begin());
  } else {
    Lanes<std::int64_t> integers;
    repeat.read(op.src0, op.src_type, integers.data());
    std::transform(integers.begin(), integers.begin() + repeat.span(), values.begin(), to_sticky_double);
  }
}

void cast_to_integers(const isa::VectorOp& op, const Repeat& repeat, Rounding rounding) {
  Lanes<std::int64_t> results;
  if (is_floating(op.src_type)) {
    Lanes<float> values;
    repeat.read(op.src0, op.src_type, values.data());
    const IntegerRange range = range_of(op.dst_type);
    for (std::int64_t i = 0; i < repeat.span(); ++i)
      results[i] = to_integer(round_to_whole(values[i], rounding), range, op.saturation.casts);
  } else {
    repeat.read(op.src0, op.src_type, results.data());
    if (op.saturation.casts) saturate_integers(op.dst_type, results.data(), repeat.span(), true);
  }
  repeat.write(op.dst, op.dst_type, results.data());
}

void cast_to_narrow_floats(const isa::VectorOp& op, const Repeat& repeat, Rounding rounding) {
  const bool keeps_nan = op.saturation.keeps_fp8_nan && op.dst_type != DType::HiFloat8;
  Lanes<float> values;
  repeat.read(op.src0, op.src_type, values.data());
  for (float& value : std::span(values.data(), repeat.span())) {
    if (saturates_floats(op) && !(keeps_nan && std::isnan(value))) saturate_floats(op.dst_type, &value, 1);
    value =
        rounding == Rounding::Hybrid ? round_hybrid(value, op.src_type) : round_to_type(value, op.dst_type, rounding);
  }
  repeat.write(op.dst, op.dst_type, values.data());
}

void cast_to_floats(const isa::VectorOp& op, const Repeat& repeat, Rounding rounding) {
  const bool is_scaled = op.src_type == DType::Int32 && op.dst_type == DType::Fp16;
  const bool is_to_whole = op.src_type == op.dst_type;
  const bool is_nearest = rounding == Rounding::None || rounding == Rounding::NearestEven;
  Lanes<float> results;
  if (is_nearest && !is_scaled && !is_to_whole) {
    repeat.read(op.src0, op.src_type, results.data());
  } else {
    Lanes<double> values;
    read_doubles(op, repeat, values);
    const double scale = is_scaled ? scalar_of<float>(op, DType::Fp16) : 1;
    for (std::int64_t i = 0; i < repeat.span(); ++i) {
      results[i] = is_to_whole ? static_cast<float>(round_to_whole(values[i], rounding) + 0.0)  // never -0
                               : round_to_type(values[i] * scale, op.dst_type, is_scaled ? Rounding::None : rounding);
    }
  }
  if (saturates_floats(op)) saturate_floats(op.dst_type, results.data(), repeat.span());
  repeat.write(op.dst, op.dst_type, results.data());
}

}  // namespace

void apply_cast(const isa::VectorOp& op, Byte* ub) {
  const auto cast = is_floating(op.dst_type)       ? cast_to_floats
                    : is_narrow_float(op.dst_type) ? cast_to_narrow_floats
                                                   : cast_to_integers;
  Repeats(op, ub).for_each([&](const Repeat& repeat) { cast(op, repeat, static_cast<Rounding>(op.mode)); });
}

}  // namespace npusim::effects
