#pragma once

// The forms of earlier chips, which shared headers name and some kernels still use.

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

struct QuantParams {
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
};

#if __NPU_ARCH__ == 2201
struct Nz2NdParams {
  bool nz2ndEn = false;
  npusim::api::Field ndNum = 1;
  npusim::api::Field srcNdStride = 0;
  npusim::api::Field dstNdStride = 0;
  npusim::api::Field originalNSize = 0;
};

// The older form of Fixpipe, which counts strips of 16 columns, their length in blocks, and the gaps between them.
template <class Source = int32_t>
struct FixpipeParams {
  using Field = npusim::api::Field;

  FixpipeParams() = default;
  FixpipeParams(Field strips, Field length, Field src_gap, Field dst_gap)
      : cburstNum(strips), burstLen(length), dstStride(dst_gap), srcStride(src_gap) {}

  template <class T>
  FixpipeParamsV220 for_result() const {
    constexpr uint32_t sum_bytes = 4;
    const uint32_t rows = burstLen * ONE_BLK_SIZE / sum_bytes / BLOCK_CUBE;
    const bool is_nd = nz2ndParams.nz2ndEn;
    return FixpipeParamsV220(is_nd ? nz2ndParams.originalNSize.value : cburstNum * BLOCK_CUBE, rows,
                             AlignUp(rows, BLOCK_CUBE) + srcStride * BLOCK_CUBE,
                             is_nd ? dstStride : dstStride + npusim::api::size_of<T>(burstLen) / sum_bytes, reluEn,
                             quantParams.quantPre, quantParams.deqScalar, nz2ndParams.ndNum, nz2ndParams.srcNdStride,
                             nz2ndParams.dstNdStride, unitFlag);
  }

  uint32_t cburstNum = 1;
  uint32_t burstLen = 1;
  uint32_t dstStride = 0;
  uint32_t srcStride = 0;
  QuantParams quantParams;
  bool reluEn = false;
  Nz2NdParams nz2ndParams;
  uint32_t unitFlag = 0;
};

template <class Tensor, class U, class Source>
void Fixpipe(const Tensor& dst, const LocalTensor<U>& src, const FixpipeParams<Source>& params, NPUSIM_CALLER) {
  npusim::api::fixpipe(dst.operand(), src.operand(), nullptr, params.template for_result<typename Tensor::PrimType>(),
                       params.nz2ndParams.nz2ndEn ? CFG_ROW_MAJOR : CFG_NZ, line);
}
template <class Tensor, class U, class Source>
void Fixpipe(const Tensor& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,
             const FixpipeParams<Source>& params, NPUSIM_CALLER) {
  const npusim::api::Operand table = scales.operand();
  npusim::api::fixpipe(dst.operand(), src.operand(), &table, params.template for_result<typename Tensor::PrimType>(),
                       params.nz2ndParams.nz2ndEn ? CFG_ROW_MAJOR : CFG_NZ, line);
}
#endif

template <class T, class U>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params,
              const DataCopyEnhancedParams& /*enhanced*/, NPUSIM_CALLER) {
  // The enhancements apply only out of L0C, and A2 lacks that path.
  npusim::api::copy_blocks(dst.operand(), src.operand(), params, line);
}

}  // namespace AscendC
