#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "sim/events/observer.h"

namespace npusim::cli {

// Progress on standard error. A terminal gets one line, redrawn in place and erased at the end; a log gets a plain
// line now and then. A quick job shows nothing.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  // With a total of 0 only the label and the note are shown.
  void update(std::int64_t done, std::int64_t total, std::string_view note = "");
  // Call before printing anything else.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  bool on_terminal_;
  bool drawn_ = false;
  Clock::time_point began_ = Clock::now();
  Clock::time_point next_draw_;
};

// Shows that a long launch is alive.
class SimulationProgress : public Observer {
 public:
  bool wants_every_step() const override { return false; }
  void progressed(Cycles time) override;
  void launch_ended(const LaunchEnded& /*event*/) override { clear(); }

 protected:
  void clear() { bar_.clear(); }

 private:
  ProgressBar bar_{"simulating"};
};

}  // namespace npusim::cli
