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
int64_t reduce_repeats(const Reduction& reduction, const Operand& dst, const Operand& src, const Lanes& lanes,
                       uint32_t src_stride, Line line) {
  const ReduceOrder order = reduction.code == isa::VectorCode::WholeSum || reduction.with_index
                                ? ReduceOrder::ORDER_VALUE_INDEX
                                : ReduceOrder::ORDER_ONLY_VALUE;
  if (lanes.kind != Lanes::Kind::Masked) {
    reduce(reduction.code, dst, src, lanes, 1, {}, line, order);
    return ceil_div(static_cast<int64_t>(lanes.mask.low), repeat_bytes / bytes_of(src.type));
  }
  for (int64_t done = 0; done < lanes.repeats; done += max_repeats) {
    reduce(reduction.code, element_at(dst, done * (reduction.with_index ? 2 : 1)),
           {src.address + done * src_stride * block_bytes, src.type},
           Lanes::repeated(lanes.mask, std::min(max_repeats, lanes.repeats - done)), 1, {1, src_stride}, line, order);
  }
  return lanes.repeats;
}

// A later pass over (value, index) pairs, of which only the values take part.
int64_t reduce_pairs(const Reduction& reduction, const Operand& dst, const Operand& src, int64_t pairs, Line line) {
  constexpr uint64_t even = 0x5555555555555555;
  const int64_t lanes = repeat_bytes / bytes_of(src.type);
  const int64_t whole = 2 * pairs / lanes;
  const uint64_t all[2] = {even, even};
  reduce_repeats(reduction, dst, src, Lanes::repeated(all, whole), blocks_per_repeat, line);
  const isa::VectorMask rest = isa::VectorMask::leading(2 * pairs % lanes);
  if (rest.low == 0) return whole;
  const uint64_t tail[2] = {even & rest.low, even & rest.high};
  reduce_repeats(reduction, element_at(dst, 2 * whole), element_at(src, whole * lanes), Lanes::repeated(tail, 1),
                 blocks_per_repeat, line);
  return whole + 1;
}

// Each pass gives an index within one repeat of the pass before, so the scalar unit walks back through them.
void trace_index(const Reduction& reduction, std::span<const Operand> passes, int64_t first_pitch, Line line) {
  const auto width = static_cast<uint32_t>(bytes_of(reduction.dst.type));
  const int64_t lanes = repeat_bytes / width;
  int64_t result = 0;
  for (std::size_t pass = passes.size(); pass-- > 0;) {
    const auto lane = static_cast<int64_t>(read_scalar(element_at(passes[pass], 2 * result + 1).address, width, line));
    result = pass == 0 ? result * first_pitch + lane : (result * lanes + lane) / 2;
  }
  write_scalar(element_at(reduction.dst, 1).address, width, result, line);
}

}  // namespace

void reduce_all(const Reduction& reduction, const Lanes& lanes, Line line) {
  CoreState& core = state();
  if (core.skips(CoreKind::Vector) || !core.fits("repeatTimes", lanes.repeats, UINT16_MAX, line)) return;
  const bool is_masked = lanes.kind == Lanes::Kind::Masked;
  if (reduction.code == isa::VectorCode::WholeSum && !is_masked) return sum_by_accumulator(reduction, lanes, line);

  const Bytes width = bytes_of(reduction.src.type);
  const int64_t per_result = reduction.with_index ? 2 : 1;
  int64_t results = is_masked ? lanes.repeats : ceil_div(static_cast<int64_t>(lanes.mask.low), repeat_bytes / width);
  std::array<Operand, 8> passes{results <= 1 ? reduction.dst : reduction.work};
  std::size_t count = 1;
  reduce_repeats(reduction, passes[0], reduction.src, lanes, reduction.src_repeat_stride, line);
  for (; results > 1 && count < passes.size(); ++count) {
    const Operand& src = passes[count - 1];
    const bool is_last = results * per_result * width <= repeat_bytes;
    // Indices are needed again at the end; plain values can be overwritten.
    const Bytes kept = reduction.with_index ? round_up(2 * results * width, block_bytes) : 0;
    passes[count] = is_last ? reduction.dst : Operand{src.address + kept, src.type};
    barrier(Pipe::Vector, line);
    results = reduction.with_index ? reduce_pairs(reduction, passes[count], src, results, line)
                                   : reduce_repeats(reduction, passes[count], src, Lanes::first(results), 0, line);
  }
  if (reduction.with_index && count > 1) {
    trace_index(reduction, std::span(passes.data(), count), reduction.src_repeat_stride * block_bytes / width, line);
  }
  core.mask = {};
}

uint64_t read_accumulator(Line line) {
  return state().fetch(isa::ReadRegister{isa::ResultRegister::Accumulator}, line);
}

}  // namespace npusim::api
