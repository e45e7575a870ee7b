#pragma once

#include "cases/case_file.h"

namespace npusim::cases {

// Functions of the unit: the kernel that calls the case's entry point, and one whose types are its parameters'.
inline constexpr const char* case_symbol = "npusim_case";
inline constexpr const char* parameters_symbol = "npusim_parameters";
// One that initialises the struct of this argument, in the memory that it is given, and whose type is that struct's.
std::string struct_symbol(const CaseArgument& argument);

struct BuiltCase {
  compiler::Unit unit;
  std::optional<BlockShape> core;  // if the case or the tiling key says
  std::string tiling_struct;       // of an operator's tiling data; empty if none is known
};

// Compiles only if the cache lacks the result. Throws InputError.
BuiltCase build_case(const CaseFile& file);

}  // namespace npusim::cases
