#pragma once

#include <string_view>

namespace npusim {

std::string_view version();

}  // namespace npusim
