#pragma once

// Tiling structs. One type serves the host and the kernel: a plain aggregate with the kernel's layout and public
// fields, which also has the host's set_<field>, get_<field>, SaveToBuffer and GetDataSize. So it may be copied as
// bytes, and a library's struct needs only an alias to be known by both of its names.

#include <cstddef>
#include <cstdint>

// An operator's host code is also watched, so that its kernel gets the same structs.
#ifdef NPUSIM_OPERATOR_HOST
#include <npusim/tiling_records.h>

#define NPUSIM_TILING_METHODS(Name)                                                 \
  static inline ::npusim_operator::StructRecord npusim_record{#Name, __FILE__};     \
  operator ::optiling::TilingDef&() const {                                         \
    static ::optiling::TilingDef view;                                              \
    return view = {this, sizeof(*this), #Name};                                     \
  }                                                                                 \
  void SaveToBuffer(void* npusim_buffer, ::std::size_t npusim_capacity) const {     \
    operator ::optiling::TilingDef&().SaveToBuffer(npusim_buffer, npusim_capacity); \
  }                                                                                 \
  void SetDataPtr(void* npusim_buffer) {                                            \
    ::npusim_operator::note_written(npusim_buffer, #Name);                          \
    ::npusim_operator::move_fields(this, sizeof(*this), npusim_buffer);             \
  }
#define NPUSIM_TILING_NOTE(Type, count, name) \
  static inline const bool npusim_has_##name = ::npusim_operator::note_field<Type>(npusim_record, #name, count);
#define NPUSIM_TILING_PLACE(field) ::npusim_operator::place(field)
#define NPUSIM_TILING_FRESH(Type) ::npusim_operator::fresh<Type>(this)
#define REGISTER_TILING_DATA_CLASS(Operator, Name) \
  static const bool npusim_##Operator##_has_##Name = ::npusim_operator::register_struct(#Operator, Name::npusim_record);
#else
#define NPUSIM_TILING_METHODS(Name)                                                              \
  void SaveToBuffer(void* npusim_buffer, ::std::size_t npusim_capacity) const {                  \
    if (npusim_capacity >= sizeof(*this)) __builtin_memmove(npusim_buffer, this, sizeof(*this)); \
  }
#define NPUSIM_TILING_NOTE(Type, count, name)
#define NPUSIM_TILING_PLACE(field) field
#define NPUSIM_TILING_FRESH(Type) \
  {                               \
  }
#define REGISTER_TILING_DATA_CLASS(Operator, Name)
#endif

namespace optiling {}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
// SaveToBuffer leaves a buffer that is too small as it is.
#define BEGIN_TILING_DATA_DEF(Name) \
  struct alignas(8) Name {          \
    NPUSIM_TILING_METHODS(Name)     \
    ::std::size_t GetDataSize() const { return sizeof(*this); }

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
// NOLINTEND(bugprone-macro-parentheses)

#define END_TILING_DATA_DEF \
  }                         \
  ;
