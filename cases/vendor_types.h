#pragma once

// npusim's element types, as Ascend C and the vendor's graph engine know them.

#include <graph/types.h>

#include <algorithm>

#include "sim/isa/dtype.h"

namespace npusim::cases {

struct VendorType {
  DType dtype;
  ge::DataType number;
  const char* spelling;
};

inline constexpr VendorType vendor_types[] = {
    {DType::Fp16, ge::DT_FLOAT16, "half"},
    {DType::Bf16, ge::DT_BF16, "bfloat16_t"},
    {DType::Fp32, ge::DT_FLOAT, "float"},
    {DType::Bool, ge::DT_BOOL, "bool"},
    {DType::Int8, ge::DT_INT8, "int8_t"},
    {DType::Uint8, ge::DT_UINT8, "uint8_t"},
    {DType::Int16, ge::DT_INT16, "int16_t"},
    {DType::Uint16, ge::DT_UINT16, "uint16_t"},
    {DType::Int32, ge::DT_INT32, "int32_t"},
    {DType::Uint32, ge::DT_UINT32, "uint32_t"},
    {DType::Int64, ge::DT_INT64, "int64_t"},
    {DType::Uint64, ge::DT_UINT64, "uint64_t"},
    {DType::Int4, ge::DT_INT4, "AscendC::int4b_t"},
    {DType::Fp8E4m3, ge::DT_FLOAT8_E4M3FN, "fp8_e4m3fn_t"},
    {DType::Fp8E5m2, ge::DT_FLOAT8_E5M2, "fp8_e5m2_t"},
    {DType::Fp8E8m0, ge::DT_FLOAT8_E8M0, "fp8_e8m0_t"},
    {DType::HiFloat8, ge::DT_HIFLOAT8, "hifloat8_t"},
    {DType::Fp4E2m1, ge::DT_FLOAT4_E2M1, "fp4x2_e2m1_t"},
    {DType::Fp4E1m2, ge::DT_FLOAT4_E1M2, "fp4x2_e1m2_t"},
};

static_assert(std::size(vendor_types) == dtype_names.size());

inline const VendorType& vendor_type(DType dtype) {
  return *std::ranges::find(vendor_types, dtype, &VendorType::dtype);
}

// Null if npusim lacks the type.
inline const VendorType* vendor_type_numbered(std::int64_t number) {
  const auto* found = std::ranges::find(vendor_types, number, &VendorType::number);
  return found != std::end(vendor_types) ? found : nullptr;
}

}  // namespace npusim::cases
