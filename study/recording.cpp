#include "study/recording.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/explanation.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/version.h"
#include "cases/user_code.h"
#include "study/digest.h"

namespace npusim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Place, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Wait, pipe, cause, reason, place)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile, cycles, clock_mhz, busy_cycles, traffic_bytes, lost_cycles, lines, waits,
                                   code)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recording, profile, sources, tiling, config_digest, problem_digest, npusim_version)

namespace {

namespace fs = std::filesystem;

// Shares of the run below which a line or a wait is not worth its line in the file.
constexpr double least_line_share = 0.001;
constexpr double least_wait_share = 0.005;
constexpr Bytes largest_source = 256 * mebibyte;

std::string problem_digest(const Workload& workload) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : workload.params) parts.push_back(lower_case(fmt::format("{}={}", key, value)));
  for (const auto& [name, value] : workload.defines) parts.push_back(fmt::format("-D{}={}", name, value));
  std::ranges::sort(parts);
  parts.insert(parts.end(), workload.arguments.begin(), workload.arguments.end());
  return digest_of(fmt::format("{} {} {} {}", workload.kernel_name(), workload.dtype ? name_of(*workload.dtype) : "",
                               index_of(workload.l2), joined(parts, ",")));
}

// A baseline must mean the same wherever it is checked out.
std::string name_from(const fs::path& folder, const fs::path& file) {
  return file.is_absolute() ? file.lexically_normal().lexically_proximate(folder).string() : file.string();
}

void add_explanation(const Explanation& explanation, Cycles cycles, const fs::path& folder, Profile& profile) {
  const auto place_of = [&](const Location& location) {
    return Place{name_from(folder, location.file), location.line};
  };
  for (const CriticalEntry& entry : explanation.critical_path) profile.lines[place_of(entry.location)] += entry.cycles;
  std::erase_if(profile.lines, [&](const auto& line) { return line.second < least_line_share * cycles; });
  for (const PipeIdleTime& pipe : explanation.idle) {
    for (const IdleShare& share : pipe.shares) {
      profile.waits[{std::string(pipe.pipe.label()), std::string(idle_cause_names[index_of(share.cause)]), share.reason,
                     place_of(share.location)}] += std::llround(share.cycles);
    }
  }
  std::erase_if(profile.waits, [&](const auto& wait) { return wait.second < least_wait_share * cycles; });
  for (const auto& [wait, idle] : profile.waits) profile.lines.try_emplace(wait.place, 0);
  for (const Loss& loss : explanation.losses) {
    if (loss.cycles >= 1)
      profile.lost_cycles[std::string(loss_kind_names[index_of(loss.kind)])] = std::llround(loss.cycles);
  }
}

// An executable's sources are known only by its lines.
void add_sources(std::set<fs::path> files, const fs::path& folder, RecordedRun& run) {
  Profile& profile = run.recording.profile;
  std::set<std::string> named;
  for (const auto& [place, cycles] : profile.lines) named.insert(place.file);
  Profile whole;
  for (const std::string& name : named) {
    if (std::error_code absent; !is_regular_file(folder / name, absent)) continue;
    files.insert(folder / name);
    whole.add_source(name, read_file(folder / name, largest_source));
  }
  for (const fs::path& file : files) run.recording.sources[name_from(folder, file)] = source_digest(file);
  run.code = std::move(whole.code);
  for (const auto& [place, cycles] : profile.lines) {
    if (run.code.contains(place)) profile.code[place] = run.code.at(place);
  }
}

RunSummary explained_run(const Machine& machine, RunRequest request, const UserCode& code, const fs::path& folder,
                         RecordedRun& run) {
  const Problem problem = problem_of(machine, request);
  request.check = request.check || code.has_reference(problem);
  SiteTable sites;
  Explainer explainer(sites);
  request.observers = explainer.observers();
  return summarize_run(machine, request, [&](const RunResult& result) {
    add_explanation(explainer.explain(machine, result.statistics, 0), result.statistics.cycles, folder,
                    run.recording.profile);
    add_sources(code.sources(problem), folder, run);
    return "";
  });
}

}  // namespace

RecordedRun record_run(WorkloadLoader& loader, const Workload& workload, const fs::path& folder, bool checks) {
  RecordedRun run;
  try {
    RunRequest request = loader.request(workload);
    request.check = checks;
    const Machine& machine = loader.machine(workload);
    if (!workload.program.empty()) current_path(folder);
    const auto* code = dynamic_cast<const UserCode*>(request.kernel.get());
    run.summary =
        code != nullptr ? explained_run(machine, request, *code, folder, run) : summarize_run(machine, request);
    run.recording.profile.clock_mhz = machine.clock_mhz;
    run.recording.config_digest = config_digest(machine);
  } catch (const InputError& error) {
    return {{.status = RunSummary::Status::Refused, .failure = std::string(error.what()).substr(0, longest_failure)}};
  }
  Recording& recording = run.recording;
  recording.profile.cycles = run.summary.cycles;
  recording.profile.traffic_bytes = run.summary.traffic_bytes;
  for (const auto& [pipe, cycles] : run.summary.busy_cycles) recording.profile.busy_cycles[pipe] = std::llround(cycles);
  recording.tiling = run.summary.tiling;
  recording.problem_digest = problem_digest(workload);
  // The count of scalar work depends on the compiler, which is the one that built npusim.
  recording.npusim_version = fmt::format("{}+llvm{}", version(), __clang_major__);
  return run;
}

std::string encode_recorded_run(const RecordedRun& run) {
  const nlohmann::json json = {
      {"summary", encode_summary(run.summary)}, {"recording", run.recording}, {"code", run.code}};
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

RecordedRun decode_recorded_run(const std::string& bytes) {
  const auto json = nlohmann::json::parse(bytes);
  return {decode_summary(json.at("summary").get<std::string>()).value(), json.at("recording").get<Recording>(),
          json.at("code").get<Listing>()};
}

}  // namespace npusim
