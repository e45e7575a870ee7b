#pragma once

#include <set>

#include "cases/case_file.h"

namespace npusim::cases {

// Functions of the unit: the kernel that calls the case's entry point, and one whose types are its parameters'.
inline constexpr const char* case_symbol = "npusim_case";
inline constexpr const char* parameters_symbol = "npusim_parameters";
// One that initialises the struct of this argument, in the memory that it is given, and whose type is that struct's.
std::string struct_symbol(const CaseArgument& argument);

// What the source would compile otherwise for.
struct Alternatives {
  Assignments template_arguments;       // as they are
  std::set<std::uint64_t> tiling_keys;  // that TILING_KEY_IS tests
};

struct BuiltCase {
  compiler::Unit unit;
  std::optional<BlockShape> core;  // if the case or the tiling key says
  std::string tiling_struct;       // of an operator's tiling data; empty if none is known
  Alternatives alternatives;
};

// Compiles only if the cache lacks the result. Throws InputError.
BuiltCase build_case(const CaseFile& file);

}  // namespace npusim::cases
