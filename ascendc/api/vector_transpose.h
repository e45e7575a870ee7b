#pragma once

// Transposes: of one tile, of 16 blocks at any addresses, and between NCHW and NHWC.

#include "ascendc/api/vector_move.h"

namespace AscendC {

struct TransDataTo5HDParams {
  using Field = npusim::api::Field;

  constexpr TransDataTo5HDParams() = default;
  constexpr TransDataTo5HDParams(bool dst_high, bool src_high, Field repeats, Field dst_repeat, Field src_repeat)
      : dstHighHalf(dst_high),
        srcHighHalf(src_high),
        repeatTimes(repeats),
        dstRepStride(dst_repeat),
        srcRepStride(src_repeat) {}

  bool dstHighHalf = false;
  bool srcHighHalf = false;
  uint32_t repeatTimes = 1;
  uint32_t dstRepStride = 0;
  uint32_t srcRepStride = 0;
};

// Transpose takes the first, and those from ND2ND_B16 to NHWC2NCHW. The others are the library's.
enum class TransposeType : uint8_t {
  TRANSPOSE_TYPE_NONE,
  TRANSPOSE_NZ2ND_0213,
  TRANSPOSE_NZ2NZ_0213,
  TRANSPOSE_NZ2NZ_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITHOUT_N,
  TRANSPOSE_NZ2NZ_012_WITHOUT_N,
  TRANSPOSE_ND2ND_ONLY,
  TRANSPOSE_ND_UB_GM,
  TRANSPOSE_GRAD_ND_UB_GM,
  TRANSPOSE_ND2ND_B16,
  TRANSPOSE_NCHW2NHWC,
  TRANSPOSE_NHWC2NCHW,
  TRANSPOSE_ND2ND_021,
  TRANSPOSE_ND2ND_102,
  TRANSPOSE_ND2ND_210,
};

struct TransposeParamsExt {
  using Field = npusim::api::Field;

  constexpr TransposeParamsExt() = default;
  constexpr TransposeParamsExt(Field n, Field c, Field h, Field w, TransposeType type)
      : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}

  uint32_t nSize = 0;
  uint32_t cSize = 0;
  uint32_t hSize = 0;
  uint32_t wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

}  // namespace AscendC

namespace npusim::api {

// Each of the 16 addresses is an offset into UB, or what GetPhyAddr gave.
NPUSIM_USES("vector")
void transpose_blocks(const uint64_t* dst, const uint64_t* src, DType type, const AscendC::TransDataTo5HDParams& params,
                      Line line);
NPUSIM_USES("vector")
void transpose_layout(const Operand& dst, const Operand& src, const Region& scratch,
                      const AscendC::TransposeParamsExt& params, Line line);

}  // namespace npusim::api

namespace AscendC {

template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, NPUSIM_CALLER) {
  npusim::api::vector_unmasked({npusim::isa::VectorCode::Transpose, dst.operand(), src.operand()}, 1, line);
}
template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& sharedTmpBuffer,
               const TransposeParamsExt& params, NPUSIM_CALLER) {
  npusim::api::transpose_layout(dst.operand(), src.operand(), sharedTmpBuffer.region(), params, line);
}

template <class T>
void TransDataTo5HD(const uint64_t* dst, const uint64_t* src, const TransDataTo5HDParams& params, NPUSIM_CALLER) {
  npusim::api::transpose_blocks(dst, src, npusim::api::dtype_of<T>(), params, line);
}
template <class T>
void TransDataTo5HD(const LocalTensor<T>* dst, const LocalTensor<T>* src, const TransDataTo5HDParams& params,
                    NPUSIM_CALLER) {
  uint64_t offsets[2][NCHW_CONV_ADDR_LIST_SIZE];
  for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
    offsets[0][i] = dst[i].region().address.offset;
    offsets[1][i] = src[i].region().address.offset;
  }
  TransDataTo5HD<T>(offsets[0], offsets[1], params, line);
}
template <class T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& params, NPUSIM_CALLER) {
  uint64_t addresses[2][NCHW_CONV_ADDR_LIST_SIZE];
  for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
    addresses[0][i] = dst.GetValue(i, line);
    addresses[1][i] = src.GetValue(i, line);
  }
  TransDataTo5HD<T>(addresses[0], addresses[1], params, line);
}

}  // namespace AscendC
