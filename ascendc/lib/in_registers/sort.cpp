// Sort with a config. The sorting instructions order floats, and keep the order of equal ones. So a radix sort is one
// such sort for each 16 bits of the keys, from the lowest up, with the digits as scores and the places as indices.

#include "ascendc/lib/ascend950/sort.h"

#include <cmath>

#include "ascendc/api/lanes.h"
#include "sim/isa/register_table.h"

namespace npusim::api::library {
namespace {

using namespace lanes;
using Area = AscendC::LocalTensor<float>;

constexpr DType word = DType::Uint32;
constexpr int64_t digit_bits = 16;
constexpr int64_t longest = 8192;  // four of the longest lists that merges of four give and MrgSort takes

// Of each element that `order` names: the low word or the high one, or all of a narrower element.
Register words_of(const Tensor& tensor, Register order, int64_t count, int64_t which = 0) {
  const Predicate valid = first_lanes(bytes_of(word), count);
  if (tensor.width() == 8) return gather(Place(tensor).as(word)[which], order << 1, valid);
  return gather(Place(tensor).as(isa::unsigned_type(tensor.width())), order, valid).as(word);
}

// Where the elements from `first` on stood at the start.
Register order_in(const Area& pairs, int64_t first) {
  const Place place = Place(Tensor(pairs)).as(word)[2 * first];
  return shuffle(Code::Deinterleave, load(place), load(place[lanes_in(word)])).second;
}

void reorder(const Tensor& dst, const Tensor& src, Register order, int64_t first, int64_t count) {
  const Place to = Place(dst)[first].as(isa::unsigned_type(std::min(dst.width(), bytes_of(word))));
  const Register low = words_of(src, order, count);
  if (dst.width() < 8) return store(to, low.as(to.type), count);
  const auto [front, back] = shuffle(Code::Interleave, low, words_of(src, order, count, 1));
  store(to, front, std::min(2 * count, lanes_in(word)));
  store(to[lanes_in(word)], back, 2 * count - lanes_in(word));
}

// The scores of one pass, of which the highest come first.
Register scores_of(const Tensor& src, const AscendC::SortConfig& config, int64_t pass, Register order, int64_t count) {
  Register bits = words_of(src, order, count, pass / 2);
  if (config.type == AscendC::SortType::MERGE_SORT) {
    const Register values = convert(bits.as(src.type), DType::Fp32);
    return config.isDescend ? values : apply(Code::Neg, values);
  }
  const double sign = std::exp2(std::min<int64_t>(bits_of(src.type), bits_of(word)) - 1);
  if (is_floating(src.type)) {  // -0 equals 0, so only what is above it counts as negative
    bits = select(compare(bits, Comparison::Greater, sign), bits ^ (2 * sign - 1), bits | sign);
  } else if (src.type != isa::unsigned_type(src.width()) && (src.width() < 8 || pass >= 2)) {
    bits = bits ^ sign;
  }
  const Register digit = pass % 2 == 0 ? bits & 0xFFFF : bits >> digit_bits;
  return convert((config.isDescend ? digit : digit ^ 0xFFFF).as(DType::Int32), DType::Fp32);
}

}  // namespace

void sort_by_config(const Sorting& call, const AscendC::SortConfig& config) {
  const bool merges = config.type == AscendC::SortType::MERGE_SORT;
  Call checked("Sort");
  checked.within("calCount", call.count, 0, longest)
      .multiple("calCount", call.count, merges ? sorted_run : 1)
      .reads("the source", call.src, call.count)
      .reads("srcIndexTensor", call.src_indices, call.count)
      .writes("the destination", call.dst, call.count)
      .writes("dstIndexTensor", call.dst_indices, call.count);
  for (const Tensor& tensor : {call.dst, call.dst_indices, call.src, call.src_indices})
    checked.aligned("an operand", tensor);
  Area pairs = checked.scratch(call.tmp, scratch::sort_by_config(call.count)).ReinterpretCast<float>();
  if (!checked || call.count == 0) return;
  if (!merges)
    state_limit("RADIX_SORT takes other instructions here than on a chip, so its time is rough", Line::here());

  const int64_t padded = round_up(call.count, sorted_run);
  Area unsorted = pairs[2 * padded];
  for (int64_t pass = 0; pass < (merges ? 1 : ceil_div(bits_of(call.src.type), digit_bits)); ++pass) {
    {
      const lanes::Function function;
      for_pieces(padded, lanes_in(word), [&](int64_t first, int64_t count) {
        const Register order = pass == 0 ? lane_numbers(word) + static_cast<double>(first) : order_in(pairs, first);
        // The padding stays last, below every digit.
        const int64_t given = std::min(count, call.count - first);
        const Register scores = select(first_lanes(bytes_of(word), given),
                                       scores_of(call.src, config, pass, order, given), constant(DType::Fp32, -1));
        store(Place(Tensor(unsorted))[first], scores, count);
        store(Place(Tensor(unsorted)).as(word)[padded + first], order, count);
      });
    }
    const Area sorted = sort_into_pairs(unsorted, pairs, padded);
    if (sorted.region().address.offset != pairs.region().address.offset) std::swap(pairs, unsorted);
  }

  const lanes::Function function;
  for_pieces(call.count, lanes_in(word), [&](int64_t first, int64_t count) {
    const Register order = order_in(pairs, first);
    reorder(call.dst, call.src, order, first, count);
    if (call.src_indices.is_given) {
      reorder(call.dst_indices, call.src_indices, order, first, count);
    } else if (call.dst_indices.is_given) {
      store(Place(call.dst_indices)[first], order, count);
    }
  });
}

}  // namespace npusim::api::library
