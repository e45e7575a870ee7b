#include "runtime/code_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>

#include "base/process.h"
#include "base/text.h"

namespace npusim {
namespace {

constexpr std::size_t max_lines = 4;

bool is_systems(const std::string& library) { return library.starts_with("/lib") || library.starts_with("/usr/lib"); }

bool is_users(const std::string& file) {
  return !file.starts_with("/usr/include/") && file.find("/include/c++/") == std::string::npos &&
         file.find("/npusim-sdk-") == std::string::npos && file.find("/toolkit/include/") == std::string::npos &&
         file.find("/aclrtlaunch_") == std::string::npos && !file.ends_with('>');
}

void add_lines(const std::vector<std::string>& command, std::vector<Location>& lines) {
  std::string output;
  try {
    output = Process(command).wait().output;
  } catch (const std::system_error&) {
    return;  // a message is still worth giving without its line
  }
  for (const std::string& line : split(output, '\n')) {
    const std::string file = line.substr(0, line.rfind(':'));
    const std::uint32_t number = std::strtoul(line.c_str() + std::min(file.size() + 1, line.size()), nullptr, 10);
    const Location location{file, number};
    if (number > 0 && is_users(file) && std::ranges::count(lines, location) == 0) lines.push_back(location);
  }
}

}  // namespace

std::vector<Location> users_lines(std::span<const CodeAddress> frames) {
  std::vector<Location> lines;
  for (auto frame = frames.begin(); frame != frames.end();) {
    const std::string& file = frame->file;
    std::vector<std::string> command = {"addr2line", "--inlines", "--exe=" + file};
    for (; frame != frames.end() && frame->file == file; ++frame)
      command.push_back(fmt::format("{:#x}", frame->offset));
    if (!is_systems(file)) add_lines(command, lines);
  }
  lines.resize(std::min(lines.size(), max_lines));
  return lines;
}

}  // namespace npusim
