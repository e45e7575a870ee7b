#include "graph/replay/replay.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/interrupt.h"
#include "graph/replay/task_rules.h"

namespace npusim::replay {
namespace {

using mapping::Value;

struct Verdict {
  std::vector<std::string> assumed;
  std::string reason;  // why it is not covered; empty if it is
};

// Turns launches into one step each, and hands outputs on to later inputs of their type and size.
class Sequence {
 public:
  Sequence(mapping::LaunchCache& cache, mapping::Program& program) : operators_(cache, program) {}

  Verdict add(const Signature& signature) {
    throw_if_interrupted();
    TaskCall call{signature, operators_, take_inputs(signature)};
    std::vector<mapping::Step>& steps = operators_.program().steps;
    const std::size_t before = steps.size();
    try {
      remember(map_task(call));
      return {std::move(call.assumed)};
    } catch (const InputError& error) {
      steps.resize(before);
      pass_through(call);
      return {{}, error.what()};
    }
  }

 private:
  using Key = std::pair<DType, std::int64_t>;

  std::vector<std::optional<Value>> take_inputs(const Signature& signature) {
    std::vector<std::optional<Value>> inputs(signature.inputs.size());
    std::vector<std::size_t> taken;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const std::optional<TensorType>& type = signature.inputs[i].type;
      if (!type) continue;
      const auto latest = latest_.find({type->dtype, type->elements()});
      const bool is_passed_on = latest != latest_.end() && std::ranges::count(taken, latest->second) == 0;
      inputs[i] = is_passed_on ? Value{taken.emplace_back(latest->second), *type} : operators_.input(*type);
    }
    return inputs;
  }

  void pass_through(const TaskCall& call) {
    std::vector<Value> inputs;
    std::vector<TensorType> outputs;
    for (const std::optional<Value>& input : call.inputs) {
      if (input) inputs.push_back(*input);
    }
    for (const ProfileTensor& output : call.signature.outputs) {
      if (output.type) outputs.push_back(*output.type);
    }
    for (const Value& output : operators_.opaque(inputs, outputs)) remember(output);
  }

  void remember(const Value& output) { latest_[{output.type.dtype, output.type.elements()}] = output.tensor; }

  mapping::Operators operators_;
  std::map<Key, std::size_t> latest_;
};

struct Simulated {
  mapping::TimedSteps steps;      // by task
  std::vector<Verdict> verdicts;  // by signature
};

Simulated simulate(const Profile& profile, L2Rule l2, mapping::LaunchCache& cache) {
  Simulated simulated{{}, std::vector<Verdict>(profile.signatures.size())};
  if (l2 == L2Rule::Inferred) {
    mapping::Program program;
    Sequence sequence(cache, program);
    for (const Task& task : profile.tasks)
      simulated.verdicts[task.signature] = sequence.add(profile.signatures[task.signature]);
    simulated.steps = cache.time(program, L2State::Cold);
    return simulated;
  }
  std::vector<mapping::Program> programs(profile.signatures.size());
  std::vector<const mapping::Program*> all;
  for (std::size_t i = 0; i < programs.size(); ++i) {
    simulated.verdicts[i] = Sequence(cache, programs[i]).add(profile.signatures[i]);
    all.push_back(&programs[i]);
  }
  const std::vector<mapping::TimedSteps> timed = cache.time(all, l2 == L2Rule::Warm ? L2State::Warm : L2State::Cold);
  for (const Task& task : profile.tasks) simulated.steps.push_back(timed[task.signature].front());
  return simulated;
}

bool ran(const mapping::TimedStep& step) { return step.run != nullptr && step.run->ran(); }

void add_notes(Replay& replay, const Machine& measured_chip) {
  const Profile& profile = replay.profile;
  replay.notes = profile.notes;
  if (profile.steps.size() > 1) {
    replay.notes.push_back(fmt::format("the profile has {} steps, {} to {}, which are summed; --step picks one",
                                       profile.steps.size(), profile.steps.front(), profile.steps.back()));
  }
  if (profile.clock_mhz && std::abs(*profile.clock_mhz - measured_chip.clock_mhz) > 0.01 * measured_chip.clock_mhz) {
    replay.notes.push_back(fmt::format("the profile's counters imply a clock of {} MHz, and {} runs at {} MHz",
                                       *profile.clock_mhz, measured_chip.name, measured_chip.clock_mhz));
  }
}

}  // namespace

Times& Times::operator+=(const Times& other) {
  launches += other.launches;
  measured_us += other.measured_us;
  simulated_us += other.simulated_us;
  projected_us += other.projected_us;
  return *this;
}

Replay replay_profile(Profile profile, L2Rule l2, mapping::LaunchCache& cache, mapping::LaunchCache* origin) {
  const Simulated simulated = simulate(profile, l2, cache);
  const Simulated at_origin = origin != nullptr ? simulate(profile, l2, *origin) : Simulated{};
  Replay replay{std::move(profile), l2, origin != nullptr ? origin->machine().name : ""};
  std::vector<int> unscaled_lines;
  std::map<std::size_t, Group> groups;
  std::map<std::pair<std::string, std::string>, Gap> gaps;
  for (std::size_t i = 0; i < replay.profile.tasks.size(); ++i) {
    const Task& task = replay.profile.tasks[i];
    const Signature& signature = replay.profile.signatures[task.signature];
    const Verdict& verdict = simulated.verdicts[task.signature];
    const mapping::TimedStep& step = simulated.steps[i];
    Times times{1, task.duration_us, 0, task.duration_us};
    if (ran(step)) {
      times.simulated_us = times.projected_us = step.run->time_us;
      if (origin != nullptr && ran(at_origin.steps[i])) {
        times.projected_us *= task.duration_us / at_origin.steps[i].run->time_us;
      } else if (origin != nullptr) {
        unscaled_lines.push_back(task.line);
      }
      groups.try_emplace(task.signature, Group{i, verdict.assumed}).first->second.times += times;
      replay.covered += times;
    } else {
      const std::string reason = step.run != nullptr ? mapping::failure_of({step}) : verdict.reason;
      const auto [gap, is_new] = gaps.try_emplace({signature.type, reason}, Gap{signature.type, reason, task.line});
      gap->second.times += times;
      if (is_new && step.run != nullptr)
        replay.failures.push_back(fmt::format("{}:{}: {}", replay.profile.path, task.line, reason));
    }
    replay.tasks.push_back({ran(step) ? step : mapping::TimedStep{}, times});
    replay.all += times;
    if (signature.is_on_ai_core) replay.on_ai_cores += times;
  }
  for (auto& [signature, group] : groups) replay.groups.push_back(std::move(group));
  for (auto& [key, gap] : gaps) replay.gaps.push_back(std::move(gap));
  std::ranges::stable_sort(replay.groups, std::greater(), [](const Group& group) { return group.times.at_stake_us(); });
  std::ranges::stable_sort(replay.gaps, std::greater(), [](const Gap& gap) { return gap.times.measured_us; });
  replay.simulations = cache.simulations();
  add_notes(replay, (origin != nullptr ? *origin : cache).machine());
  if (!unscaled_lines.empty()) {
    replay.notes.push_back(fmt::format(
        "{} launches, the first on line {}, do not run on the measured chip; their projection is the bare simulation",
        unscaled_lines.size(), unscaled_lines.front()));
  }
  return replay;
}

}  // namespace npusim::replay
