// The vector cores' program on Ascend 950: each scales its half of a tile of int32 sums, which the cube core has put in
// UB.

#include "kernels/common/device/direct_paths.h"
#include "kernels/matmul/device.h"

namespace npusim::matmul {
namespace {

using namespace AscendC;
using cube::in_ub;

constexpr std::int64_t lanes = ONE_REPEAT_FLOAT_SIZE;

template <class Out>
__simd_vf__ void scale_rows(__ubuf__ Out* results, __ubuf__ std::int32_t* sums, __ubuf__ float* column_scales,
                            __ubuf__ float* row_scales, std::uint16_t rows, std::uint32_t columns, std::int64_t pitch) {
  const auto slices = static_cast<std::uint16_t>(ceil_div(columns, lanes));
  for (std::uint16_t slice = 0; slice < slices; ++slice) {
    Reg::MaskReg mask = Reg::UpdateMask<float>(columns);
    Reg::RegTensor<float> by_column;
    Reg::LoadAlign(by_column, column_scales + slice * lanes);
    for (std::uint16_t row = 0; row < rows; ++row) {
      const std::int64_t at = row * pitch + slice * lanes;
      Reg::RegTensor<std::int32_t> sum;
      Reg::RegTensor<float> by_row;
      Reg::RegTensor<float> scaled;
      Reg::LoadAlign(sum, sums + at);
      Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(by_row, row_scales + row);
      Reg::Cast<float, std::int32_t, cube::to_even_lanes>(scaled, sum, mask);
      Reg::Mul(scaled, scaled, by_column, mask);
      Reg::Mul(scaled, scaled, by_row, mask);
      if constexpr (std::is_same_v<Out, float>) {
        Reg::StoreAlign(results + at, scaled, mask);
      } else {
        Reg::RegTensor<Out> narrow;
        Reg::Cast<Out, float, cube::to_even_lanes>(narrow, scaled, mask);
        Reg::StoreAlign<Out, Reg::StoreDist::DIST_PACK_B32>(results + at, narrow, mask);
      }
    }
  }
}

template <class Out>
class Scaler {
 public:
  Scaler(const Schedule& s, const Pointers& pointers)
      : s_(s),
        pointers_(pointers),
        slots_(TPosition::VECCALC, 0, s.ub_slots * s.ub_slot_bytes() / sizeof(std::int32_t)),
        scales_(TPosition::VECCALC, s.ub_slots * s.ub_slot_bytes(), 2 * direct_scales_bytes(s) / sizeof(float)),
        results_(TPosition::VECCALC, s.ub_slots * s.ub_slot_bytes() + 2 * direct_scales_bytes(s),
                 2 * direct_rows * s.l1_n) {}

  void run() {
    for (TileWalk walk(s_, GetBlockIdx() / vectors_per_cube); !walk.done(); walk.advance()) {
      const Tile& tile = walk.tile();
      const WorkRange half = share_of(tile.rows.size(), vectors_per_cube, GetSubBlockIdx());
      const std::int64_t top = tile.batch * s_.m + tile.rows.begin;
      const MutexID turn = walk.ordinal() % 2;
      const LocalTensor<float> scales = scales_[turn * direct_scales_bytes(s_) / sizeof(float)];
      Mutex::Lock<PIPE_MTE2>(turn);
      load(scales, pointers_.col_scale, tile.batch * s_.n + tile.columns.begin, tile.columns.size());
      load(scales[s_.l1_n], pointers_.row_scale, top + half.begin, half.size());
      Mutex::Unlock<PIPE_MTE2>(turn);

      const LocalTensor<std::int32_t> sums =
          slots_[walk.ordinal() % s_.ub_slots * s_.ub_slot_bytes() / sizeof(std::int32_t)];
      Mutex::Lock<PIPE_V>(turn);
      CrossCoreWaitFlag<cube::paired, PIPE_V>(flag_sums_written);
      for (std::int64_t row = 0; row < half.size(); row += direct_rows) {
        finish_rows(sums[row * s_.l1_n], scales, row, std::min(direct_rows, half.size() - row), top + half.begin + row,
                    tile.columns);
      }
      CrossCoreSetFlag<cube::paired, PIPE_V>(flag_slot_free);
      Mutex::Unlock<PIPE_V>(turn);
    }
  }

 private:
  static void load(const LocalTensor<float>& dst, GM_ADDR address, std::int64_t first, std::int64_t count) {
    if (count == 0) return;
    DataCopyPad(dst, cube::global_tensor<float>(address)[first], DataCopyExtParams(1, count * sizeof(float), 0, 0, 0),
                DataCopyPadExtParams<float>{});
  }

  void finish_rows(const LocalTensor<std::int32_t>& sums, const LocalTensor<float>& scales, std::int64_t own,
                   std::int64_t rows, std::int64_t c_row, WorkRange columns) {
    const LocalTensor<Out> results = results_[result_turn_ * direct_rows * s_.l1_n];
    const MutexID mutex = 2 + result_turn_;
    result_turn_ ^= 1;
    Mutex::Lock<PIPE_V>(mutex);
    scale_rows(in_ub(results), in_ub(sums), in_ub(scales), in_ub(scales[s_.l1_n]) + own, rows, columns.size(), s_.l1_n);
    Mutex::Unlock<PIPE_V>(mutex);
    Mutex::Lock<PIPE_MTE3>(mutex);
    DataCopyPad(
        cube::global_tensor<Out>(pointers_.c)[c_row * s_.n + columns.begin], results,
        DataCopyExtParams(rows, columns.size() * sizeof(Out), (s_.l1_n - columns.size()) * sizeof(Out) / block_bytes,
                          (s_.n - columns.size()) * sizeof(Out), 0));
    Mutex::Unlock<PIPE_MTE3>(mutex);
  }

  const Schedule& s_;
  const Pointers& pointers_;
  LocalTensor<std::int32_t> slots_;
  LocalTensor<float> scales_;
  LocalTensor<Out> results_;
  int result_turn_ = 0;
};

}  // namespace

void scale_tiles_in_ub(const Schedule& s, const Pointers& pointers) {
  if (s.out == DType::Fp16) Scaler<half>(s, pointers).run();
  if (s.out == DType::Bf16) Scaler<bfloat16_t>(s, pointers).run();
  if (s.out == DType::Fp32) Scaler<float>(s, pointers).run();
}

}  // namespace npusim::matmul
