#pragma once

// Headers that also serve earlier chips name these in templates that Atlas A2 never instantiates.

#include "ascendc/kernel_operator.h"

enum pad_t : uint8_t { PAD_NONE };

namespace AscendC {

enum class BlockMode : uint8_t { BLOCK_MODE_NORMAL, BLOCK_MODE_MATRIX, BLOCK_MODE_VECTOR };
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };
struct DataCopyEnhancedParams {
  BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
  DeqScale deqScale = DeqScale::DEQ_NONE;
  uint64_t deqValue = 0;
  uint8_t sidStoreMode = 0;
  bool isRelu = false;
  pad_t padMode = PAD_NONE;
  uint64_t padValue = 0;
};

// Such headers also hold the older form of Fixpipe. It compiles, but a kernel that reaches it ends with a message.
template <class T>
struct FixpipeParams {
  explicit FixpipeParams(auto... /*bursts and strides*/) {}

  struct {
    bool nz2ndEn;
    uint16_t ndNum, srcNdStride, dstNdStride, originalNSize;
  } nz2ndParams{};
  struct {
    QuantMode_t quantPre;
    uint64_t deqScalar;
  } quantParams{};
};
template <class Tensor, class U>
void Fixpipe(const Tensor& /*dst*/, const LocalTensor<U>& /*src*/, const FixpipeParams<U>& /*params*/, NPUSIM_CALLER) {
  npusim::api::refuse_on_cube("Fixpipe with FixpipeParams is not supported; use FixpipeParamsV220", line);
}
template <class Tensor, class U>
void Fixpipe(const Tensor& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& /*scales*/,
             const FixpipeParams<U>& params, NPUSIM_CALLER) {
  Fixpipe(dst, src, params, line);
}
template <class T, class U>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params,
              const DataCopyEnhancedParams& /*enhanced*/, NPUSIM_CALLER) {
  // The enhancements apply only out of L0C, and A2 lacks that path.
  npusim::api::copy_blocks(dst.operand(), src.operand(), params, line);
}

}  // namespace AscendC
