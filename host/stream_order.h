#pragma once

// Which of a program's launches and copies have surely ended before another starts. npusim runs them in the order of
// the calls, and a chip only in the order of each stream, of events and of the host's waits.

#include <map>
#include <string>
#include <vector>

#include "sim/events/observer.h"

namespace npusim::host {

// From the first to the last byte that one piece of work reads, or writes, in a tensor.
struct Extent {
  Bytes begin = 0;
  Bytes end = 0;
  Bytes touched = 0;  // less than that if it leaves gaps

  bool is_whole() const { return touched >= end - begin; }
};
using Extents = std::map<std::pair<TensorId, bool>, Extent>;  // by tensor, and whether it writes

class ExtentObserver : public Observer {
 public:
  Extents extents;

  bool wants_scalar_work() const override { return false; }
  void issued(const Issued& event) override;
  void executed(const Executed& event) override;

 private:
  void note(const isa::Pattern& pattern, bool writes, bool is_atomic);
};

class StreamOrder {
 public:
  // A stream or an event, as the program knows it.
  using Handle = std::uint64_t;
  static constexpr Handle host = 0;

  struct Conflict {
    TensorId tensor;
    bool writes;
    bool earlier_writes;
    bool is_certain;  // else the two may interleave, or be atomic
    std::string earlier_stack;
  };

  // `work` grows from call to call. Returns where it meets earlier work that may still be running.
  std::vector<Conflict> add_work(Handle stream, std::uint64_t work, const Extents& extents, const std::string& stack);
  // Returns whether a chip could run it beside an earlier launch. Call it after add_work.
  bool add_launch(Handle stream);

  void record(Handle event, Handle stream);
  void wait(Handle waiter, Handle awaited);
  void wait_for_all();
  void forget(TensorId tensor) { running_.erase(tensor); }
  std::uint64_t last_ended(Handle stream) { return clocks_[host][stream]; }  // as far as the host knows

 private:
  using Clock = std::map<Handle, std::uint64_t>;  // for each stream, the last of its work that is known to have ended

  struct Touch {
    Handle stream;
    std::uint64_t work;
    bool writes;
    Extent extent;
    std::string stack;
  };

  std::map<Handle, Clock> clocks_;
  Clock last_launches_;
  std::map<TensorId, std::vector<Touch>> running_;
};

}  // namespace npusim::host
