// The cube core's program: each tile of its two vector cores times the triangular matrix, into the workspace.

#include <array>

#include "kernels/common/device/cube_tiles.h"
#include "kernels/cumsum/device.h"

namespace npusim::cumsum {
namespace {

using namespace AscendC;

template <class T>
class CubeProgram {
 public:
  CubeProgram(const Schedule& s, const Pointers& pointers)
      : s_(s),
        x_(cube::global_tensor<T>(pointers.x)),
        products_(cube::global_tensor<float>(pointers.products)),
        lines_(round_up(s.tile_m, fractal_rows)),
        multiplier_(lines_ * part_depth(s) * sizeof(T), s.product_pitch() * part_depth(s) * sizeof(T)),
        sums_(TPosition::CO1, 0, lines_ * s.product_pitch()) {
    const std::int64_t tile = lines_ * s.tile_r;
    for (int turn = 0; turn < 2; ++turn) {
      tiles_[turn] = LocalTensor<T>(TPosition::A1, turn * tile * sizeof(T), tile);
      SetFlag<HardEvent::MTE1_MTE2>(turn);
    }
    const LocalTensor<T> triangle(TPosition::B1, 2 * tile * sizeof(T), s.tile_r * s.product_pitch());
    triangle_ = cube::L1Matrix<T>::of(triangle, s.tile_r, true);
    cube::load_rows(triangle_, 0, cube::global_tensor<T>(pointers.triangle), s.tile_r, s.product_pitch(),
                    s.product_pitch());
  }

  void run() {
    const std::int64_t first = GetBlockIdx() * vectors_per_cube;
    std::array<TileWalk, vectors_per_cube> walks = {TileWalk(s_, first), TileWalk(s_, first + 1)};
    std::int64_t step = 0;
    for (; !walks[0].done() || !walks[1].done(); ++step) {
      if (step >= product_slots) CrossCoreWaitFlag(flag_products_read);
      for (std::int64_t i = 0; i < vectors_per_cube; ++i) {
        if (walks[i].done()) continue;
        multiply(walks[i].tile(), products_[product_offset(s_, first + i, step)]);
        walks[i].advance();
      }
      CrossCoreSetFlag<within_block, PIPE_FIX>(flag_products_written);
    }
    for (std::int64_t i = 0; i < std::min(step, product_slots); ++i) CrossCoreWaitFlag(flag_products_read);
    for (int turn = 0; turn < 2; ++turn) WaitFlag<HardEvent::MTE1_MTE2>(turn);
    multiplier_.finish();
  }

 private:
  void multiply(const Tile& tile, const GlobalTensor<float>& product) {
    const auto lines = cube::L1Matrix<T>::of(tiles_[turn_], tile.lines, false);
    WaitFlag<HardEvent::MTE1_MTE2>(turn_);
    cube::load_rows(lines, 0, x_[tile.offset], tile.lines, tile.rows, tile.line_stride);
    SetFlag<HardEvent::MTE2_MTE1>(turn_);
    WaitFlag<HardEvent::MTE2_MTE1>(turn_);
    cube::Part part{.m = tile.lines, .n = s_.product_pitch()};
    for (std::int64_t done = 0; done < tile.rows; done += part.k) {
      part.k = std::min(part_depth(s_), tile.rows - done);
      part.a_depth = part.b_depth = done;
      part.is_first = done == 0;
      part.unit_flag = done + part.k < tile.rows ? cube::unit_flag_keep : cube::unit_flag_last;
      multiplier_.load(lines, triangle_, part);
      multiplier_.multiply(sums_, part);
    }
    SetFlag<HardEvent::MTE1_MTE2>(turn_);
    cube::store_tile(product, part.n, sums_, part.m, part.n, cube::unit_flag_last);
    turn_ ^= 1;
  }

  const Schedule& s_;
  GlobalTensor<T> x_;
  GlobalTensor<float> products_;
  std::int64_t lines_;
  cube::Multiplier<T> multiplier_;
  LocalTensor<float> sums_;
  LocalTensor<T> tiles_[2];
  cube::L1Matrix<T> triangle_;
  int turn_ = 0;
};

}  // namespace

void run_cube_core(const Schedule& schedule, const Pointers& pointers) {
  if (schedule.type == DType::Fp16) CubeProgram<half>(schedule, pointers).run();
  if (schedule.type == DType::Bf16) CubeProgram<bfloat16_t>(schedule, pointers).run();
  if (schedule.type == DType::Fp32) CubeProgram<float>(schedule, pointers).run();
}

}  // namespace npusim::cumsum
