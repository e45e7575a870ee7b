#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <queue>
#include <vector>

#include "base/units.h"

namespace npusim {

inline constexpr Cycles never = std::numeric_limits<Cycles>::max();

// A limit that the transfers under way share equally. It tracks the bytes that each has been served, which is the same
// for all, so a start or a finish costs the same however many there are.
class SharedBandwidth {
 public:
  explicit SharedBandwidth(double bytes_per_cycle) : cycles_per_byte_(1 / bytes_per_cycle) {}

  // `now` is no later than next_finish().
  void add(Cycles now, double bytes, std::uint32_t id) {
    const auto time = static_cast<double>(now);
    if (!jobs_.empty() && time > time_)
      served_ += (time - time_) / (cycles_per_byte_ * static_cast<double>(jobs_.size()));
    time_ = time;
    jobs_.push({served_ + bytes, id});
    update_finish();
  }

  // How long these bytes would take at the rate that each transfer now gets.
  double cycles_for(double bytes) const { return bytes * cycles_per_byte_ * static_cast<double>(jobs_.size()); }

  Cycles next_finish() const { return next_finish_; }

  // Takes the transfer that ends at next_finish().
  std::uint32_t finish() {
    const Job job = jobs_.top();
    jobs_.pop();
    time_ = exact_finish_;
    served_ = job.served_at_end;
    update_finish();
    return job.id;
  }

 private:
  struct Job {
    double served_at_end;
    std::uint32_t id;

    bool operator<(const Job& other) const {
      return served_at_end != other.served_at_end ? served_at_end > other.served_at_end : id > other.id;
    }
  };

  void update_finish() {
    if (jobs_.empty()) {
      next_finish_ = never;
      served_ = 0;
      return;
    }
    exact_finish_ =
        time_ + (jobs_.top().served_at_end - served_) * cycles_per_byte_ * static_cast<double>(jobs_.size());
    next_finish_ = static_cast<Cycles>(std::ceil(exact_finish_));
  }

  double cycles_per_byte_;
  double time_ = 0;
  double served_ = 0;
  double exact_finish_ = 0;
  Cycles next_finish_ = never;
  std::priority_queue<Job> jobs_;
};

}  // namespace npusim
