// Philox 4x32 (Salmon and others, 2011). Each lane has a counter of its own, which gives four numbers.

#include <array>

#include "ascendc/api/lanes.h"
#include "ascendc/lib/ascend950/shapes.h"

namespace npusim::api::library {
namespace {

using namespace lanes;

constexpr DType word = DType::Uint32;
constexpr int64_t words = 4;
using Words = std::array<Register, words>;

Words advanced(const AscendC::PhiloxCounter& counter, Register steps) {
  Words sum;
  for (int64_t i = 0; i < words; ++i) {
    sum[i] = steps + counter[i];
    if (i + 1 < words) steps = select(compare(sum[i], Comparison::Less, steps), constant(word, 1), constant(word, 0));
  }
  return sum;
}

Words scrambled(Words state, const AscendC::PhiloxKey& key, int rounds) {
  for (uint32_t round = 0; std::cmp_less(round, rounds); ++round) {
    const auto [low0, high0] = multiply_wide(state[0], filled(word, 0xD2511F53));
    const auto [low2, high2] = multiply_wide(state[2], filled(word, 0xCD9E8D57));
    state = {high2 ^ state[1] ^ (key[0] + round * 0x9E3779B9), low2, high0 ^ state[3] ^ (key[1] + round * 0xBB67AE85),
             low0};
  }
  return state;
}

// Each lane's four words, side by side.
Words in_order(const Words& state) {
  const auto [even_front, even_back] = shuffle(Code::Interleave, state[0], state[2]);
  const auto [odd_front, odd_back] = shuffle(Code::Interleave, state[1], state[3]);
  const auto [first, second] = shuffle(Code::Interleave, even_front, odd_front);
  const auto [third, fourth] = shuffle(Code::Interleave, even_back, odd_back);
  return {first, second, third, fourth};
}

// The bits become the fraction of a number from 1 to 2.
Register below_one(Register bits) { return ((bits & 0x7FFFFF) | 0x3F800000).as(DType::Fp32) - 1; }

}  // namespace

void philox(const Tensor& dst, const AscendC::PhiloxKey& key, const AscendC::PhiloxCounter& counter, int rounds,
            const AscendC::PhiloxRandomParams& shape) {
  const bool has_gaps = shape.row > 1 && shape.stride != shape.column;
  Call checked("PhiloxRandom");
  checked.within("row", shape.row, 1).within("the count, or column,", shape.column, 1);
  if (shape.row > 1) {
    checked.multiple("column", shape.column, words)
        .multiple("stride", shape.stride, words)
        .within("stride", shape.stride, shape.column, UINT32_MAX);
  }
  if (!checked) return;
  const int64_t count = int64_t{shape.row} * shape.column;
  if (!checked.writes("the destination", dst, count).aligned("the destination", dst)) return;
  const int64_t lanes = lanes_in(word);
  const lanes::Function function;
  for_pieces(count, words * lanes, [&](int64_t first, int64_t some) {
    const int64_t done = first / words;
    const int64_t in_row = shape.column / words;
    const int64_t skipped = (shape.stride - shape.column) / words;
    Register steps = lane_numbers(word) + static_cast<double>(done);
    if (has_gaps) steps = steps + steps / static_cast<double>(in_row) * static_cast<double>(skipped);
    const Words numbers = in_order(scrambled(advanced(counter, steps), key, rounds));
    for (int64_t i = 0; i * lanes < some; ++i) {
      store(Place(dst)[first + i * lanes], dst.is_float() ? below_one(numbers[i]) : numbers[i].as(dst.type),
            std::min(lanes, some - i * lanes));
    }
  });
}

}  // namespace npusim::api::library
