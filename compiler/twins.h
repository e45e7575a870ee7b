#pragma once

// The vendor's compiler lets a function be defined twice with one signature: with __aicore__, and without for the host.

#include "compiler/tokens.h"

namespace npusim::compiler {

// The position of the name in each declaration of such a function that is meant for the device, or else for the host.
std::vector<std::size_t> twins_for(Tokens tokens, bool is_device);

}  // namespace npusim::compiler
