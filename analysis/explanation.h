#pragma once

// Why a run took as long as it did.

#include <set>
#include <string>
#include <vector>

#include "analysis/critical_path.h"
#include "analysis/function_profile.h"
#include "analysis/idle_time.h"
#include "analysis/line_profile.h"

namespace npusim {

struct CriticalEntry {
  Location location;      // none for launch overhead
  std::string_view pipe;  // a pipe's label, or "launch"
  std::string_view call;
  Cycles cycles = 0;
};

// What one line of source costs. Apart from `calls` and the critical path's, the figures are means over the cores used.
struct LineCost {
  struct Caller {
    Location location;
    std::int64_t calls = 0;
    Cycles critical_cycles = 0;
    double wait_cycles = 0;
  };

  Location location;
  std::string_view pipe;   // that it keeps busy longest
  std::int64_t calls = 0;  // instructions issued
  Cycles critical_cycles = 0;
  double busy_cycles = 0;
  double wait_cycles = 0;
  // Of the lines that it calls, at any depth. Plain C++ counts only at its own line.
  Cycles callee_critical_cycles = 0;
  double callee_wait_cycles = 0;
  std::vector<Caller> callers;  // the direct ones
};

enum class LossKind : std::uint8_t { BankConflicts, ShortBursts, Padding, Contention, Imbalance };
inline constexpr std::array<std::string_view, 5> loss_kind_names = {"bank_conflicts", "short_bursts", "padding",
                                                                    "contention", "imbalance"};

struct Loss {
  LossKind kind = LossKind::BankConflicts;
  double cycles = 0;           // a mean over the cores used, summed over pipes
  double critical_cycles = 0;  // an estimate of what the critical path loses
  Site worst;                  // the site that loses most; none for imbalance
};

// A kind of change to a tiling, which a kernel may have keys for.
enum class Remedy : std::uint8_t {
  LargerTiles,
  SmallerTiles,
  MoreOverlap,
  MoreBlocks,
  FewerBlocks,
  SplitWork,
  SkewBuffers,
  ReorderTasks,
};

struct TilingAdvice {
  std::vector<std::pair<std::string, std::string>> changes;  // keys and their new values
  std::string tiling;                                        // the whole --tiling argument
  std::optional<Cycles> cycles;                              // if it was simulated
};

// An edit of the kernel that was tried.
struct Cure {
  std::string change;        // "without the barrier of line 42"
  Cycles cycles = 0;         // of the run with it
  bool is_estimate = false;  // the first of a kernel's launches stood for the others
};

// The kinds that study/cures/ may try.
inline constexpr std::string_view barrier_finding = "barrier";
inline constexpr std::string_view bank_finding = "bank_conflicts";

struct Finding {
  std::string_view kind;
  Cycles cycles = 0;  // at stake: the most that removing the cause could save
  std::string message;
  Location location;
  std::vector<Remedy> remedies;  // the likeliest first
  // A measure of the cause. A faster tiling answers this finding only if it lowers the measure too.
  double (*symptom)(const Machine&, const Statistics&) = nullptr;

  // Filled in by study/cures/cures.h.
  std::optional<Cure> cure;
  std::string note;  // why there is none

  // Filled in from the kernel's tiling space, by study/advice.h.
  std::vector<std::string> keys;  // those that bear on it
  std::optional<TilingAdvice> advice;
  bool keys_exhausted = false;  // their neighbouring values were all tried, and none helps
};

struct Explanation {
  std::vector<CriticalEntry> critical_path;  // the largest first; sums to the run's cycles
  std::vector<PipeIdleTime> idle;
  std::vector<Loss> losses;             // one of each kind
  std::vector<Finding> findings;        // the most cycles at stake first
  std::vector<LineCost> lines;          // by file and line
  std::vector<FunctionCost> functions;  // the costliest first
  std::set<std::string> cures_notes;    // on those that could not be tried
  std::optional<Cure> all_cures;        // if several gain together

  // Filled in by study/advice.h.
  std::int64_t trials = 0;
  bool awaits_trials = false;           // none were made, since this run needs data and none were asked for
  std::optional<TilingAdvice> fastest;  // of the trials, if any beat the run
};

// The observers that an explanation needs.
class Explainer : public Observer {
 public:
  explicit Explainer(SiteTable& sites)
      : sites_(sites), path_(sites), idle_(sites), profile_(sites), functions_(sites) {}

  std::vector<Observer*> observers() { return {this, &path_, &idle_, &profile_, &functions_}; }
  // After a run that completed. `imbalance` is the sum of its launches' imbalance_cycles.
  Explanation explain(const Machine& machine, const Statistics& total, double imbalance) const;

  bool wants_every_step() const override { return false; }
  void launch_began(const LaunchBegan& event) override;

 private:
  SiteTable& sites_;
  CriticalPath path_;
  IdleTime idle_;
  LineProfile profile_;
  FunctionProfile functions_;
  Bytes tensor_bytes_ = 0;
};

}  // namespace npusim
