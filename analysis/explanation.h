#pragma once

// Why a run took as long as it did.

#include <string>
#include <vector>

#include "analysis/critical_path.h"
#include "analysis/idle_time.h"
#include "analysis/line_profile.h"

namespace npusim {

struct CriticalEntry {
  Location location;      // none for launch overhead
  std::string_view pipe;  // a pipe's label, or "launch"
  std::string_view call;
  Cycles cycles = 0;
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

struct Finding {
  std::string_view kind;
  Cycles cycles = 0;  // at stake: the most that removing the cause could save
  std::string message;
  Location location;
  std::vector<Remedy> remedies;  // the likeliest first
  // A measure of the cause. A faster tiling answers this finding only if it lowers the measure too.
  double (*symptom)(const Machine&, const Statistics&) = nullptr;

  // Filled in from the kernel's tiling space, by study/advice.h.
  std::vector<std::string> keys;  // those that bear on it
  std::optional<TilingAdvice> advice;
  bool keys_exhausted = false;  // their neighbouring values were all tried, and none helps
};

struct Explanation {
  std::vector<CriticalEntry> critical_path;  // the largest first; sums to the run's cycles
  std::vector<PipeIdleTime> idle;
  std::vector<Loss> losses;       // one of each kind
  std::vector<Finding> findings;  // the most cycles at stake first

  // Filled in by study/advice.h.
  std::int64_t trials = 0;
  bool awaits_trials = false;           // none were made, since this run needs data and none were asked for
  std::optional<TilingAdvice> fastest;  // of the trials, if any beat the run
};

// The observers that an explanation needs.
class Explainer : public Observer {
 public:
  explicit Explainer(SiteTable& sites) : sites_(sites), path_(sites), idle_(sites), profile_(sites) {}

  std::vector<Observer*> observers() { return {this, &path_, &idle_, &profile_}; }
  // After a run that completed. `imbalance` is the sum of its launches' imbalance_cycles.
  Explanation explain(const Machine& machine, const Statistics& total, double imbalance) const;

  bool wants_every_step() const override { return false; }
  void launch_began(const LaunchBegan& event) override;

 private:
  SiteTable& sites_;
  CriticalPath path_;
  IdleTime idle_;
  LineProfile profile_;
  Bytes tensor_bytes_ = 0;
};

}  // namespace npusim
