#pragma once

// The declarations of a source, found by its brackets alone.

#include "compiler/tokens.h"

namespace npusim::source {

struct Declaration {
  enum class Kind : std::uint8_t { Function, Struct, Other };  // the first two are definitions

  Kind kind = Kind::Other;
  std::string scope;      // "outer::inner::"
  std::string_view name;  // empty for Other, and for an operator
  Tokens tokens;
  Tokens head;  // all before the body
  Tokens body;  // inside the braces
  bool is_template = false;
  bool has_parameters = false;
};

// Enters namespaces, but no struct or function.
std::vector<Declaration> outline(Tokens tokens);

// Null if there is none. `name` may be qualified.
const Declaration* find_declaration(const std::vector<Declaration>& declarations, Declaration::Kind kind,
                                    std::string_view name);

// The data members of a struct and of the structs in it, as "shape.rows". A few may turn out not to be members.
std::vector<std::string> member_paths(const Declaration& definition, const std::vector<Declaration>& declarations);

}  // namespace npusim::source
