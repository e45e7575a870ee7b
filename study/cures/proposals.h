#pragma once

// Each of these looks in one launch for one cause of lost time, and proposes the edit that would remove it.

#include "analysis/explanation.h"
#include "study/cures/trials.h"

namespace npusim::cures {

struct Proposal {
  std::string_view kind;  // of its finding
  Location location;
  std::string message;
  std::string change;  // "without the barrier of line 42"
  Edits edits;
};

struct Inquiry {
  Trials& trials;
  Explanation& explanation;  // of the whole run
  Cycles cycles;             // the run's
  const Edits& earlier;      // of the proposals that have been taken up
};

// A barrier that turns out to be needed gets a note in its finding.
std::optional<Proposal> lift_barriers(const Inquiry& inquiry);
std::optional<Proposal> double_buffers(const Inquiry& inquiry);
std::optional<Proposal> shift_buffers(const Inquiry& inquiry);
std::optional<Proposal> hoist_divides(const Inquiry& inquiry);
std::optional<Proposal> hoist_masks(const Inquiry& inquiry);

// Less than this share of a run is not worth an edit.
inline constexpr double worth_curing = 0.02;

}  // namespace npusim::cures
