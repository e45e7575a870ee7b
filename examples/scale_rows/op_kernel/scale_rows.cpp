#include "kernel_operator.h"

using namespace AscendC;

// Each block takes an equal share of the rows, a tile at a time. In UB a row is padded to 32 B.
template <class T, bool hasBias>
__aicore__ inline void ScaleRows(GM_ADDR x, GM_ADDR bias, GM_ADDR y, const ScaleRowsTiling& tiling) {
  const uint32_t rowBytes = tiling.columns * sizeof(T);
  const uint32_t padded = (rowBytes + 31) / 32 * 32 / sizeof(T);
  GlobalTensor<T> input, offsets, output;
  input.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
  output.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));

  TPipe pipe;
  TQue<TPosition::VECIN, 2> loads;
  TQue<TPosition::VECOUT, 2> stores;
  TQue<TPosition::VECIN, 1> biases;
  pipe.InitBuffer(loads, 2, tiling.tileRows * padded * sizeof(T));
  pipe.InitBuffer(stores, 2, tiling.tileRows * padded * sizeof(T));
  const DataCopyPadExtParams<T> zeros{true, 0, static_cast<uint8_t>(padded - tiling.columns), 0};

  LocalTensor<T> biasRow;
  if constexpr (hasBias) {
    offsets.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(bias));
    pipe.InitBuffer(biases, 1, padded * sizeof(T));
    biasRow = biases.AllocTensor<T>();
    DataCopyPad(biasRow, offsets, {1, rowBytes, 0, 0, 0}, zeros);
    biases.EnQue(biasRow);
    biasRow = biases.DeQue<T>();
  }

  const uint64_t end = uint64_t{tiling.rows} * (GetBlockIdx() + 1) / GetBlockNum();
  for (uint64_t row = uint64_t{tiling.rows} * GetBlockIdx() / GetBlockNum(); row < end; row += tiling.tileRows) {
    const uint16_t rows = end - row < tiling.tileRows ? end - row : tiling.tileRows;
    const DataCopyExtParams bursts{rows, rowBytes, 0, 0, 0};
    LocalTensor<T> source = loads.AllocTensor<T>();
    DataCopyPad(source, input[row * tiling.columns], bursts, zeros);
    loads.EnQue(source);

    source = loads.DeQue<T>();
    LocalTensor<T> result = stores.AllocTensor<T>();
    Muls(result, source, static_cast<T>(tiling.factor), rows * padded);
    if constexpr (hasBias) {
      PipeBarrier<PIPE_V>();
      for (uint32_t i = 0; i < rows; ++i) Add(result[i * padded], result[i * padded], biasRow, padded);
    }
    loads.FreeTensor(source);
    stores.EnQue(result);

    result = stores.DeQue<T>();
    DataCopyPad(output[row * tiling.columns], result, bursts);
    stores.FreeTensor(result);
  }
  if constexpr (hasBias) biases.FreeTensor(biasRow);
}

extern "C" __global__ __aicore__ void scale_rows(GM_ADDR x, GM_ADDR bias, GM_ADDR y, GM_ADDR /*workspace*/,
                                                 GM_ADDR tiling) {
  GET_TILING_DATA(data, tiling);
  if (TILING_KEY_IS(1)) {
    ScaleRows<DTYPE_X, false>(x, bias, y, data);
  } else if (TILING_KEY_IS(2)) {
    ScaleRows<DTYPE_X, true>(x, bias, y, data);
  }
}
