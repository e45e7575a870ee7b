#pragma once

// How full a core's queues are: the kernel's TQues, and those in front of the pipes.

#include <array>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "analysis/time_bins.h"
#include "base/fifo.h"

namespace npusim {

// The buffers of each of one core's TQues that hold a tile: from when the work before EnQue has completed until that
// before FreeTensor has.
class FilledBuffers {
 public:
  // Each queue's changes come in the order of time.
  using Listener = std::function<void(const std::string& queue, Cycles time, int filled)>;

  void allocated(const isa::Allocation& allocation);
  void queue_called(const isa::QueueCall& call);
  void set_issued(const Issued& event);
  void set_executed(const Executed& event, const Listener& changed);
  void block_ended(const Listener& changed);

 private:
  using Place = std::pair<Space, Bytes>;

  // Two pipes fill and free it, and either may be ahead of the other.
  struct Queue {
    std::string name;
    Fifo<Cycles> fills;
    Fifo<Cycles> frees;
    int filled = 0;

    void take_next(const Listener& changed);
  };
  struct Buffer {
    const char* label = "";
    SourceLine source;
    Queue* queue = nullptr;
    bool is_filled = false;
  };
  struct Handover {
    Queue* queue = nullptr;
    bool fills = false;
  };

  std::map<Place, Buffer> buffers_;
  std::map<Place, Queue> queues_;  // by their first buffers
  Handover next_;                  // what the next set stands for
  std::map<std::int64_t, Handover> under_way_;
};

// How many instructions have been issued to one pipe and have not started, as a mean over each stretch of time.
class QueueDepth {
 public:
  void issued(Cycles time) { issue_times_.push(time); }
  // Only [from, to) counts, and the bins start at `from`.
  void started(Cycles time, Cycles from, Cycles to) {
    bins_.add_each_cycle(std::max(issue_times_.pop(), from) - from, std::min(time, to) - from);
  }
  void launch_began() { issue_times_ = {}; }
  const TimeBins& bins() const { return bins_; }

 private:
  Fifo<Cycles> issue_times_;
  TimeBins bins_{128};
};

}  // namespace npusim
