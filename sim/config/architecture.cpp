#include "sim/config/architecture.h"

#include <fmt/format.h>

#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace npusim {

const Architecture& parse_architecture(std::string_view name, std::string_view place) {
  const std::string word = lower_case(trimmed(name));
  std::vector<std::string> known;
  for (const Architecture& each : architectures) {
    if (word == each.name || word.starts_with(fmt::format("dav-c{}", each.core_number))) return each;
    known.push_back(fmt::format("{} ({})", each.name, each.chip));
  }
  throw InputError(fmt::format("{} is {}; npusim models {}", place, in_quotes(name), joined(known, " and ")));
}

}  // namespace npusim
