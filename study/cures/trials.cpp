#include "study/cures/trials.h"

#include <algorithm>

#include "analysis/hazard/checker.h"
#include "study/cures/player.h"

namespace npusim::cures {
namespace {

constexpr std::int64_t checked_step_cost = 3;

}  // namespace

Trials::Safety Trials::safety(const Edits& edits) {
  const Outcome edited = outcome(edits, true);
  if (!edited.cycles) return {};
  if (edited.races.empty()) return {.is_safe = true};
  const Outcome original = outcome({}, true);
  for (const Diagnostic& race : edited.races) {
    if (std::ranges::count(original.races, race.locations, &Diagnostic::locations) == 0) return {.race = race};
  }
  return {.is_safe = true};
}

Trials::Outcome Trials::outcome(const Edits& edits, bool checks) {
  for (const Outcome& known : known_)
    if (known.edits == edits && (known.is_checked || !checks)) return known;
  const std::int64_t cost = recording_.steps * (checks ? checked_step_cost : 1);
  if (cost > steps_left_) {
    ran_out_ = true;
    return {};
  }
  steps_left_ -= cost;
  return known_.emplace_back(simulate(edits, checks));
}

Trials::Outcome Trials::simulate(const Edits& edits, bool checks) const {
  const std::unique_ptr<Device> device = recording_.device->copy_without_data();
  const GlobalMemory& memory = device->memory();
  Launch launch = recording_.launch;
  launch.patience = 0;
  for (KernelEntry* entry : {&launch.cube, &launch.vector}) {
    if (*entry) *entry = [&](KernelArguments /*tensors*/) { play(recording_, edits); };
  }
  HazardChecker checker(memory, HazardChecker::Scope::Order);
  LaunchOptions options;
  if (checks) options.observers = {&checker};
  const LaunchOutcome ran = device->simulate(launch, recording_.tensors, options);

  Outcome result{edits, ran.completed ? std::optional(ran.cycles) : std::nullopt, checks};
  if (!checks) return result;
  for (const TensorId tensor : recording_.tensors) checker.host_read({.tensor = tensor}, memory.size(tensor));
  result.races = checker.diagnostics();
  std::erase_if(result.races, [](const Diagnostic& each) { return each.kind != FaultKind::Race; });
  return result;
}

}  // namespace npusim::cures
