#pragma once

#include <optional>
#include <vector>

#include "base/units.h"

namespace npusim {

// Keeps a trace within its limit: by leaving out whole cores if it may, and else by ending early. Cores go by their
// numbers.
class TraceBudget {
 public:
  TraceBudget(std::size_t cores, Bytes limit, bool may_narrow)
      : cores_(cores), limit_(limit), may_narrow_(may_narrow) {}

  bool follows(int number) const { return (number & (stride_ - 1)) == 0; }
  // Whether to keep an event that starts at `time` and takes so many bytes.
  bool admits(int number, Cycles time, Bytes bytes);
  void block_ended(int number, Cycles time) { cores_[number].last_end = time; }

  struct Choice {
    std::vector<int> numbers;      // in order
    std::size_t left_out = 0;      // cores
    int slowest = 0;               // of those chosen
    std::optional<Cycles> cut_at;  // if even they do not fit: the time up to which nothing is missing
  };
  // The core that ends last, the one that ends first, and others spread evenly, as far as they fit.
  Choice choose() const;

 private:
  struct Core {
    Bytes bytes = 0;
    Cycles last_end = 0;
    std::optional<Cycles> cut_at;
  };

  std::vector<Core> cores_;
  Bytes limit_;
  bool may_narrow_;
  Bytes total_ = 0;
  int stride_ = 1;  // only its multiples are still candidates
};

}  // namespace npusim
