#include "analysis/trace_looks.h"

#include <fmt/format.h>

#include "analysis/quantities.h"
#include "analysis/vendor_names.h"

namespace npusim {
namespace {

// Past this, new slices go without their parameters.
constexpr std::size_t max_looks = 100'000;

// By pipe: Chrome's names for colours.
constexpr std::array<std::string_view, pipe_count> lane_colours = {
    "startup", "thread_state_iowait", "yellow", "rail_animation", "rail_idle", "rail_response", "thread_state_unknown"};

}  // namespace

std::uint32_t TraceLooks::find(const Span& span) {
  const isa::Operation& operation = span.instruction.operation;
  const SiteId site = sites_.find(span.id, span.instruction);
  const std::uint64_t hash = (reinterpret_cast<std::uintptr_t>(&span.instruction) << 16 ^ site) * 0x9E3779B97F4A7C15;
  Recent& recent = recent_[hash >> (64 - recent_bits)];
  if (recent.site == site && (std::holds_alternative<isa::ScalarWork>(operation) || recent.operation == operation))
    return recent.look;

  std::pair key(site, detail_of(operation));
  if (looks_.size() >= max_looks && !by_detail_.contains(key)) key.second.clear();
  const auto [found, is_new] = by_detail_.try_emplace(std::move(key), looks_.size());
  if (is_new) {
    const Location& location = sites_[site].location;
    TraceArgs args;
    args.text("pc_addr", fmt::format("{:#x}", SiteTable::address_of(site))).text("code", location_text(location));
    if (!location.callers.empty()) args.text("caller", location_text(location.callers.front()));
    args.text("detail", found->first.second);
    looks_.emplace_back(mnemonic_of(operation), args,
                        is_wait(operation) ? "grey" : lane_colours[index_of(span.id.pipe)]);
  }
  recent = {site, found->second, operation};
  return recent.look;
}

}  // namespace npusim
