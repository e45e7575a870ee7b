#include "analysis/function_profile.h"

#include "sim/isa/calls.h"

namespace npusim {
namespace {

struct BoundWords {
  const char* what;
  const char* advice;
};

// In the order of FunctionBound.
constexpr std::array<BoundWords, function_bound_names.size()> bound_words = {{
    {"the ports that compute", "Use fewer instructions, such as a fused multiply-add, or a narrower type."},
    {"the ports of Exp, Ln, Div and Sqrt",
     "Use fewer of those: multiply by a reciprocal, or move one out of the loop."},
    {"UB's ports", "Keep values in registers between steps, and use contiguous loads and stores."},
    {"a chain of dependent instructions",
     "Give it independent work: take two registers in each pass, or split the accumulator."},
    {"a LocalMemBar", "Move the barrier out of the loop, or keep the value in a register."},
    {"a software loop", "Passes overlap only if the loop counts a uint16_t from 0 in steps of 1, and has no branch."},
    {"its head and drain", "Give each call more to do, or join neighbouring calls in one vector function."},
}};

}  // namespace

std::string FunctionCost::bound_text() const { return bound_words[index_of(bound)].what; }
std::string FunctionCost::advice() const { return bound_words[index_of(bound)].advice; }

void FunctionProfile::executed(const Executed& event) {
  if (event.id.pipe != Pipe::Vector || event.end == event.start || !schedules_) return;
  const FunctionSchedule* run = schedules_->of(event.instruction.operation);
  if (run == nullptr) return;
  const SiteId site = sites_.find(event.id, event.instruction);
  FunctionCost& cost = costs_[{site, run->bound}];
  if (cost.calls++ == 0) {
    cost = {site, sites_[site].location, std::string(sites_[site].call), run->bound, sites_[site].location, 1};
    const auto* function = std::get_if<isa::VectorFunction>(&event.instruction.operation);
    if (function != nullptr && run->culprit >= 0 && !isa::calls_of(event.instruction.source).is_in_library) {
      cost.culprit = Location::of(function->program->ops[run->culprit].source);
    }
  }
  cost.cycles += run->cycles;
  cost.bound_cycles += run->bound_cycles;
  cost.port_cycles += run->port_cycles;
}

std::vector<FunctionCost> FunctionProfile::costs() const {
  std::vector<FunctionCost> list;
  list.reserve(costs_.size());
  for (const auto& [key, cost] : costs_) list.push_back(cost);
  std::ranges::stable_sort(list, std::greater(), &FunctionCost::cycles);
  return list;
}

}  // namespace npusim
