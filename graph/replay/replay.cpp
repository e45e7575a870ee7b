#include "graph/replay/replay.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/interrupt.h"
#include "graph/rules/bindings.h"

namespace npusim::replay {
namespace {

using mapping::Unsupported;
using mapping::Value;

struct Verdict {
  std::vector<std::string> assumed;
  std::string reason;  // why it is not covered; empty if it is
};

// Turns each task into steps, and hands outputs on to later inputs of their type and size.
class Sequence {
 public:
  Sequence(mapping::LaunchCache& cache, mapping::Program& program, const ReplayOptions& options,
           rules::Bindings& bindings)
      : operators_(cache, program), options_(options), bindings_(bindings) {}

  Verdict add(const Signature& signature) {
    throw_if_interrupted();
    model::Node node{.op = signature.type};
    rules::Call call{.node = node,
                     .opset = std::numeric_limits<int>::max(),
                     .operators = operators_,
                     .inputs = take_inputs(signature),
                     .is_profiled = true,
                     .uses_hf32 = signature.uses_hf32,
                     .kv_length = options_.kv_length};
    for (const ProfileTensor& input : signature.inputs) {
      node.inputs.push_back(fmt::format("input {}", node.inputs.size()));
      call.input_formats.push_back(input.format);
    }
    for (const ProfileTensor& output : signature.outputs) {
      call.declared.push_back(output.type);
      call.output_formats.push_back(output.format);
    }
    std::vector<mapping::Step>& steps = operators_.program().steps;
    const std::size_t before = steps.size();
    try {
      for (const Value& output : map(signature, call)) remember(output);
      if (steps.size() > before + 1)
        call.assumed.push_back(
            fmt::format("it takes {} launches, of which the longest is shown", steps.size() - before));
      return {std::move(call.assumed)};
    } catch (const InputError& error) {
      steps.resize(before);
      for (const std::optional<Value>& output : call.skip(call.declared)) {
        if (output) remember(*output);
      }
      return {{}, error.what()};
    }
  }

 private:
  using Key = std::pair<DType, std::int64_t>;

  rules::Values map(const Signature& signature, rules::Call& call) {
    if (!signature.is_on_ai_core) throw Unsupported("it does not run on the AI cores");
    const rules::Rule* rule = rules::Table::for_profile(signature.type);
    if (!signature.unreadable.empty()) throw Unsupported(signature.unreadable);
    if (rule == nullptr && !bindings_.has(signature.type)) throw Unsupported("no kernel runs this type");
    for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
      if (signature.inputs[i].has_many && !call.has(i))
        throw Unsupported(fmt::format("no kernel takes the type of its input {}", i));
    }

    const std::vector<mapping::Step>& steps = operators_.program().steps;
    const std::size_t before = steps.size();
    rules::Values results = bindings_.map(call, rule);
    // The profile shows a launch even where a change of shape would have done.
    if (steps.size() == before) results.front() = operators_.unary("copy", results.front());
    if (steps.size() == before) throw Unsupported("its output is empty");
    const TensorType& result = results.front().type;
    const auto is_result = [&](const std::optional<TensorType>& type) {
      return type && type->dtype == result.dtype && type->elements() == result.elements();
    };
    if (std::ranges::none_of(call.declared, is_result))
      throw Unsupported(fmt::format("the kernel would give {}, which is not its output", result.text()));
    return results;
  }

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

  void remember(const Value& output) { latest_[{output.type.dtype, output.type.elements()}] = output.tensor; }

  mapping::Operators operators_;
  const ReplayOptions& options_;
  rules::Bindings& bindings_;
  std::map<Key, std::size_t> latest_;
};

struct Simulated {
  std::vector<mapping::TimedSteps> steps;  // by task
  std::vector<Verdict> verdicts;           // by signature
};

Simulated simulate(const Profile& profile, const ReplayOptions& options, rules::Bindings& bindings,
                   mapping::LaunchCache& cache) {
  const L2Rule l2 = options.l2;
  Simulated simulated{{}, std::vector<Verdict>(profile.signatures.size())};
  if (l2 == L2Rule::Inferred) {
    mapping::Program program;
    Sequence sequence(cache, program, options, bindings);
    std::vector<std::size_t> ends = {0};
    for (const Task& task : profile.tasks) {
      simulated.verdicts[task.signature] = sequence.add(profile.signatures[task.signature]);
      ends.push_back(program.steps.size());
    }
    const mapping::TimedSteps steps = cache.time(program, L2State::Cold);
    for (std::size_t i = 1; i < ends.size(); ++i)
      simulated.steps.emplace_back(steps.begin() + ends[i - 1], steps.begin() + ends[i]);
    return simulated;
  }

  std::vector<mapping::Program> programs(profile.signatures.size());
  std::vector<const mapping::Program*> all;
  for (std::size_t i = 0; i < programs.size(); ++i) {
    simulated.verdicts[i] = Sequence(cache, programs[i], options, bindings).add(profile.signatures[i]);
    all.push_back(&programs[i]);
  }
  const std::vector<mapping::TimedSteps> timed = cache.time(all, l2 == L2Rule::Warm ? L2State::Warm : L2State::Cold);
  for (const Task& task : profile.tasks) simulated.steps.push_back(timed[task.signature]);
  return simulated;
}

bool ran(const mapping::TimedSteps& steps) {
  return steps.front().run != nullptr && mapping::failure_of(steps).empty();
}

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

Replay replay_profile(Profile profile, const ReplayOptions& options, mapping::LaunchCache& cache,
                      mapping::LaunchCache* origin) {
  rules::Bindings bindings(options.bindings, cache.machine().generation);
  const Simulated simulated = simulate(profile, options, bindings, cache);
  const std::vector<std::string> binding_notes = bindings.finish();
  Simulated at_origin;
  if (origin != nullptr) {
    // Where the table knows a type, what was measured was the vendor's kernel, and not the user's.
    bindings = rules::Bindings::of_unknown_types(options.bindings, origin->machine().generation);
    at_origin = simulate(profile, options, bindings, *origin);
  }
  Replay replay{std::move(profile), options.l2, origin != nullptr ? origin->machine().name : ""};
  std::vector<int> unscaled_lines;
  std::map<std::size_t, Group> groups;
  std::map<std::pair<std::string, std::string>, Gap> gaps;
  for (std::size_t i = 0; i < replay.profile.tasks.size(); ++i) {
    const Task& task = replay.profile.tasks[i];
    const Signature& signature = replay.profile.signatures[task.signature];
    const Verdict& verdict = simulated.verdicts[task.signature];
    const mapping::TimedSteps& steps = simulated.steps[i];
    Times times{1, task.duration_us, 0, task.duration_us};
    if (ran(steps)) {
      times.simulated_us = times.projected_us = mapping::time_us_of(steps);
      if (origin != nullptr && ran(at_origin.steps[i])) {
        times.projected_us *= task.duration_us / mapping::time_us_of(at_origin.steps[i]);
      } else if (origin != nullptr) {
        unscaled_lines.push_back(task.line);
      }
      groups.try_emplace(task.signature, Group{i, verdict.assumed}).first->second.times += times;
      replay.covered += times;
    } else {
      const std::string failure = mapping::failure_of(steps);
      const std::string reason = failure.empty() ? verdict.reason : failure;
      const auto [gap, is_new] = gaps.try_emplace({signature.type, reason}, Gap{signature.type, reason, task.line});
      gap->second.times += times;
      if (is_new && !failure.empty())
        replay.failures.push_back(fmt::format("{}:{}: {}", replay.profile.path, task.line, reason));
    }
    const auto time_of = [](const mapping::TimedStep& step) { return step.run->time_us; };
    replay.tasks.push_back({ran(steps) ? std::ranges::max(steps, {}, time_of) : mapping::TimedStep{}, times});
    replay.all += times;
    if (signature.is_on_ai_core) replay.on_ai_cores += times;
  }
  for (auto& [signature, group] : groups) replay.groups.push_back(std::move(group));
  for (auto& [key, gap] : gaps) replay.gaps.push_back(std::move(gap));
  std::ranges::stable_sort(replay.groups, std::greater(), [](const Group& group) { return group.times.at_stake_us(); });
  std::ranges::stable_sort(replay.gaps, std::greater(), [](const Gap& gap) { return gap.times.measured_us; });
  replay.simulations = cache.simulations();
  replay.limits = cache.limits();
  add_notes(replay, (origin != nullptr ? *origin : cache).machine());
  replay.notes.insert(replay.notes.end(), binding_notes.begin(), binding_notes.end());
  if (!unscaled_lines.empty()) {
    replay.notes.push_back(fmt::format(
        "{} launches, the first on line {}, do not run on the measured chip; their projection is the bare simulation",
        unscaled_lines.size(), unscaled_lines.front()));
  }
  return replay;
}

}  // namespace npusim::replay
