#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <vector>

namespace npusim {

// Sums the `cycles` of the entries that have one `location` and the same key, whatever their callers. Each keeps those
// of its largest part. The largest come first.
template <class Entry, class Key>
void merge_callers(std::vector<Entry>& entries, Key key) {
  const auto sort = [](std::vector<Entry>& list) { std::ranges::stable_sort(list, std::greater(), &Entry::cycles); };
  const auto subject_of = [&](const Entry& entry) {
    return std::tuple(entry.location.file, entry.location.line, std::invoke(key, entry));
  };
  sort(entries);
  std::vector<Entry> merged;
  std::map<decltype(subject_of(entries.front())), std::size_t> places;
  for (const Entry& entry : entries) {
    const auto [place, is_new] = places.try_emplace(subject_of(entry), merged.size());
    if (is_new) merged.push_back(entry);
    if (!is_new) merged[place->second].cycles += entry.cycles;
  }
  sort(merged);
  entries = std::move(merged);
}

}  // namespace npusim
