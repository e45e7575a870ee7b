#pragma once

#include "study/baseline.h"
#include "study/difference.h"
#include "study/workers.h"

namespace npusim {

enum class Verdict : std::uint8_t { Same, Slower, Faster, Unrecorded, Failed };
inline constexpr std::array<std::string_view, 5> verdict_names = {"ok", "slower", "faster", "new", "failed"};

struct CaseOutcome {
  BaselineCase baseline;
  RunSummary simulated;
  Recording current;
  Verdict verdict = Verdict::Same;
  Difference difference;  // from the recording
  bool config_differs = false;
  bool version_differs = false;
  bool problem_differs = false;
  bool case_differs = false;
  std::vector<std::string> changed_sources;  // other than the case file
  std::vector<std::string> config_changes;   // by the command line: "key 1600 -> 800"
  std::vector<std::string> tiling_changes;   // likewise
};

struct RegressRequest {
  ConfigChanges changes;
  std::vector<std::string> only;  // shell patterns of names; empty runs every case
  std::optional<double> tolerance_percent;
  bool checks = false;  // every case, and not only those with `expect`
};

std::vector<CaseOutcome> regress(const Baseline& baseline, const RegressRequest& request,
                                 const Parallelism& parallelism);

// The recordings that an update should write: those of the cases that ran and differ in more than the version.
std::map<std::string, Recording> changed_recordings(const std::vector<CaseOutcome>& outcomes);

}  // namespace npusim
