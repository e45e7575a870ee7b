#pragma once

// Who last touched each byte of a memory. Bytes with the same past share one History.

#include <algorithm>
#include <bit>
#include <deque>
#include <vector>

#include "analysis/hazard/order.h"

namespace npusim::hazard {

enum class Use : std::uint8_t { Read, Poll, Write, AtomicAdd, AtomicMax, AtomicMin };  // equal atomics commute

constexpr bool only_reads(Use use) { return use < Use::Write; }

struct Visit {
  StepRef step;
  Use use = Use::Read;

  bool operator==(const Visit&) const = default;
};

struct History {
  StepRef write;
  // Reads and atomic updates, the latest of each pipe: those since the write or, until there is one, those before it.
  std::vector<Visit> readers;
  bool is_read = false;  // since the write
  // Earlier writes that may yet land after `write`. They are a race only once something reads the bytes.
  std::vector<Visit> rivals;
};

using HistoryId = std::uint32_t;
inline constexpr HistoryId untouched = 0;

// Counts the bytes that have each history, and reuses the place of one that none has.
class HistoryPool {
 public:
  const History& operator[](HistoryId id) const { return entries_[id].history; }
  History& operator[](HistoryId id) { return entries_[id].history; }

  HistoryId make();
  void hold(HistoryId id, Bytes bytes) { entries_[id].bytes += bytes; }
  void drop(HistoryId id, Bytes bytes);

 private:
  struct Entry {
    History history;
    Bytes bytes = 0;
  };

  std::deque<Entry> entries_{1};
  std::vector<HistoryId> free_;
};

// A page has one cell for each stretch of the largest size that its accesses have been aligned to.
class HistoryMap {
 public:
  bool empty() const { return pages_.empty(); }
  void clear(HistoryPool& pool);

  // Gives bytes [begin, end) the history that change(old, offset) returns for each stretch of equal ones.
  template <class Change>
  void update(Bytes begin, Bytes end, HistoryPool& pool, Change change) {
    if (end > std::ssize(pages_) * page_bytes) pages_.resize(ceil_div(end, page_bytes));
    const auto replace = [&](HistoryId old, Bytes offset, Bytes bytes) {
      const HistoryId next = change(old, offset);
      pool.hold(next, bytes);
      pool.drop(old, bytes);
      return next;
    };
    for (Bytes base = begin & -page_bytes; base < end; base += page_bytes) {
      Page& page = pages_[base >> page_shift];
      const Bytes from = std::max(begin - base, Bytes{0});
      const Bytes to = std::min(end - base, page_bytes);
      const int alignment = std::countr_zero(static_cast<std::uint64_t>(from | to));
      if (alignment < page.shift) page.refine(alignment);
      HistoryId* const cells = page.cells();
      HistoryId* const last = cells + (to >> page.shift);
      bool is_uniform = to - from == page_bytes;
      for (HistoryId* cell = cells + (from >> page.shift); cell != last;) {
        const HistoryId old = *cell;
        HistoryId* const stop = std::find_if(cell + 1, last, [old](HistoryId id) { return id != old; });
        std::fill(cell, stop, replace(old, base + ((cell - cells) << page.shift), (stop - cell) << page.shift));
        is_uniform = is_uniform && *cell == *cells;
        cell = stop;
      }
      if (is_uniform) page.coarsen();
    }
  }

  HistoryId at(Bytes offset) const;
  // How many of the bytes [begin, end) have the history of the first, up to the first that has not.
  Bytes stretch_at(Bytes begin, Bytes end) const;

  // Calls visit(history, offset, bytes) for each cell.
  template <class Visitor>
  void for_each(Visitor visit) const {
    for (Bytes base = 0; const Page& page : pages_) {
      const Bytes bytes = Bytes{1} << page.shift;
      for (Bytes i = 0; i < page_bytes; i += bytes) visit(page.cells()[i >> page.shift], base + i, bytes);
      base += page_bytes;
    }
  }

 private:
  static constexpr int page_shift = 11;
  static constexpr Bytes page_bytes = Bytes{1} << page_shift;

  struct Page {
    int shift = page_shift;
    HistoryId whole = untouched;
    std::vector<HistoryId> parts;

    HistoryId* cells() { return shift == page_shift ? &whole : parts.data(); }
    const HistoryId* cells() const { return shift == page_shift ? &whole : parts.data(); }
    void refine(int finer_shift);
    void coarsen() {
      whole = *cells();
      shift = page_shift;
    }
  };

  std::vector<Page> pages_;
};

}  // namespace npusim::hazard
