#include "cli/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "report/format.h"

namespace npusim::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto terminal_delay = 500ms;
constexpr auto terminal_period = 100ms;
constexpr auto log_period = 10'000ms;
constexpr std::int64_t bar_width = 24;

}  // namespace

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      next_draw_(began_ + (on_terminal_ ? terminal_delay : log_period)) {}

void ProgressBar::update(std::int64_t done, std::int64_t total, std::string_view note) {
  const Clock::time_point now = Clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + (on_terminal_ ? terminal_period : log_period);

  std::string line = label_;
  if (total > 0) {
    const std::int64_t filled = std::clamp<std::int64_t>(done * bar_width / total, 0, bar_width);
    line += fmt::format(" [{:<{}}] {}/{}", std::string(filled, '#'), bar_width, done, total);
    const double elapsed = std::chrono::duration<double>(now - began_).count();
    if (done > 0 && done < total) line += fmt::format(", about {:.0f} s left", elapsed * (total - done) / done);
  }
  if (!note.empty()) line += fmt::format("  {}", note);
  line = printable(line);
  // Wrapping is off while the line is drawn, since a wrapped line cannot be redrawn.
  std::fputs((on_terminal_ ? "\r\033[?7l" + line + "\033[K\033[?7h" : line + "\n").c_str(), stderr);
  drawn_ = on_terminal_;
}

void ProgressBar::clear() {
  if (drawn_) std::fputs("\r\033[K", stderr);
  drawn_ = false;
}

void SimulationProgress::progressed(Cycles time) { bar_.update(0, 0, count_text(time) + " cycles so far"); }

}  // namespace npusim::cli
