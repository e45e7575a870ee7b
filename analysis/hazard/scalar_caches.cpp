#include "analysis/hazard/scalar_caches.h"

#include <fmt/format.h>

#include <limits>

#include "sim/config/timing.h"

namespace npusim::hazard {

void ScalarCaches::begin_launch(const Machine& machine) {
  line_bytes_ = machine.timing->scalar.cache_line_bytes;
  lines_ = static_cast<std::size_t>(machine.timing->scalar.cache_bytes / line_bytes_);
  caches_.clear();
  last_stores_.clear();
}

ScalarCaches::Fill& ScalarCaches::fill_of(CoreId core, const LineId& line) const {
  constexpr std::size_t tensor_spread = 97;
  std::vector<Fill>& fills = caches_[core].fills;
  fills.resize(lines_);
  return fills[(line.first * tensor_spread + static_cast<std::size_t>(line.second)) % lines_];
}

void ScalarCaches::access(const StepRef& step, const Address& address, bool is_write) {
  const LineId line = line_of(address);
  Fill& fill = fill_of(step->id.core, line);
  if (!fill.step || fill.line != line) fill = {line, step, address.offset};
  if (!is_write) return;
  step->visible_at = std::numeric_limits<std::int64_t>::max();
  caches_[step->id.core].dirty[line].push_back(step);
  check_sharing({step, address, fill.step});
}

void ScalarCaches::check_sharing(const Store& store) {
  const StepRef& step = store.step;
  const Address& address = store.address;
  const Store last = std::exchange(last_stores_[line_of(address)], store);
  if (!last.step || (last.step->id.core == step->id.core && last.step->block == step->block)) return;
  if (last.address.offset == address.offset || order_.precedes(*last.step, *step, Space::Gm)) return;
  findings_.add({FaultKind::Race, Space::Gm, step->source, last.step->source}, [&] {
    return fmt::format(
        "{} on {} writes byte {} of {}, in the same {} B cache line as byte {}, which the {} at {} on {} "
        "writes; each core writes the whole line back over the other's store; give each core lines of its own, or "
        "store through UB with DataCopyPad",
        step->name, name_of(step->id.core), address.offset, buffers_.name_of(step->id, address), line_bytes_,
        last.address.offset, last.step->name, line_text(last.step->source), name_of(last.step->id.core));
  });
}

void ScalarCaches::check_copy(const Step& copy, const isa::Pattern& written) const {
  if (last_stores_.empty()) return;
  const TensorId tensor = written.base.tensor;
  written.for_each_run([&](Bytes begin) {
    const auto end = last_stores_.lower_bound({tensor, ceil_div(begin + written.run_bytes, line_bytes_)});
    for (auto line = last_stores_.lower_bound({tensor, begin / line_bytes_}); line != end; ++line) {
      require_apart(copy, line->second);
    }
  });
}

void ScalarCaches::check_write_back(const Address& stored, const HistoryMap& histories, const HistoryPool& pool) const {
  const Store& store = last_stores_.at(line_of(stored));
  const Bytes begin = round_down(stored.offset, line_bytes_);
  for (Bytes offset = begin; offset < begin + line_bytes_; ++offset) {
    if (offset > begin && histories.at(offset) == histories.at(offset - 1)) continue;
    const History& history = pool[histories.at(offset)];
    if (history.write) require_apart(*history.write, store);
    for (const Visit& visit : history.readers) {
      if (visit.use != Use::Read) require_apart(*visit.step, store);
    }
  }
}

// The copy must land before the line is fetched, or start after it is flushed.
void ScalarCaches::require_apart(const Step& copy, const Store& store) const {
  const Step& fill = *store.fill;
  const Step& set = *store.step;
  if (copy.is_cached()) return;
  if (order_.precedes(copy, fill, Space::Gm) || order_.precedes(set, copy, Space::Gm)) return;
  // A vector core's compiler may well make the scalar unit await its own copies into the same tensor.
  const bool is_own = copy.id.core == fill.id.core && copy.block == fill.block;
  if (is_own && !fill.is_raw && fill.id.core.kind == CoreKind::Vector && copy.id.sequence < fill.id.sequence) return;
  findings_.add({FaultKind::Race, Space::Gm, set.source, copy.source}, [&] {
    return fmt::format(
        "{} on {} writes byte {} of {}, in a {} B cache line that the {} at {} on {} also writes; the whole "
        "line is written back, which may undo that store; give each lines of its own, or store through UB with "
        "DataCopyPad",
        set.name, name_of(set.id.core), store.address.offset, buffers_.name_of(set.id, store.address), line_bytes_,
        copy.name, line_text(copy.source), name_of(copy.id.core));
  });
}

void ScalarCaches::check_fresh(const Step& read, const Address& address, const Step& write) const {
  const Fill& line = fill_of(read.id.core, line_of(address));
  const Step& fill = *line.step;
  // A polling loop that fetches the line anew in each round sees the store sooner or later.
  if (read.polls && fill.polls && (&fill == &read || line.offset != address.offset)) return;
  const bool is_own_store = write.id.core == read.id.core && write.is_cached();
  if (is_own_store || order_.precedes(write, fill, Space::Gm)) return;
  findings_.add({FaultKind::Race, Space::Gm, read.source, write.source}, [&] {
    return fmt::format(
        "{} reads byte {} of {} from a line that the {} at {} may have cached before the {} at {} on {} wrote "
        "it; put DataCacheCleanAndInvalid before this read (on {})",
        read.name, address.offset, buffers_.name_of(read.id, address), fill.name, line_text(fill.source), write.name,
        line_text(write.source), name_of(write.id.core), name_of(read.id.core));
  });
}

void ScalarCaches::flush(const isa::CacheFlush& op, const StepId& id) {
  Cache& cache = caches_[id.core];
  auto [begin, end] = std::pair(cache.dirty.begin(), cache.dirty.end());
  if (op.entire_cache) {
    cache.fills.clear();
  } else {
    if (op.address.space != Space::Gm) return;
    const LineId line = line_of(op.address);
    if (Fill& fill = fill_of(id.core, line); fill.line == line) fill = {};
    std::tie(begin, end) = cache.dirty.equal_range(line);
  }
  for (auto line = begin; line != end; ++line) {
    for (const StepRef& store : line->second) store->visible_at = id.sequence;
  }
  cache.dirty.erase(begin, end);
}

void ScalarCaches::end_block(CoreId core) {
  for (const auto& entry : caches_[core].dirty) {
    const Address line{.offset = entry.first.second * line_bytes_, .tensor = entry.first.first};
    findings_.add({FaultKind::Race, Space::Gm, entry.second.back()->source}, [&] {
      return fmt::format(
          "{} writes {} through the scalar cache, which is never flushed, so the store may not reach GM; "
          "call DataCacheCleanAndInvalid after it (on {})",
          entry.second.back()->name,
          buffers_.describe(entry.second.back()->id, line,
                            std::min(line_bytes_, buffers_.tensor_bytes(line.tensor) - line.offset)),
          name_of(core));
    });
  }
  caches_[core] = {};
}

}  // namespace npusim::hazard
