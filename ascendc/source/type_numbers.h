#pragma once

// Kernels compare DT_* and FORMAT_* with ORIG_DTYPE_<ARG> and FORMAT_<ARG> in #if, so they must be macros. Host code in
// the same file spells them ge::DT_FLOAT. "first + n" serves both: the preprocessor reads an unknown name as 0.

#include <graph/types.h>

#include <type_traits>

namespace ge {

template <class Number, std::enable_if_t<std::is_same_v<Number, long long>, int> = 0>
constexpr DataType operator+(DataType first, Number offset) {
  return static_cast<DataType>(static_cast<int>(first) + offset);
}

template <class Number, std::enable_if_t<std::is_same_v<Number, long long>, int> = 0>
constexpr Format operator+(Format first, Number offset) {
  return static_cast<Format>(static_cast<int>(first) + offset);
}

}  // namespace ge

using ge::npusim_first_format, ge::npusim_first_type;

// DT_UNDEFINED is no macro, as programs have enumerators of that name.
namespace AscendC {
using ge::DT_UNDEFINED, ge::npusim_first_format, ge::npusim_first_type;
}

#define DT_FLOAT npusim_first_type + 0LL
#define DT_FLOAT16 npusim_first_type + 1LL
#define DT_INT8 npusim_first_type + 2LL
#define DT_INT32 npusim_first_type + 3LL
#define DT_UINT8 npusim_first_type + 4LL
#define DT_INT16 npusim_first_type + 6LL
#define DT_UINT16 npusim_first_type + 7LL
#define DT_UINT32 npusim_first_type + 8LL
#define DT_INT64 npusim_first_type + 9LL
#define DT_UINT64 npusim_first_type + 10LL
#define DT_DOUBLE npusim_first_type + 11LL
#define DT_BOOL npusim_first_type + 12LL
#define DT_COMPLEX64 npusim_first_type + 16LL
#define DT_BF16 npusim_first_type + 27LL
#define DT_INT4 npusim_first_type + 29LL
#define DT_UINT1 npusim_first_type + 30LL
#define DT_COMPLEX32 npusim_first_type + 33LL
#define DT_HIFLOAT8 npusim_first_type + 34LL
#define DT_FLOAT8_E5M2 npusim_first_type + 35LL
#define DT_FLOAT8_E4M3FN npusim_first_type + 36LL
#define DT_FLOAT8_E8M0 npusim_first_type + 37LL
#define DT_FLOAT4_E2M1 npusim_first_type + 40LL
#define DT_FLOAT4_E1M2 npusim_first_type + 41LL
#define FORMAT_NCHW npusim_first_format + 0LL
#define FORMAT_NHWC npusim_first_format + 1LL
#define FORMAT_ND npusim_first_format + 2LL
#define FORMAT_NC1HWC0 npusim_first_format + 3LL
#define FORMAT_FRACTAL_Z npusim_first_format + 4LL
#define FORMAT_NDHWC npusim_first_format + 27LL
#define FORMAT_FRACTAL_NZ npusim_first_format + 29LL
#define FORMAT_NCDHW npusim_first_format + 30LL
#define FORMAT_NDC1HWC0 npusim_first_format + 32LL
#define FORMAT_FRACTAL_Z_3D npusim_first_format + 33LL
