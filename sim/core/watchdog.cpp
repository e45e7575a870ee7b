#include "sim/core/watchdog.h"

#include <fmt/format.h>

namespace npusim {

std::string Watchdog::complaint() const {
  return fmt::format(
      "the kernel seems to be in an endless loop: it has done the work of {:g} million instructions without reaching "
      "new bytes of GM; if it is only long, raise 'timeout_s' in the case file, or exec's --timeout",
      patience_);
}

void Watchdog::note_line(std::size_t line) {
  if (line >= lines_seen_.size()) lines_seen_.resize(line + 1);
  if (!lines_seen_[line]) effort_ = 0;
  lines_seen_[line] = true;
}

}  // namespace npusim
