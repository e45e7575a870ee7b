#include "cases/source_scan.h"

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "compiler/tokens.h"

namespace npusim::cases {
namespace fs = std::filesystem;
namespace {

constexpr Bytes largest_source = 256 * mebibyte;

std::string_view included_name(std::string_view directive) {
  const std::string_view rest = directive.substr(directive.find_first_of("\"<") + 1);
  return rest.substr(0, rest.find_first_of("\">"));
}

}  // namespace

SourceScan scan_sources(std::vector<fs::path> roots, const std::vector<fs::path>& folders) {
  SourceScan scan;
  std::set<std::string> tested;
  for (std::size_t next = 0; next < roots.size(); ++next) {
    const fs::path file = fs::canonical(roots[next]);
    if (!scan.files.insert(file).second) continue;
    std::vector<fs::path> searched = {file.parent_path()};
    searched.insert(searched.end(), folders.begin(), folders.end());
    std::string guard;  // that the last directive tests
    for (const std::string& line : split(read_file(file, largest_source), '\n')) {
      if (!line.starts_with('#')) continue;
      const std::vector<std::string_view> words = compiler::tokenize(std::string_view(line).substr(1));
      if (words.size() < 2) continue;
      if (words[0] == "include") {
        const auto has_it = [&](const fs::path& folder) {
          std::error_code absent;
          return is_regular_file(folder / included_name(line), absent);
        };
        if (const auto found = std::ranges::find_if(searched, has_it); found != searched.end())
          roots.push_back(*found / included_name(line));
      }
      if (words[0] == "define") scan.fixed_macros.emplace(words[1]);
      const bool has_value = words.size() > 2 && words[1].end() != words[2].begin() && words.back() != "\\";
      if (words[0] == "define" && words[1] == guard && has_value &&
          std::ranges::count(scan.open_macros, guard, &Assignments::value_type::first) == 0) {
        scan.open_macros.emplace_back(guard, std::string(words[2].begin(), words.back().end()));
      }
      guard.clear();
      if (!words[0].starts_with("if") && words[0] != "elif") continue;
      if (words[0].ends_with("def") || std::ranges::count(words, "defined") > 0) {
        for (const std::string_view word : words) tested.emplace(word);
      }
      if (words[0] == "ifndef") guard = words[1];
      if (compiler::starts_with(words, {"if", "!", "defined"}))
        guard = words[words.size() - (words.back() == ")" ? 2 : 1)];
    }
  }
  std::erase_if(scan.fixed_macros, [&](const std::string& name) { return tested.contains(name); });
  return scan;
}

}  // namespace npusim::cases
