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

}  // namespace npusim
