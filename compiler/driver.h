#pragma once

// Stands in for the vendor's compiler. Each throws InputError.

#include "compiler/arguments.h"

namespace npusim::compiler {

// Writes the objects, the program or the library that the invocation asks for.
void build(const Invocation& invocation);

// The program of these sources, in the cache.
std::filesystem::path cached_program(const Invocation& invocation);

}  // namespace npusim::compiler
