#include "study/remedies.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace npusim {
namespace {

struct Lever {
  bool raises;
  bool lowers;
  std::vector<const char*> patterns;
};

Lever lever_of(Remedy remedy) {
  const std::vector<const char*> tile_sizes = {"block_*", "l1_[mnk]", "l0_?", "*tile*", "*rows"};
  switch (remedy) {
    case Remedy::LargerTiles:
      return {true, false, tile_sizes};
    case Remedy::SmallerTiles:
      return {false, true, tile_sizes};
    case Remedy::MoreOverlap:
      return {true, false, {"preload", "*buffer*", "unit_flag"}};
    case Remedy::MoreBlocks:
      return {true, false, {"blocks"}};
    case Remedy::FewerBlocks:
      return {false, true, {"blocks"}};
    case Remedy::SplitWork:
      return {true, false, {"*split*", "group_*"}};
    case Remedy::SkewBuffers:
      return {true, true, {"*skew*"}};
    case Remedy::ReorderTasks:
      break;
  }
  return {true, true, {"swizzle", "shuffle_*", "rotate"}};
}

bool matches(const std::string& key, const char* pattern) { return fnmatch(pattern, key.c_str(), FNM_CASEFOLD) == 0; }

// "tileNum" and "tiles" count the tiles, so they fall as the tiles grow.
bool counts_tiles(const std::string& key) {
  return matches(key, "*tile*") && (matches(key, "*num*") || matches(key, "*count*") || matches(key, "*tiles*"));
}

std::vector<std::string> values_around(const KeySpec& spec, const std::string& current, const Machine& machine) {
  if (spec.type == KeySpec::Type::Flag) return {"0", "1"};
  const auto number = parse_integer(current);
  if (spec.type != KeySpec::Type::Integer || !number || *number < 0 || *number > max_elements) return {};
  std::set<std::int64_t> numbers = {round_up(*number / 2, spec.step), *number * 2};
  if (*number < 4) numbers.insert(*number + 1);
  if (spec.name == "blocks") numbers.insert({machine.cube_cores, machine.vector_cores});
  std::vector<std::string> values;
  for (const std::int64_t each : numbers)
    if (each >= std::max<std::int64_t>(spec.min, 1) && each <= spec.max) values.push_back(std::to_string(each));
  return values;
}

// The current value need not be among `values`.
std::vector<std::string> values_beyond(std::vector<std::string> values, const std::string& current, bool upwards) {
  if (const auto number = parse_integer(current)) {
    const auto distance = [&](const std::string& value) {
      return (parse_integer(value).value_or(*number) - *number) * (upwards ? 1 : -1);
    };
    std::erase_if(values, [&](const std::string& value) { return distance(value) <= 0; });
    if (values.empty()) return {};
    const std::string nearest = std::ranges::min(values, {}, distance);
    const std::int64_t stride = upwards ? *number : *number / 2;
    const std::string bold =
        std::ranges::min(values, {}, [&](const std::string& value) { return std::abs(distance(value) - stride); });
    if (bold == nearest) return {nearest};
    return {bold, nearest};
  }
  if (!upwards) std::ranges::reverse(values);
  const auto place = std::ranges::find(values, current);
  if (place != values.end()) values.erase(values.begin(), place + 1);
  if (!values.empty()) values.resize(1);
  return values;
}

}  // namespace

std::vector<TilingMove> moves_for(Remedy remedy, const Kernel& kernel, const Problem& problem, const Settings& tiling) {
  const Lever lever = lever_of(remedy);
  const TilingSpace space = kernel.tiling_space(problem);
  const std::vector<KeySpec> specs = kernel.tiling_keys_for(problem);
  std::vector<TilingMove> moves;
  for (const auto& setting : tiling.assignments()) {
    const std::string& key = setting.first;
    const auto spec = std::ranges::find(specs, key, &KeySpec::name);
    if (spec == specs.end()) continue;
    if (std::ranges::none_of(lever.patterns, [&](const char* pattern) { return matches(key, pattern); })) continue;
    const auto axis = std::ranges::find(space, key, &TilingAxis::key);
    // In a user's struct, "rows" is more often the problem's size than a tile's.
    if (axis == space.end() && !matches(key, "*tile*") && matches(key, "*rows")) continue;
    const auto values = axis != space.end() ? axis->values : values_around(*spec, setting.second, problem.machine);
    if (lever.raises) moves.push_back({key, values_beyond(values, setting.second, !counts_tiles(key))});
    if (lever.lowers) moves.push_back({key, values_beyond(values, setting.second, counts_tiles(key))});
  }
  return moves;
}

}  // namespace npusim
