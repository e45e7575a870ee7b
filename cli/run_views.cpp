#include "cli/run_views.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/symptoms.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/progress.h"
#include "report/explanation.h"
#include "report/profiler_tables.h"
#include "report/run_page.h"
#include "report/run_text.h"
#include "report/sources.h"
#include "report/timeline_json.h"
#include "study/advice.h"
#include "study/cures/cures.h"
#include "study/digest.h"

namespace npusim::cli {
namespace {

constexpr std::int64_t max_trials = 1000;
constexpr std::int64_t default_trace_mib = 512;
constexpr std::int64_t max_trace_mib = 1'000'000;
constexpr double max_window_us = 1e12;

std::set<int> parse_cores(const std::string& text, const Machine& machine) {
  if (lower_case(text) == "all" || lower_case(text) == "auto") return {};
  const std::int64_t last = std::max(machine.cube_cores, ceil_div(machine.vector_cores, 2)) - 1;
  std::set<int> numbers;
  for (const std::string& piece : split(text, ',')) {
    const std::size_t dash = piece.find('-');
    const auto low = parse_integer(trimmed(piece.substr(0, dash)));
    const auto high = dash == std::string::npos ? low : parse_integer(trimmed(piece.substr(dash + 1)));
    if (!low || !high || *low > *high || *high > last) {
      throw InputError(
          fmt::format("--trace-cores has {}; expected numbers or ranges from 0 to {}, such as 0,2-3, or all or auto",
                      in_quotes(piece), last));
    }
    for (std::int64_t number = *low; number <= *high; ++number) numbers.insert(static_cast<int>(number));
  }
  return numbers;
}

std::pair<double, double> parse_window(const std::string& text) {
  const std::vector<std::string> ends = split(text, ':');
  if (ends.size() == 2) {
    const std::optional<double> from = ends[0].empty() ? 0 : parse_real(ends[0]);
    const std::optional<double> to = ends[1].empty() ? max_window_us : parse_real(ends[1]);
    if (from && to && *from >= 0 && *from < *to && *to <= max_window_us) return {*from, *to};
  }
  throw InputError(fmt::format("--trace-window is {}; expected FROM:TO in microseconds, FROM below TO, such as 10:12.5",
                               in_quotes(text)));
}

}  // namespace

Json config_json(const Machine& machine, const std::vector<std::string>& overrides) {
  return {{"config_digest", config_digest(machine)}, {"set", overrides}};
}

void RunViews::declare(Options& options) {
  output_.declare(options);
  options.flag("--explain", explain_, "Print the critical path, idle time by cause, losses and what to change");
  report_file_.declare(options, "--report", "FILE.html", "Write all that, a timeline and charts as one page");
  options.integer("--trials", trials_, 0, max_trials,
                  "Simulations spent on testing the advice (default a few seconds' worth)");
  trace_file_.declare(options, "--trace", "FILE.json", "Write every instruction as a trace that Perfetto opens");
  options.text("--trace-cores", "LIST", trace_cores_,
               "Only these cores in the trace and the page, such as 0,2-3; or all, or auto for those that fit");
  options.text("--trace-window", "FROM:TO", trace_window_, "Only this stretch of time, in microseconds");
  options.integer("--trace-limit", trace_limit_mib_, 1, max_trace_mib,
                  fmt::format("Stop the trace at this many MiB; by default it keeps to the cores that fit in {}",
                              default_trace_mib));
  options.text("--csv", "DIR", csv_path_, "Write per-core tables under the vendor profiler's names");
}

TraceScope RunViews::scope(const Machine& machine) const {
  if (!trace_file_.given() && !report_file_.given() && !(trace_cores_.empty() && trace_window_.empty()))
    throw InputError("--trace-cores and --trace-window need --trace or --report");
  TraceScope scope{parse_cores(trace_cores_, machine)};
  if (trace_window_.empty()) return scope;
  const auto [from_us, to_us] = parse_window(trace_window_);
  scope.from = std::llround(from_us * machine.clock_mhz);
  scope.to = std::llround(to_us * machine.clock_mhz);
  return scope;
}

std::int64_t RunViews::trace_limit_mib() const { return trace_limit_mib_ > 0 ? trace_limit_mib_ : default_trace_mib; }

void RunViews::open(const Machine& machine, std::vector<std::string> overrides, bool is_users_code,
                    std::vector<Observer*>& observers) {
  const TraceScope wanted = scope(machine);
  overrides_ = std::move(overrides);
  is_users_code_ = is_users_code;
  output_.open();
  report_file_.open();
  trace_file_.open();
  // By the time that two runs are compared, the source of the first has changed and it cannot be run again.
  const bool is_for_diff = is_users_code && output_.wants_json();
  if (wants_advice() || is_for_diff)
    std::ranges::copy(explainer_.emplace(sites_).observers(), std::back_inserter(observers));
  if (wants_advice() && is_users_code && trials_ != 0) observers.push_back(&recorder_.emplace());
  if (report_file_.given()) {
    observers.push_back(&timeline_.emplace(machine, sites_, wanted));
  } else if (explainer_ && output_.wants_json()) {
    observers.push_back(&timeline_.emplace(machine, sites_, TraceScope{{0}}, brief_timeline_slices));
  }
  if (trace_file_.given()) {
    const bool may_narrow = trace_cores_.empty() ? trace_limit_mib_ == 0 : lower_case(trace_cores_) == "auto";
    observers.push_back(&trace_.emplace(machine, sites_, wanted, trace_limit_mib() * mebibyte, may_narrow));
  }
  if (csv_path_.empty()) return;
  csv_folder_.emplace(csv_path_);
  observers.push_back(&profile_.emplace(sites_));
}

Explanation RunViews::explain(const Machine& machine, const RunRequest* request, const RunResult& result) const {
  double imbalance = 0;
  for (const LaunchLog::Group& group : result.launches.groups())
    imbalance += static_cast<double>(group.count) * imbalance_cycles(machine, group.result.statistics);
  Explanation explanation = explainer_->explain(machine, result.statistics, imbalance);
  if (recorder_) try_cures(*recorder_, result.statistics.cycles, explanation);
  if (request == nullptr || !wants_advice()) return explanation;
  ProgressBar progress("testing advice");
  advise(machine, *request, result, trials_ < 0 ? std::nullopt : std::optional(trials_), explanation,
         [&](std::int64_t made) { progress.update(0, 0, fmt::format("trial {}", made + 1)); });
  return explanation;
}

void RunViews::write_trace(const Machine& machine, const RunResult& result) {
  TraceBudget::Choice choice;
  trace_file_.commit([&](std::ostream& out) { choice = trace_->write(out); });
  const double run_us = machine.microseconds(result.statistics.cycles);
  if (choice.left_out > 0) {
    print_message(
        fmt::format("note: all {} cores would not fit in a trace of {} MiB, so it holds {} of them ({}), of which "
                    "core {} ends last; choose others with --trace-cores",
                    choice.numbers.size() + choice.left_out, trace_limit_mib(), choice.numbers.size(),
                    fmt::join(choice.numbers, ","), choice.slowest));
  }
  if (const auto cut = choice.cut_at) {
    print_message(
        fmt::format("warning: the trace reached its limit of {} MiB, and is complete only up to {:.2f} of {:.2f} us; "
                    "narrow it with --trace-cores or --trace-window, or raise --trace-limit",
                    trace_limit_mib(), machine.microseconds(*cut), run_us));
  } else if (choice.numbers.empty()) {
    print_message(
        fmt::format("warning: the trace is empty: its cores and window hold no instruction of this run of "
                    "{:.2f} us",
                    run_us));
  }
}

void RunViews::write(const Machine& machine, const RunRequest* request, const RunResult& result) {
  if (trace_) write_trace(machine, result);
  const bool is_whole = result.completed && result.launches.size() > 0;
  if (profile_ && is_whole) csv_folder_->write(profiler_tables(machine, result, sites_, *profile_));
  output_.print(run_text(machine, result));
  Json json = run_outline_json(machine, result);
  json.update(config_json(machine, overrides_));
  if (explainer_ && is_whole) {
    const Explanation explanation = explain(machine, request, result);
    json.update(wants_advice() ? explanation_json(explanation, result.statistics.cycles) : profile_json(explanation));
    json["sources"] = is_users_code_ ? sources_json(explanation.lines) : Json::object();
    if (explain_) output_.print(explanation_text(explanation, result.statistics.cycles));
  }
  if (report_file_.given()) report_file_.write(run_page(machine, result, json, sites_, *timeline_));
  if (timeline_ && is_whole && output_.wants_json()) json["timeline"] = brief_timeline_json(sites_, *timeline_);
  output_.write([&](const TextSink& sink) { write_run_json(machine, result, json, sink); });
}

}  // namespace npusim::cli
