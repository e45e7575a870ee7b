#pragma once

// Runs a baseline's case, and says what is to be recorded of it.

#include "study/baseline.h"

namespace npusim {

struct RecordedRun {
  RunSummary summary;
  Recording recording;  // empty unless it ran
  Listing code;         // of the files that the recording names, whole
};

// A user's code is explained too, and checked if it has a reference. `folder` is the baseline's, where a program runs.
// Only for a worker process, since it changes the working folder.
RecordedRun record_run(WorkloadLoader& loader, const Workload& workload, const std::filesystem::path& folder,
                       bool checks);

// For the way back from the worker.
std::string encode_recorded_run(const RecordedRun& run);
RecordedRun decode_recorded_run(const std::string& bytes);

}  // namespace npusim
