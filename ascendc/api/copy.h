#pragma once

// Copies between memories. The destination comes first, and the operands' positions choose the pipe.

#include <concepts>

#include "ascendc/api/tensor.h"
#include "sim/isa/transfer_ops.h"

namespace npusim::api {

// A narrow float pads as its bits.
template <class T>
using PadValue = std::conditional_t<is_narrow_float(dtype_of<T>()), uint8_t, T>;

template <class T, class Value>
constexpr PadValue<T> pad_value(const Value& value) {
  if constexpr (is_narrow_float(dtype_of<Value>())) {
    return std::bit_cast<uint8_t>(value);
  } else {
    return static_cast<PadValue<T>>(value);
  }
}

}  // namespace npusim::api

namespace AscendC {

enum class PaddingMode : uint8_t { Normal, Compact };

// In blocks of 32 B; but in DataCopyPad, as DataCopyExtParams.
struct DataCopyParams {
  using Field = npusim::api::Field;

  constexpr DataCopyParams() {}
  constexpr DataCopyParams(Field count, Field length, Field src_gap, Field dst_gap)
      : blockCount(count), blockLen(length), srcStride(src_gap), dstStride(dst_gap) {}

  uint32_t blockCount = 1;
  uint32_t blockLen = 0;
  union {
    uint32_t srcStride = 0;
    uint32_t srcGap;
  };
  union {
    uint32_t dstStride = 0;
    uint32_t dstGap;
  };
};

// The length is in bytes; a gap is in bytes on the GM side and in blocks on the UB side. On Ascend 950 a load's gap in
// GM may be negative.
struct DataCopyExtParams {
  using Field = npusim::api::Field;

  constexpr DataCopyExtParams() = default;
  constexpr DataCopyExtParams(Field count, Field length, Field src_gap, Field dst_gap, Field reserved)
      : blockCount(count), blockLen(length), srcStride(src_gap), dstStride(dst_gap), rsv(reserved) {}

  uint32_t blockCount = 1;
  uint32_t blockLen = 0;
  uint32_t srcStride = 0;
  uint32_t dstStride = 0;
  uint32_t rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
  using Field = npusim::api::Field;

  constexpr DataCopyPadExtParams() = default;
  template <class Value = T>
  constexpr DataCopyPadExtParams(bool pads, Field left, Field right, const Value& value)
      : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(npusim::api::pad_value<T>(value)) {}

  bool isPad = false;
  uint32_t leftPadding = 0;  // elements
  uint32_t rightPadding = 0;
  npusim::api::PadValue<T> paddingValue{};
};

struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};

struct Nd2NzParams {
  using Field = npusim::api::Field;

  constexpr Nd2NzParams() = default;
  constexpr Nd2NzParams(Field matrices, Field rows, Field columns, Field src_matrix_pitch, Field src_row_pitch,
                        Field dst_strip_pitch, Field dst_row_pitch, Field dst_matrix_pitch)
      : ndNum(matrices),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(src_matrix_pitch),
        srcDValue(src_row_pitch),
        dstNzC0Stride(dst_strip_pitch),
        dstNzNStride(dst_row_pitch),
        dstNzMatrixStride(dst_matrix_pitch) {}

  uint32_t ndNum = 0;
  uint32_t nValue = 0;
  uint32_t dValue = 0;
  uint32_t srcNdMatrixStride = 0;  // elements
  uint32_t srcDValue = 0;          // elements
  uint32_t dstNzC0Stride = 0;      // blocks
  uint32_t dstNzNStride = 0;       // blocks
  uint32_t dstNzMatrixStride = 0;  // elements
};

// Ascend 950's. As Nd2NzParams, but the source has dValue rows of nValue elements.
struct Dn2NzParams {
  using Field = npusim::api::Field;

  constexpr Dn2NzParams() = default;
  constexpr Dn2NzParams(Field matrices, Field rows, Field columns, Field src_matrix_pitch, Field src_column_pitch,
                        Field dst_strip_pitch, Field dst_row_pitch, Field dst_matrix_pitch)
      : dnNum(matrices),
        nValue(rows),
        dValue(columns),
        srcDnMatrixStride(src_matrix_pitch),
        srcDValue(src_column_pitch),
        dstNzC0Stride(dst_strip_pitch),
        dstNzNStride(dst_row_pitch),
        dstNzMatrixStride(dst_matrix_pitch) {}

  uint32_t dnNum = 0;
  uint32_t nValue = 0;
  uint32_t dValue = 0;
  uint32_t srcDnMatrixStride = 0;
  uint32_t srcDValue = 0;
  uint32_t dstNzC0Stride = 0;
  uint32_t dstNzNStride = 0;
  uint32_t dstNzMatrixStride = 0;
};

}  // namespace AscendC

namespace npusim::api {

// How a store combines with what is there, in the core's present modes.
isa::Atomic atomic_for(const Operand& dst);

// A vector core has no L1. While its cube core serves a Matmul, this asks that core to make its copies there.
class L1Courier {
 public:
  virtual void copy(const Operand& dst, const Operand& src, const AscendC::DataCopyParams& params) = 0;
  virtual void copy(const Operand& dst, const Operand& src, const AscendC::Nd2NzParams& params) = 0;

 protected:
  ~L1Courier() = default;
};

NPUSIM_USES("copy") void copy_bytes(const Operand& dst, const Operand& src, Bytes bytes, Line line);
NPUSIM_USES("copy")
void copy_blocks(const Operand& dst, const Operand& src, const AscendC::DataCopyParams& params, Line line);
NPUSIM_USES("vector")
void copy_padded(const Operand& dst, const Operand& src, const AscendC::DataCopyExtParams& params,
                 const AscendC::DataCopyPadParams& padding, Line line, AscendC::PaddingMode mode = {});
NPUSIM_USES("vector")
void copy_padded(const Operand& dst, const Operand& src, const AscendC::DataCopyParams& params,
                 const AscendC::DataCopyPadParams& padding, Line line, AscendC::PaddingMode mode = {});

struct NzForm {
  bool is_column_major = false;
  bool has_small_rows = false;
};
NPUSIM_USES("cube")
void copy_to_nz(const Operand& dst, const Operand& src, const AscendC::Nd2NzParams& params, Line line,
                NzForm form = {});
NPUSIM_USES("vector")
void copy_ub_to_nz(const Operand& dst, const Operand& src, const AscendC::Nd2NzParams& params, Line line);
void set_copy_padding(uint64_t bits, Line line);
NPUSIM_USES("vector") void fill_global(const Operand& dst, int64_t elements, uint64_t bits, Line line);

}  // namespace npusim::api

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_DATA_COPY(Dst, Src)                                                                   \
  template <class T>                                                                                 \
  void DataCopy(const Dst<T>& dst, const Src<T>& src, int64_t count, NPUSIM_CALLER) {                \
    npusim::api::copy_bytes(dst.operand(), src.operand(), npusim::api::size_of<T>(count), line);     \
  }                                                                                                  \
  template <class T>                                                                                 \
  void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& params, NPUSIM_CALLER) { \
    npusim::api::copy_blocks(dst.operand(), src.operand(), params, line);                            \
  }
// NOLINTEND(bugprone-macro-parentheses)
NPUSIM_DATA_COPY(LocalTensor, GlobalTensor)
NPUSIM_DATA_COPY(GlobalTensor, LocalTensor)
NPUSIM_DATA_COPY(LocalTensor, LocalTensor)
#undef NPUSIM_DATA_COPY

// A 16-bit bias is widened on its way to the bias table. The length counts the source's bytes.
template <class T, class U>
  requires(!std::is_same_v<T, U>)
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params, NPUSIM_CALLER) {
  npusim::api::copy_blocks(dst.operand(), src.operand(), params, line);
}

template <class T, bool enableSmallC0 = false>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params, NPUSIM_CALLER) {
  npusim::api::copy_to_nz(dst.operand(), src.operand(), params, line, {false, enableSmallC0});
}

// The parameters' type is deduced, so that a brace list always means Nd2NzParams.
template <class T, bool enableSmallC0 = false, std::same_as<Dn2NzParams> Params>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params, NPUSIM_CALLER) {
  npusim::api::copy_to_nz(dst.operand(), src.operand(),
                          {params.dnNum, params.nValue, params.dValue, params.srcDnMatrixStride, params.srcDValue,
                           params.dstNzC0Stride, params.dstNzNStride, params.dstNzMatrixStride},
                          line, {true, enableSmallC0});
}

template <class T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Nd2NzParams& params, NPUSIM_CALLER) {
  npusim::api::copy_ub_to_nz(dst.operand(), src.operand(), params, line);
}

template <class T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                 const DataCopyPadExtParams<npusim::api::Scalar<T>>& padding, NPUSIM_CALLER) {
  npusim::api::copy_padded(
      dst.operand(), src.operand(), params,
      {padding.isPad, padding.leftPadding, padding.rightPadding, npusim::api::to_bits(padding.paddingValue)}, line,
      mode);
}

template <class T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                 const DataCopyPadParams& padding, NPUSIM_CALLER) {
  npusim::api::copy_padded(dst.operand(), src.operand(), params, padding, line, mode);
}

template <class T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params,
                 NPUSIM_CALLER) {
  npusim::api::copy_padded(dst.operand(), src.operand(), params, {}, line, mode);
}

template <class T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params, NPUSIM_CALLER) {
  npusim::api::copy_padded(dst.operand(), src.operand(), params, {}, line, mode);
}

template <class T, TPosition = TPosition::MAX>
void SetPadValue(T value, NPUSIM_CALLER) {
  npusim::api::set_copy_padding(npusim::api::to_bits(value), line);
}

template <class T>
void InitOutput(const GlobalTensor<T>& dst, int64_t count, npusim::api::Scalar<T> value = {}, NPUSIM_CALLER) {
  npusim::api::fill_global(dst.operand(), count, npusim::api::to_bits(value), line);
}

template <class T>
void InitGlobalMemory(const GlobalTensor<T>& dst, int64_t count, npusim::api::Scalar<T> value, NPUSIM_CALLER) {
  InitOutput(dst, count, value, line);
}

template <class T>
void Fill(const GlobalTensor<T>& dst, int64_t count, npusim::api::Scalar<T> value, NPUSIM_CALLER) {
  InitOutput(dst, count, value, line);
}

}  // namespace AscendC
