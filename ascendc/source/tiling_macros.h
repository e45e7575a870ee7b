#pragma once

// How a kernel gets its tiling data, its tiling key and the types of its tensors.

#include <kernel_tiling/cube_tiling.h>
#include <register/tilingdata_base.h>

#include "ascendc/api/language.h"
#include "ascendc/source/type_numbers.h"

inline void copy_data_align64(void* to, const void* from, int64_t bytes) { __builtin_memcpy(to, from, bytes); }

namespace npusim::api {

// The reference passes a member, and operators its address.
template <class T>
const void* bytes_at(const T& source) {
  if constexpr (std::is_pointer_v<T>) {
    return source;
  } else {
    return &source;
  }
}

}  // namespace npusim::api

#define NPUSIM_READ_TILING(Type, name, pointer, offset) \
  Type name;                                            \
  __builtin_memcpy((void*)&name, (const char*)(pointer) + (offset), sizeof(name));

#define GET_TILING_DATA_WITH_STRUCT(Type, name, pointer) NPUSIM_READ_TILING(Type, name, pointer, 0)
#define GET_TILING_DATA_MEMBER(Type, member, name, pointer) \
  NPUSIM_READ_TILING(decltype(((Type*)nullptr)->member), name, pointer, __builtin_offsetof(Type, member))
#define GET_TILING_DATA_PTR_WITH_STRUCT(Type, name, pointer) const Type* name = (const Type*)(pointer);
#define __tiling_data_ptr__ const
#define COPY_TILING_WITH_STRUCT(Type, source, name)                           \
  NPUSIM_READ_TILING(Type, npusim_##name, ::npusim::api::bytes_at(source), 0) \
  const Type* name = &npusim_##name;
#define COPY_TILING_WITH_ARRAY(Type, count, source, name)            \
  Type npusim_##name[count];                                         \
  ::copy_data_align64(npusim_##name, source, sizeof(npusim_##name)); \
  const Type(*name)[count] = &npusim_##name;
#define REGISTER_NONE_TILING

// A case file that names a struct defines these three anew: its struct is the one that the launch carries.
#define GET_TILING_DATA(name, pointer) NPUSIM_READ_TILING(NpusimTiling, name, pointer, 0)
#define REGISTER_TILING_DEFAULT(...) using NpusimTiling = __VA_ARGS__;
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...) \
  static_assert(false, "the tiling key chooses among structs; give the tiling argument 'struct' in the case file");

// A case file defines its own. A launch from host code has none.
#define TILING_KEY_VAR 0UL
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(first, second) (TILING_KEY_IS(first) || TILING_KEY_IS(second))

// These list what the host may choose. The case file names the template's arguments itself.
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
