#pragma once

#include <vector>

#include "sim/config/timing.h"
#include "sim/isa/places.h"

namespace npusim {

// The tags of a scalar unit's private cache of GM, and its store buffer. It only times accesses: bytes go straight to
// GM.
class ScalarCache {
 public:
  ScalarCache(const ScalarTiming& timing, CoreKind kind);

  // Returns whether the line was there already.
  bool touch(Bytes physical, bool is_write);
  // For a store that missed at `now`: how long it waits for a place in the store buffer.
  Cycles buffer_store(Cycles now, Cycles fetch_latency);

  // Each returns how many dirty lines it wrote back.
  std::int64_t drop(Bytes physical);
  std::int64_t drop_all();

 private:
  struct Line {
    std::int64_t number = -1;
    bool is_dirty = false;
  };

  // The most recently used first.
  std::vector<Line>::iterator set_of(std::int64_t number);

  const ScalarTiming& timing_;
  std::int64_t sets_;
  std::vector<Line> lines_;  // empty until used
  std::vector<Cycles> stores_done_;
};

}  // namespace npusim
