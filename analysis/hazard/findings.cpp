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
  if (findings_.size() == max_findings) return nullptr;
  const SourceLine other = subject.other_line.value_or(subject.line);
  const Line first{subject.line.line, subject.line.file};
  const Line second{other.line, other.file};
  if (!subjects_.insert({subject.kind, subject.space, std::min(first, second), std::max(first, second)}).second) {
    return nullptr;
  }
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
  if (findings_.size() == max_findings && !kept.empty())
    kept.back().message += fmt::format("; the checker stops at {} findings, so there may be more", max_findings);
  return kept;
}

}  // namespace npusim::hazard
