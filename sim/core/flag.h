#pragma once

#include <memory>

#include "base/fifo.h"
#include "base/units.h"

namespace npusim {

// The sets of one flag that no wait has taken yet. A correct kernel has at most one, which needs no heap.
class Flag {
 public:
  struct Signal {
    Cycles time = 0;
    std::int64_t sequence = 0;
  };

  bool is_set() const { return count_ > 0; }

  void set(Signal signal) {
    if (count_++ == 0) {
      oldest_ = signal;
      return;
    }
    if (!later_) later_ = std::make_unique<Fifo<Signal>>();
    later_->push(signal);
  }

  Signal take() {
    const Signal signal = oldest_;
    if (--count_ > 0) oldest_ = later_->pop();
    return signal;
  }

 private:
  Signal oldest_;
  std::int64_t count_ = 0;
  std::unique_ptr<Fifo<Signal>> later_;
};

}  // namespace npusim
