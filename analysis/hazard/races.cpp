#include "analysis/hazard/races.h"

namespace npusim::hazard {
namespace {

// Beyond this, the reads that are set aside would take more room than the tensor's histories.
constexpr std::size_t max_early_reads = 1 << 17;

// A longer read fetches data, not a flag.
constexpr Bytes largest_poll = 4 * kibibyte;

Use use_of(const Step& step, const Touch& touch, isa::AtomicOp atomic) {
  const isa::Pattern& pattern = touch.pattern;
  if (step.polls && !touch.writes && pattern.base.space == Space::Gm && pattern.bytes() <= largest_poll)
    return Use::Poll;
  if (!touch.is_atomic()) return touch.writes ? Use::Write : Use::Read;
  return atomic == isa::AtomicOp::Add ? Use::AtomicAdd : atomic == isa::AtomicOp::Max ? Use::AtomicMax : Use::AtomicMin;
}

// A scalar atomic whose result steers the kernel is a look as well as an update.
bool polls(const Visit& visit) {
  return visit.use == Use::Poll || (visit.step->polls && visit.step->id.pipe == Pipe::Scalar && visit.use > Use::Write);
}

isa::AtomicOp atomic_of(const isa::Operation& operation) {
  return std::visit(
      [](const auto& op) {
        if constexpr (requires { op.atomic; }) return op.atomic.op;
        return isa::AtomicOp::None;
      },
      operation);
}

// A pipe's visit stands for its earlier ones. Of earlier blocks on the same core, the first is kept too.
void remember(std::vector<Visit>& visits, const Visit& visit) {
  const Step& step = *visit.step;
  std::erase_if(visits, [&](const Visit& old) { return old.step->launch != step.launch; });
  bool has_earlier_block = false;
  for (Visit& old : visits) {
    if (old.use != visit.use || old.step->id.core != step.id.core || old.step->id.pipe != step.id.pipe) continue;
    if (old.step->block == step.block || std::exchange(has_earlier_block, true)) {
      old = visit;
      return;
    }
  }
  visits.push_back(visit);
}

}  // namespace

void Races::begin_launch(const Machine& machine) {
  caches_.begin_launch(machine);
  for (auto& [id, tensor] : tensors_) tensor.early_reads.clear();
}

void Races::begin_block(CoreId core) {
  for (HistoryMap& histories : on_chip_[core]) histories.clear(pool_);
}

void Races::check(const isa::Operation& operation, const StepRef& step, const Touches& touches) {
  const auto* scalar = std::get_if<isa::ScalarAccess>(&operation);
  if (scalar != nullptr && scalar->address.space == Space::Gm && !scalar->bypasses_cache)
    caches_.access(step, scalar->address, scalar->is_write);
  atomic_ = atomic_of(operation);
  // Sources first, as an instruction may overwrite them.
  for (auto touch = touches.rbegin(); touch != touches.rend(); ++touch) {
    const Space space = touch->pattern.base.space;
    if (space == Space::Gm) {
      enter_in_gm(step, *touch);
    } else {
      enter(step, *touch, on_chip_[holder_of(step->id.core, touch->pattern.base)][index_of(space)]);
    }
  }
  if (scalar != nullptr && step->polls) order_.settle_polls(*step);
}

void Races::enter_in_gm(const StepRef& step, const Touch& touch) {
  if (step->polls && !touch.writes && touch.pattern.bytes() > largest_poll)
    findings_.state_limit("a loop that reads over 4 KiB at a time is not taken for a poll, so it orders no cores",
                          step->source);
  Tensor& tensor = tensors_[touch.pattern.base.tensor];
  if (!touch.writes && tensor.histories.empty() && tensor.early_reads.size() < max_early_reads) {
    return tensor.early_reads.push_back({step, touch});
  }
  for (const Read& read : std::exchange(tensor.early_reads, {})) enter(read.step, read.touch, tensor.histories);
  enter(step, touch, tensor.histories);
  if (!touch.writes) return;
  if (step->is_cached()) return caches_.check_write_back(touch.pattern.base, tensor.histories, pool_);
  caches_.check_copy(*step, touch.pattern);
}

void Races::enter(const StepRef& step, const Touch& touch, HistoryMap& histories) {
  overwritten_ = untouched;
  const isa::Pattern& pattern = touch.pattern;
  pattern.for_each_run([&](Bytes begin) {
    histories.update(begin, begin + pattern.run_bytes, pool_, [&](HistoryId old, Bytes offset) {
      if (old >= successors_.size()) successors_.resize(2 * old + 1, untouched);
      if (successors_[old] == untouched) {
        successors_[old] = advance(old, step, touch, offset, histories.stretch_at(offset, begin + pattern.run_bytes));
        // Held until the end, so that neither place is reused while one stands for the other.
        pool_.hold(old, 1);
        pool_.hold(successors_[old], 1);
        met_.push_back(old);
      }
      return successors_[old];
    });
  });
  for (const HistoryId old : met_) {
    pool_.drop(std::exchange(successors_[old], untouched), 1);
    pool_.drop(old, 1);
  }
  met_.clear();
}

HistoryId Races::advance(HistoryId old, const StepRef& step, const Touch& touch, Bytes offset, Bytes bytes) {
  const History& past = pool_[old];
  const Visit visit{step, use_of(*step, touch, atomic_)};
  const Address address = touch.pattern.base + (offset - touch.pattern.begin());
  const auto require_order = [&](const Visit& earlier) {
    if (is_safe(earlier, visit, address.space)) return true;
    report({earlier, visit, address, bytes});
    return false;
  };
  std::vector<Visit> rivals;
  // With a read in between, either its order covers the two writes or it is reported.
  if (!touch.reads && !past.is_read && past.write) {
    const auto contest = [&](const Visit& earlier) {
      if (!is_safe(earlier, visit, address.space)) remember(rivals, earlier);
    };
    std::ranges::for_each(past.rivals, contest);
    contest({past.write, Use::Write});
  }
  if (past.is_read || !rivals.empty()) {
    for (const Visit& earlier : past.readers) {
      if (earlier.use != visit.use && !(only_reads(earlier.use) && only_reads(visit.use)) && !require_order(earlier))
        rivals.clear();
    }
  }
  if (visit.use != Use::Poll && polls(visit)) {
    findings_.state_limit("scalar atomics order cores as they took their turns in this run", step->source);
    for (const Visit& earlier : past.readers) {
      if (past.is_read && earlier.use == visit.use) is_safe(earlier, visit, address.space);
    }
  }
  if (touch.reads && past.write && require_order({past.write, Use::Write})) {
    if (step->is_cached() && address.space == Space::Gm) caches_.check_fresh(*step, address, *past.write);
    if (!past.rivals.empty() && visit.use != Use::Poll) {
      report({past.rivals.back(), {past.write, Use::Write}, address, bytes});
    }
  }
  return visit.use == Use::Write ? after_write(past, step, rivals) : after_read(past, visit);
}

HistoryId Races::after_write(const History& past, const StepRef& step, const std::vector<Visit>& rivals) {
  const History& latest = pool_[overwritten_];
  if (overwritten_ != untouched && latest.rivals == rivals && latest.readers == past.readers) return overwritten_;
  overwritten_ = pool_.make();
  History& history = pool_[overwritten_];
  history.write = step;
  history.readers = past.readers;
  history.rivals = rivals;
  return overwritten_;
}

HistoryId Races::after_read(const History& past, const Visit& visit) {
  const HistoryId next = pool_.make();
  History& history = pool_[next];
  history.write = past.write;
  if (past.is_read) history.readers = past.readers;
  history.is_read = true;
  remember(history.readers, visit);
  return next;
}

bool Races::is_safe(const Visit& earlier, const Visit& later, Space space) {
  const Step& first = *earlier.step;
  Step& second = *later.step;
  if (&first == &second || order_.precedes(first, second, space)) return true;
  if (first.id.core != second.id.core || first.block != second.block) {
    if (polls(later) && !only_reads(earlier.use)) order_.observe(earlier.step, second);
    const auto waits_for = [](const Visit& poll, const Visit& other) {
      return poll.use == Use::Poll || (polls(poll) && !only_reads(other.use));
    };
    return waits_for(later, earlier) || waits_for(earlier, later);
  }
  if (first.id.pipe == second.id.pipe) {
    // The compiler separates dependent vector instructions, and a pipe's instructions start in order.
    const Pipe pipe = first.id.pipe;
    return (pipe == Pipe::Vector && (!second.is_raw || !first.is_raw)) || pipe == Pipe::Scalar ||
           only_reads(earlier.use) || (pipe == Pipe::Cube && !first.is_short_mmad);
  }
  if (second.id.pipe != Pipe::Scalar || second.is_raw || second.id.core.kind != CoreKind::Vector) return false;
  order_.await(first, second);
  return true;
}

void Races::check_result(const Address& address, Bytes bytes) {
  const auto found = tensors_.find(address.tensor);
  if (found == tensors_.end() || found->second.histories.empty()) return;
  HistoryMap& histories = found->second.histories;
  const Bytes end = address.offset + bytes;
  HistoryId previous = untouched;
  histories.update(address.offset, end, pool_, [&](HistoryId id, Bytes offset) {
    const History& history = pool_[id];
    if (std::exchange(previous, id) != id && !history.rivals.empty()) {
      const Address first{.offset = offset, .tensor = address.tensor};
      report({history.rivals.back(), {history.write, Use::Write}, first, histories.stretch_at(offset, end)});
    }
    return id;
  });
}

void Races::overwrite(const Address& address, Bytes bytes) {
  const auto found = tensors_.find(address.tensor);
  if (found == tensors_.end() || found->second.histories.empty()) return;
  found->second.histories.update(address.offset, address.offset + bytes, pool_,
                                 [](HistoryId /*old*/, Bytes /*offset*/) { return untouched; });
}

void Races::forget(TensorId tensor) {
  if (const auto known = tensors_.extract(tensor)) known.mapped().histories.clear(pool_);
}

}  // namespace npusim::hazard
