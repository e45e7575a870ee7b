#include "kernels/rmsnorm/device.h"

#include "kernels/common/device/arithmetic.h"
#include "kernels/common/device/line_block.h"

namespace npusim::rmsnorm {
namespace {

using aiv::Local;

class Block {
 public:
  Block(const LineSchedule& schedule, float epsilon, KernelArguments arguments)
      : schedule_(schedule),
        epsilon_(epsilon),
        gamma_(arguments[1]),
        block_(schedule, arguments[0], arguments[2]),
        scale_(block_.statistic(0)) {}

  void run() {
    const WorkRange tasks = block_.tasks();
    if (tasks.size() == 0) return;
    if (!schedule_.has_whole_lines()) {
      for (std::int64_t a_tile = tasks.begin; a_tile < tasks.end; ++a_tile) long_lines(a_tile);
      return;
    }
    const Local gamma = block_.load_weights(gamma_, 0);
    for (std::int64_t a_tile = tasks.begin; a_tile < tasks.end; ++a_tile) whole_lines(a_tile, gamma);
  }

 private:
  void whole_lines(std::int64_t a_tile, const Local& gamma) {
    const Local x = block_.load(a_tile, 0);
    const Local y = block_.begin_results();
    sum_squares(scale_, x, schedule_.widens() ? block_.scratch(schedule_.second_tile) : y);
    turn_sums_into_scales();
    finish(y, x, gamma);
  }

  void long_lines(std::int64_t a_tile) {
    const Local part = block_.statistic(1);
    for (std::int64_t r_tile = 0; r_tile < schedule_.tiles.r.tiles; ++r_tile) {
      const Local x = block_.load(a_tile, r_tile);
      sum_squares(r_tile == 0 ? scale_ : part, x, x);
      block_.release();
      if (r_tile > 0) aiv::combine(Combine::Add, scale_, scale_, part, block_.lines());
    }
    turn_sums_into_scales();
    for (std::int64_t r_tile = 0; r_tile < schedule_.tiles.r.tiles; ++r_tile) {
      const Local gamma = block_.load_weights(gamma_, r_tile);
      const Local x = block_.load(a_tile, r_tile);
      finish(block_.begin_results(), x, gamma);
    }
  }

  void sum_squares(const Local& sums, const Local& x, const Local& squares) const {
    aiv::combine(Combine::Mul, squares, x, x, block_.elements());
    block_.reduce(Combine::Add, sums, squares);
  }

  void turn_sums_into_scales() const {
    const AscendC::LocalTensor<float> scale = scale_.as<float>();
    AscendC::Muls(scale, scale, 1 / static_cast<float>(size_of(schedule_.tiles.r_axes)), block_.lines());
    AscendC::Adds(scale, scale, epsilon_, block_.lines());
    AscendC::Sqrt(scale, scale, block_.lines());
    block_.invert(scale_);
  }

  void finish(const Local& y, const Local& x, const Local& gamma) {
    const TileView& tile = block_.tile();
    block_.apply(Combine::Mul, y, x, scale_);
    block_.release();
    const aiv::Rows rows{y, tile.row_length};
    aiv::combine_rows(Combine::Mul, rows, rows, {gamma}, tile.rows, tile.box.burst);
    block_.store(y);
  }

  const LineSchedule& schedule_;
  float epsilon_;
  std::uint8_t* gamma_;
  aiv::LineBlock block_;
  Local scale_;
};

}  // namespace

void run_block(const LineSchedule& schedule, float epsilon, KernelArguments arguments) {
  Block(schedule, epsilon, arguments).run();
}

}  // namespace npusim::rmsnorm
