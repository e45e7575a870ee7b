#include "sim/core/scalar_cache.h"

#include <algorithm>
#include <utility>

namespace npusim {

ScalarCache::ScalarCache(const ScalarTiming& timing, CoreKind kind)
    : timing_(timing),
      sets_(ceil_div(kind == CoreKind::Cube ? timing.cube_cache_bytes : timing.cache_bytes,
                     timing.cache_line_bytes * timing.cache_ways)) {}

std::vector<ScalarCache::Line>::iterator ScalarCache::set_of(std::int64_t number) {
  lines_.resize(sets_ * timing_.cache_ways);
  return lines_.begin() + (number & (sets_ - 1)) * timing_.cache_ways;
}

bool ScalarCache::touch(Bytes physical, bool is_write) {
  const std::int64_t number = physical / timing_.cache_line_bytes;
  const auto set = set_of(number);
  const auto way = std::ranges::find(set, set + timing_.cache_ways - 1, number, &Line::number);
  const bool hits = way->number == number;
  *way = {number, is_write || (hits && way->is_dirty)};
  std::rotate(set, way, way + 1);
  return hits;
}

Cycles ScalarCache::buffer_store(Cycles now, Cycles fetch_latency) {
  stores_done_.resize(timing_.store_buffer_lines);
  Cycles& done = *std::ranges::min_element(stores_done_);
  const Cycles start = std::max(now, done);
  done = start + fetch_latency;
  return start - now;
}

std::int64_t ScalarCache::drop(Bytes physical) {
  const std::int64_t number = physical / timing_.cache_line_bytes;
  const auto set = set_of(number);
  const auto end = set + timing_.cache_ways;
  const auto way = std::ranges::find(set, end, number, &Line::number);
  if (way == end) return 0;
  std::rotate(way, way + 1, end);
  return std::exchange(end[-1], {}).is_dirty ? 1 : 0;
}

std::int64_t ScalarCache::drop_all() {
  const std::int64_t dirty = std::ranges::count_if(lines_, &Line::is_dirty);
  lines_.clear();
  return dirty;
}

}  // namespace npusim
