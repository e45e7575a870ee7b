#include "kernel_operator.h"
using namespace AscendC;

#ifndef BUFFERS
#define BUFFERS 2
#endif

// z = 3 x. It drops the tail unless the blocks and the tile divide the total.
__aicore__ inline void triple_tiles(GM_ADDR x, GM_ADDR z, uint32_t total, uint32_t tile) {
  TPipe pipe;
  TQue<TPosition::VECIN, BUFFERS> in;
  TQue<TPosition::VECOUT, BUFFERS> out;
  pipe.InitBuffer(in, BUFFERS, tile * sizeof(float));
  pipe.InitBuffer(out, BUFFERS, tile * sizeof(float));
  GlobalTensor<float> from, to;
  from.SetGlobalBuffer((__gm__ float*)x);
  to.SetGlobalBuffer((__gm__ float*)z);
  const uint32_t tiles = total / GetBlockNum() / tile;
  for (uint32_t i = 0; i < tiles; ++i) {
    const uint32_t at = (GetBlockIdx() * tiles + i) * tile;
    auto loaded = in.AllocTensor<float>();
    DataCopy(loaded, from[at], tile);
    in.EnQue(loaded);
    loaded = in.DeQue<float>();
    auto result = out.AllocTensor<float>();
    Muls(result, loaded, 3.0f, tile);
    in.FreeTensor(loaded);
    out.EnQue(result);
    result = out.DeQue<float>();
    DataCopy(to[at], result, tile);
    out.FreeTensor(result);
  }
}
