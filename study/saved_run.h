#pragma once

// A run's JSON, read back.

#include <filesystem>

#include "study/profile.h"
#include "tiling/settings.h"

namespace npusim {

inline constexpr Bytes max_saved_run_bytes = gibibyte;

struct SavedRun {
  std::string file;
  std::string kernel;
  std::string chip;
  std::string config_digest;  // empty if the file has none
  Profile profile;
  Assignments settings;                        // all that describes what ran, such as "tiling blocks"
  std::map<std::string, std::string> sources;  // their texts, by path
  std::string timeline;                        // as JSON; empty if the file has none
  std::string failure;                         // the run's first error, if it had one

  double time_us() const { return static_cast<double>(profile.cycles) / profile.clock_mhz; }
};

// Of `run` or `exec`, or the best of `tune`. Throws InputError.
SavedRun load_saved_run(const std::filesystem::path& path);

}  // namespace npusim
