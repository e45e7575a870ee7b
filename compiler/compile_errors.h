#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace npusim::compiler {

// Where the user would mend the options.
enum class Setting : std::uint8_t { Case, Program, Operator };

// Lines to add to "does not compile": the likely causes in npusim's terms, then the start of what the compiler said.
std::string explain_errors(std::string_view compiler_output, Setting setting);
// Whether the header belongs to a part of the toolkit that npusim does not model.
bool is_left_out(std::string_view header);

}  // namespace npusim::compiler
