#pragma once

#include "study/profile.h"
#include "study/workload.h"

namespace npusim {

inline constexpr std::size_t max_baseline_cases = 10'000;
inline constexpr double default_tolerance_percent = 1;

// What a case gave when it was last recorded. All but `cycles` may be missing from a file written by hand.
struct Recording {
  Profile profile;                             // its files, like those of `sources`, are relative to the baseline
  std::map<std::string, std::string> sources;  // their digests
  std::string tiling;
  std::string config_digest;
  std::string problem_digest;
  std::string npusim_version;

  bool operator==(const Recording&) const = default;
};

struct BaselineCase {
  std::string name;
  Workload workload;
  double tolerance_percent = default_tolerance_percent;
  std::optional<Recording> recorded;
};

struct Baseline {
  std::filesystem::path path;
  std::string text;
  std::vector<BaselineCase> cases;
};

// Both throw InputError.
Baseline load_baseline(const std::filesystem::path& path);
Baseline parse_baseline(std::string text, const std::filesystem::path& path);

// The file's text with these recordings, by case name, in place of the old ones, and without those of cases that are
// gone. Every other line stays as it was typed.
std::string with_recordings(const Baseline& baseline, const std::map<std::string, Recording>& recordings);

// The baseline at `path`, or an empty one if there is none, with one more case. Nothing is written.
// The workload's paths are relative to the working directory; an empty config leaves the file's own in force.
Baseline with_new_case(const std::filesystem::path& path, const std::string& name, const Workload& workload,
                       std::optional<double> tolerance_percent = {});

}  // namespace npusim
