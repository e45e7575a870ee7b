#pragma once

// What changed between two runs, and where.

#include <optional>

#include "study/profile.h"

namespace npusim {

struct Change {
  std::int64_t before = 0;
  std::int64_t after = 0;

  std::int64_t step() const { return after - before; }
};

// One line in both versions of a source, or in one only.
struct LinePair {
  std::optional<Place> before;
  std::optional<Place> after;
  std::string code;  // the newer, if there is any

  const Place& latest() const { return after ? *after : *before; }
  auto operator<=>(const LinePair&) const = default;
};

struct WaitPair {
  std::string pipe;
  std::string cause;
  std::string reason;
  LinePair line;

  auto operator<=>(const WaitPair&) const = default;
};

// The largest step first. Empty if either run lacks such figures.
template <class Subject>
using Changes = std::vector<std::pair<Subject, Change>>;

struct Difference {
  Change cycles;
  double change = 0;        // of the time, as a fraction; positive is slower
  Changes<LinePair> lines;  // on the critical path
  Changes<WaitPair> waits;
  Changes<std::string> pipes;
  Changes<std::string> paths;
  Changes<std::string> losses;
  Changes<std::string> launches;
};

Difference difference_of(const Profile& before, const Profile& after);

// A line that was changed, removed or added.
struct Edit {
  LinePair line;
  std::string old_code;  // empty if it was added
};

// Both listings must be whole. Changed and removed lines come first, each kind in the order of its source.
std::vector<Edit> edits_between(const Listing& before, const Listing& after);

}  // namespace npusim
