#include "report/regression.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/version.h"
#include "report/format.h"
#include "report/summary_json.h"

namespace npusim {
namespace {

std::string verdict_text(const CaseOutcome& outcome) { return std::string(verdict_names[index_of(outcome.verdict)]); }
bool has_moved(const CaseOutcome& outcome) {
  return outcome.verdict == Verdict::Slower || outcome.verdict == Verdict::Faster;
}
std::string change_text(double fraction) { return fmt::format("{:+.2f}%", 100 * fraction); }

std::string headline(const CaseOutcome& outcome) {
  if (outcome.verdict == Verdict::Failed)
    return fmt::format("{}: {}", outcome.baseline.workload.place, outcome.simulated.failure);
  if (outcome.verdict == Verdict::Unrecorded) return "nothing is recorded for this case; run with --update";
  const Recording& before = *outcome.baseline.recorded;
  const bool same_clock = before.clock_mhz == 0 || before.clock_mhz == outcome.current.clock_mhz;
  return fmt::format("{:.2f}% {}: {} -> {} cycles{}; the tolerance is {}%", 100 * std::abs(outcome.change),
                     verdict_text(outcome), count_text(before.cycles), count_text(outcome.current.cycles),
                     same_clock ? "" : fmt::format(" at {} -> {} MHz", before.clock_mhz, outcome.current.clock_mhz),
                     outcome.baseline.tolerance_percent);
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
  if (outcome.problem_differs) text += "  the case's kernel, dtype, params or l2 have been edited\n";
  if (!outcome.tiling_changes.empty())
    text += fmt::format("  the tiling differs: {}\n", joined(outcome.tiling_changes, ", "));
  return text;
}

std::string details_text(const CaseOutcome& outcome) {
  if (!has_moved(outcome)) return "";
  TextTable table({"what moved", ">recorded", ">now", ">change"});
  const auto add = [&](const MovedFigure& figure, std::string_view unit) {
    table.add({fmt::format("{} {}", figure.name, unit), count_text(figure.before), count_text(figure.after),
               figure.before > 0 ? change_text(share_of(figure.after, figure.before) - 1) : "new"});
  };
  for (const MovedFigure& figure : outcome.pipes) add(figure, "busy cycles");
  for (const MovedFigure& figure : outcome.traffic) add(figure, "bytes");
  return causes_text(outcome) + (table.empty() ? "  no recorded pipe or path moved\n" : table.text(2));
}

Json moved_json(const std::vector<MovedFigure>& figures) {
  Json json = Json::object();
  for (const MovedFigure& figure : figures) json[figure.name] = {{"before", figure.before}, {"after", figure.after}};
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
  json["cycles"] = outcome.current.cycles;
  if (outcome.baseline.recorded) {
    json["recorded_cycles"] = outcome.baseline.recorded->cycles;
    json["change"] = outcome.change;
    json["moved_pipes"] = moved_json(outcome.pipes);
    json["moved_traffic"] = moved_json(outcome.traffic);
    json["config_differs"] = outcome.config_differs;
    json["version_differs"] = outcome.version_differs;
    json["problem_differs"] = outcome.problem_differs;
    json["tiling_differs"] = !outcome.tiling_changes.empty();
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
    table.add({outcome.baseline.name, recorded ? count_text(recorded->cycles) : "-",
               ran ? count_text(outcome.current.cycles) : "-", ran && recorded ? change_text(outcome.change) : "-",
               outcome.simulated.bottleneck, verdict_text(outcome)});
    if (has_moved(outcome))
      details += fmt::format("\n{}: {}\n{}", outcome.baseline.name, headline(outcome), details_text(outcome));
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
