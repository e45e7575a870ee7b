#pragma once

#include <string>
#include <string_view>

namespace npusim::source {

// The host compiler's first errors, after a line for each that has a known cause, such as an unsupported name.
std::string explain_errors(std::string_view compiler_output);

}  // namespace npusim::source
