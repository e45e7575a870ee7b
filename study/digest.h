#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "sim/config/machine.h"

namespace npusim {

// Eight hex digits that tell whether something has changed. They are the same on every host, and are saved in files.
std::string digest_of(std::string_view bytes);
// Of its text, whatever its line ends.
std::string source_digest(const std::filesystem::path& file);
std::string config_digest(const Machine& machine);

}  // namespace npusim
