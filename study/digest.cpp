#include "study/digest.h"

#include <fmt/format.h>

#include "base/files.h"
#include "sim/config/config.h"

namespace npusim {

// FNV-1a, since std::hash may differ between libraries.
std::string digest_of(std::string_view bytes) {
  std::uint32_t hash = 2166136261U;
  for (const char byte : bytes) hash = (hash ^ static_cast<std::uint8_t>(byte)) * 16777619U;
  return fmt::format("{:08x}", hash);
}

std::string source_digest(const std::filesystem::path& file) {
  std::string text = read_file(file, gibibyte);
  std::erase(text, '\r');
  return digest_of(text);
}

std::string config_digest(const Machine& machine) {
  std::string text;
  for (const ConfigValue& value : config_values(machine)) text += fmt::format("{}={}\n", value.key, value.value);
  return digest_of(text);
}

}  // namespace npusim
