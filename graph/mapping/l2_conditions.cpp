#include "graph/mapping/l2_conditions.h"

#include <algorithm>
#include <cmath>
#include <list>

namespace npusim::mapping {
namespace {

int share_of(Bytes part, Bytes whole) {
  if (whole <= 0) return 0;
  const double share = std::min(1.0, static_cast<double>(part) / static_cast<double>(whole));
  return static_cast<int>(std::lround(share * L2Conditions::steps));
}

class TensorCache {
 public:
  TensorCache(const Program& program, Bytes capacity)
      : program_(program), buffers_(assign_buffers(program)), capacity_(capacity) {}

  L2Conditions pass(const Step& step) {
    L2Conditions conditions;
    std::vector<Entry> touched;
    std::map<std::size_t, std::size_t> first_operands;
    Bytes touched_bytes = 0;
    Bytes held_bytes = 0;
    for (const Operand& operand : step.operands) {
      const std::size_t buffer = buffers_[operand.tensor];
      const auto [first, is_new] = first_operands.try_emplace(buffer, conditions.operands.size());
      L2Conditions::Held& held = conditions.operands.emplace_back(L2Conditions::Held{.first = first->second});
      if (!is_new) continue;
      const Entry entry = take(buffer);
      const Bytes bytes = program_.tensors[buffer].bytes;
      held.share = share_of(entry.bytes, bytes);
      held.is_dirty = entry.is_dirty && held.share > 0;
      touched.push_back({buffer, bytes, operand.is_written || held.is_dirty});
      touched_bytes += bytes;
      held_bytes += entry.bytes;
    }

    const Bytes kept_bytes = std::min(touched_bytes, capacity_);
    conditions.write_back_share = share_of(shrink_to(capacity_ - kept_bytes), kept_bytes - held_bytes);
    for (Entry& entry : touched) {
      if (touched_bytes > capacity_) {
        // Streams that overflow L2 each leave their end in it. What was only read has been fetched again, clean.
        entry.bytes = static_cast<Bytes>(static_cast<double>(entry.bytes) / touched_bytes * capacity_);
        entry.is_dirty = step.operands[first_operands[entry.buffer]].is_written;
      }
      used_ += entry.bytes;
      positions_[entry.buffer] = entries_.insert(entries_.end(), entry);
    }
    // Dirty operands cost something only if they can be pushed out.
    for (L2Conditions::Held& held : conditions.operands) held.is_dirty = held.is_dirty && touched_bytes > capacity_;
    return conditions;
  }

 private:
  struct Entry {
    std::size_t buffer = 0;
    Bytes bytes = 0;
    bool is_dirty = false;
  };

  Entry take(std::size_t buffer) {
    const auto position = positions_.extract(buffer);
    if (position.empty()) return {};
    const Entry entry = *position.mapped();
    entries_.erase(position.mapped());
    used_ -= entry.bytes;
    return entry;
  }

  // Returns the bytes written back.
  Bytes shrink_to(Bytes limit) {
    Bytes written = 0;
    while (used_ > limit) {
      Entry& oldest = entries_.front();
      const Bytes leaving = std::min(oldest.bytes, used_ - limit);
      if (oldest.is_dirty) written += leaving;
      oldest.bytes -= leaving;
      used_ -= leaving;
      if (oldest.bytes == 0) take(oldest.buffer);
    }
    return written;
  }

  const Program& program_;
  std::vector<std::size_t> buffers_;
  Bytes capacity_;
  Bytes used_ = 0;
  std::list<Entry> entries_;  // the least recently used first
  std::map<std::size_t, std::list<Entry>::iterator> positions_;
};

void fill_with_other_tensors(Device& device, int dirty_share) {
  const Machine& machine = device.machine();
  const Bytes stripe = L2Conditions::steps * machine.l2_line_bytes;
  const Bytes dirty = dirty_share * machine.l2_line_bytes;
  const Bytes bytes = round_down(std::min(machine.l2_bytes, machine.hbm_bytes), stripe);
  const TensorId others = device.memory().allocate("others", bytes, Storage::None);
  for (Bytes offset = 0; offset < bytes; offset += stripe) {
    device.preload(others, offset, dirty, true);
    if (dirty < stripe) device.preload(others, offset + dirty, stripe - dirty, false);
  }
  device.memory().discount(others);
}

}  // namespace

std::vector<L2Conditions> follow_l2(const Program& program, Bytes l2_bytes, L2State start) {
  TensorCache cache(program, l2_bytes);
  if (start == L2State::Warm) {
    for (const Step& step : program.steps) cache.pass(step);
  }
  std::vector<L2Conditions> conditions;
  conditions.reserve(program.steps.size());
  for (const Step& step : program.steps) conditions.push_back(cache.pass(step));
  return conditions;
}

RunResult run_in(const Machine& machine, const PlannedLaunch& launch, const L2Conditions& conditions) {
  const Plan plan = plan_of(machine, launch.request);
  Runtime runtime(machine, data_mode(plan, false));
  Device& device = runtime.device();
  // Clean lines of other tensors make way as freely as empty ones, so they need no stand-in.
  if (conditions.write_back_share > 0) fill_with_other_tensors(device, conditions.write_back_share);
  std::vector<TensorId> tensors;
  tensors.reserve(plan.tensors.size());
  for (std::size_t i = 0; i < plan.tensors.size(); ++i) {
    const L2Conditions::Held& held = conditions.operands[i];
    tensors.push_back(held.first < i ? tensors[held.first] : place_tensor(runtime, plan.tensors[i]));
    const Bytes bytes = plan.tensors[i].bytes();
    const Bytes held_bytes = bytes * held.share / L2Conditions::steps;
    if (held_bytes > 0) device.preload(tensors[i], bytes - held_bytes, held_bytes, held.is_dirty);
  }
  device.restart_clock();
  return run_plan(runtime, plan, tensors);
}

}  // namespace npusim::mapping
