#pragma once

#include <map>
#include <vector>

#include "analysis/sites.h"
#include "analysis/steps.h"
#include "analysis/trace_writer.h"

namespace npusim {

// The text that a trace's slices share: one for all instructions of a site that differ only in their addresses.
class TraceLooks {
 public:
  explicit TraceLooks(SiteTable& sites) : sites_(sites) {}

  std::uint32_t find(const Span& span);
  const TraceWriter::Look& operator[](std::uint32_t id) const { return looks_[id]; }

 private:
  struct Recent {
    SiteId site = ~SiteId{0};
    std::uint32_t look = 0;
    isa::Operation operation;
  };
  static constexpr int recent_bits = 12;

  SiteTable& sites_;
  std::vector<TraceWriter::Look> looks_;
  std::map<std::pair<SiteId, std::string>, std::uint32_t> by_detail_;
  // Loops repeat their instructions, which the model keeps at one address each.
  std::vector<Recent> recent_{std::size_t{1} << recent_bits};
};

}  // namespace npusim
