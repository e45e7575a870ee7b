#pragma once

// Named values as users type them in --params and --tiling, and the declarations that they are checked against.

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace npusim {

using Shape = std::vector<std::int64_t>;

inline constexpr std::size_t max_rank = 8;
inline constexpr std::int64_t max_elements = std::int64_t{1} << 40;

std::int64_t element_count(const Shape& shape);                  // throws InputError past max_elements
Shape broadcast_shape(const Shape& first, const Shape& second);  // as NumPy's; throws InputError
std::string shape_text(const Shape& shape);                      // "8x1024"
std::string list_text(const std::vector<std::int64_t>& values);  // "0+2"

// Unchecked key and value texts, in the order typed.
using Assignments = std::vector<std::pair<std::string, std::string>>;

// Parses "k=v,k=v". `origin` names the option or the file and line in messages.
Assignments parse_assignments(std::string_view text, std::string_view origin);
std::string assignments_text(const Assignments& assignments);  // the reverse

struct KeySpec {
  enum class Type : std::uint8_t {
    Integer,     // from min to max, a multiple of `step`
    Real,        //
    Flag,        // kept as 0 or 1
    Choice,      // one of `choices`
    Dimensions,  // "8x1024", each from min to max; or one of `choices`
    List,        // "0+2", each from min to max
    Text,        // any one line, such as a macro's value; kept as a number if it is one
  };

  std::string name;
  Type type = Type::Integer;
  std::string default_value;  // empty if the kernel works it out; `help` then says how
  std::string help;
  std::int64_t min = 0;
  std::int64_t max = (std::int64_t{1} << 31) - 1;
  std::int64_t step = 1;
  std::vector<std::string> choices;

  std::string range_text() const;  // "a multiple of 16 from 16 to 1024"
};

// In any letter case, but an exact match first: the fields of a user's tiling struct may differ only in case.
// `what` is "parameter" or "tiling key". Throws InputError.
const KeySpec& find_spec(const std::vector<KeySpec>& specs, const std::string& key, std::string_view what);

// Checked values in a fixed order. Dimensions and lists are kept as their canonical text.
class Settings {
 public:
  using Value = std::variant<std::int64_t, double, std::string>;
  using Entry = std::pair<std::string, Value>;

  // Checks `given` against `specs` and fills in the declared defaults. `what` is "parameter" or "tiling key".
  // Throws InputError.
  static Settings resolve(const std::vector<KeySpec>& specs, const Assignments& given, std::string_view what);

  bool has(std::string_view key) const;
  std::int64_t integer(std::string_view key) const;
  std::int64_t integer_or(std::string_view key, std::int64_t fallback) const;
  double real(std::string_view key) const;
  bool flag(std::string_view key) const { return integer(key) != 0; }
  const std::string& word(std::string_view key) const;
  Shape shape(std::string_view key) const;
  std::vector<std::int64_t> list(std::string_view key) const;

  void set(std::string_view key, Value value);
  // Sets the key only if it has no value yet, and returns the value that it ends up with.
  std::int64_t choose(std::string_view key, std::int64_t value);
  void sort_as(const std::vector<KeySpec>& specs);

  const std::vector<Entry>& entries() const { return entries_; }
  Assignments assignments() const;
  std::string text() const;  // "k=v,k=v"
  bool operator==(const Settings&) const = default;

 private:
  const Value& at(std::string_view key) const;

  std::vector<Entry> entries_;
};

}  // namespace npusim
