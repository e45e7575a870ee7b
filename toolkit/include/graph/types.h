#pragma once

// The graph engine's numbers for element types and layouts.

#include <cstdint>

// clang-format off
// X(name, number, bits of an element)
#define NPUSIM_GE_TYPES(X) \
  X(FLOAT, 0, 32) X(FLOAT16, 1, 16) X(INT8, 2, 8) X(INT32, 3, 32) X(UINT8, 4, 8) X(INT16, 6, 16) X(UINT16, 7, 16) \
  X(UINT32, 8, 32) X(INT64, 9, 64) X(UINT64, 10, 64) X(DOUBLE, 11, 64) X(BOOL, 12, 8) X(STRING, 13, 0) \
  X(DUAL_SUB_INT8, 14, 8) X(DUAL_SUB_UINT8, 15, 8) X(COMPLEX64, 16, 64) X(COMPLEX128, 17, 128) X(QINT8, 18, 8) \
  X(QINT16, 19, 16) X(QINT32, 20, 32) X(QUINT8, 21, 8) X(QUINT16, 22, 16) X(RESOURCE, 23, 64) X(STRING_REF, 24, 0) \
  X(DUAL, 25, 40) X(VARIANT, 26, 64) X(BF16, 27, 16) X(UNDEFINED, 28, 0) X(INT4, 29, 4) X(UINT1, 30, 1) \
  X(INT2, 31, 2) X(UINT2, 32, 2) X(COMPLEX32, 33, 32) X(HIFLOAT8, 34, 8) X(FLOAT8_E5M2, 35, 8) \
  X(FLOAT8_E4M3FN, 36, 8) X(FLOAT8_E8M0, 37, 8) X(FLOAT6_E3M2, 38, 6) X(FLOAT6_E2M3, 39, 6) X(FLOAT4_E2M1, 40, 4) \
  X(FLOAT4_E1M2, 41, 4)
// In the order of their numbers. Names are passed with their prefix, since NULL is one of them.
#define NPUSIM_GE_FORMATS(X) \
  X(FORMAT_NCHW) X(FORMAT_NHWC) X(FORMAT_ND) X(FORMAT_NC1HWC0) X(FORMAT_FRACTAL_Z) X(FORMAT_NC1C0HWPAD) \
  X(FORMAT_NHWC1C0) X(FORMAT_FSR_NCHW) X(FORMAT_FRACTAL_DECONV) X(FORMAT_C1HWNC0) \
  X(FORMAT_FRACTAL_DECONV_TRANSPOSE) X(FORMAT_FRACTAL_DECONV_SP_STRIDE_TRANS) X(FORMAT_NC1HWC0_C04) \
  X(FORMAT_FRACTAL_Z_C04) X(FORMAT_CHWN) X(FORMAT_FRACTAL_DECONV_SP_STRIDE8_TRANS) X(FORMAT_HWCN) \
  X(FORMAT_NC1KHKWHWC0) X(FORMAT_BN_WEIGHT) X(FORMAT_FILTER_HWCK) X(FORMAT_HASHTABLE_LOOKUP_LOOKUPS) \
  X(FORMAT_HASHTABLE_LOOKUP_KEYS) X(FORMAT_HASHTABLE_LOOKUP_VALUE) X(FORMAT_HASHTABLE_LOOKUP_OUTPUT) \
  X(FORMAT_HASHTABLE_LOOKUP_HITS) X(FORMAT_C1HWNCoC0) X(FORMAT_MD) X(FORMAT_NDHWC) X(FORMAT_FRACTAL_ZZ) \
  X(FORMAT_FRACTAL_NZ) X(FORMAT_NCDHW) X(FORMAT_DHWCN) X(FORMAT_NDC1HWC0) X(FORMAT_FRACTAL_Z_3D) X(FORMAT_CN) \
  X(FORMAT_NC) X(FORMAT_DHWNC) X(FORMAT_FRACTAL_Z_3D_TRANSPOSE) X(FORMAT_FRACTAL_ZN_LSTM) X(FORMAT_FRACTAL_Z_G) \
  X(FORMAT_RESERVED) X(FORMAT_ALL) X(FORMAT_NULL) X(FORMAT_ND_RNN_BIAS) X(FORMAT_FRACTAL_ZN_RNN) X(FORMAT_NYUV) \
  X(FORMAT_NYUV_A) X(FORMAT_NCL) X(FORMAT_FRACTAL_Z_WINO) X(FORMAT_C1HWC0) X(FORMAT_FRACTAL_NZ_C0_16) \
  X(FORMAT_FRACTAL_NZ_C0_32) X(FORMAT_FRACTAL_NZ_C0_2) X(FORMAT_FRACTAL_NZ_C0_4) X(FORMAT_FRACTAL_NZ_C0_8)
// clang-format on

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;

#define NPUSIM_GE_TYPE(name, number, bits) DT_##name = (number),
enum DataType { NPUSIM_GE_TYPES(NPUSIM_GE_TYPE) DT_MAX, npusim_first_type = 0 };
#undef NPUSIM_GE_TYPE

#define NPUSIM_GE_FORMAT(name) name,
enum Format { NPUSIM_GE_FORMATS(NPUSIM_GE_FORMAT) FORMAT_END, FORMAT_MAX = 0xff, npusim_first_format = 0 };
#undef NPUSIM_GE_FORMAT

constexpr std::int64_t UNKNOWN_DIM = -1;
constexpr std::int64_t UNKNOWN_DIM_NUM = -2;
constexpr std::int32_t kDataTypeSizeBitOffset = 1000;
constexpr std::uint32_t kBitNumOfOneByte = 8;

// In bytes. For a type of less than a byte, its bits and kDataTypeSizeBitOffset; -1 for one of no fixed size.
constexpr int GetSizeByDataType(DataType type) {
  int bits = 0;
#define NPUSIM_GE_TYPE(name, number, its_bits) bits = type == (number) ? (its_bits) : bits;
  NPUSIM_GE_TYPES(NPUSIM_GE_TYPE)
#undef NPUSIM_GE_TYPE
  return bits == 0 ? -1 : bits < 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
}

constexpr std::int64_t GetSizeInBytes(std::int64_t elements, DataType type) {
  const int size = GetSizeByDataType(type);
  if (elements < 0 || size < 0) return -1;
  return size > kDataTypeSizeBitOffset ? (elements * (size - kDataTypeSizeBitOffset) + 7) / 8 : elements * size;
}

// A format's number may carry a sub-format and a C0 above its low byte.
constexpr std::int32_t GetPrimaryFormat(std::int32_t format) { return format & 0xff; }
constexpr std::int32_t GetSubFormat(std::int32_t format) { return (format >> 8) & 0xffff; }
constexpr bool HasSubFormat(std::int32_t format) { return GetSubFormat(format) > 0; }
constexpr std::int32_t GetC0Format(std::int32_t format) { return (format >> 24) & 0xf; }
constexpr bool HasC0Format(std::int32_t format) { return GetC0Format(format) > 0; }
constexpr std::int64_t GetC0Value(std::int32_t format) {
  return HasC0Format(format) ? std::int64_t{1} << (GetC0Format(format) - 1) : -1;
}
constexpr std::int32_t GetFormatFromSub(std::int32_t primary, std::int32_t sub) {
  return (primary & 0xff) | (sub & 0xffff) << 8;
}

}  // namespace ge
