#include "report/regression.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/version.h"
#include "report/difference.h"
#include "report/format.h"
#include "report/summary_json.h"

namespace npusim {
namespace {

constexpr std::size_t table_rows = 8;

std::string verdict_text(const CaseOutcome& outcome) { return std::string(verdict_names[index_of(outcome.verdict)]); }
bool has_moved(const CaseOutcome& outcome) {
  return outcome.verdict == Verdict::Slower || outcome.verdict == Verdict::Faster;
}
std::string change_text(double fraction) { return fmt::format("{:+.2f}%", 100 * fraction); }

std::string headline(const CaseOutcome& outcome) {
  if (outcome.verdict == Verdict::Failed)
    return fmt::format("{}: {}", outcome.baseline.workload.place, outcome.simulated.failure);
  if (outcome.verdict == Verdict::Unrecorded) return "nothing is recorded for this case; run with --update";
  const Profile& before = outcome.baseline.recorded->profile;
  const Profile& after = outcome.current.profile;
  const bool same_clock = before.clock_mhz == 0 || before.clock_mhz == after.clock_mhz;
  return fmt::format("{:.2f}% {}: {} -> {} cycles{}; the tolerance is {}%", 100 * std::abs(outcome.difference.change),
                     verdict_text(outcome), count_text(before.cycles), count_text(after.cycles),
                     same_clock ? "" : fmt::format(" at {} -> {} MHz", before.clock_mhz, after.clock_mhz),
                     outcome.baseline.tolerance_percent);
}

std::vector<std::string> edits_of(const CaseOutcome& outcome) {
  std::vector<std::string> edits;
  if (outcome.case_differs) edits.emplace_back("the case file differs");
  if (!outcome.changed_sources.empty()) edits.push_back("the source differs: " + joined(outcome.changed_sources, ", "));
  return edits;
}

std::string causes_text(const CaseOutcome& outcome) {
  const Recording& before = *outcome.baseline.recorded;
  std::string text;
  if (outcome.config_differs) {
    text += fmt::format("  the config differs{}{}\n", outcome.config_changes.empty() ? " from the one recorded" : ": ",
                        wrapped(joined(outcome.config_changes, ", "), 22));
  } else if (!before.config_digest.empty()) {
    text += "  the config is the same\n";
  }
  if (outcome.version_differs) {
    text +=
        fmt::format("  the npusim version differs: {} -> {}\n", before.npusim_version, outcome.current.npusim_version);
  } else if (!before.npusim_version.empty()) {
    text += "  the npusim version is the same\n";
  }
  if (outcome.problem_differs)
    text += "  the case's kernel, dtype, params, defines, arguments or l2 have been edited\n";
  for (const std::string& edit : edits_of(outcome)) text += fmt::format("  {}\n", edit);
  if (outcome.baseline.workload.kernel.empty() && before.profile.lines.empty()) {
    text +=
        "  the recording has no sources, lines or waits, so an edit cannot be seen or explained; --update adds them\n";
  } else if (!before.sources.empty() && edits_of(outcome).empty()) {
    text += "  the sources are the same\n";
  }
  if (!outcome.tiling_changes.empty())
    text += fmt::format("  the tiling differs: {}\n", joined(outcome.tiling_changes, ", "));
  return text;
}

std::string details_text(const CaseOutcome& outcome) {
  if (!has_moved(outcome)) return "";
  return causes_text(outcome) + difference_text(outcome.difference, "recorded", "now", table_rows, 2);
}

// Those past the tolerance.
Json moved_json(const CaseOutcome& outcome, const Changes<std::string>& changes) {
  Json json = Json::object();
  for (const auto& [name, change] : changes) {
    if (std::abs(change.step()) > outcome.baseline.tolerance_percent / 100 * change.before)
      json[name] = {{"before", change.before}, {"after", change.after}};
  }
  return json;
}

Json case_json(const CaseOutcome& outcome) {
  Json json;
  json["name"] = outcome.baseline.name;
  json["status"] = verdict_text(outcome);
  json["tolerance_percent"] = outcome.baseline.tolerance_percent;
  if (outcome.verdict == Verdict::Failed) {
    json["failure"] = outcome.simulated.failure;
    return json;
  }
  json["cycles"] = outcome.simulated.cycles;
  if (outcome.baseline.recorded) {
    json["recorded_cycles"] = outcome.baseline.recorded->profile.cycles;
    json["change"] = outcome.difference.change;
    json["moved_pipes"] = moved_json(outcome, outcome.difference.pipes);
    json["moved_traffic"] = moved_json(outcome, outcome.difference.paths);
    json["config_differs"] = outcome.config_differs;
    json["version_differs"] = outcome.version_differs;
    json["problem_differs"] = outcome.problem_differs;
    json["tiling_differs"] = !outcome.tiling_changes.empty();
    json["case_differs"] = outcome.case_differs;
    json["source_differs"] = !outcome.changed_sources.empty();
    json["changed_sources"] = outcome.changed_sources;
    json["difference"] = difference_json(outcome.difference);
  }
  json["run"] = summary_json(outcome.simulated);
  return json;
}

// The trip through JSON replaces bytes that are not UTF-8, which an XML parser would refuse.
std::string xml_text(const std::string& text) {
  return replaced(Json::parse(json_text(printable(text))).get<std::string>(),
                  {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}});
}

std::int64_t count_of(const std::vector<CaseOutcome>& outcomes, Verdict verdict) {
  return std::ranges::count(outcomes, verdict, &CaseOutcome::verdict);
}

}  // namespace

std::string regression_text(const std::vector<CaseOutcome>& outcomes) {
  TextTable table({"case", ">recorded", ">cycles", ">change", "bottleneck", "status"});
  std::string details;
  for (const CaseOutcome& outcome : outcomes) {
    const std::optional<Recording>& recorded = outcome.baseline.recorded;
    const bool ran = outcome.simulated.ran();
    table.add({outcome.baseline.name, recorded ? count_text(recorded->profile.cycles) : "-",
               ran ? count_text(outcome.simulated.cycles) : "-",
               ran && recorded ? change_text(outcome.difference.change) : "-", outcome.simulated.bottleneck,
               verdict_text(outcome)});
    if (has_moved(outcome))
      details += fmt::format("\n{}: {}\n{}", outcome.baseline.name, headline(outcome), details_text(outcome));
    if (outcome.verdict == Verdict::Same && !edits_of(outcome).empty())
      details += fmt::format("\n{}: within the tolerance, though {}\n", outcome.baseline.name,
                             joined(edits_of(outcome), ", and "));
  }
  std::vector<std::string> counts;
  for (std::size_t verdict = 0; verdict < verdict_names.size(); ++verdict) {
    const std::int64_t count = count_of(outcomes, static_cast<Verdict>(verdict));
    if (count > 0) counts.push_back(fmt::format("{} {}", count, verdict_names[verdict]));
  }
  return fmt::format("{}{}\n{}\n", table.text(), details, joined(counts, ", "));
}

Json regression_json(const std::vector<CaseOutcome>& outcomes) {
  Json json;
  json["schema"] = json_schema;
  json["npusim_version"] = version();
  json["passed"] = count_of(outcomes, Verdict::Same) == std::ssize(outcomes);
  json["cases"] = Json::array();
  for (const CaseOutcome& outcome : outcomes) json["cases"].push_back(case_json(outcome));
  return json;
}

std::string regression_junit(const std::vector<CaseOutcome>& outcomes, const std::string& suite) {
  const std::int64_t errors = count_of(outcomes, Verdict::Failed);
  const std::string name = xml_text(suite);
  std::string xml =
      fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="{}" tests="{}" failures="{}" errors="{}">
)",
                  name, outcomes.size(), std::ssize(outcomes) - count_of(outcomes, Verdict::Same) - errors, errors);
  for (const CaseOutcome& outcome : outcomes) {
    xml += fmt::format(R"(    <testcase classname="{}" name="{}">)", name, xml_text(outcome.baseline.name));
    if (outcome.verdict != Verdict::Same) {
      xml += fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)",
                         outcome.verdict == Verdict::Failed ? "error" : "failure", verdict_text(outcome),
                         xml_text(headline(outcome)), xml_text(details_text(outcome)));
    }
    xml += "</testcase>\n";
  }
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace npusim
