#pragma once

#include "study/baseline.h"
#include "study/workers.h"

namespace npusim {

enum class Verdict : std::uint8_t { Same, Slower, Faster, Unrecorded, Failed };
inline constexpr std::array<std::string_view, 5> verdict_names = {"ok", "slower", "faster", "new", "failed"};

struct MovedFigure {
  std::string name;
  std::int64_t before = 0;
  std::int64_t after = 0;
};

struct CaseOutcome {
  BaselineCase baseline;
  RunSummary simulated;
  Recording current;
  Verdict verdict = Verdict::Same;
  double change = 0;  // of the time, as a fraction; positive is slower
  // Those that moved by more than the tolerance, the largest move first.
  std::vector<MovedFigure> pipes;
  std::vector<MovedFigure> traffic;
  bool config_differs = false;
  bool version_differs = false;
  bool problem_differs = false;
  std::vector<std::string> config_changes;  // by the command line: "key 1600 -> 800"
  std::vector<std::string> tiling_changes;  // likewise
};

struct RegressRequest {
  ConfigChanges changes;
  std::vector<std::string> only;  // shell patterns of names; empty runs every case
  std::optional<double> tolerance_percent;
};

std::vector<CaseOutcome> regress(const Baseline& baseline, const RegressRequest& request,
                                 const Parallelism& parallelism);

// The recordings that an update should write: those of the cases that ran and differ in more than the version.
std::map<std::string, Recording> changed_recordings(const std::vector<CaseOutcome>& outcomes);

}  // namespace npusim
