#include "analysis/trace_budget.h"

#include <algorithm>
#include <bit>

namespace npusim {
namespace {

// Events are set aside in about this part of their final size. Whenever that comes to the limit, half of the cores
// stop being candidates.
constexpr Bytes spool_ratio = 6;

}  // namespace

bool TraceBudget::admits(int number, Cycles time, Bytes bytes) {
  Core& core = cores_[number];
  if (!follows(number)) return false;
  if ((may_narrow_ ? core.bytes : total_) >= limit_) {
    core.cut_at = std::min(core.cut_at.value_or(time), time);
    return false;
  }
  core.bytes += bytes;
  total_ += bytes;
  if (total_ > spool_ratio * limit_) {
    total_ = 0;
    stride_ *= 2;
  }
  return true;
}

TraceBudget::Choice TraceBudget::choose() const {
  std::vector<int> candidates;
  std::size_t used = 0;
  for (int number = 0; number < std::ssize(cores_); ++number) {
    if (cores_[number].bytes == 0 && !cores_[number].cut_at && (follows(number) || cores_[number].last_end == 0))
      continue;
    ++used;
    if (follows(number)) candidates.push_back(number);
  }
  if (candidates.empty()) return {};
  const auto last_end = [&](int number) { return cores_[number].last_end; };
  const int slowest = std::ranges::max(candidates, {}, last_end);
  const int fastest = std::ranges::min(candidates, {}, last_end);
  std::ranges::stable_sort(candidates, std::greater(), [&](int number) {
    return std::tuple(number == slowest, number == fastest, std::countr_zero(static_cast<unsigned>(number)));
  });
  Choice choice{.slowest = slowest};
  Bytes bytes = 0;
  for (const int number : candidates) {
    const Core& core = cores_[number];
    if (may_narrow_ && number != slowest && bytes + core.bytes > limit_) continue;
    bytes += core.bytes;
    choice.numbers.push_back(number);
    if (core.cut_at) choice.cut_at = std::min(choice.cut_at.value_or(*core.cut_at), *core.cut_at);
  }
  std::ranges::sort(choice.numbers);
  choice.left_out = used - choice.numbers.size();
  return choice;
}

}  // namespace npusim
