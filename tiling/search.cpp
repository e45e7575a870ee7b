#include "tiling/search.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>
#include <set>
#include <utility>

#include "base/interrupt.h"
#include "tiling/surrogate.h"

namespace npusim {
namespace {

// A larger space is sampled, and then explored around its best points.
constexpr double largest_listed_space = 20'000;
constexpr std::size_t sample_size = 4000;
constexpr int descent_steps = 6;
constexpr std::size_t descent_width = 24;
constexpr std::size_t explored_winners = 4;
// The surrogate weighs this many candidates at a time.
constexpr std::size_t shortlist_size = 3000;
// Batches are sized by the budget and never by the workers, so that any number of those gives one answer.
constexpr std::int64_t rounds = 24;
constexpr std::int64_t least_batch = 2;
constexpr std::int64_t largest_batch = 64;

using Point = std::vector<std::size_t>;  // a position on each axis

Point point_at(const TilingSpace& space, std::size_t index) {
  Point point(space.size());
  for (std::size_t axis = space.size(); axis-- > 0; index /= space[axis].values.size()) {
    point[axis] = index % space[axis].values.size();
  }
  return point;
}

Assignments assignments_at(const TilingSpace& space, const Point& point) {
  Assignments assignments;
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    assignments.emplace_back(space[axis].key, space[axis].values[point[axis]]);
  }
  return assignments;
}

struct Candidate {
  Point point;  // empty for the default tiling
  Prospect prospect;
  bool simulated = false;
  std::optional<Cycles> cycles;
  bool explored = false;  // its neighbours have been inspected

  Cycles bound() const { return prospect.least_cycles; }
};

class Search {
 public:
  explicit Search(const SearchProblem& problem) : problem_(problem), space_(problem.space) {
    counts_.combinations = combination_count(space_);
  }

  SearchCounts run() {
    admit({});
    for (const auto& [key, value] : problem_.first_moves) admit_move(key, value);
    std::vector<Candidate*> batch = candidates_where([](const Candidate&) { return true; });
    gather();
    // The bound is all that there is to go by at first.
    const std::vector<Candidate*> promising = by_bound();
    const auto other =
        std::ranges::find_if(promising, [&](Candidate* each) { return !std::ranges::count(batch, each); });
    if (other != promising.end() && std::ssize(batch) < std::min(least_batch, problem_.budget)) batch.push_back(*other);

    for (; !batch.empty(); batch = next_batch()) simulate(batch);

    counts_.distinct = std::ssize(candidates_);
    counts_.pruned = counts_.distinct - counts_.simulated - std::ssize(open_candidates());
    counts_.proved_best = !is_sampled() && open_candidates().empty();
    return counts_;
  }

 private:
  bool is_sampled() const { return counts_.combinations > std::max<double>(largest_listed_space, problem_.budget); }

  std::vector<Candidate*> candidates_where(const std::function<bool(const Candidate&)>& holds) {
    std::vector<Candidate*> result;
    for (Candidate& candidate : candidates_) {
      if (holds(candidate)) result.push_back(&candidate);
    }
    return result;
  }

  std::vector<Candidate*> open_candidates() {
    return candidates_where(
        [&](const Candidate& each) { return !each.simulated && each.prospect.least_cycles < best_; });
  }

  std::vector<Candidate*> by_bound() {
    std::vector<Candidate*> open = open_candidates();
    std::ranges::stable_sort(open, {}, &Candidate::bound);
    return open;
  }

  void admit(const Point& point) {
    if (!inspected_.insert(point).second) return;
    throw_if_interrupted();
    std::optional<Prospect> prospect = problem_.inspect(assignments_at(space_, point));
    if (!point.empty()) {
      ++counts_.inspected;
      counts_.illegal += prospect ? 0 : 1;
    }
    if (prospect && tilings_.insert(prospect->tiling.text()).second)
      candidates_.push_back({point, std::move(*prospect)});
  }

  void admit_move(const std::string& key, const std::string& value) {
    if (candidates_.empty() || std::ssize(candidates_) >= problem_.budget) return;
    const auto axis = std::ranges::find(space_, key, &TilingAxis::key);
    Point point = place_of(candidates_.front());
    point[axis - space_.begin()] = std::ranges::find(axis->values, value) - axis->values.begin();
    admit(point);
  }

  // The default tiling has no place in the space but the nearest.
  Point place_of(const Candidate& candidate) const {
    if (!candidate.point.empty()) return candidate.point;
    const Assignments resolved = candidate.prospect.tiling.assignments();
    Point point;
    for (const TilingAxis& axis : space_) {
      const auto found = std::ranges::find_if(axis.values, [&](const std::string& value) {
        return std::ranges::count(resolved, std::pair(axis.key, value)) > 0;
      });
      point.push_back(found != axis.values.end() ? found - axis.values.begin() : axis.values.size() / 2);
    }
    return point;
  }

  // Inspects every tiling that differs from one of the first `count` in one key.
  void explore(const std::vector<Candidate*>& centres, std::size_t count) {
    for (std::size_t i = 0; i < std::min(count, centres.size()); ++i) {
      if (std::exchange(centres[i]->explored, true)) continue;
      const Point centre = place_of(*centres[i]);
      for (std::size_t axis = 0; axis < centre.size(); ++axis) {
        Point point = centre;
        for (point[axis] = 0; point[axis] < space_[axis].values.size(); ++point[axis]) admit(point);
      }
    }
  }

  void gather() {
    if (!is_sampled()) {
      for (std::size_t index = 0; index < counts_.combinations; ++index) admit(point_at(space_, index));
      return;
    }
    for (std::size_t draw = 0; draw < std::max<std::size_t>(sample_size, 2 * problem_.budget); ++draw) {
      Point point;
      for (const TilingAxis& axis : space_) point.push_back(random_() % axis.values.size());
      admit(point);
    }
    for (int step = 0; step < descent_steps; ++step) explore(by_bound(), descent_width);
  }

  // Half by the kernel's bound; the rest are the winners' neighbours, and then any.
  std::vector<Candidate*> shortlist(const std::vector<Candidate*>& winners) {
    std::vector<Candidate*> open = by_bound();
    if (open.size() <= shortlist_size) return open;
    std::vector<Point> centres;
    for (std::size_t i = 0; i < std::min(explored_winners, winners.size()); ++i)
      centres.push_back(place_of(*winners[i]));
    std::vector<std::tuple<bool, std::uint64_t, std::size_t>> rest;
    for (std::size_t i = shortlist_size / 2; i < open.size(); ++i) {
      const Point& point = open[i]->point;
      const bool is_near = std::ranges::any_of(centres, [&](const Point& centre) {
        return std::inner_product(point.begin(), point.end(), centre.begin(), 0, std::plus{}, std::not_equal_to{}) <= 1;
      });
      rest.emplace_back(!is_near, random_(), i);
    }
    std::ranges::sort(rest);
    std::vector<Candidate*> chosen(open.begin(), open.begin() + shortlist_size / 2);
    for (std::size_t i = 0; chosen.size() < shortlist_size; ++i) chosen.push_back(open[std::get<2>(rest[i])]);
    return chosen;
  }

  std::vector<Candidate*> next_batch() {
    const std::int64_t size =
        std::min(std::clamp(problem_.budget / rounds, least_batch, largest_batch), problem_.budget - counts_.simulated);
    if (size <= 0) return {};
    std::vector<Candidate*> winners = candidates_where([](const Candidate& each) { return each.cycles.has_value(); });
    std::ranges::stable_sort(winners, {}, &Candidate::cycles);
    if (is_sampled()) explore(winners, explored_winners);

    std::vector<Candidate*> open = shortlist(winners);
    if (std::ssize(open) <= size) return open;
    std::vector<const Prospect*> prospects;
    prospects.reserve(open.size());
    for (const Candidate* candidate : open) prospects.push_back(&candidate->prospect);
    std::vector<Candidate*> batch;
    for (const std::size_t pick : most_promising(observations_, prospects, size)) batch.push_back(open[pick]);
    return batch;
  }

  void simulate(const std::vector<Candidate*>& batch) {
    std::vector<Assignments> tilings;
    tilings.reserve(batch.size());
    for (const Candidate* candidate : batch) tilings.push_back(assignments_at(space_, candidate->point));
    const std::vector<std::optional<Cycles>> results = problem_.simulate(tilings);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      batch[i]->simulated = true;
      batch[i]->cycles = results[i];
      observations_.push_back({&batch[i]->prospect, results[i]});
      best_ = std::min(best_, results[i].value_or(best_));
    }
    counts_.simulated += std::ssize(batch);
  }

  const SearchProblem& problem_;
  const TilingSpace& space_;
  std::mt19937_64 random_;
  std::set<Point> inspected_;
  std::set<std::string> tilings_;
  std::deque<Candidate> candidates_;  // growing it moves none
  std::vector<Observation> observations_;
  Cycles best_ = std::numeric_limits<Cycles>::max();
  SearchCounts counts_;
};

}  // namespace

SearchCounts search_tilings(const SearchProblem& problem) { return Search(problem).run(); }

double combination_count(const TilingSpace& space) {
  double count = 1;
  for (const TilingAxis& axis : space) count *= static_cast<double>(axis.values.size());
  return count;
}

Assignments combination(const TilingSpace& space, std::size_t index) {
  return assignments_at(space, point_at(space, index));
}

}  // namespace npusim
