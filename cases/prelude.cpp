#include "cases/prelude.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace npusim::cases {
namespace {

// In the order of DType: the C++ type, and its number in the vendor's graph engine.
constexpr std::array<std::pair<const char*, const char*>, 12> type_spellings = {{
    {"half", "DT_FLOAT16"},
    {"bfloat16_t", "DT_BF16"},
    {"float", "DT_FLOAT"},
    {"bool", "DT_BOOL"},
    {"int8_t", "DT_INT8"},
    {"uint8_t", "DT_UINT8"},
    {"int16_t", "DT_INT16"},
    {"uint16_t", "DT_UINT16"},
    {"int32_t", "DT_INT32"},
    {"uint32_t", "DT_UINT32"},
    {"int64_t", "DT_INT64"},
    {"uint64_t", "DT_UINT64"},
}};

}  // namespace

std::string definitions(const CaseFile& file) {
  std::string text = fmt::format("#define TILING_KEY_VAR {}\n", file.tiling_key ? fmt::format("{}UL", *file.tiling_key)
                                                                                : std::string(absent_tiling_key));
  if (const CaseArgument* tiling = file.tiling_argument()) {
    text += fmt::format(
        "#define GET_TILING_DATA(name, pointer) NPUSIM_READ_TILING({}, name, pointer, 0)\n"
        "#define REGISTER_TILING_DEFAULT(...)\n"
        "#define REGISTER_TILING_FOR_TILINGKEY(...)\n",
        tiling->struct_name);
  }
  std::map<std::string, std::string> macros(file.defines.begin(), file.defines.end());
  for (const CaseArgument& argument : file.arguments) {
    if (!argument.dtype) continue;
    std::string name = argument.name;
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
    const auto [type, number] = type_spellings.at(index_of(*argument.dtype));
    // An alias rather than a macro, as some kernels name their template parameters so.
    if (macros.emplace("DTYPE_" + name, "DTYPE_" + name).second)
      text += fmt::format("using DTYPE_{} = {};\n", name, type);
    macros.emplace("ORIG_DTYPE_" + name, number);
    macros.emplace("FORMAT_" + name, "FORMAT_ND");
  }
  for (const auto& [name, value] : macros) text += fmt::format("#define {} {}\n", name, value);
  return text;
}

}  // namespace npusim::cases
