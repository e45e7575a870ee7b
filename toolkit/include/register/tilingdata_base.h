#pragma once

// Tiling structs. One type serves the host and the kernel: a plain aggregate with the kernel's layout and public
// fields, which also has the host's set_<field>, get_<field>, SaveToBuffer and GetDataSize. So it may be copied as
// bytes, and a library's struct needs only an alias to be known by both of its names.

#include <cstddef>
#include <cstdint>

#ifdef NPUSIM_OPERATOR_HOST
#include <npusim/tiling_records.h>
#else
// An operator's host code is also watched, so that its kernel gets the same structs.
#define NPUSIM_TILING_WATCH(Name)
#define NPUSIM_TILING_NOTE(Type, count, name)
#define NPUSIM_TILING_PLACE(object) object
#define NPUSIM_TILING_FRESH(Type) \
  {                               \
  }
#define REGISTER_TILING_DATA_CLASS(Operator, Name)
#endif

namespace optiling {}

// A buffer that is too small is left as it is.
#define BEGIN_TILING_DATA_DEF(Name)                                                   \
  struct alignas(8) Name {                                                            \
    NPUSIM_TILING_WATCH(Name)                                                         \
    ::std::size_t GetDataSize() const { return sizeof(*this); }                       \
    void SaveToBuffer(void* npusim_buffer, ::std::size_t npusim_capacity) const {     \
      if (npusim_capacity >= sizeof(*this))                                           \
        __builtin_memmove(npusim_buffer, &NPUSIM_TILING_PLACE(*this), sizeof(*this)); \
    }

#define TILING_DATA_FIELD_DEF(Type, name)                                          \
  NPUSIM_TILING_NOTE(Type, 0, name)                                                \
  Type name = NPUSIM_TILING_FRESH(Type);                                           \
  void set_##name(Type npusim_value) { NPUSIM_TILING_PLACE(name) = npusim_value; } \
  Type get_##name() const { return NPUSIM_TILING_PLACE(name); }

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                                           \
  NPUSIM_TILING_NOTE(Type, count, name)                                                                        \
  Type name[count] = {};                                                                                       \
  void set_##name(const Type* npusim_values) { __builtin_memmove(get_##name(), npusim_values, sizeof(name)); } \
  Type* get_##name() const { return const_cast<Type*>(NPUSIM_TILING_PLACE(name)); }

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
  NPUSIM_TILING_NOTE(Type, 0, name)              \
  Type name;

#define END_TILING_DATA_DEF \
  }                         \
  ;
