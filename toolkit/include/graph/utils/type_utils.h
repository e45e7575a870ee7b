#pragma once

#include <graph/ascend_string.h>
#include <graph/ge_error_codes.h>
#include <graph/types.h>

namespace ge {

// Without "FORMAT_".
inline const char* GetFormatName(Format format) {
#define NPUSIM_GE_FORMAT(name) #name + sizeof("FORMAT"),
  static const char* const names[] = {NPUSIM_GE_FORMATS(NPUSIM_GE_FORMAT)};
#undef NPUSIM_GE_FORMAT
  return GetPrimaryFormat(format) < FORMAT_END ? names[GetPrimaryFormat(format)] : "RESERVED";
}

class TypeUtils {
 public:
  static std::string DataTypeToSerialString(DataType type) {
#define NPUSIM_GE_TYPE(name, number, bits) \
  if (type == number) return "DT_" #name;
    NPUSIM_GE_TYPES(NPUSIM_GE_TYPE)
#undef NPUSIM_GE_TYPE
    return "UNDEFINED";
  }
  static std::string FormatToSerialString(Format format) { return GetFormatName(format); }
  static AscendString DataTypeToAscendString(DataType type) { return DataTypeToSerialString(type).c_str(); }
  static AscendString FormatToAscendString(Format format) { return GetFormatName(format); }

  static bool GetDataTypeLength(DataType type, std::uint32_t& bytes) {
    const int size = GetSizeByDataType(type);
    if (size > 0) bytes = size;
    return size > 0;
  }
};

}  // namespace ge
