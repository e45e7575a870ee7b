#include "study/trials.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "base/version.h"
#include "study/digest.h"
#include "study/program.h"
#include "study/sweep.h"
#include "tiling/knobs.h"

namespace npusim {
namespace {

using Status = RunSummary::Status;
constexpr auto key_of = &Assignments::value_type::first;

bool is_param(const Assignments::value_type& setting) { return setting.first.starts_with(swept_param_prefix); }

// Among several problems, the first may be one that is refused.
template <class Ask>
auto unless_refused(const Ask& ask) {
  try {
    return ask();
  } catch (const InputError&) {
    return decltype(ask()){};
  }
}

Assignments subject_of(const Machine& machine, const RunRequest& request, const UserCode* code) {
  const Problem problem = problem_of(machine, request);
  std::string inputs;
  for (const auto& [name, bytes] : request.inputs) inputs += name + digest_of(bytes);
  // A case's summary names its compiled code.
  std::string sources = request.kernel->info().summary;
  if (code != nullptr) {
    for (const auto& file : unless_refused([&] { return code->sources(problem); })) sources += source_digest(file);
  }
  return {{"kernel", request.kernel->info().name},
          {"code", digest_of(sources)},
          {"dtype", std::string(name_of(problem.dtype))},
          {"params", problem.params.text()},
          {"l2", request.l2 == L2State::Warm ? "warm" : "cold"},
          {"check", request.check ? "on" : "off"},
          {"inputs", digest_of(inputs)},
          {"config", config_digest(machine)},
          {"npusim", std::string(version())}};
}

}  // namespace

Trials::Trials(const Machine& machine, const TuneRequest& request, const TilingSpace& space,
               const Parallelism& parallelism, std::int64_t total)
    : machine_(machine),
      usual_(request.run),
      parallelism_(parallelism),
      code_(dynamic_cast<const UserCode*>(usual_.kernel.get())),
      state_(request.state, request.state.empty() ? Assignments() : subject_of(machine, usual_, code_)),
      total_(total) {
  if (code_ == nullptr) return;
  compiled_keys_ = unless_refused([&] { return code_->compiled_keys(problem_of(machine, usual_)); });
  std::ranges::copy_if(compiled_keys_, std::back_inserter(unstated_), [&](const auto& own) {
    return !own.second.empty() && own.second.find(',') == std::string::npos &&
           std::ranges::count(space, own.first, &TilingAxis::key) > 0;
  });
}

bool Trials::is_compiled(const std::string& key) const { return std::ranges::count(compiled_keys_, key, key_of) > 0; }

RunRequest Trials::request_with(const Assignments& tiling) const {
  RunRequest request = usual_;
  for (const auto& setting : tiling) {
    if (!is_param(setting)) {
      request.tiling.push_back(setting);
      continue;
    }
    std::ranges::find(request.params, setting.first.substr(swept_param_prefix.size()), key_of)->second = setting.second;
  }
  std::ranges::copy_if(unstated_, std::back_inserter(request.tiling),
                       [&](const auto& own) { return std::ranges::count(tiling, own.first, key_of) == 0; });
  return request;
}

std::optional<Prospect> Trials::inspect(const Assignments& tiling) const {
  Assignments rest = tiling;
  std::erase_if(rest, [&](const auto& setting) { return is_compiled(setting.first); });
  std::optional<Prospect> prospect = prospect_of(machine_, request_with(rest));
  for (const auto& [key, value] : tiling) {
    if (!prospect || !is_compiled(key)) continue;
    const std::optional<std::int64_t> number = parse_integer(value);
    prospect->tiling.set(key, number ? Settings::Value(*number) : value);
  }
  return prospect;
}

// A knob that --tiling fixes may be what is wrong, so it has its default too. Any other key may set the problem.
void Trials::judge_as(const Assignments& tiling) {
  if (code_ == nullptr) return;
  Assignments params;
  std::ranges::copy_if(tiling, std::back_inserter(params), is_param);
  RunRequest request = request_with(params);
  request.outputs.clear();
  request.tiling = usual_.tiling;
  std::erase_if(request.tiling,
                [](const auto& given) { return names_blocks(given.first) || names_a_knob(given.first); });
  judge_.reset();
  if (params.empty() || prospect_of(machine_, request)) judge_.emplace(machine_, request);
}

Assignments Trials::variant_of(const Assignments& tiling) const {
  Assignments variant;
  std::ranges::copy_if(tiling, std::back_inserter(variant),
                       [&](const auto& setting) { return is_param(setting) || is_compiled(setting.first); });
  return variant;
}

// Workers fill the cache. This process then loads from there, once for all the workers that simulate.
void Trials::compile(const std::vector<Assignments>& tilings) {
  if (code_ == nullptr) return;
  std::vector<Assignments> fresh;
  for (const Assignments& tiling : tilings) {
    const Assignments variant = variant_of(tiling);
    if (variants_.try_emplace(variant).second && !variant.empty()) fresh.push_back(variant);
  }
  run_jobs(
      fresh.size(), parallelism_.workers,
      [&](std::size_t job) { return plan_of(machine_, request_with(fresh[job])).tiling.text(); },
      [&](std::size_t job, const JobOutcome& outcome) {
        if (outcome.kind == JobOutcome::Kind::Threw) variants_[fresh[job]] = outcome.text;
        parallelism_.progress(done_, total_);
      });
}

// Just the name, or the refusal.
RunSummary Trials::planned(const Assignments& tiling) const {
  throw_if_interrupted();
  const RunRequest request = request_with(tiling);
  const auto name_of = [&](Assignments keys) {
    Assignments params;
    std::ranges::copy_if(tiling, std::back_inserter(params), is_param);
    keys.insert(keys.begin(), params.begin(), params.end());
    return assignments_text(keys);
  };
  try {
    if (const auto known = variants_.find(variant_of(tiling)); known != variants_.end() && !known->second.empty())
      throw InputError(known->second);
    return {.tiling = name_of(plan_of(machine_, request).tiling.assignments())};
  } catch (const InputError& error) {
    return {.status = Status::Refused, .failure = error.what(), .tiling = name_of(request.tiling)};
  }
}

// Outputs are compared wherever they are computed anyway, which costs little. It is a check that is dear.
RunSummary Trials::simulate(const std::string& name, bool checks) const {
  RunRequest request = request_with(trials_.at(name).tiling);
  request.check = checks;
  request.outputs.clear();  // only the winner's are kept
  if (judge_) judge_->ask_for_outputs(request);
  return summarize_run(machine_, request, [&](RunResult& result) { return judge_ ? judge_->fault_of(result) : ""; });
}

std::vector<std::string> Trials::time(const std::vector<Assignments>& tilings) {
  compile(tilings);
  std::vector<std::string> names;
  std::vector<std::string> jobs;
  for (const Assignments& tiling : tilings) {
    const RunSummary plan = planned(tiling);
    names.push_back(plan.tiling);
    const auto [trial, is_new] = trials_.try_emplace(plan.tiling, Trial{tiling, plan});
    if (!is_new || !plan.ran()) continue;
    if (usual_.check) checked_.insert(plan.tiling);
    if (const RunSummary* saved = state_.find(plan.tiling)) {
      trial->second.summary = *saved;
      ++resumed_;
    } else {
      jobs.push_back(plan.tiling);
    }
  }
  done_ += std::ssize(tilings) - std::ssize(jobs);
  summarize_runs(
      jobs.size(), parallelism_.workers, [&](std::size_t job) { return simulate(jobs[job], usual_.check); },
      [&](std::size_t job, RunSummary summary) {
        record(jobs[job], std::move(summary));
        parallelism_.progress(++done_, total_);
      });
  return names;
}

void Trials::record(const std::string& name, RunSummary summary) {
  summary.tiling = name;
  state_.add(summary);
  trials_.at(name).summary = std::move(summary);
}

std::vector<std::string> Trials::ranked(std::vector<std::string> names) const {
  std::set<std::string> seen;
  std::erase_if(names, [&](const std::string& name) { return !(*this)[name].ran() || !seen.insert(name).second; });
  std::ranges::stable_sort(names, {}, [&](const std::string& name) { return (*this)[name].cycles; });
  return names;
}

// The first usually passes. If not, spare workers check ahead, but what they find past the first that passes is
// dropped, so that any number of workers gives one answer.
void Trials::check_leaders(const std::vector<std::string>& names) {
  const std::vector<std::string> order = judge_ ? ranked(names) : std::vector<std::string>();
  const auto end = std::ranges::find_if(order, [&](const std::string& name) { return checked_.contains(name); });
  for (auto next = order.begin(); next != end;) {
    std::vector<RunSummary> verdicts(next == order.begin() ? 1
                                                           : std::min<std::size_t>(parallelism_.workers, end - next));
    summarize_runs(
        verdicts.size(), parallelism_.workers, [&](std::size_t job) { return simulate(*(next + job), true); },
        [&](std::size_t job, RunSummary summary) { verdicts[job] = std::move(summary); });
    for (RunSummary& verdict : verdicts) {
      checked_.insert(*next);
      if (verdict.ran()) return;
      record(*next++, std::move(verdict));
    }
  }
}

RunResult Trials::rerun(const std::string& name) const {
  RunResult result = run_any(machine_, request_with(trials_.at(name).tiling));
  const Cycles cycles = result.statistics.cycles;
  // A program's time may depend on inputs that it draws afresh.
  if (cycles == (*this)[name].cycles || resumed_ == 0 || result.exit_status) return result;
  state_.fail_as_stale(fmt::format("its best tiling took {} cycles, and now takes {}", (*this)[name].cycles, cycles));
}

}  // namespace npusim
