#include "cases/tiling_header.h"

#include <algorithm>
#include <iomanip>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "base/files.h"
#include "compiler/tokens.h"

namespace npusim::cases {
namespace fs = std::filesystem;
namespace {

using compiler::is_identifier, compiler::tokenize, compiler::Tokens;

constexpr Bytes largest_header = 16 * mebibyte;
constexpr int deepest_constant = 16;
constexpr std::string_view struct_begins = "BEGIN_TILING_DATA_DEF";
constexpr std::string_view struct_ends = "END_TILING_DATA_DEF";

using Constants = std::map<std::string, std::string, std::less<>>;

std::string text_of(Tokens tokens) { return {tokens.front().begin(), tokens.back().end()}; }

// The header's macros and named constants, which may give the lengths of arrays.
Constants constants_in(const std::string& text, Tokens tokens) {
  Constants constants;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t hash = line.find_first_not_of(" \t");
    if (hash == std::string::npos || line[hash] != '#') continue;
    const std::vector<std::string_view> words = tokenize(std::string_view(line).substr(hash + 1));
    if (words.size() > 2 && words[0] == "define") constants.emplace(words[1], text_of(Tokens(words).subspan(2)));
  }
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    if (*token != "const" && *token != "constexpr") continue;
    const auto equals = std::find_if_not(token, tokens.end(), is_identifier);
    if (equals == tokens.end() || *equals != "=") continue;
    token = std::find(equals, tokens.end() - 1, ";");
    if (token - equals > 1) constants.emplace(*(equals - 1), text_of({equals + 1, token}));
  }
  return constants;
}

// Replaces each constant by its value, since the kernel may have constants of the same names.
std::string expanded(std::string_view text, const Constants& constants, int depth = 0) {
  std::string result;
  const char* copied = text.data();
  for (const std::string_view token : tokenize(text)) {
    const auto constant = constants.find(token);
    if (constant == constants.end() || depth == deepest_constant || std::ssize(result) > largest_header) continue;
    result.append(copied, token.begin()).append("(" + expanded(constant->second, constants, depth + 1) + ")");
    copied = token.data() + token.size();
  }
  return result.append(copied, text.data() + text.size());
}

}  // namespace

std::string tiling_structs_of(const fs::path& header) {
  const std::string text = read_file(header, largest_header);
  const std::vector<std::string_view> tokens = tokenize(text);
  const Constants constants = constants_in(text, tokens);
  std::ostringstream structs;
  for (auto begin = std::ranges::find(tokens, struct_begins); begin != tokens.end();) {
    const auto end = std::find(begin, tokens.end() - 1, struct_ends) + 1;
    structs << "#line " << 1 + std::count(std::string_view(text).begin(), begin->begin(), '\n') << ' '
            << std::quoted(header.string()) << '\n'
            << expanded(text_of({begin, end}), constants) << '\n';
    begin = std::find(end, tokens.end(), struct_begins);
  }
  return structs.str();
}

std::optional<fs::path> find_tiling_header(const std::string& struct_name, const std::vector<fs::path>& folders) {
  for (const fs::path& folder : folders) {
    std::error_code missing;
    const std::set<fs::path> paths(fs::directory_iterator(folder, missing), {});
    for (const fs::path& path : paths) {
      if (path.extension() != ".h" || !is_regular_file(path, missing) ||
          std::cmp_greater(file_size(path), largest_header))
        continue;
      const std::string text = read_file(path, largest_header);
      const std::array<std::string_view, 3> wanted = {struct_begins, "(", struct_name};
      const std::vector<std::string_view> tokens = tokenize(text);
      if (!std::ranges::search(tokens, wanted).empty()) return fs::canonical(path);
    }
  }
  return std::nullopt;
}

}  // namespace npusim::cases
