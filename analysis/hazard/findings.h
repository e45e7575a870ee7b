#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "sim/isa/diagnostic.h"

namespace npusim::hazard {

// A tensor in GM, or the allocation that starts at `key` in an on-chip memory (-1 outside any), on whichever core.
struct BufferId {
  Space space = Space::Gm;
  std::int64_t key = -1;

  auto operator<=>(const BufferId&) const = default;
};

std::string line_text(SourceLine source);  // "add.cpp:12"

class Findings {
 public:
  // What makes two findings the same. The order of the lines is kept, but tells none apart.
  struct Subject {
    FaultKind kind = FaultKind::Race;
    Space space = Space::Gm;
    SourceLine line;
    std::optional<SourceLine> other_line;
    Severity severity = Severity::Error;
  };

  // `describe()` gives the message, and is only called for a new subject. A finding is dropped if the buffer that it
  // `stems_from` is ever excused.
  template <class Describe>
  void add(const Subject& subject, Describe describe, std::optional<BufferId> stems_from = std::nullopt) {
    if (Finding* finding = begin(subject, stems_from)) finding->diagnostic.message = describe();
  }

  // The buffer has a fault of its own, which explains any undefined bytes that come from it.
  void excuse(BufferId buffer) { excused_.insert(buffer); }

  // The checker cannot judge something. `limit` is static text.
  void state_limit(const char* limit, SourceLine line = {}) { limits_.try_emplace(limit, line); }

  std::vector<Diagnostic> diagnostics() const;
  std::vector<Diagnostic> limits() const;

 private:
  struct Finding {
    Diagnostic diagnostic;
    std::optional<BufferId> stems_from;
  };
  using Line = std::pair<std::uint32_t, std::string_view>;

  // Null if the subject is known, or there are too many.
  Finding* begin(const Subject& subject, std::optional<BufferId> stems_from);

  std::set<std::tuple<FaultKind, Severity, Space, Line, Line>> subjects_;
  std::array<std::size_t, 2> counts_{};  // by severity, so that warnings crowd out no error
  std::map<std::string_view, SourceLine> limits_;
  std::vector<Finding> findings_;
  std::set<BufferId> excused_;
};

}  // namespace npusim::hazard
