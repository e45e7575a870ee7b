#pragma once

#include "study/cures/edits.h"
#include "study/cures/recording.h"

namespace npusim::cures {

// Issues to the running core its part of the recording, as the edited kernel would. It aborts the launch where an edit
// does not fit.
void play(const Recording& recording, const Edits& edits);

}  // namespace npusim::cures
