#pragma once

// The element types of matmul_tiling, numbered as ge::DataType, from which operators cast.

#include <graph/types.h>

namespace matmul_tiling {

// In Ascend C these names are macros for "npusim_first_type + n": see ascendc/source/type_numbers.h.
enum class DataType : std::int32_t {
  npusim_first_type = 0,
#ifdef DT_FLOAT
  DT_UNDEFINED = ge::DT_UNDEFINED,
#else
#define NPUSIM_MATMUL_TYPE(name, number, bits) DT_##name = (number),
  NPUSIM_GE_TYPES(NPUSIM_MATMUL_TYPE)
#undef NPUSIM_MATMUL_TYPE
#endif
  DT_BFLOAT16 = 33,
  DT_MAX = ge::DT_MAX,
};

constexpr DataType operator+(DataType first, long long offset) {
  return static_cast<DataType>(static_cast<std::int32_t>(first) + offset);
}

}  // namespace matmul_tiling
