#pragma once

#include <limits>
#include <set>

#include "analysis/steps.h"
#include "analysis/vendor_names.h"

namespace npusim {

// The cores and the stretch of time whose single instructions are wanted.
struct TraceScope {
  std::set<int> core_numbers;  // all if empty
  Cycles from = 0;
  Cycles to = std::numeric_limits<Cycles>::max();

  bool has(CoreId core) const { return core_numbers.empty() || core_numbers.contains(core_number(core)); }
  bool has(const Span& span) const { return span.end >= from && span.start < to && has(span.id.core); }
};

}  // namespace npusim
