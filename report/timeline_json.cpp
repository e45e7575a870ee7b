#include "report/timeline_json.h"

#include <climits>
#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/quantities.h"

namespace npusim {
namespace {

// Each bin's sum per cycle, times `scale`, as a whole number.
Json bins_json(const TimeBins& bins, double scale) {
  std::vector<std::int64_t> values;
  values.reserve(bins.sums().size());
  for (const double sum : bins.sums()) values.push_back(std::llround(scale * sum / static_cast<double>(bins.width())));
  Json json;
  json["width"] = bins.width();
  json["values"] = values;
  return json;
}

class TimelineJson {
 public:
  TimelineJson(const SiteTable& sites, const Timeline& timeline) : sites_(sites) {
    json_["from"] = timeline.scope().from;
    json_["to"] = timeline.scope().to;
    json_["looks"] = json_["lanes"] = Json::array();
  }

  // With its slices that start before `until`.
  void add_core(const Timeline::Core& core, Cycles until) {
    for (const PipeName& name : all_pipes) {
      const Timeline::Lane& lane = core.lanes[index_of(name.pipe)];
      if (name.kind != core.id.kind || (lane.busy_until == 0 && lane.slices.empty())) continue;
      add_lane(core, name, core.has_slices ? std::min(lane.slices_until, until) : 0, until);
    }
  }

  Json take() { return std::move(json_); }

 private:
  void add_lane(const Timeline::Core& core, const PipeName& name, Cycles slices_until, Cycles until) {
    const Timeline::Lane& lane = core.lanes[index_of(name.pipe)];
    // Four small numbers a slice: the gap since the last one, its length, its latency and its look.
    std::vector<std::int64_t> slices;
    Cycles last_end = 0;
    for (const auto& [start, end, done, look] : lane.slices) {
      if (start >= until) break;
      slices.insert(slices.end(), {start - last_end, end - start, done - end, number_of(look)});
      last_end = end;
    }
    Json& entry = json_["lanes"].emplace_back();
    entry["core"] = name_of(core.id);
    entry["number"] = core_number(core.id);
    entry["pipe"] = name.label();
    entry["busy"] = bins_json(lane.busy, 100);
    entry["slices"] = slices;
    entry["slices_until"] = slices_until;
  }

  std::int64_t number_of(const Timeline::Look* look) {
    const auto [found, is_new] = numbers_.try_emplace(look, numbers_.size());
    if (is_new) {
      Json& entry = json_["looks"].emplace_back();
      entry["name"] = sites_[look->site].call;
      entry["code"] = location_text(sites_[look->site].location);
      entry["callers"] = Json::array();
      for (const Location& caller : sites_[look->site].location.callers)
        entry["callers"].push_back(location_text(caller));
      entry["detail"] = look->detail;
      entry["is_wait"] = look->is_wait;
    }
    return found->second;
  }

  const SiteTable& sites_;
  Json json_;
  std::map<const Timeline::Look*, std::int64_t> numbers_;
};

}  // namespace

Json timeline_json(const Machine& machine, const SiteTable& sites, const Timeline& timeline) {
  TimelineJson lanes(sites, timeline);
  for (const Timeline::Core& core : timeline.cores()) lanes.add_core(core, timeline.scope().to);
  Json json = lanes.take();
  json["bandwidth"] = Json::object();
  for (const auto& [path, bins] : timeline.bandwidth().curves())
    json["bandwidth"][std::string(path)] = bins_json(bins, machine.gb_per_s(1, 1));
  return json;
}

Json brief_timeline_json(const SiteTable& sites, const Timeline& timeline) {
  int first = INT_MAX;
  for (const Timeline::Core& core : timeline.cores())
    if (core.has_slices) first = std::min(first, core_number(core.id));
  std::vector<const Timeline::Core*> cores;
  std::vector<Cycles> starts;
  for (const Timeline::Core& core : timeline.cores()) {
    if (!core.has_slices || core_number(core.id) != first) continue;
    cores.push_back(&core);
    for (const Timeline::Lane& lane : core.lanes)
      for (const Timeline::Slice& slice : lane.slices) starts.push_back(slice.start);
  }
  std::ranges::sort(starts);
  TimelineJson json(sites, timeline);
  for (const Timeline::Core* core : cores)
    json.add_core(*core, starts.size() > brief_timeline_slices ? starts[brief_timeline_slices] : timeline.scope().to);
  return json.take();
}

}  // namespace npusim
