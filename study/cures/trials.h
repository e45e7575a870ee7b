#pragma once

#include <optional>

#include "study/cures/edits.h"
#include "study/cures/recording.h"

namespace npusim::cures {

// Simulates one recorded launch with edits, for as long as a budget lasts that several may share.
class Trials {
 public:
  Trials(const Recording& recording, std::int64_t& steps_left) : recording_(recording), steps_left_(steps_left) {}

  const Recording& recording() const { return recording_; }
  bool ran_out() const { return ran_out_; }
  const Machine& machine() const { return recording_.device->machine(); }

  // Unset if the edits do not fit, or the budget is spent.
  std::optional<Cycles> cycles(const Edits& edits) { return outcome(edits, false).cycles; }

  struct Safety {
    bool is_safe = false;
    std::optional<Diagnostic> race;  // that the edits bring; neither is set if the trial could not be made
  };
  Safety safety(const Edits& edits);

 private:
  struct Outcome {
    Edits edits;
    std::optional<Cycles> cycles;
    bool is_checked = false;
    std::vector<Diagnostic> races;
  };

  Outcome outcome(const Edits& edits, bool checks);
  Outcome simulate(const Edits& edits, bool checks) const;

  const Recording& recording_;
  std::int64_t& steps_left_;
  bool ran_out_ = false;
  std::vector<Outcome> known_;
};

}  // namespace npusim::cures
