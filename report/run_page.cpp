#include "report/run_page.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "report/page.h"
#include "report/timeline_json.h"

namespace npusim {

std::string run_page(const Machine& machine, const RunResult& result, const Json& summary, const SiteTable& sites,
                     const Timeline& timeline) {
  Json data;
  data["run"] = summary;
  data["gm_bytes"] = gm_bytes(result.statistics.total());
  data["l2_gb_per_s"] = machine.l2_gb_per_s;
  data["hbm_gb_per_s"] = machine.hbm_gb_per_s;
  data["timeline"] = timeline_json(machine, sites, timeline);
  return html_page(fmt::format("npusim: {} on {}", result.kernel, machine.name), data,
                   {"timeline.js", "memory.js", "source.js", "run.js"});
}

}  // namespace npusim
