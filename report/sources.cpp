#include "report/sources.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"

namespace npusim {
namespace {

constexpr Bytes most_source_bytes = 4 * mebibyte;  // of all files

}  // namespace

Json sources_json(const std::vector<LineCost>& lines) {
  struct File {
    std::string name;
    std::int64_t last_line = 0;
    Cycles cycles = 0;
  };
  std::vector<File> files;
  for (const LineCost& line : lines) {
    if (files.empty() || files.back().name != line.location.file) files.push_back({line.location.file});
    files.back().last_line = line.location.line;
    files.back().cycles += line.critical_cycles;
  }
  std::ranges::stable_sort(files, std::greater(), &File::cycles);
  Json json = Json::object();
  Bytes room = most_source_bytes;
  for (const File& file : files) {
    std::error_code absent;
    if (!std::filesystem::is_regular_file(file.name, absent)) continue;
    try {
      std::string text = read_file(file.name, room);
      if (std::ranges::count(text, '\n') + 1 < file.last_line) continue;
      room -= std::ssize(text);
      json[file.name] = std::move(text);
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): its lines are still shown, by their numbers
    }
  }
  return json;
}

}  // namespace npusim
