#include "host/program_chip.h"

#include <span>

#include "base/files.h"
#include "sim/config/architecture.h"

namespace npusim::host {

// The compiler leaves the config's name in it, as a C string.
std::string_view own_config_of(const std::filesystem::path& program) {
  if (std::error_code absent; !is_regular_file(program, absent)) return "";
  const std::string bytes = read_file(program, gibibyte);
  for (const Architecture& each : std::span(architectures).subspan(1)) {
    if (bytes.find(std::string(each.default_config) + '\0') != std::string::npos) return each.default_config;
  }
  return "";
}

}  // namespace npusim::host
