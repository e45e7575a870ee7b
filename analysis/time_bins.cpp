#include "analysis/time_bins.h"

#include <algorithm>

namespace npusim {

void TimeBins::cover(Cycles time) {
  while (time > width() * static_cast<Cycles>(max_bins_)) {
    std::vector<double> halved((sums_.size() + 1) / 2);
    for (std::size_t i = 0; i < sums_.size(); ++i) halved[i / 2] += sums_[i];
    sums_ = std::move(halved);
    ++shift_;
  }
  if (time > width() * std::ssize(sums_)) sums_.resize(ceil_div(time, width()));
}

void TimeBins::add(Cycles from, Cycles to, double amount) {
  if (to <= from) return;
  cover(to);
  const double rate = amount / static_cast<double>(to - from);
  for (Cycles bin = from >> shift_; bin * width() < to; ++bin)
    sums_[bin] += rate * static_cast<double>(std::min(to, (bin + 1) * width()) - std::max(from, bin * width()));
}

void BandwidthCurves::add(const Executed& event, Cycles from, Cycles to) {
  const Cycles end = std::max(event.end, event.start + 1);
  const Cycles first = std::max(event.start, from);
  const Cycles last = std::min(end, to);
  if (!event.traffic || last <= first) return;
  const double part = static_cast<double>(last - first) / static_cast<double>(end - event.start);
  const auto add_bytes = [&](std::string_view name, Bytes bytes) {
    if (bytes > 0) curves_[name].add(first - from, last - from, part * static_cast<double>(bytes));
  };
  add_bytes(path_names[index_of(event.traffic->path)], event.traffic->bytes);
  add_bytes("hbm_read", event.traffic->hbm_read_bytes);
  add_bytes("hbm_write", event.traffic->hbm_write_bytes);
}

}  // namespace npusim
