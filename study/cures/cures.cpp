#include "study/cures/cures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/findings.h"
#include "analysis/quantities.h"
#include "study/cures/proposals.h"

namespace npusim {
namespace {

using namespace cures;

constexpr std::int64_t budget_steps = 24'000'000;
// A replay that strays further from its launch is no basis for advice.
constexpr double faithful_within = 0.02;
constexpr const char* too_long = "The run is too long for every edit to be tried; give it a smaller problem.";

class Treatment {
 public:
  Treatment(Cycles cycles, Explanation& explanation) : cycles_(cycles), explanation_(explanation) {}

  // In this order, as each may hide what the later ones gain.
  void treat(const Recording& recording) {
    Trials trials(recording, steps_left_);
    const std::optional<Cycles> original = trials.cycles({});
    if (!original || std::abs(*original - recording.cycles) > faithful_within * recording.cycles) {
      explanation_.cures_notes.insert(
          trials.ran_out() ? too_long
                           : fmt::format("No edit of {} was tried, since it takes another time without its data.",
                                         recording.launch.name));
      return;
    }
    Course course{trials, *original};
    for (const auto propose : {lift_barriers, double_buffers, hoist_divides, hoist_masks, shift_buffers}) {
      if (const std::optional<Proposal> proposal = propose({trials, explanation_, cycles_, course.edits}))
        consider(*proposal, course);
    }
    if (trials.ran_out()) explanation_.cures_notes.insert(too_long);
    course.changes.resize(course.told_changes);
    for (const std::string& change : course.changes)
      if (std::ranges::count(changes_, change) == 0) changes_.push_back(change);
    saved_ += course.told_saving;
    is_estimate_ = is_estimate_ || (course.told_changes > 0 && recording.alike_launches > 1);
  }

  void conclude() {
    if (findings_.size() > 1 && changes_.size() > 1)
      explanation_.all_cures = {list_text(changes_), cycles_ - saved_, is_estimate_};
    add_findings(explanation_.findings, std::move(findings_), cycles_);
  }

 private:
  // The edits of one launch that have been taken up.
  struct Course {
    Trials& trials;
    Cycles original;
    Edits edits;
    std::vector<std::string> changes;
    // Up to the last one that made a finding.
    std::size_t told_changes = 0;
    Cycles told_saving = 0;

    // To the whole run.
    Cycles saving(const Edits& tried) const {
      const Cycles saved = original - trials.cycles(tried).value_or(original);
      return std::llround(static_cast<double>(saved) *
                          share_of(trials.recording().alike_cycles, trials.recording().cycles));
    }
  };

  void consider(const Proposal& proposal, Course& course) {
    const auto is_worthwhile = [&](Cycles saving) { return saving >= worth_curing * cycles_; };
    const bool is_estimate = course.trials.recording().alike_launches > 1;
    const Cycles before = course.saving(course.edits);
    const Cycles together = course.saving(course.edits + proposal.edits);
    const Cycles alone = course.saving(proposal.edits);
    const bool is_taken_up =
        is_worthwhile(together - before) || (proposal.kind == barrier_finding && together >= before);
    if (is_taken_up) {
      course.edits = course.edits + proposal.edits;
      course.changes.push_back(proposal.change);
    }
    if (is_worthwhile(alone)) {
      tell(proposal, alone, {proposal.change, cycles_ - alone, is_estimate});
    } else if (is_worthwhile(together - before)) {
      tell(proposal, together - before, {list_text(course.changes), cycles_ - together, is_estimate});
    } else {
      if (course.trials.ran_out()) return;
      // The trial has shown that the first guess at its cost was wrong.
      std::erase_if(explanation_.findings, [&](const Finding& finding) {
        return finding.kind == barrier_finding && proposal.kind == barrier_finding &&
               std::ranges::count(proposal.edits.dropped_barriers, Line{finding.location.file, finding.location.line}) >
                   0;
      });
      return;
    }
    if (!is_taken_up) return;
    course.told_changes = course.changes.size();
    course.told_saving = together;
  }

  // One kernel may be launched on several sizes of tensor.
  void tell(const Proposal& proposal, Cycles stake, Cure cure) {
    for (Finding& known : findings_) {
      if (known.location != proposal.location || !known.cure || known.cure->change != cure.change) continue;
      known.cycles += stake;
      known.cure = {cure.change, known.cure->cycles - (cycles_ - cure.cycles),
                    cure.is_estimate || known.cure->is_estimate};
      return;
    }
    findings_.push_back({.kind = proposal.kind,
                         .cycles = stake,
                         .message = proposal.message,
                         .location = proposal.location,
                         .cure = std::move(cure)});
  }

  Cycles cycles_;
  Explanation& explanation_;
  std::int64_t steps_left_ = budget_steps;
  std::vector<Finding> findings_;
  std::vector<std::string> changes_;
  Cycles saved_ = 0;
  bool is_estimate_ = false;
};

}  // namespace

void try_cures(const Recorder& recorder, Cycles cycles, Explanation& explanation) {
  std::vector<const Recording*> recordings = recorder.recordings();
  std::ranges::stable_sort(recordings, std::greater(), &Recording::alike_cycles);
  if (!recorder.omission().empty()) explanation.cures_notes.insert(recorder.omission());
  Treatment treatment(cycles, explanation);
  for (const Recording* recording : recordings)
    if (recording->alike_cycles >= worth_curing * cycles) treatment.treat(*recording);
  treatment.conclude();
}

}  // namespace npusim
