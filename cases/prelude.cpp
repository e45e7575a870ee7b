#include "cases/prelude.h"

#include <fmt/format.h>
#include <graph/utils/type_utils.h>

#include <algorithm>
#include <map>

#include "cases/kernel_notes.h"
#include "cases/vendor_types.h"

namespace npusim::cases {

std::string tiling_key_text(const CaseFile& file) {
  return file.tiling_key ? fmt::format("{}UL", *file.tiling_key) : "0x00000uLL";
}

std::string definitions(const CaseFile& file) {
  std::string text = fmt::format("#define TILING_KEY_VAR {}\n", tiling_key_text(file));
  // The kernel takes its structs from the host's header. A whole program may have others of the same names.
  text += "using namespace optiling;\n";
  constexpr std::string_view reading =
      "#define GET_TILING_DATA(name, pointer) NPUSIM_READ_TILING({}, name, pointer, 0)\n";
  if (file.host) {
    text += fmt::format(reading, tiling_placeholder).append(note_macros) + file.host->declarations;
  } else if (const CaseArgument* tiling = file.tiling_argument()) {
    text += fmt::format(reading, tiling->struct_name) +
            "#define REGISTER_TILING_DEFAULT(...)\n#define REGISTER_TILING_FOR_TILINGKEY(...)\n";
  }
  std::map<std::string, std::string> macros(file.defines.begin(), file.defines.end());
  if (file.host) macros.insert(file.host->macros.begin(), file.host->macros.end());
  for (const CaseArgument& argument : file.arguments) {
    if (!argument.dtype) continue;
    std::string name = argument.name;
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
    const VendorType& type = vendor_type(*argument.dtype);
    // An alias rather than a macro, as some kernels name their template parameters so.
    if (macros.emplace("DTYPE_" + name, "DTYPE_" + name).second)
      text += fmt::format("using DTYPE_{} = {};\n", name, type.spelling);
    macros.emplace("ORIG_DTYPE_" + name, ge::TypeUtils::DataTypeToSerialString(type.number));
    macros.emplace("FORMAT_" + name, fmt::format("npusim_first_format + {}LL", argument.format));
  }
  for (const auto& [name, value] : macros) text += fmt::format("#define {} {}\n", name, value);
  return text;
}

}  // namespace npusim::cases
