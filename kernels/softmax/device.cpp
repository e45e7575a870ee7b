#include "kernels/softmax/device.h"

#include <limits>
#include <utility>

#include "kernels/common/device/arithmetic.h"
#include "kernels/common/device/line_block.h"

namespace npusim::softmax {
namespace {

using aiv::LineBlock;
using aiv::Local;

void exponentiate(const Local& values, std::int64_t count) {
  AscendC::Exp(values.as<float>(), values.as<float>(), count);
}

// x - maximum, where the results go.
Local shifted(LineBlock& block, const Local& x, const Local& maximum) {
  const Local y = block.begin_results();
  block.apply(Combine::Sub, y, x, maximum);
  block.release();
  return y;
}

void whole_lines(LineBlock& block, std::int64_t a_tile) {
  const Local maximum = block.statistic(0);
  const Local sum = block.statistic(1);
  const Local x = block.load(a_tile, 0);
  block.reduce(Combine::Max, maximum, x);
  const Local y = shifted(block, x, maximum);
  exponentiate(y, block.elements());
  block.reduce(Combine::Add, sum, y);
  block.invert(sum);
  block.apply(Combine::Mul, y, y, sum);
  block.store(y);
}

// The first reading keeps a running maximum, and rescales the running sum whenever that rises.
void long_lines(LineBlock& block, std::int64_t a_tile, std::int64_t r_tiles, bool takes_log) {
  Local maximum = block.statistic(0);
  Local spare = block.statistic(1);
  const Local sum = block.statistic(2);
  for (std::int64_t r_tile = 0; r_tile < r_tiles; ++r_tile) {
    const Local x = block.load(a_tile, r_tile);
    const std::int64_t lines = block.lines();
    block.reduce(Combine::Max, spare, x);
    if (r_tile == 0) {
      // A finite maximum, so that a line may begin with a whole tile of -inf.
      AscendC::Maxs(maximum.as<float>(), spare.as<float>(), std::numeric_limits<float>::lowest(), lines);
    } else {
      aiv::combine(Combine::Max, spare, spare, maximum, lines);
      std::swap(maximum, spare);
      aiv::combine(Combine::Sub, spare, spare, maximum, lines);
      exponentiate(spare, lines);
      aiv::combine(Combine::Mul, sum, sum, spare, lines);
    }
    block.apply(Combine::Sub, x, x, maximum);
    exponentiate(x, block.elements());
    block.reduce(Combine::Add, r_tile == 0 ? sum : spare, x);
    block.release();
    if (r_tile > 0) aiv::combine(Combine::Add, sum, sum, spare, lines);
  }
  takes_log ? AscendC::Ln(sum.as<float>(), sum.as<float>(), block.lines()) : block.invert(sum);
  for (std::int64_t r_tile = 0; r_tile < r_tiles; ++r_tile) {
    const Local y = shifted(block, block.load(a_tile, r_tile), maximum);
    if (!takes_log) exponentiate(y, block.elements());
    block.apply(takes_log ? Combine::Sub : Combine::Mul, y, y, sum);
    block.store(y);
  }
}

}  // namespace

void run_block(const LineSchedule& schedule, bool takes_log, KernelArguments arguments) {
  LineBlock block(schedule, arguments[0], arguments[1]);
  const WorkRange tasks = block.tasks();
  for (std::int64_t a_tile = tasks.begin; a_tile < tasks.end; ++a_tile) {
    if (schedule.has_whole_lines() && !takes_log) {
      whole_lines(block, a_tile);
    } else {
      long_lines(block, a_tile, schedule.tiles.r.tiles, takes_log);
    }
  }
}

}  // namespace npusim::softmax
