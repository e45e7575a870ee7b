#pragma once

#include <filesystem>

#include "study/summary.h"

namespace npusim {

// One launch of a whole program.
struct ProgramLaunch {
  std::filesystem::path program;  // from `npusim cc`, or a source
  std::vector<std::string> defines;
  std::vector<std::string> arguments;
  std::filesystem::path folder;  // that it runs in
  std::int64_t number = 0;
};

// Compiles the program if it is a source. Throws InputError.
std::filesystem::path executable_of(const ProgramLaunch& launch, const Machine& machine);

// Runs the program up to the end of that launch, and computes data only if it steers something.
// For a worker process, whose folder and standard streams it changes.
RunSummary time_launch(const Machine& machine, const std::filesystem::path& executable, const ProgramLaunch& launch,
                       L2State l2);

}  // namespace npusim
