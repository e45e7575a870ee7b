#pragma once

// How a kernel gets its tiling data, its tiling key and the types of its tensors.

#include <kernel_tiling/cube_tiling.h>
#include <register/tilingdata_base.h>

#include "ascendc/api/language.h"
#include "ascendc/source/type_numbers.h"

#define NPUSIM_READ_TILING(Type, name, pointer, offset) \
  Type name;                                            \
  __builtin_memcpy((void*)&name, (const char*)(pointer) + (offset), sizeof(name));

#define GET_TILING_DATA_WITH_STRUCT(Type, name, pointer) NPUSIM_READ_TILING(Type, name, pointer, 0)
#define GET_TILING_DATA_MEMBER(Type, member, name, pointer) \
  NPUSIM_READ_TILING(decltype(((Type*)nullptr)->member), name, pointer, __builtin_offsetof(Type, member))
#define GET_TILING_DATA_PTR_WITH_STRUCT(Type, name, pointer) const Type* name = (const Type*)(pointer);
#define REGISTER_NONE_TILING

// A case file that names a struct defines these three anew: its struct is the one that the launch carries.
#define GET_TILING_DATA(name, pointer) NPUSIM_READ_TILING(NpusimTiling, name, pointer, 0)
#define REGISTER_TILING_DEFAULT(...) using NpusimTiling = __VA_ARGS__;
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...) \
  static_assert(false, "the tiling key chooses among structs; give the tiling argument 'struct' in the case file");

// A case file defines its own. A launch from host code has none.
#define TILING_KEY_VAR 0UL
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))

// These list what the host may choose. The case file names the template's arguments itself.
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
