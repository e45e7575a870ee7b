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
#include "study/advice.h"

namespace npusim::cli {
namespace {

constexpr std::int64_t max_trials = 1000;
constexpr std::int64_t max_trace_mib = 1'000'000;
constexpr double max_window_us = 1e12;

std::set<int> parse_cores(const std::string& text, const Machine& machine) {
  if (lower_case(text) == "all") return {};
  const std::int64_t last = std::max(machine.cube_cores, ceil_div(machine.vector_cores, 2)) - 1;
  std::set<int> numbers;
  for (const std::string& piece : split(text, ',')) {
    const std::size_t dash = piece.find('-');
    const auto low = parse_integer(trimmed(piece.substr(0, dash)));
    const auto high = dash == std::string::npos ? low : parse_integer(trimmed(piece.substr(dash + 1)));
    if (!low || !high || *low > *high || *high > last) {
      throw InputError(fmt::format("--trace-cores has {}; expected numbers or ranges from 0 to {}, such as 0,2-3",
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

void RunViews::declare(Options& options) {
  output_.declare(options);
  options.flag("--explain", explain_, "Print the critical path, idle time by cause, losses and what to change");
  report_file_.declare(options, "--report", "FILE.html", "Write all that, a timeline and charts as one page");
  options.integer("--trials", trials_, 0, max_trials,
                  "Simulations spent on testing the advice (default a few seconds' worth)");
  trace_file_.declare(options, "--trace", "FILE.json", "Write every instruction as a trace that Perfetto opens");
  options.text("--trace-cores", "LIST", trace_cores_, "Only these cores in the trace and the page, such as 0,2-3");
  options.text("--trace-window", "FROM:TO", trace_window_, "Only this stretch of time, in microseconds");
  options.integer("--trace-limit", trace_limit_mib_, 1, max_trace_mib,
                  fmt::format("Stop the trace at this many MiB (default {})", trace_limit_mib_));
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

void RunViews::open(const Machine& machine, std::vector<Observer*>& observers) {
  const TraceScope wanted = scope(machine);
  output_.open();
  report_file_.open();
  trace_file_.open();
  if (explain_ || report_file_.given())
    std::ranges::copy(explainer_.emplace(sites_).observers(), std::back_inserter(observers));
  if (report_file_.given()) observers.push_back(&timeline_.emplace(machine, sites_, wanted));
  if (trace_file_.given())
    observers.push_back(&trace_.emplace(trace_file_.stream(), machine, sites_, wanted, trace_limit_mib_ * mebibyte));
  if (csv_path_.empty()) return;
  csv_folder_.emplace(csv_path_);
  observers.push_back(&profile_.emplace(sites_));
}

Explanation RunViews::explain(const Machine& machine, const RunRequest* request, const RunResult& result) const {
  double imbalance = 0;
  for (const LaunchLog::Group& group : result.launches.groups())
    imbalance += static_cast<double>(group.count) * imbalance_cycles(machine, group.result.statistics);
  Explanation explanation = explainer_->explain(machine, result.statistics, imbalance);
  if (request == nullptr) return explanation;
  ProgressBar progress("testing advice");
  advise(machine, *request, result, trials_ < 0 ? std::nullopt : std::optional(trials_), explanation,
         [&](std::int64_t made) { progress.update(0, 0, fmt::format("trial {}", made + 1)); });
  return explanation;
}

void RunViews::finish_trace(const Machine& machine, const RunResult& result) {
  trace_->finish();
  trace_file_.commit();
  const double run_us = machine.microseconds(result.statistics.cycles);
  if (const auto cut = trace_->cut_at()) {
    print_message(
        fmt::format("warning: the trace reached its limit of {} MiB, and is complete only up to {:.2f} of {:.2f} us; "
                    "narrow it with --trace-cores or --trace-window, or raise --trace-limit",
                    trace_limit_mib_, machine.microseconds(*cut), run_us));
  } else if (trace_->slices() == 0) {
    print_message(
        fmt::format("warning: the trace is empty: its cores and window hold no instruction of this run of "
                    "{:.2f} us",
                    run_us));
  }
}

void RunViews::write(const Machine& machine, const RunRequest* request, const RunResult& result) {
  if (trace_) finish_trace(machine, result);
  const bool is_whole = result.completed && result.launches.size() > 0;
  if (profile_ && is_whole) csv_folder_->write(profiler_tables(machine, result, sites_, *profile_));
  output_.print(run_text(machine, result));
  Json json = run_outline_json(machine, result);
  if (explainer_ && is_whole) {
    const Explanation explanation = explain(machine, request, result);
    json.update(explanation_json(explanation, result.statistics.cycles));
    if (explain_) output_.print(explanation_text(explanation, result.statistics.cycles));
  }
  if (timeline_) report_file_.write(run_page(machine, result, json, sites_, *timeline_));
  output_.write([&](const TextSink& sink) { write_run_json(machine, result, json, sink); });
}

}  // namespace npusim::cli
