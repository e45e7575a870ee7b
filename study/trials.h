#pragma once

#include <set>

#include "cases/user_code.h"
#include "study/output_judge.h"
#include "study/tune.h"
#include "study/tune_state.h"

namespace npusim {

// The results of the tilings that a sweep or a search tries. A tiling is known by its name, the text of all its keys,
// so those that resolve to one schedule share a simulation. It may have parameters too, after swept_param_prefix.
class Trials {
 public:
  Trials(const Machine& machine, const TuneRequest& request, const TilingSpace& space, const Parallelism& parallelism,
         std::int64_t total);

  // Compiles nothing. Unset if the tiling cannot run.
  std::optional<Prospect> inspect(const Assignments& tiling) const;
  // From now on, holds a user's outputs to those of this tiling's problem.
  void judge_as(const Assignments& tiling);
  // Compiles and times those that are new, in parallel, and returns the names of all.
  std::vector<std::string> time(const std::vector<Assignments>& tilings);
  // Checks the fastest, and rejects it if it fails, until one passes. Does nothing unless there is a judge.
  void check_leaders(const std::vector<std::string>& names);
  // Those that ran, each once, the fastest first and equals in their order.
  std::vector<std::string> ranked(std::vector<std::string> names) const;
  // In this process, for its full result.
  RunResult rerun(const std::string& name) const;

  const RunSummary& operator[](const std::string& name) const { return trials_.at(name).summary; }
  const std::optional<OutputJudge>& judge() const { return judge_; }
  std::int64_t resumed() const { return resumed_; }
  const std::set<std::string>& checked() const { return checked_; }

 private:
  struct Trial {
    Assignments tiling;
    RunSummary summary;
  };

  RunRequest request_with(const Assignments& tiling) const;
  bool is_compiled(const std::string& key) const;
  Assignments variant_of(const Assignments& tiling) const;
  void compile(const std::vector<Assignments>& tilings);
  RunSummary planned(const Assignments& tiling) const;
  RunSummary simulate(const std::string& name, bool checks) const;
  void record(const std::string& name, RunSummary summary);

  const Machine& machine_;
  const RunRequest& usual_;
  const Parallelism& parallelism_;
  const UserCode* code_;       // null for a built-in kernel
  Assignments compiled_keys_;  // with their own values
  Assignments unstated_;       // those own values that the space varies, so that every name has the same keys
  TuneState state_;
  std::optional<OutputJudge> judge_;
  std::map<Assignments, std::string> variants_;  // why each does not compile; empty if it does
  std::map<std::string, Trial> trials_;
  std::set<std::string> checked_;
  std::int64_t resumed_ = 0;
  std::int64_t done_ = 0;
  std::int64_t total_;
};

}  // namespace npusim
