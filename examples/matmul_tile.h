// One tile of C = A x B on a cube core. A and B are row-major fp16, and every length is a multiple of 16.

#pragma once

#include "kernel_operator.h"

struct MatmulTiling {
  uint32_t m, n, k;
  uint32_t tileM, tileN, tileK;

  __aicore__ uint32_t TilesInRow() const { return AscendC::DivCeil(n, tileN); }
  __aicore__ uint32_t Tiles() const { return AscendC::DivCeil(m, tileM) * TilesInRow(); }
};

struct Tile {
  __aicore__ Tile(const MatmulTiling& tiling, uint32_t index)
      : row(index / tiling.TilesInRow() * tiling.tileM),
        column(index % tiling.TilesInRow() * tiling.tileN),
        rows(min(tiling.tileM, tiling.m - row)),
        columns(min(tiling.tileN, tiling.n - column)) {}

  uint32_t row, column, rows, columns;
};

class TileMultiplier {
  using Position = AscendC::TPosition;
  static constexpr uint32_t FRACTAL = 16;

 public:
  __aicore__ TileMultiplier(AscendC::TPipe& pipe, GM_ADDR a, GM_ADDR b, const MatmulTiling& tiling) : tiling_(tiling) {
    a_.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(a));
    b_.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(b));
    pipe.InitBuffer(a1_, 2, tiling.tileM * tiling.tileK * sizeof(half));
    pipe.InitBuffer(b1_, 2, tiling.tileK * tiling.tileN * sizeof(half));
    pipe.InitBuffer(a2_, 2, tiling.tileM * tiling.tileK * sizeof(half));
    pipe.InitBuffer(b2_, 2, tiling.tileK * tiling.tileN * sizeof(half));
    pipe.InitBuffer(c_, 1, tiling.tileM * tiling.tileN * sizeof(float));
  }

  // `c` is the whole matrix.
  __aicore__ void Multiply(const Tile& tile, const AscendC::GlobalTensor<float>& c) {
    AscendC::LocalTensor<float> sum = c_.AllocTensor<float>();
    for (uint32_t start = 0; start < tiling_.k; start += tiling_.tileK) {
      const uint32_t depth = min(tiling_.tileK, tiling_.k - start);
      Stage(a1_, a2_, a_[tile.row * tiling_.k + start], tile.rows, depth, tiling_.k, false);
      Stage(b1_, b2_, b_[start * tiling_.n + tile.column], depth, tile.columns, tiling_.n, true);
      AscendC::LocalTensor<half> a = a2_.DeQue<half>();
      AscendC::LocalTensor<half> b = b2_.DeQue<half>();
      AscendC::MmadParams params;
      params.m = tile.rows;
      params.n = tile.columns;
      params.k = depth;
      params.cmatrixInitVal = start == 0;
      AscendC::Mmad(sum, a, b, params);
      // The hardware orders two products into one tile only if they are large.
      if (tile.rows / FRACTAL * (tile.columns / FRACTAL) < 10) AscendC::PipeBarrier<PIPE_M>();
      a2_.FreeTensor(a);
      b2_.FreeTensor(b);
    }
    c_.EnQue(sum);
    sum = c_.DeQue<float>();
    AscendC::Fixpipe(c[tile.row * tiling_.n + tile.column], sum,
                     AscendC::FixpipeParamsV220(tile.columns, tile.rows, tile.rows, tiling_.n, false));
    c_.FreeTensor(sum);
  }

 private:
  // From GM through L1 to L0A or L0B, a row of fractals at a time.
  template <class L1Queue, class L0Queue>
  __aicore__ static void Stage(L1Queue& l1, L0Queue& l0, const AscendC::GlobalTensor<half>& source, uint32_t rows,
                               uint32_t columns, uint32_t pitch, bool transposes) {
    AscendC::LocalTensor<half> staged = l1.template AllocTensor<half>();
    AscendC::DataCopy(staged, source, AscendC::Nd2NzParams(1, rows, columns, 0, pitch, rows, 1, 0));
    l1.EnQue(staged);
    staged = l1.template DeQue<half>();
    AscendC::LocalTensor<half> operand = l0.template AllocTensor<half>();
    for (uint32_t row = 0; row < rows; row += FRACTAL) {
      AscendC::LoadData(operand[row * columns], staged[row * FRACTAL],
                        AscendC::LoadData2DParams(0, columns / FRACTAL, rows / FRACTAL, 0, 0, transposes, 0));
    }
    l0.EnQue(operand);
    l1.FreeTensor(staged);
  }

  const MatmulTiling& tiling_;
  AscendC::GlobalTensor<half> a_, b_;
  AscendC::TQue<Position::A1, 1> a1_;
  AscendC::TQue<Position::B1, 1> b1_;
  AscendC::TQue<Position::A2, 1> a2_;
  AscendC::TQue<Position::B2, 1> b2_;
  AscendC::TQue<Position::CO1, 1> c_;
};
