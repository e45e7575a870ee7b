#pragma once

#include <filesystem>
#include <string_view>

namespace npusim::host {

// The config on which this executable runs when it is started alone. Empty if that is the usual one, or if it cannot be
// told, as when its kernels lie in a shared library.
std::string_view own_config_of(const std::filesystem::path& program);

}  // namespace npusim::host
