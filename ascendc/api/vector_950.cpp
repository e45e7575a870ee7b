// The vector functions behind Ascend 950's memory calls that move elements between lanes.

#include "ascendc/api/vector_950.h"

#include "ascendc/api/core_state.h"
#include "ascendc/api/folding.h"
#include "ascendc/api/vector_reduce.h"

namespace npusim::api {
namespace {

// The elements of a call with a count, or with a mask and repeats that lie `pitch` elements apart.
struct Walk {
  isa::VectorMask mask;
  int64_t repeats;
  int64_t pitch;
  Bytes width;

  lanes::Predicate lanes_of(int64_t repeat) const {
    return mask.is_counter ? lanes::first_lanes(width, static_cast<int64_t>(mask.low) - repeat * repeat_bytes / width)
                           : lanes::chosen_lanes(width);
  }
};

std::optional<Walk> walk_of(const char* name, const Lanes& lanes, DType type, Bytes width, int64_t stride, Line line) {
  const bool counts = lanes.kind == Lanes::Kind::Count;
  const std::optional<isa::VectorMask> mask =
      counts ? isa::VectorMask::counter(lanes.mask.low) : take_mask(name, lanes, type, line);
  if (!mask) return std::nullopt;
  const int64_t step = repeat_bytes / width;
  return Walk{*mask, mask->is_counter ? ceil_div(static_cast<int64_t>(mask->low), step) : lanes.repeats,
              counts ? step : stride * block_bytes / bytes_of(type), width};
}

// Each lane keeps its extreme and where it found it. Of equal ones the first wins, and a NaN wins over all.
void find_extreme_in_registers(const Reduction& reduction, const Walk& walk) {
  using namespace lanes;
  const bool is_max = reduction.code == isa::VectorCode::WholeMax;
  const Place src{reduction.src.address.offset, reduction.src.type};
  const Place dst{reduction.dst.address.offset, reduction.dst.type};
  const DType index_type = walk.width == 2 ? DType::Uint16 : (walk.width == 4 ? DType::Uint32 : DType::Uint64);
  Register best = load(src);
  Register where = reduction.with_index ? lane_numbers(index_type) : Register{};
  for_passes(walk.repeats - 1, [&](int64_t pass) {
    const int64_t first = (pass + 1) * walk.pitch;
    const Predicate on = walk.mask.is_counter ? walk.lanes_of(pass + 1) : Predicate{};
    const Register next = select(on, apply(is_max ? Code::Max : Code::Min, best, load(src[first])), best);
    if (reduction.with_index) {
      const Predicate changes = compare(next.as(index_type), Comparison::NotEqual, best.as(index_type));
      where = select(changes, lane_numbers(index_type) + static_cast<double>(first), where);
    }
    best = next;
  });
  const Register extreme = reduce(is_max ? Code::Largest : Code::Smallest, best, walk.lanes_of(0));
  store(dst, extreme, 1);
  if (!reduction.with_index) return;
  const Predicate holds = combine(Code::Or, compare(best, Comparison::Equal, spread_first(extreme)),
                                  compare(best, Comparison::NotEqual, best));
  store(dst[1].as(index_type), reduce(Code::Smallest, where, combine(Code::And, holds, walk.lanes_of(0))), 1);
}

}  // namespace

void reduce_all_in_registers(const Reduction& reduction, const Lanes& given, Line line) {
  using namespace lanes;
  const DType type = reduction.src.type;
  const bool is_sum = reduction.code == isa::VectorCode::WholeSum;
  const char* name = is_sum ? "ReduceSum" : (reduction.code == isa::VectorCode::WholeMax ? "ReduceMax" : "ReduceMin");
  const Tensor src(reduction.src);
  const Tensor dst(reduction.dst);
  library::Call checked(name);
  checked.require(bits_of(type) >= 16 && type != DType::Bf16, "it takes no 8-bit type, and no bfloat16_t")
      .reads("the source", src, given.kind == Lanes::Kind::Count ? static_cast<int64_t>(given.mask.low) : 1)
      .aligned("the source", src);
  if (!checked || !library::Call(name).writes("the destination", dst, reduction.with_index ? 2 : 1)) return;
  const std::optional<Walk> walk = walk_of(name, given, type, bytes_of(type), reduction.src_repeat_stride, line);
  if (!walk) return;
  const Function function(line);
  if (!is_sum) return find_extreme_in_registers(reduction, *walk);
  const auto piece = [&](int64_t first, int64_t /*count*/) { return load(Place(src)[first]); };
  store(dst, reduce_pieces(Code::Add, type, static_cast<int64_t>(walk->mask.low), piece), 1);
}

void interleave(const library::Tensor (&dst)[2], const library::Tensor (&src)[2], int64_t count, bool is_inverse) {
  using namespace lanes;
  const bool is_joined = !src[1].is_given;
  library::Call checked(is_inverse ? "DeInterleave" : "Interleave");
  checked.within("the count", count, 0)
      .multiple("the count", count, is_joined ? 1 : 2)
      .reads("the source", src[0], is_joined ? 2 * count : count)
      .reads("the second source", src[1], count)
      .writes("the destination", dst[0], count)
      .writes("the second destination", dst[1], count);
  for (const Tensor& tensor : {src[0], src[1], dst[0], dst[1]}) checked.aligned("an operand", tensor);
  if (!checked) return;
  const Function function;
  const int64_t step = lanes_in(dst[0].type);
  const int64_t share = is_joined ? count : count / 2;  // of the pairs, for each of the tensors that hold them
  for (int64_t part = 0; part < (is_joined ? 1 : 2); ++part) {
    for_pieces(share, step, [&](int64_t first, int64_t pairs) {
      const Place mixed = Place(is_inverse ? src[part] : dst[part])[2 * first];
      const auto apart = [&](const Tensor& tensor) { return Place(tensor)[part * share + first]; };
      if (is_inverse) {
        const Register front = load(mixed);
        const auto [even, odd] = shuffle(Code::Deinterleave, front, 2 * pairs > step ? load(mixed[step]) : front);
        store(apart(dst[0]), even, pairs);
        store(apart(dst[1]), odd, pairs);
      } else {
        const auto [front, back] = shuffle(Code::Interleave, load(apart(src[0])), load(apart(src[1])));
        store(mixed, front, std::min(step, 2 * pairs));
        store(mixed[step], back, 2 * pairs - step);
      }
    });
  }
}

void scatter(const library::Tensor& dst, const library::Tensor& src, const library::Tensor& offsets, uint32_t base,
             const Lanes& given, uint32_t src_repeat_stride) {
  using namespace lanes;
  const Bytes element = src.width();
  const Bytes width = std::max<Bytes>(element, 2);
  const int64_t count = given.kind == Lanes::Kind::Count ? static_cast<int64_t>(given.mask.low) : 1;
  library::Call checked("Scatter");
  checked.multiple("dstBaseAddr", base, element)
      .reads("the source", src, count)
      .reads("the tensor of offsets", offsets, count)
      .writes("the destination", dst, 1);
  for (const Tensor& tensor : {dst, src, offsets}) checked.aligned("an operand", tensor);
  const std::optional<Walk> walk =
      checked ? walk_of("Scatter", given, src.type, width, src_repeat_stride, Line::here()) : std::nullopt;
  if (!walk) return;
  const Function function;
  const auto indices_at = [&](int64_t first) {
    return load(Place(offsets)[first], std::max<Bytes>(width, 4)) >> std::countr_zero(static_cast<uint64_t>(element));
  };
  for_passes(walk->repeats, [&](int64_t repeat) {
    const int64_t first = repeat * repeat_bytes / width;
    Register indices = indices_at(first);
    if (width == 2) {
      const Register later = indices_at(first + lanes_in(DType::Uint32));
      indices = shuffle(Code::Deinterleave, {indices.tag, DType::Uint16, 2}, {later.tag, DType::Uint16, 2}).first;
    }
    lanes::scatter({Place(dst).offset + base, dst.type}, load(Place(src)[repeat * walk->pitch], width), indices,
                   walk->lanes_of(repeat));
  });
}

}  // namespace npusim::api
