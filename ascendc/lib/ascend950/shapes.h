#pragma once

// Broadcasts of any rank, and random numbers.

#include "ascendc/lib/shapes.h"

namespace AscendC {

// npusim reads only the rank, and takes the shapes from the call.
struct BroadcastTiling {
  uint32_t oriRank = 0;
};

using PhiloxKey = uint32_t[2];
using PhiloxCounter = uint32_t[4];

struct PhiloxRandomParams {
  uint32_t stride;  // how many numbers of the sequence lie between the starts of two rows
  uint32_t row;
  uint32_t column;
};

}  // namespace AscendC

namespace npusim::api::library {

NPUSIM_USES("vector")
void philox(const Tensor& dst, const AscendC::PhiloxKey& key, const AscendC::PhiloxCounter& counter, int rounds,
            const AscendC::PhiloxRandomParams& shape);

}  // namespace npusim::api::library

namespace AscendC {

template <class T, int constRank = -1, uint32_t* = nullptr, uint32_t* = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t* /*dstShape*/, const uint32_t* /*srcShape*/, bool srcInnerPad,
                            BroadcastTiling& tiling) {
  npusim::api::library::Call("GetBroadcastTilingInfo").require(!srcInnerPad, "srcInnerPad must be false");
  tiling.oriRank = rank;
}

template <class T, int constRank = -1, uint32_t* = nullptr, uint32_t* = nullptr, bool constSrcInnerPad = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, const uint32_t* srcShape,
               const BroadcastTiling* tiling) {
  npusim::api::library::broadcast_in_registers(dst, src, dstShape, srcShape, tiling->oriRank);
}

template <uint16_t Rounds = 7, class T>
void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter,
                  const PhiloxRandomParams& params) {
  static_assert(Rounds == 7 || Rounds == 10, "PhiloxRandom takes 7 or 10 rounds");
  NPUSIM_TAKES(PhiloxRandom, T, uint32_t, int32_t, float);
  npusim::api::library::philox(dst, key, counter, Rounds, params);
}
template <uint16_t Rounds = 7, class T>
void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter, uint16_t count) {
  PhiloxRandom<Rounds>(dst, key, counter, PhiloxRandomParams{count, 1, count});
}

}  // namespace AscendC
