#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace npusim {

inline constexpr Bytes max_yaml_bytes = 16 * mebibyte;
inline constexpr int max_yaml_depth = 32;
inline constexpr std::int64_t max_yaml_nodes = 2'000'000;  // with aliases expanded

// A node of a YAML file that knows where it stands. Every accessor throws an InputError that names the file, line,
// key and value. Keys are matched in any letter case, and a repeated key is an error.
class YamlNode {
 public:
  static YamlNode load(const std::filesystem::path& path);
  static YamlNode parse(std::string_view text, const std::string& file_name);

  bool is_null() const { return kind_ == Kind::Null; }
  bool is_scalar() const { return kind_ == Kind::Scalar; }
  bool is_list() const { return kind_ == Kind::List; }
  bool is_map() const { return kind_ == Kind::Map; }

  // The key that this node stands under, as typed. The items of a list have the list's.
  const std::string& key() const { return key_; }
  int line() const { return line_; }
  std::string place() const;  // "file:line"
  [[noreturn]] void fail(std::string_view message) const;

  const std::string& text() const;
  std::int64_t integer(std::int64_t min, std::int64_t max) const;
  double real(double min, double max) const;
  bool flag() const;
  std::size_t choice(const std::vector<std::string>& choices) const;

  // A null node counts as an empty list or map.
  const std::vector<YamlNode>& items() const;
  const std::vector<YamlNode>& entries() const;
  const YamlNode* find(std::string_view key) const;
  const YamlNode& at(std::string_view key) const;
  void allow_keys(const std::vector<std::string>& known) const;

  // Copies that stand in the same place.
  YamlNode with_text(std::string text) const;
  YamlNode with_children(std::vector<YamlNode> children) const;

  // The file's `version`, 1 if it has none. Fails if it is above `newest`.
  std::int64_t format_version(std::int64_t newest) const;

 private:
  class Builder;
  enum class Kind : std::uint8_t { Null, Scalar, List, Map };

  [[noreturn]] void fail_expecting(std::string_view expected) const;

  Kind kind_ = Kind::Null;
  int line_ = 1;
  std::shared_ptr<const std::string> file_;
  std::string key_;
  std::string text_;
  std::vector<YamlNode> children_;
};

// Within the size limit. Lines that end in CR alone, which the parser takes for one line, get LF.
std::string read_yaml_text(const std::filesystem::path& path);

// `text` as YAML, in quotes unless it is safe without.
std::string yaml_scalar(const std::string& text);

}  // namespace npusim
