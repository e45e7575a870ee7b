#include "analysis/critical_path.h"

#include "sim/config/timing.h"

namespace npusim {
namespace {

// A history's older links are folded into sums once it is twice this long.
constexpr std::uint32_t links_kept = 64;

}  // namespace

// One charge, on top of those before it. Histories share their links, and a link dies with the last step that needs it.
struct CriticalPath::Link {
  std::shared_ptr<Link> earlier;
  std::vector<Cycles> folded;  // by account: stands for `earlier` once that has been let go
  Cycles cycles = 0;
  Account account = 0;
  std::uint32_t length = 0;  // at least the number of links before it

  void add_to(std::vector<Cycles>& sums) const {
    for (const Link* link = this; link != nullptr; link = link->earlier.get()) {
      sums.resize(std::max({sums.size(), link->folded.size(), std::size_t{link->account} + 1}));
      sums[link->account] += link->cycles;
      for (std::size_t i = 0; i < link->folded.size(); ++i) sums[i] += link->folded[i];
    }
  }

  // Folds some way back, where the histories of neighbouring steps have met, so that one fold serves them all.
  void shorten() {
    Link* link = this;
    for (std::uint32_t left = links_kept; left > 0 && link->earlier; --left, link = link->earlier.get())
      link->length = left;
    link->length = 0;
    if (link->earlier) link->earlier->add_to(link->folded);
    link->earlier.reset();
  }
};

CriticalPath::Step CriticalPath::Step::followed_by(Account next, Cycles time, std::int64_t next_sequence) const {
  if (time == start) return {history, next, time, next_sequence};
  auto link = std::make_shared<Link>(Link{history, {}, time - start, account, history ? history->length + 1 : 0});
  if (link->length >= 2 * links_kept) link->shorten();
  return {std::move(link), next, time, next_sequence};
}

const CriticalPath::Step* CriticalPath::find(const StepId& id) {
  const Core& core = core_of(id.core);
  if (id.pipe == Pipe::Scalar && id.sequence == core.scalar.sequence) return &core.scalar;
  const std::deque<Step>& recent = core.recent[index_of(id.pipe)];
  if (!recent.empty() && recent.back().sequence == id.sequence) return &recent.back();
  const auto found = std::ranges::lower_bound(recent, id.sequence, {}, &Step::sequence);
  return found != recent.end() && found->sequence == id.sequence ? &*found : signals_.find(id);
}

void CriticalPath::launch_began(const LaunchBegan& event) {
  machine_ = &event.machine;
  // The model looks back no further along a pipe than its queue is deep, but for the sets that pass through it.
  const QueueDepths& depths = machine_->timing->queues;
  steps_remembered_ = 16 + std::max({depths.mte1, depths.cube_core_dma, depths.vector_core_dma, depths.vector,
                                     depths.cube, depths.fixpipe});
  cores_.assign(core_count(*machine_), {});
  signals_.reset(*machine_);
  launch_start_ = last_block_end_ = {.start = event.time};
}

void CriticalPath::block_began(const BlockBegan& event) {
  const Step* before = &launch_start_;
  if (event.after) {
    for (const Step& end : core_of(event.after->core).block_ends)
      if (end.sequence == event.after->sequence) before = &end;
  }
  core_of(event.core).scalar = before->followed_by(0, event.time, -1);
}

void CriticalPath::issued(const Issued& event) {
  Core& core = core_of(event.id.core);
  const Step* before = event.dependency.cause == Cause::Launch ? nullptr : find(event.dependency.after);
  const Account account = sites_.find(event.id, event.instruction) + 1;
  core.scalar = (before ? *before : core.scalar).followed_by(account, event.start, event.id.sequence);
  if (const auto pipe = executing_pipe(event))
    core.issues[index_of(*pipe)].push_back(core.scalar);
  else if (is_set(event.instruction.operation))
    signals_.keep(event.id, core.scalar);
  signals_.taken(event.instruction.operation, event.signals);
}

void CriticalPath::executed(const Executed& event) {
  Core& core = core_of(event.id.core);
  std::deque<Step>& issues = core.issues[index_of(event.id.pipe)];
  const Step* before = event.dependency.cause == Cause::Issue ? nullptr : find(event.dependency.after);
  const Account account = sites_.find(event.id, event.instruction) + 1;
  Step step = (before ? *before : issues.front()).followed_by(account, event.start, event.id.sequence);
  issues.pop_front();

  const isa::Operation& operation = event.instruction.operation;
  signals_.taken(operation, event.signals);
  if (is_set(operation) || hands_over_l0c(operation)) signals_.keep(event.id, step);
  std::deque<Step>& recent = core.recent[index_of(event.id.pipe)];
  recent.push_back(std::move(step));
  if (recent.size() > steps_remembered_) recent.pop_front();
}

void CriticalPath::block_ended(const BlockEnded& event) {
  Core& core = core_of(event.core);
  const Step* last = event.last.sequence < 0 ? nullptr : find(event.last);
  Step end = (last ? *last : core.scalar).followed_by(0, event.time, event.last.sequence);
  if (end.start > last_block_end_.start) last_block_end_ = end;
  core.block_ends = {core.block_ends[1], std::move(end)};
}

void CriticalPath::launch_ended(const LaunchEnded& event) {
  const Step end = last_block_end_.followed_by(0, event.time, -1);
  if (event.completed && end.history) end.history->add_to(totals_);
  cores_.clear();
}

std::vector<CriticalShare> CriticalPath::shares() const {
  std::vector<CriticalShare> shares;
  for (Account account = 0; account < totals_.size(); ++account) {
    if (account == 0) shares.push_back({std::nullopt, totals_[account]});
    if (account > 0 && totals_[account] != 0) shares.push_back({account - 1, totals_[account]});
  }
  std::ranges::stable_sort(shares, std::greater(), &CriticalShare::cycles);
  return shares;
}

}  // namespace npusim
