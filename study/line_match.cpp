#include "study/line_match.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <span>

#include "compiler/tokens.h"

namespace npusim {
namespace {

// Lines with a smaller share of words in common are different lines.
constexpr float least_likeness = 0.55F;
// Between equal lines, this prefers the one at the same distance from the last sure match.
constexpr float distance_weight = 0.01F;
// A longer stretch without a sure match has only its equal lines matched, in order.
constexpr std::size_t most_compared_pairs = 4'000'000;

struct Line {
  Place place;
  std::string text;                     // without spaces
  std::vector<std::string_view> words;  // sorted
  Line* partner = nullptr;
};

using File = std::vector<Line>;
using Lines = std::vector<Line*>;

std::map<std::string, File> files_of(const Listing& listing) {
  std::map<std::string, File> files;
  for (const auto& [place, code] : listing) {
    Line& line = files[place.file].emplace_back(Line{place});
    for (const std::string_view token : compiler::tokenize(code)) {
      line.text += token;
      if (compiler::is_word_letter(token.front())) line.words.push_back(token);
    }
    std::ranges::sort(line.words);
  }
  return files;
}

void join(Line& old, Line& now) {
  old.partner = &now;
  now.partner = &old;
}

Lines unmatched(std::span<Line> lines) {
  Lines left;
  for (Line& line : lines) {
    if (line.partner == nullptr) left.push_back(&line);
  }
  return left;
}

std::map<std::string_view, std::deque<Line*>> by_text(const Lines& lines) {
  std::map<std::string_view, std::deque<Line*>> groups;
  for (Line* line : lines) groups[line->text].push_back(line);
  return groups;
}

float likeness(const Line& old, const Line& now) {
  if (old.text == now.text) return 2;
  std::vector<std::string_view> shared;
  std::ranges::set_intersection(old.words, now.words, std::back_inserter(shared));
  return 2.0F * static_cast<float>(shared.size()) /
         static_cast<float>(std::max<std::size_t>(old.words.size() + now.words.size(), 1));
}

// Matches in order, for the greatest sum of likeness. `shift` is how far the lines above them have moved.
void align(const Lines& old, const Lines& now, std::int64_t shift) {
  if (old.size() * now.size() > most_compared_pairs) return;
  const std::size_t width = now.size() + 1;
  std::vector<float> best((old.size() + 1) * width);
  for (std::size_t i = old.size(); i-- > 0;) {
    for (std::size_t j = now.size(); j-- > 0;) {
      float& here = best[i * width + j];
      here = std::max(best[(i + 1) * width + j], best[i * width + j + 1]);
      const float alike = likeness(*old[i], *now[j]);
      const auto distance = static_cast<float>(std::abs(now[j]->place.line - old[i]->place.line - shift));
      if (alike >= least_likeness)
        here = std::max(here, best[(i + 1) * width + j + 1] + alike + distance_weight / (1 + distance));
    }
  }
  for (std::size_t i = 0, j = 0; i < old.size() && j < now.size();) {
    if (best[i * width + j] == best[(i + 1) * width + j]) {
      ++i;
    } else if (best[i * width + j] == best[i * width + j + 1]) {
      ++j;
    } else {
      join(*old[i++], *now[j++]);
    }
  }
}

// The longest run of matched lines whose partners are in order too.
Lines kept_in_order(File& old) {
  Lines ends;  // of the best run of each length
  std::map<Line*, Line*> previous;
  for (Line& line : old) {
    if (line.partner == nullptr) continue;
    const auto end = std::ranges::lower_bound(ends, line.partner, {}, &Line::partner);
    previous[&line] = end == ends.begin() ? nullptr : *(end - 1);
    (end == ends.end() ? ends.emplace_back() : *end) = &line;
  }
  for (std::size_t i = ends.size(); i-- > 1;) ends[i - 1] = previous[ends[i]];
  return ends;
}

// A text that each file has once is a sure match. The other lines are aligned between those.
void match_files(File& old, File& now) {
  auto new_texts = by_text(unmatched(now));
  for (const auto& [text, lines] : by_text(unmatched(old))) {
    if (lines.size() == 1 && new_texts[text].size() == 1) join(*lines.front(), *new_texts[text].front());
  }
  Line* old_from = old.data();
  Line* new_from = now.data();
  std::int64_t shift = 0;
  for (Line* sure : kept_in_order(old)) {
    align(unmatched({old_from, sure}), unmatched({new_from, sure->partner}), shift);
    old_from = sure;
    new_from = sure->partner;
    shift = sure->partner->place.line - sure->place.line;
  }
  align(unmatched({old_from, old.data() + old.size()}), unmatched({new_from, now.data() + now.size()}), shift);
}

// Files of one path first, then of one name, then those with the most lines in common.
std::vector<std::pair<File*, File*>> likely_pairs(std::map<std::string, File>& before,
                                                  std::map<std::string, File>& after) {
  std::multimap<std::tuple<bool, bool, std::int64_t>, std::pair<File*, File*>, std::greater<>> ranked;
  for (auto& [old_path, old] : before) {
    const auto texts = by_text(unmatched(old));
    for (auto& [new_path, now] : after) {
      const bool same_name = std::filesystem::path(old_path).filename() == std::filesystem::path(new_path).filename();
      const auto shared = std::ranges::count_if(now, [&](const Line& line) { return texts.contains(line.text); });
      ranked.insert({{old_path == new_path, same_name, shared}, {&old, &now}});
    }
  }
  std::vector<std::pair<File*, File*>> pairs;
  std::set<File*> taken;
  for (const auto& [rank, pair] : ranked) {
    if (taken.contains(pair.first) || taken.contains(pair.second)) continue;
    taken.insert({pair.first, pair.second});
    pairs.push_back(pair);
  }
  return pairs;
}

Lines all_unmatched(std::map<std::string, File>& files) {
  Lines left;
  for (auto& [path, file] : files) std::ranges::copy(unmatched(file), std::back_inserter(left));
  return left;
}

}  // namespace

std::map<Place, Place> match_lines(const Listing& before, const Listing& after) {
  std::map<std::string, File> old_files = files_of(before);
  std::map<std::string, File> new_files = files_of(after);
  for (const auto& [old, now] : likely_pairs(old_files, new_files)) match_files(*old, *now);
  auto elsewhere = by_text(all_unmatched(new_files));
  for (Line* line : all_unmatched(old_files)) {
    std::deque<Line*>& equals = elsewhere[line->text];
    if (equals.empty()) continue;
    join(*line, *equals.front());
    equals.pop_front();
  }
  std::map<Place, Place> places;
  for (const auto& [path, file] : old_files) {
    for (const Line& line : file) {
      if (line.partner != nullptr) places[line.place] = line.partner->place;
    }
  }
  return places;
}

}  // namespace npusim
