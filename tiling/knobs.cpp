#include "tiling/knobs.h"

#include <algorithm>
#include <bit>
#include <set>

#include "base/text.h"

namespace npusim {
namespace {

constexpr std::int64_t most_buffers = 4;
constexpr std::int64_t largest_shrinking = 4;
constexpr std::int64_t largest_growth = 16;

// Without the step or the struct that it belongs to.
std::string own_name(std::string_view key) { return std::string(key.substr(key.rfind('.') + 1)); }

TilingAxis axis_of(std::string key, const std::set<std::int64_t>& numbers) {
  TilingAxis axis{std::move(key)};
  for (const std::int64_t number : numbers) axis.values.push_back(std::to_string(number));
  return axis;
}

}  // namespace

bool names_blocks(std::string_view key) { return own_name(key) == "blocks"; }

bool names_a_knob(std::string_view key) {
  const std::string name = own_name(key);
  return matches_any({"*tile*", "*chunk*", "*buf*", "*stages", "*unroll*", "*que*depth*", "base[mnk]", "base_[mnk]",
                      "block_[mnk]", "block_size", "blocksize"},
                     name) &&
         !matches_any({"*tail*", "*last*", "*total*"}, name);
}

TilingAxis block_counts(std::string key, std::int64_t usual, std::int64_t cores) {
  std::set<std::int64_t> counts = {usual, cores, (cores + 1) / 2};
  for (std::int64_t count = usual >> std::countr_zero(static_cast<std::uint64_t>(usual)); count < cores; count *= 2)
    counts.insert(count);
  return axis_of(std::move(key), counts);
}

TilingSpace knobs_among(const Assignments& settings) {
  TilingSpace space;
  for (const auto& [key, text] : settings) {
    const std::int64_t usual = parse_integer(text).value_or(0);
    if (!names_a_knob(key) || usual < 1 || usual > max_elements) continue;
    std::set<std::int64_t> numbers = {usual};
    for (std::int64_t by = 2; by <= largest_shrinking && usual % by == 0; by *= 2) numbers.insert(usual / by);
    const bool counts_buffers = usual <= most_buffers && !matches_any({"*tile*", "*chunk*"}, own_name(key));
    for (std::int64_t more = usual; more <= (counts_buffers ? most_buffers : usual * largest_growth); more *= 2)
      numbers.insert(more);
    space.push_back(axis_of(key, numbers));
  }
  return space;
}

}  // namespace npusim
