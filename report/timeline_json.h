#pragma once

#include "analysis/timeline.h"
#include "report/json.h"

namespace npusim {

// As assets/timeline.js takes it.
Json timeline_json(const Machine& machine, const SiteTable& sites, const Timeline& timeline);
// Small enough for a run's JSON: the lanes of one core, with their earliest instructions.
Json brief_timeline_json(const SiteTable& sites, const Timeline& timeline);

inline constexpr std::size_t brief_timeline_slices = 20'000;

}  // namespace npusim
