#include "ascendc/api/vector_reduce.h"

#include <algorithm>
#include <span>

#include "ascendc/api/core_state.h"

namespace npusim::api {
namespace {

using AscendC::ReduceOrder;

constexpr int64_t max_repeats = 255;

// The accumulator adds up the repeats, and the scalar unit stores it.
void sum_by_accumulator(const Reduction& reduction, const Lanes& lanes, Line line) {
  reduce(reduction.code, reduction.dst, reduction.src, lanes, 0, {}, line);
  write_scalar(reduction.dst.address, bytes_of(reduction.dst.type), read_accumulator(line), line);
}

// One pass: a result for each repeat, side by side at `dst`. Returns how many there are.
int64_t reduce_repeats(isa::VectorCode code, const Operand& dst, const Operand& src, const Lanes& lanes,
                       uint32_t src_stride, ReduceOrder order, Line line) {
  if (lanes.kind != Lanes::Kind::Masked) {
    reduce(code, dst, src, lanes, 1, {}, line, order);
    return ceil_div(static_cast<int64_t>(lanes.mask.low), repeat_bytes / bytes_of(src.type));
  }
  for (int64_t done = 0; done < lanes.repeats; done += max_repeats) {
    reduce(code, element_at(dst, done * (order == ReduceOrder::ORDER_ONLY_VALUE ? 1 : 2)),
           {src.address + done * src_stride * block_bytes, src.type},
           Lanes::repeated(lanes.mask, std::min(max_repeats, lanes.repeats - done)), 1, {1, src_stride}, line, order);
  }
  return lanes.repeats;
}

// The repeats' sums go to the work tensor, and are summed there again until one is left.
void sum_by_tree(const Reduction& reduction, const Lanes& lanes, Line line) {
  constexpr ReduceOrder order = ReduceOrder::ORDER_ONLY_VALUE;
  const int64_t per_repeat = repeat_bytes / bytes_of(reduction.src.type);
  const bool is_short = lanes.kind == Lanes::Kind::Masked && lanes.repeats == 1;
  int64_t sums = reduce_repeats(reduction.code, is_short ? reduction.dst : reduction.work, reduction.src, lanes,
                                reduction.src_repeat_stride, order, line);
  while (sums > 1) {
    barrier(Pipe::Vector, line);
    sums = reduce_repeats(reduction.code, sums <= per_repeat ? reduction.dst : reduction.work, reduction.work,
                          Lanes::first(sums), 0, order, line);
  }
}

// Ascend 950 sums 64-bit types, and up to four registers of the others, without the work tensor.
bool adds_registers_first(DType type, const Lanes& lanes) {
  return lanes.kind == Lanes::Kind::Count &&
         (bits_of(type) == 64 || lanes.mask.low * bytes_of(type) <= 4 * repeat_bytes);
}

// A later pass over (value, index) pairs, of which only the values take part.
int64_t reduce_pairs(isa::VectorCode code, const Operand& dst, const Operand& src, int64_t pairs, Line line) {
  constexpr ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX;
  constexpr uint64_t even = 0x5555555555555555;
  const int64_t lanes = repeat_bytes / bytes_of(src.type);
  const int64_t whole = 2 * pairs / lanes;
  const uint64_t all[2] = {even, even};
  reduce_repeats(code, dst, src, Lanes::repeated(all, whole), blocks_per_repeat, order, line);
  const isa::VectorMask rest = isa::VectorMask::leading(2 * pairs % lanes);
  if (rest.low == 0) return whole;
  const uint64_t tail[2] = {even & rest.low, even & rest.high};
  if (whole > 0) barrier(Pipe::Vector, line);
  reduce_repeats(code, element_at(dst, 2 * whole), element_at(src, whole * lanes), Lanes::repeated(tail, 1),
                 blocks_per_repeat, order, line);
  return whole + 1;
}

// Each pass gives an index within one repeat of the pass before, so the scalar unit walks back through them.
void trace_index(const Reduction& reduction, std::span<const Operand> passes, Line line) {
  const auto width = static_cast<uint32_t>(bytes_of(reduction.dst.type));
  const int64_t lanes = repeat_bytes / width;
  const int64_t first_pitch = reduction.src_repeat_stride * block_bytes / width;
  const uint64_t value = read_scalar(passes.back().address, width, line);
  int64_t result = 0;
  for (std::size_t pass = passes.size(); pass-- > 0;) {
    const auto lane = static_cast<int64_t>(read_scalar(element_at(passes[pass], 2 * result + 1).address, width, line));
    result = pass == 0 ? result * first_pitch + lane : (result * lanes + lane) / 2;
  }
  write_scalar(reduction.dst.address, width, value, line);
  write_scalar(element_at(reduction.dst, 1).address, width, result, line);
}

// The first pass leaves a value and an index for each repeat in the work tensor, and later ones follow it there.
void find_extreme_and_index(const Reduction& reduction, const Lanes& lanes, Line line) {
  const Bytes pair_bytes = bytes_of(reduction.src.type, 2);
  std::array<Operand, 8> passes{reduction.work};
  std::size_t count = 1;
  int64_t pairs = reduce_repeats(reduction.code, passes[0], reduction.src, lanes, reduction.src_repeat_stride,
                                 ReduceOrder::ORDER_VALUE_INDEX, line);
  for (; pairs > 1 && count < passes.size(); ++count) {
    const Operand& src = passes[count - 1];
    passes[count] = {src.address + round_up(pairs * pair_bytes, block_bytes), src.type};
    barrier(Pipe::Vector, line);
    pairs = reduce_pairs(reduction.code, passes[count], src, pairs, line);
  }
  trace_index(reduction, std::span(passes.data(), count), line);
}

// Several repeats take three passes at least. The scalar unit waits for the last, and fetches its result.
uint64_t extreme_of(const Reduction& reduction, const Operand& src, const Lanes& lanes, Line line) {
  constexpr int least_passes = 3;
  const Operand& work = reduction.work;
  int64_t pairs = reduce_repeats(reduction.code, work, src, lanes, reduction.src_repeat_stride,
                                 ReduceOrder::ORDER_VALUE_INDEX, line);
  for (int passes = pairs == 1 ? least_passes : 1; pairs > 1 || passes < least_passes; ++passes) {
    barrier(Pipe::Vector, line);
    pairs = reduce_pairs(reduction.code, work, work, pairs, line);
  }
  return read_scalar(work.address, bytes_of(work.type), line);
}

// A count's last, partial repeat is reduced apart from the whole ones, and then the two results together.
void find_extreme(const Reduction& reduction, const Lanes& lanes, Line line) {
  const auto width = static_cast<uint32_t>(bytes_of(reduction.src.type));
  const int64_t per_repeat = repeat_bytes / width;
  const int64_t count = lanes.kind == Lanes::Kind::Count ? static_cast<int64_t>(lanes.mask.low) : 0;
  const int64_t tail = count > per_repeat ? count % per_repeat : 0;
  uint64_t value = extreme_of(reduction, reduction.src, tail > 0 ? Lanes::first(count - tail) : lanes, line);
  if (tail > 0) {
    const uint64_t of_tail = extreme_of(reduction, element_at(reduction.src, count - tail), Lanes::first(tail), line);
    write_scalar(reduction.work.address, width, value, line);
    write_scalar(element_at(reduction.work, 1).address, width, of_tail, line);
    value = extreme_of(reduction, reduction.work, Lanes::first(2), line);
  }
  write_scalar(reduction.dst.address, width, value, line);
}

}  // namespace

void reduce_all(const Reduction& reduction, const Lanes& lanes, Line line) {
  CoreState& core = state();
  if (core.skips(CoreKind::Vector) || !core.fits("repeatTimes", lanes.repeats, UINT16_MAX, line)) return;
  const bool is_masked = lanes.kind == Lanes::Kind::Masked;
  const bool is_sum = reduction.code == isa::VectorCode::WholeSum;
  if (lanes.repeats == 0 || (lanes.kind != Lanes::Kind::Register && lanes.mask.words == nullptr && lanes.mask.low == 0))
    return;
  if (has_vector_functions()) {
    if (!is_sum || adds_registers_first(reduction.src.type, lanes))
      return reduce_all_in_registers(reduction, lanes, line);
  } else if (is_sum && !is_masked) {
    return sum_by_accumulator(reduction, lanes, line);
  }
  if (is_sum) {
    sum_by_tree(reduction, lanes, line);
  } else if (reduction.with_index) {
    find_extreme_and_index(reduction, lanes, line);
  } else {
    find_extreme(reduction, lanes, line);
  }
  core.mask = {};
}

uint64_t read_extreme(Line line) { return state().fetch(isa::ReadRegister{isa::ResultRegister::Extreme}, line); }

uint64_t read_accumulator(Line line) {
  return state().fetch(isa::ReadRegister{isa::ResultRegister::Accumulator}, line);
}

}  // namespace npusim::api
