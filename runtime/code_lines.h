#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/isa/diagnostic.h"

namespace npusim {

struct CodeAddress {
  std::string file;  // a program or a shared library
  std::uint64_t offset = 0;
};

// The users' lines among the frames of a call stack, the innermost first. None if the code has no line tables.
std::vector<Location> users_lines(std::span<const CodeAddress> frames);

}  // namespace npusim
