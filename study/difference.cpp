#include "study/difference.h"

#include <algorithm>

#include "base/text.h"
#include "compiler/tokens.h"
#include "study/line_match.h"

namespace npusim {
namespace {

template <class Subject>
Changes<Subject> by_step(const std::map<Subject, Change>& changes) {
  Changes<Subject> sorted(changes.begin(), changes.end());
  std::erase_if(sorted, [](const auto& each) { return each.second.before == 0 && each.second.after == 0; });
  std::ranges::stable_sort(sorted, std::greater{}, [](const auto& each) { return std::abs(each.second.step()); });
  return sorted;
}

Changes<std::string> changes_of(const Figures& before, const Figures& after) {
  if (before.empty()) return {};
  std::map<std::string, Change> changes;
  for (const auto& [name, value] : before) changes[name].before = value;
  for (const auto& [name, value] : after) changes[name].after = value;
  return by_step(changes);
}

// Without code, a file is taken to be unchanged if nearly all lines that both runs name share an instruction. This
// lists the lines of the other files by their instructions.
Listing renumbered_lines(const Profile& own, const Profile& other) {
  constexpr std::int64_t weight_of_a_misfit = 5;
  std::map<std::string, std::int64_t> votes;
  for (const auto& [place, names] : own.instructions) {
    const auto same = other.instructions.find(place);
    if (same == other.instructions.end()) continue;
    votes[place.file] += std::ranges::find_first_of(names, same->second) != names.end() ? 1 : -weight_of_a_misfit;
  }
  Listing listing;
  for (const auto& [place, names] : own.instructions) {
    if (!place.file.empty() && votes[place.file] <= 0) listing[place] = joined({names.begin(), names.end()}, " ");
  }
  return listing;
}

class LinePairs {
 public:
  LinePairs(const Profile& before, const Profile& after)
      : before_(before), after_(after), has_code_(!before.code.empty() && !after.code.empty()) {
    forward_ = has_code_ ? match_lines(before.code, after.code)
                         : match_lines(renumbered_lines(before, after), renumbered_lines(after, before));
    for (const auto& [old, now] : forward_) backward_[now] = old;
  }

  LinePair of_before(const Place& place) const { return pair_of(place, partner(place, before_, forward_, backward_)); }
  LinePair of_after(const Place& place) const { return pair_of(partner(place, after_, backward_, forward_), place); }

 private:
  // A line that nothing is known of keeps its number, if no other has taken that.
  std::optional<Place> partner(const Place& place, const Profile& own, const std::map<Place, Place>& there,
                               const std::map<Place, Place>& back) const {
    if (there.contains(place)) return there.at(place);
    const Profile& other = &own == &before_ ? after_ : before_;
    const bool is_known = has_code_ && (own.code.contains(place) || other.code.contains(place));
    return is_known || back.contains(place) ? std::nullopt : std::optional(place);
  }

  LinePair pair_of(const std::optional<Place>& old, const std::optional<Place>& now) const {
    LinePair pair{old, now};
    if (old && before_.code.contains(*old)) pair.code = before_.code.at(*old);
    if (now && after_.code.contains(*now)) pair.code = after_.code.at(*now);
    return pair;
  }

  const Profile& before_;
  const Profile& after_;
  bool has_code_;
  std::map<Place, Place> forward_;
  std::map<Place, Place> backward_;
};

}  // namespace

Difference difference_of(const Profile& before, const Profile& after) {
  const double clock_ratio = before.clock_mhz > 0 ? before.clock_mhz / after.clock_mhz : 1;
  Difference difference{
      .cycles = {before.cycles, after.cycles},
      .change = static_cast<double>(after.cycles) / static_cast<double>(before.cycles) * clock_ratio - 1,
      .pipes = changes_of(before.busy_cycles, after.busy_cycles),
      .paths = changes_of(before.traffic_bytes, after.traffic_bytes),
      .launches = changes_of(before.launch_cycles, after.launch_cycles)};
  if (before.lines.empty() || after.lines.empty()) return difference;

  const LinePairs pairs(before, after);
  std::map<LinePair, Change> lines;
  for (const auto& [place, cycles] : before.lines) lines[pairs.of_before(place)].before += cycles;
  for (const auto& [place, cycles] : after.lines) lines[pairs.of_after(place)].after += cycles;
  difference.lines = by_step(lines);
  std::map<WaitPair, Change> waits;
  for (const auto& [wait, cycles] : before.waits)
    waits[{wait.pipe, wait.cause, wait.reason, pairs.of_before(wait.place)}].before += cycles;
  for (const auto& [wait, cycles] : after.waits)
    waits[{wait.pipe, wait.cause, wait.reason, pairs.of_after(wait.place)}].after += cycles;
  difference.waits = by_step(waits);
  difference.losses = changes_of(before.lost_cycles, after.lost_cycles);
  return difference;
}

std::vector<Edit> edits_between(const Listing& before, const Listing& after) {
  if (before.empty() || after.empty()) return {};
  const std::map<Place, Place> matches = match_lines(before, after);
  Listing added = after;
  std::vector<Edit> edits;
  for (const auto& [place, code] : before) {
    if (!matches.contains(place)) {
      edits.push_back({{place, std::nullopt, code}, code});
      continue;
    }
    const auto now = added.extract(matches.at(place));
    if (compiler::tokenize(code) != compiler::tokenize(now.mapped()))
      edits.push_back({{place, now.key(), now.mapped()}, code});
  }
  for (const auto& [place, code] : added) edits.push_back({{std::nullopt, place, code}});
  return edits;
}

}  // namespace npusim
