#include "ascendc/lib/formulas/on_tensors.h"

#include <bit>
#include <cmath>

#include "ascendc/lib/formulas/table.h"
#include "ascendc/lib/rows.h"

namespace npusim::api::library {
namespace {

using formulas::sign_flag;
using formulas::unsigned_bits;
using Integers = LocalTensor<int32_t>;

int bits_of_largest_exponent(const Piece<int32_t>& piece) {
  float largest = std::fabs(static_cast<float>(piece.call.y.number));
  if (piece.call.y.tensor.is_given) {
    const MaskScope mask;
    const Floats sizes = piece.temporary(0).ReinterpretCast<float>();
    const Floats result = piece.temporary(1).ReinterpretCast<float>();
    const Grid<float> row{sizes, 0};
    piece.cast(sizes, piece.y);
    piece.abs(sizes, sizes);
    reduce_rows(Binary::Max, {1, piece.n}, result, row, row);
    vector_to_scalar();
    largest = result.GetValue(0);
    scalar_to_vector();
  }
  return std::min<int>(std::bit_width(static_cast<uint64_t>(largest)), 32);
}

}  // namespace

Formula formula_of(const Elementwise& call) { return formulas::formula_of<Run>(call); }

void exclusive_or(const Piece<int16_t>& p) { p.bit_xor(p.out, p.x, p.y, p.temporary(0)); }

// By squaring. A negative exponent gives the quotient's whole part.
void integer_power(const Piece<int32_t>& p) {
  const int exponent_bits = bits_of_largest_exponent(p);
  const Integers base = p.temporary(0);
  const Integers exponent = p.temporary(1);
  const Integers factor = p.temporary(2);
  const auto flag_of_bit = [&](const Integers& flag, const Integers& v, int bit) {
    p.shift_left(unsigned_bits(flag), unsigned_bits(v), 31 - bit);
    sign_flag(p, flag, flag);
  };
  // Under a negative exponent, any base but 1 and -1 counts as 0.
  p.mins(base, p.x, 2);
  p.maxs(base, base, -2);
  flag_of_bit(base, base, 0);
  p.adds(base, base, -1);
  sign_flag(p, factor, p.y);
  p.mul(base, base, factor);
  p.adds(base, base, 1);
  p.mul(base, base, p.x);
  p.muls(exponent, p.y, -1);
  p.max(exponent, exponent, p.y);
  p.fill(p.out, 1);
  for (int bit = 0; bit < exponent_bits; ++bit) {
    // out += out (base - 1) where the bit is set
    flag_of_bit(factor, exponent, bit);
    p.mul(factor, factor, p.out);
    p.sub(p.out, p.out, factor);
    p.mul(factor, factor, base);
    p.add(p.out, p.out, factor);
    p.mul(base, base, base);
  }
}

}  // namespace npusim::api::library
