#pragma once

#include <string>
#include <string_view>

namespace npusim::cases {

// A case runs no host code, so the host's functions need not compile. Erases, from preprocessed text, those outside any
// class that the compiler's errors lie in and that are not marked as the device's. Returns whether it found any.
bool erase_failing_host_code(std::string& text, std::string_view compiler_output);

}  // namespace npusim::cases
