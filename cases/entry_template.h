#pragma once

// The template arguments of a case's entry point, by the names of their parameters.

#include "compiler/tokens.h"
#include "tiling/settings.h"

namespace npusim::cases {

// "<half, 256>" has "half" and "256". Text before the first bracket is skipped.
std::vector<std::string> template_arguments_in(std::string_view entry);

// Each parameter of the function template `name`, with its argument, or else its default. Empty if the source has no
// such template, or a parameter has no name or is a pack.
Assignments named_template_arguments(compiler::Tokens source, std::string_view name,
                                     const std::vector<std::string>& arguments);

}  // namespace npusim::cases
