#pragma once

#include "cases/case_file.h"

namespace npusim::cases {

// Functions of the unit: the kernel that calls the case's entry point, and one whose types are its parameters'.
inline constexpr const char* case_symbol = "npusim_case";
inline constexpr const char* parameters_symbol = "npusim_parameters";
// One that initialises the struct of this argument, in the memory that it is given, and whose type is that struct's.
std::string struct_symbol(const CaseArgument& argument);

// Compiles only if the cache lacks the result. Throws InputError.
compiler::Unit build_case(const CaseFile& file);

}  // namespace npusim::cases
