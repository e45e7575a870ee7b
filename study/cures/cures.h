#pragma once

#include "analysis/explanation.h"
#include "study/cures/recording.h"

namespace npusim {

// Tries small edits of a user's kernel on its recorded launches, and makes a finding of each that gains. The effort is
// a few seconds' worth, judged by the launches' lengths and not by the clock. `cycles` are the run's.
void try_cures(const cures::Recorder& recorder, Cycles cycles, Explanation& explanation);

}  // namespace npusim
