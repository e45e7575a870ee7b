#include "analysis/hazard/findings.h"

#include <fmt/format.h>

#include <algorithm>

namespace npusim::hazard {
namespace {

constexpr std::size_t max_findings = 100;

}  // namespace

std::string line_text(SourceLine source) {
  const std::string_view path = source.file;
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), source.line);
}

Findings::Finding* Findings::begin(const Subject& subject, std::optional<BufferId> stems_from) {
  std::size_t& count = counts_[index_of(subject.severity)];
  if (count == max_findings) {
    state_limit("the checker keeps 100 errors and 100 warnings, so there may be more");
    return nullptr;
  }
  const SourceLine other = subject.other_line.value_or(subject.line);
  const Line first{subject.line.line, subject.line.file};
  const Line second{other.line, other.file};
  if (!subjects_
           .insert({subject.kind, subject.severity, subject.space, std::min(first, second), std::max(first, second)})
           .second) {
    return nullptr;
  }
  ++count;
  Finding& finding = findings_.emplace_back(
      Finding{Diagnostic{subject.kind, "", {Location::of(subject.line)}, subject.severity}, stems_from});
  if (first != second) finding.diagnostic.locations.push_back(Location::of(other));
  return &finding;
}

std::vector<Diagnostic> Findings::diagnostics() const {
  std::vector<Diagnostic> kept;
  for (const Finding& finding : findings_) {
    if (!finding.stems_from || !excused_.contains(*finding.stems_from)) kept.push_back(finding.diagnostic);
  }
  return kept;
}

std::vector<Diagnostic> Findings::limits() const {
  std::vector<Diagnostic> all;
  for (const auto& [limit, line] : limits_) {
    Diagnostic& stated = all.emplace_back(Diagnostic{FaultKind::Unmodelled, std::string(limit), {}, Severity::Warning});
    if (line.line != 0) stated.locations = {Location::of(line)};
  }
  return all;
}

}  // namespace npusim::hazard
