#include "study/summary.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "analysis/bottleneck.h"
#include "analysis/metrics.h"
#include "analysis/quantities.h"
#include "base/error.h"
#include "study/program.h"
#include "study/workers.h"

namespace npusim {

using Status = RunSummary::Status;

NLOHMANN_JSON_SERIALIZE_ENUM(
    Status, {{Status::Died, "died"}, {Status::Ran, "ran"}, {Status::Refused, "refused"}, {Status::Faulted, "faulted"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunSummary, status, failure, cycles, time_us, instructions, bottleneck,
                                                l2_hit_rate, busy_cycles, traffic_bytes, tiling, limits)

namespace {

// A summary takes about a kilobyte. The limit also bounds the nesting of what is parsed.
constexpr std::size_t longest_line = 64 * kibibyte;

std::string fault_text(const RunResult& result) {
  const std::vector<Diagnostic>& diagnostics = result.diagnostics;
  if (!has_error(diagnostics)) {
    return result.completed ? fmt::format("the program exits with status {}", result.exit_status.value_or(0))
                            : "the kernel did not complete";
  }
  const Diagnostic& first = *std::ranges::find_if(diagnostics, &Diagnostic::is_error);
  const std::string place = first.locations.empty() ? "" : location_text(first.locations.front());
  return fmt::format("{}{}{}: {}", name_of(first.kind), place.empty() ? "" : " at ", place, first.message);
}

}  // namespace

RunSummary summary_of(const Machine& machine, const RunResult& result) {
  if (!result.passed()) {
    return {.status = Status::Faulted,
            .failure = fault_text(result).substr(0, longest_failure),
            .tiling = result.tiling.text()};
  }
  const Statistics& statistics = result.statistics;
  const Activity total = statistics.total();
  RunSummary summary{.cycles = statistics.cycles,
                     .time_us = machine.microseconds(statistics.cycles),
                     .instructions = total.instructions,
                     .bottleneck = bottleneck_of(machine, statistics).name,
                     .l2_hit_rate = total.l2_hit_rate(),
                     .tiling = result.tiling.text()};
  for (const PipeName& pipe : all_pipes) {
    const double busy = statistics.mean_busy_cycles(pipe.kind, pipe.pipe);
    if (busy > 0) summary.busy_cycles[std::string(pipe.label())] = busy;
  }
  for (const PathFlow& flow : path_flows(machine, statistics)) {
    if (flow.bytes > 0) summary.traffic_bytes[std::string(flow.name)] = flow.bytes;
  }
  return summary;
}

RunSummary summarize_run(const Machine& machine, const RunRequest& request,
                         const std::function<std::string(RunResult&)>& examine) {
  try {
    RunResult result = run_any(machine, request);
    const std::string fault = examine && result.passed() ? examine(result) : "";
    return fault.empty() ? summary_of(machine, result) : RunSummary{.status = Status::Faulted, .failure = fault};
  } catch (const InputError& error) {
    return {.status = Status::Refused, .failure = std::string(error.what()).substr(0, longest_failure)};
  }
}

void summarize_runs(std::size_t count, int workers, const std::function<RunSummary(std::size_t)>& job,
                    const std::function<void(std::size_t, RunSummary)>& finished) {
  run_jobs(
      count, workers, [&](std::size_t index) { return encode_summary(job(index)); },
      [&](std::size_t index, JobOutcome outcome) {
        finished(index, outcome.kind == JobOutcome::Kind::Returned
                            ? decode_summary(outcome.text).value()
                            : RunSummary{.status = Status::Died, .failure = std::move(outcome.text)});
      });
}

std::string encode_summary(const RunSummary& summary) {
  return nlohmann::json(summary).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::optional<RunSummary> decode_summary(std::string_view text) {
  if (text.size() > longest_line) return std::nullopt;
  try {
    return nlohmann::json::parse(text).get<RunSummary>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace npusim
