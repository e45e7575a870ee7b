#include "analysis/hazard/memory_barriers.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace npusim::hazard {
namespace {

using isa::RegisterOp;

// Instructions further apart than this are never in the chip's window together.
constexpr std::uint32_t furthest_reordering = 256;

struct Clash {
  const RegisterOp& earlier;
  const RegisterOp& later;
  isa::UbRun run;
};

void report(const Clash& clash, bool is_far, const StepId& id, const Buffers& buffers, Findings& findings) {
  const auto& [earlier, later, run] = clash;
  // The vendor's own operators overwrite what they have just loaded without a barrier.
  const Severity severity = is_far || is_load(earlier.timing) ? Severity::Warning : Severity::Error;
  const auto kind = [](const RegisterOp& op) { return is_store(op.timing) ? "VEC_STORE" : "VEC_LOAD"; };
  const auto verb = [](const RegisterOp& op) { return is_store(op.timing) ? "writes" : "reads"; };
  findings.add({FaultKind::Race, Space::Ub, clash.later.source, clash.earlier.source, severity}, [&] {
    return fmt::format(
        "{} at {} {} {}, which {} at {} {} earlier in the same vector function, and {}; put "
        "LocalMemBar<MemType::{}, MemType::{}>() between them (on {})",
        isa::info_of(later.code).name, line_text(later.source), verb(later),
        buffers.describe(id, {.offset = run.begin, .space = Space::Ub}, run.end - run.begin),
        isa::info_of(earlier.code).name, line_text(earlier.source), verb(earlier),
        is_far ? "only their distance keeps them in order" : "the chip may run them in either order", kind(earlier),
        kind(later), name_of(id.core));
  });
}

}  // namespace

void MemoryBarriers::find_waits(const isa::VectorProgram& program) {
  awaited_.assign(program.ops.size() + 1, {});
  visits_.resize(awaited_.size());
  makers_.assign(program.values + 1, 0);
  LoadAndStore before_loads;
  LoadAndStore before_stores;
  const auto include = [](LoadAndStore& all, LoadAndStore more) {
    all = {std::max(all.load, more.load), std::max(all.store, more.store)};
  };
  for (std::uint32_t number = 1; number < awaited_.size(); ++number) {
    const RegisterOp& op = program.ops[number - 1];
    if (op.timing == RegisterClass::Barrier) {
      const LoadAndStore done{(op.mode & isa::barrier_loads) != 0 ? number : 0,
                              (op.mode & isa::barrier_stores) != 0 ? number : 0};
      if ((op.variant & isa::barrier_loads) != 0) include(before_loads, done);
      if ((op.variant & isa::barrier_stores) != 0) include(before_stores, done);
    }
    if (is_load(op.timing)) awaited_[number] = before_loads;
    if (is_store(op.timing)) awaited_[number] = before_stores;
    for (const isa::Value value : op.sources) include(awaited_[number], awaited_[makers_[value]]);
    for (const isa::Value value : op.results) makers_[value] = value != 0 ? number : 0;
  }
}

bool MemoryBarriers::is_ordered(const isa::VectorProgram& program, std::uint32_t earlier, std::uint32_t later) {
  const RegisterOp& first = program.ops[earlier - 1];
  if (earlier <= (is_store(first.timing) ? awaited_[later].store : awaited_[later].load)) return true;
  if (earlier == later || (first.scalar != 0 && first.scalar == program.ops[later - 1].scalar)) return true;
  ++searches_;
  for (std::vector<std::uint32_t> open = {later}; !open.empty();) {
    const RegisterOp& op = program.ops[open.back() - 1];
    open.pop_back();
    for (const isa::Value value : op.sources) {
      const std::uint32_t maker = makers_[value];
      if (maker == earlier) return true;
      if (maker > earlier && std::exchange(visits_[maker], searches_) != searches_) open.push_back(maker);
    }
  }
  return false;
}

void MemoryBarriers::check(const isa::VectorProgram& program, std::span<const Reach> reaches, const StepId& id,
                           const Buffers& buffers, Findings& findings) {
  find_waits(program);
  // By whether they are far apart, and the later one's line. A search that fails can be long, so each fails once.
  std::map<std::pair<bool, std::uint32_t>, Clash> clashes;
  for (const auto& [index, run] : reaches) {
    const RegisterOp& op = program.ops[index];
    const bool stores = is_store(op.timing);
    if (std::ssize(latest_) < run.end) latest_.resize(run.end);
    std::uint32_t judged = 0;
    for (Bytes byte = run.begin; byte < run.end; ++byte) {
      LoadAndStore& latest = latest_[byte];
      // A load stands for the store before it: either it follows that, or it has been reported.
      const std::uint32_t earlier = stores && latest.load != 0 ? latest.load : latest.store;
      latest = stores ? LoadAndStore{0, index + 1} : LoadAndStore{index + 1, latest.store};
      if (earlier == 0 || std::exchange(judged, earlier) == earlier) continue;
      const std::pair key(index + 1 - earlier > furthest_reordering, op.source.line);
      if (clashes.contains(key) || is_ordered(program, earlier, index + 1)) continue;
      Bytes end = byte + 1;
      while (end < run.end && (latest_[end].load == earlier || latest_[end].store == earlier)) ++end;
      clashes.emplace(key, Clash{program.ops[earlier - 1], op, {byte, end}});
    }
  }
  for (const auto& [key, clash] : clashes) report(clash, key.first, id, buffers, findings);
  for (const auto& [index, run] : reaches) {
    if (run.begin < run.end) std::fill(latest_.begin() + run.begin, latest_.begin() + run.end, LoadAndStore());
  }
}

}  // namespace npusim::hazard
