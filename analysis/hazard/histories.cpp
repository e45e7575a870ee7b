#include "analysis/hazard/histories.h"

namespace npusim::hazard {

HistoryId HistoryPool::make() {
  if (free_.empty()) {
    entries_.emplace_back();
    return static_cast<HistoryId>(entries_.size() - 1);
  }
  const HistoryId id = free_.back();
  free_.pop_back();
  return id;
}

void HistoryPool::drop(HistoryId id, Bytes bytes) {
  Entry& entry = entries_[id];
  if (id == untouched) return;
  entry.bytes -= bytes;
  if (entry.bytes > 0) return;
  entry.history.write = nullptr;
  entry.history.rivals.clear();
  entry.history.readers.clear();
  entry.history.is_read = false;
  free_.push_back(id);
}

void HistoryMap::clear(HistoryPool& pool) {
  for_each([&](HistoryId id, Bytes /*offset*/, Bytes bytes) { pool.drop(id, bytes); });
  pages_.clear();
}

HistoryId HistoryMap::at(Bytes offset) const {
  if (offset >= std::ssize(pages_) * page_bytes) return untouched;
  const Page& page = pages_[offset >> page_shift];
  return page.cells()[offset % page_bytes >> page.shift];
}

Bytes HistoryMap::stretch_at(Bytes begin, Bytes end) const {
  end = std::min(end, std::ssize(pages_) * page_bytes);
  Bytes offset = begin;
  while (offset < end && at(offset) == at(begin)) {
    offset = (offset | ((Bytes{1} << pages_[offset >> page_shift].shift) - 1)) + 1;
  }
  return std::min(offset, end) - begin;
}

void HistoryMap::Page::refine(int finer_shift) {
  const std::int64_t factor = std::int64_t{1} << (shift - finer_shift);
  parts.resize(page_bytes >> finer_shift);
  for (std::int64_t i = (page_bytes >> shift) - 1; i >= 0; --i) {
    std::fill_n(parts.begin() + i * factor, factor, HistoryId{cells()[i]});
  }
  shift = finer_shift;
}

}  // namespace npusim::hazard
