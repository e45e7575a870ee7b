#include "sim/memory/l2_cache.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "sim/config/timing.h"

namespace npusim {
namespace {

// A tag is one word, because walking tags is much of a simulation's work. The high bits say when the line was last
// asked of HBM. They wrap round, which makes an old line look new about once in 10^5 accesses.
constexpr std::uint32_t sector_bits = 0xF;
constexpr std::uint32_t dirty_bit = 0x10;
constexpr std::uint32_t referenced_bit = 0x20;
constexpr int time_shift = 6;
constexpr std::uint32_t state_bits = (1U << time_shift) - 1;
constexpr std::uint32_t half_turn = 1U << 31;

// Half a turn ahead, so that a zeroed tag is long ago.
constexpr std::uint32_t stamp_of(Cycles time) { return (static_cast<std::uint32_t>(time) << time_shift) + half_turn; }

// Without a flag for the host's processor, std::popcount is a library call.
constexpr Bytes count_of(std::uint32_t sectors) {
  return (sectors & 1) + (sectors >> 1 & 1) + (sectors >> 2 & 1) + (sectors >> 3);
}

int log2_of(Bytes power_of_two) { return std::countr_zero(static_cast<std::uint64_t>(power_of_two)); }

}  // namespace

class L2Cache::Pass {
 public:
  Pass(L2Cache& cache, const L2Request& request)
      : cache_(cache),
        request_(request),
        memory_(cache.machine_.timing->memory),
        line_bytes_(cache.machine_.l2_line_bytes),
        fetches_{stamp_of(request.time), static_cast<std::uint32_t>(memory_.hbm_latency_cycles) << time_shift},
        request_shift_(std::min(cache.line_shift_, log2_of(request.request_bytes))) {}

  L2Outcome run() {
    const isa::Pattern& pattern = request_.pattern;
    // Bursts that are a whole number of lines apart are cut into equal pieces, so they are walked together.
    const Bytes pitch = pattern.inner.pitch;
    const std::int64_t period = line_bytes_ / std::gcd(pitch, line_bytes_);
    for (std::int64_t outer = 0; outer < pattern.outer.count; ++outer) {
      for (std::int64_t phase = 0; phase < std::min(period, pattern.inner.count); ++phase) {
        bursts_ = ceil_div(pattern.inner.count - phase, period);
        line_pitch_ = (pitch * period) >> cache_.line_shift_;
        walk_bursts(pattern.begin() + outer * pattern.outer.pitch + phase * pitch, pattern.run_bytes);
      }
    }
    return outcome_;
  }

 private:
  struct Counts {
    std::int64_t misses = 0;
    std::int64_t slow = 0;

    void add_miss() {
      ++misses;
      ++slow;
    }
  };

  // The fetches from HBM that are still under way. Loops take a copy, which no store to a tag can be thought to change.
  struct Fetches {
    std::uint32_t now;
    std::uint32_t span;

    bool include(std::uint32_t tag) const { return now - (tag & ~state_bits) < span; }
  };

  void walk_bursts(Bytes begin, Bytes bytes) {
    std::int64_t line = begin >> cache_.line_shift_;
    if (const Bytes skipped = begin & (line_bytes_ - 1); skipped != 0) {
      const Bytes head = std::min(bytes, line_bytes_ - skipped);
      walk_pieces(line++, 1, skipped, skipped + head);
      bytes -= head;
    }
    const std::int64_t whole_lines = bytes >> cache_.line_shift_;
    if (whole_lines > 0) walk_pieces(line, whole_lines, 0, line_bytes_);
    if (const Bytes tail = bytes & (line_bytes_ - 1); tail != 0) walk_pieces(line + whole_lines, 1, 0, tail);
  }

  // Bytes [low, high) of `lines` consecutive lines, in each burst.
  void walk_pieces(std::int64_t first_line, std::int64_t lines, Bytes low, Bytes high) {
    const int first_sector = static_cast<int>(low >> cache_.sector_shift_);
    const int sectors = static_cast<int>((high - 1) >> cache_.sector_shift_) - first_sector + 1;
    const std::uint32_t mask = ((1U << sectors) - 1) << first_sector;
    const Bytes sector_bytes = sectors * memory_.sector_bytes;

    Counts counts;
    const auto each_tag = [&](auto visit) {
      // One loop is much faster than two when a burst has a single line.
      const bool is_column = lines == 1;
      const std::int64_t count = is_column ? bursts_ : lines;
      const std::int64_t step = is_column ? line_pitch_ : 1;
      std::uint32_t* burst = cache_.tags_.data() + first_line;
      for (std::int64_t i = is_column ? 1 : bursts_; i > 0; --i, burst += line_pitch_) {
        for (std::int64_t j = 0; j < count; ++j) visit(burst[j * step]);
      }
    };
    if (request_.pattern.base.bypass_l2) {
      each_tag([&](std::uint32_t& tag) { bypass(tag, mask, counts); });
    } else if (!request_.reads) {
      each_tag([&](std::uint32_t& tag) { write(tag, mask, counts); });
    } else {
      each_tag([&, fetches = fetches_, marks = request_.writes ? dirty_bit : 0](std::uint32_t& tag) {
        read(tag, mask, fetches, counts);
        tag |= marks;
      });
    }

    const std::int64_t pieces = bursts_ * lines;
    const std::int64_t requests = ((high - 1) >> request_shift_) - (low >> request_shift_) + 1;
    outcome_.slow_requests += counts.slow * requests;
    outcome_.fast_requests += (pieces - counts.slow) * requests;
    if (high - low != sector_bytes) {
      outcome_.partial_pieces += pieces;
      if (request_.reads) outcome_.hbm_idle_bytes += static_cast<double>(counts.misses) * memory_.partial_sector_bytes;
    }
    outcome_.sector_bytes += pieces * sector_bytes;
    outcome_.slow_bytes += std::max(counts.slow, counts.misses) * sector_bytes;
    outcome_.miss_bytes += counts.misses * (high - low);
    outcome_.hit_bytes += (pieces - counts.misses) * (high - low);
  }

  Bytes bytes_of(std::uint32_t sectors) const { return count_of(sectors) << cache_.sector_shift_; }

  void read(std::uint32_t& tag, std::uint32_t mask, Fetches fetches, Counts& counts) {
    if ((tag & mask) == mask) [[likely]] {
      counts.slow += fetches.include(tag) ? 1 : 0;
      tag |= referenced_bit;
    } else {
      fetch(tag, mask);
      counts.add_miss();
    }
  }

  [[gnu::noinline]] void fetch(std::uint32_t& tag, std::uint32_t mask) {
    const Bytes missing = bytes_of(mask & ~tag);
    outcome_.hbm_read_bytes += missing;
    if ((tag & sector_bits) == 0) allocate(tag);
    visit_hbm(tag, missing);
    tag |= mask | referenced_bit;
  }

  // HBM moves part of a line less efficiently than a whole one, unless this engine still has the line open.
  void visit_hbm(std::uint32_t& tag, Bytes bytes) {
    const bool is_open = request_.overlapped_time >= 0 && (tag & ~state_bits) == stamp_of(request_.overlapped_time);
    const Bytes wasted = is_open && !request_.pattern.base.bypass_l2 ? -bytes : line_bytes_ - bytes;
    outcome_.hbm_idle_bytes += memory_.partial_line_waste * static_cast<double>(wasted);
    tag = fetches_.now | (tag & state_bits);
  }

  void write(std::uint32_t& tag, std::uint32_t mask, Counts& counts) {
    if ((tag & sector_bits) == 0) [[unlikely]] {
      allocate(tag);
      tag = fetches_.now + half_turn;
      ++counts.misses;
    }
    tag |= mask | dirty_bit | referenced_bit;
  }

  // L2 stays coherent: it answers a bypassing read that it happens to hold.
  void bypass(std::uint32_t& tag, std::uint32_t mask, Counts& counts) {
    if ((tag & mask) == mask && !request_.writes) return;
    if (request_.reads) outcome_.hbm_read_bytes += bytes_of(mask);
    if (request_.writes) outcome_.hbm_write_bytes += bytes_of(mask);
    // HBM is still busy with this line for another transfer, and has to open it again.
    if (fetches_.include(tag)) outcome_.hbm_idle_bytes += memory_.partial_line_waste * static_cast<double>(line_bytes_);
    visit_hbm(tag, bytes_of(mask));
    counts.add_miss();
  }

  void allocate(const std::uint32_t& tag) {
    if (cache_.install(static_cast<std::uint32_t>(&tag - cache_.tags_.data()))) outcome_.hbm_write_bytes += line_bytes_;
  }

  L2Cache& cache_;
  const L2Request& request_;
  const MemoryTiming& memory_;
  const Bytes line_bytes_;
  const Fetches fetches_;
  const int request_shift_;
  std::int64_t bursts_ = 0;
  std::int64_t line_pitch_ = 0;
  L2Outcome outcome_;
};

L2Cache::L2Cache(const Machine& machine)
    : machine_(machine),
      line_shift_(log2_of(machine.l2_line_bytes)),
      sector_shift_(log2_of(machine.timing->memory.sector_bytes)),
      capacity_lines_(static_cast<std::size_t>(machine.l2_bytes >> line_shift_)) {}

void L2Cache::cover(Bytes physical_end) {
  tags_.resize(std::max(tags_.size(), static_cast<std::size_t>(ceil_div(physical_end, machine_.l2_line_bytes))));
}

void L2Cache::prefetch(const isa::Pattern& pattern) const {
  constexpr std::int64_t tags_per_host_line = 16;
  constexpr std::int64_t most_tags = 32 * tags_per_host_line;
  const std::int64_t first = pattern.begin() >> line_shift_;
  const std::int64_t last = (pattern.end() - 1) >> line_shift_;
  if (last - first >= most_tags) return;
  for (std::int64_t line = first; line <= last; line += tags_per_host_line) __builtin_prefetch(&tags_[line]);
}

L2Outcome L2Cache::access(const L2Request& request) { return Pass(*this, request).run(); }

bool L2Cache::install(std::uint32_t line) {
  if (resident_.size() < capacity_lines_) {
    resident_.push_back(line);
    return false;
  }
  while (true) {
    std::uint32_t& held = resident_[hand_];
    hand_ = hand_ + 1 == capacity_lines_ ? 0 : hand_ + 1;
    std::uint32_t& tag = tags_[held];
    if ((tag & referenced_bit) != 0) {
      tag &= ~referenced_bit;
      continue;
    }
    const bool was_dirty = (tag & dirty_bit) != 0;
    tag &= ~state_bits;
    held = line;
    return was_dirty;
  }
}

void L2Cache::settle() {
  for (std::uint32_t& tag : tags_) tag &= state_bits;
}

void L2Cache::flush() {
  tags_.clear();
  resident_.clear();
  hand_ = 0;
  is_flushed_ = true;
}

Bytes L2Cache::cached_bytes(Bytes begin, Bytes bytes) const {
  const auto end = std::min<std::int64_t>(std::ssize(tags_), ceil_div(begin + bytes, machine_.l2_line_bytes));
  Bytes held = 0;
  for (std::int64_t line = begin >> line_shift_; line < end; ++line) {
    held += count_of(tags_[line] & sector_bits) << sector_shift_;
  }
  return std::min(held, bytes);
}

}  // namespace npusim
