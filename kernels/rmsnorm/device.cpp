#include "kernels/common/device/arithmetic.h"
#include "kernels/common/device/line_block.h"
#include "kernels/rmsnorm/functions.h"
#include "kernels/rmsnorm/norm.h"

namespace npusim::rmsnorm {
namespace {

using aiv::Local;

class Block {
 public:
  Block(const LineSchedule& schedule, const Norm& norm, KernelArguments arguments)
      : schedule_(schedule),
        norm_(norm),
        arguments_(arguments),
        block_(schedule, arguments[0], arguments.rbegin()[norm.has_residual ? 1 : 0],
               norm.has_residual ? arguments.rbegin()[2] : nullptr),
        scale_(block_.statistic(0)),
        mean_(block_.statistic(2)),
        per_element_(1 / static_cast<float>(size_of(schedule.tiles.r_axes))) {}

  void run() {
    const WorkRange tasks = block_.tasks();
    if (tasks.size() == 0) return;
    if (!schedule_.has_whole_lines()) {
      for (std::int64_t a_tile = tasks.begin; a_tile < tasks.end; ++a_tile) long_lines(a_tile);
      return;
    }
    load_weights(0);
    for (std::int64_t a_tile = tasks.begin; a_tile < tasks.end; ++a_tile) whole_lines(a_tile);
  }

 private:
  void load_weights(std::int64_t r_tile) {
    gamma_ = block_.load_weights(0, arguments_[1], r_tile);
    if (norm_.has_beta) beta_ = block_.load_weights(1, arguments_[2], r_tile);
  }

  void whole_lines(std::int64_t a_tile) {
    const Local x = block_.load(a_tile, 0);
    if (norm_.has_residual) store_sum(x);
    if (norm_.centres) {
      sum(mean_, x);
      average(mean_);
      centre(x);
    }
    const Local y = block_.begin_results();
    sum_squares(scale_, x, schedule_.widens() ? block_.scratch(schedule_.second_tile) : y);
    turn_sums_into_scales();
    finish(y, x);
  }

  void long_lines(std::int64_t a_tile) {
    if (norm_.centres) {
      sum_over_tiles(a_tile, mean_, [&](const Local& sums, const Local& x) { sum(sums, x); });
      average(mean_);
    }
    sum_over_tiles(a_tile, scale_, [&](const Local& sums, const Local& x) {
      centre(x);
      sum_squares(sums, x, x);
    });
    turn_sums_into_scales();
    for (std::int64_t r_tile = 0; r_tile < schedule_.tiles.r.tiles; ++r_tile) {
      load_weights(r_tile);
      const Local x = block_.load(a_tile, r_tile);
      if (norm_.has_residual) store_sum(x);
      centre(x);
      finish(block_.begin_results(), x);
    }
  }

  template <class SumTile>
  void sum_over_tiles(std::int64_t a_tile, const Local& sums, SumTile sum_tile) {
    const Local part = block_.statistic(1);
    for (std::int64_t r_tile = 0; r_tile < schedule_.tiles.r.tiles; ++r_tile) {
      sum_tile(r_tile == 0 ? sums : part, block_.load(a_tile, r_tile));
      block_.release();
      if (r_tile > 0) aiv::combine(Combine::Add, sums, sums, part, block_.lines());
    }
  }

  void average(const Local& sums) const {
    AscendC::Muls(sums.as<float>(), sums.as<float>(), per_element_, block_.lines());
  }

  void centre(const Local& x) const {
    if (norm_.centres && !schedule_.in_registers) block_.apply(Combine::Sub, x, x, mean_);
  }

  void store_sum(const Local& x) {
    if (!schedule_.in_registers) return block_.store_copy(arguments_.back(), x);
    const Local output = block_.begin_results();
    scale_in_registers(output, x, false);
    block_.send(arguments_.back(), output);
  }

  void sum(const Local& sums, const Local& x) const {
    schedule_.in_registers ? sum_in_registers(sums, x, false) : block_.reduce(Combine::Add, sums, x);
  }

  void sum_squares(const Local& sums, const Local& x, const Local& squares) const {
    if (schedule_.in_registers) return sum_in_registers(sums, x, true);
    aiv::combine(Combine::Mul, squares, x, x, block_.elements());
    block_.reduce(Combine::Add, sums, squares);
  }

  void turn_sums_into_scales() const {
    const AscendC::LocalTensor<float> scale = scale_.as<float>();
    average(scale_);
    AscendC::Adds(scale, scale, static_cast<float>(norm_.epsilon), block_.lines());
    AscendC::Sqrt(scale, scale, block_.lines());
    block_.invert(scale_);
  }

  void finish(const Local& y, const Local& x) {
    schedule_.in_registers ? scale_in_registers(y, x, true) : block_.apply(Combine::Mul, y, x, scale_);
    block_.release();
    if (!schedule_.in_registers) {
      const TileView& tile = block_.tile();
      const aiv::Rows rows{y, tile.row_length};
      aiv::combine_rows(Combine::Mul, rows, rows, {gamma_}, tile.rows, tile.box.burst);
      if (norm_.has_beta) aiv::combine_rows(Combine::Add, rows, rows, {beta_}, tile.rows, tile.box.burst);
    }
    block_.store(y);
  }

  template <class T>
  static __ubuf__ T* pointer(const Local& place, bool is_used = true) {
    return is_used ? cube::in_ub(place.as<T>()) : nullptr;
  }

  // Calls visit(x, addend), with pointers of the tile's type.
  template <class Visit>
  void with_tile(const Local& x, Visit visit) const {
    const auto as = [&]<class T>(T /*tag*/) {
      visit(pointer<T>(x), pointer<T>(x.at(schedule_.addend, x.type), norm_.has_residual));
    };
    if (x.type == DType::Fp32) return as(float{});
    x.type == DType::Fp16 ? as(half{}) : as(bfloat16_t{});
  }

  void sum_in_registers(const Local& sums, const Local& x, bool squares) const {
    const TileView& tile = block_.tile();
    with_tile(x, [&]<class T>(T* values, T* addend) {
      sum_rows(pointer<float>(sums), values, addend, pointer<float>(mean_, squares && norm_.centres), squares,
               tile.rows, tile.box.burst, tile.row_length);
    });
  }

  // Unless it `normalises`, it only adds the residual.
  void scale_in_registers(const Local& y, const Local& x, bool normalises) const {
    const TileView& tile = block_.tile();
    with_tile(x, [&]<class T>(T* values, T* addend) {
      scale_rows(pointer<T>(y), values, addend, pointer<float>(mean_, normalises && norm_.centres),
                 pointer<float>(scale_, normalises), pointer<float>(gamma_),
                 pointer<float>(beta_, normalises && norm_.has_beta), tile.rows, tile.box.burst, tile.row_length);
    });
  }

  const LineSchedule& schedule_;
  const Norm& norm_;
  KernelArguments arguments_;
  aiv::LineBlock block_;
  Local scale_;
  Local mean_;
  float per_element_;
  Local gamma_;
  Local beta_;
};

}  // namespace

void run_block(const LineSchedule& schedule, const Norm& norm, KernelArguments arguments) {
  Block(schedule, norm, arguments).run();
}

}  // namespace npusim::rmsnorm
