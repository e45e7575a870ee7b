#include "analysis/quantities.h"

#include <fmt/format.h>

namespace npusim {

std::string count_text(std::int64_t count) {
  return count < 0 ? "-" + count_text(-count) : fmt::format("{}", fmt::group_digits(count));
}

std::string bytes_text(Bytes bytes) {
  if (bytes < kibibyte) return fmt::format("{} B", bytes);
  auto value = static_cast<double>(bytes);
  const char* unit = "";
  for (const char* larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (value < kibibyte) break;
    value /= kibibyte;
    unit = larger;
  }
  return fmt::format("{:.4g} {}", value, unit);
}

std::string percent_text(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

std::string location_text(const Location& location) {
  return location.file.empty() ? "" : fmt::format("{}:{}", location.file, location.line);
}

std::string list_text(const std::vector<std::string>& items) {
  if (items.size() < 2) return items.empty() ? "" : items.front();
  return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

std::string call_text(std::string_view instruction, const Location& location) {
  const bool is_own = location.api_call.empty() || instruction.starts_with(location.api_call);
  return is_own ? std::string(instruction) : fmt::format("{} (within {})", instruction, location.api_call);
}

}  // namespace npusim
