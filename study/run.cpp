#include "study/run.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/hazard/checker.h"
#include "base/error.h"
#include "base/text.h"

namespace npusim {
namespace {

bool starts_with_contents(const TensorSpec& spec) {
  return spec.role == TensorRole::Input || spec.role == TensorRole::InOut;
}

std::string text_of(std::span<const std::uint8_t> bytes) { return {bytes.begin(), bytes.end()}; }

std::span<const std::uint8_t> bytes_in(const std::string& text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

std::size_t find_tensor(const Plan& plan, const std::string& name, bool is_input) {
  std::vector<std::string> known;
  for (std::size_t i = 0; i < plan.tensors.size(); ++i) {
    if (is_input && !starts_with_contents(plan.tensors[i])) continue;
    if (plan.tensors[i].name == name) return i;
    known.push_back(plan.tensors[i].name);
  }
  throw InputError(
      fmt::format("unknown {} tensor {}; {}", is_input ? "input" : "output", in_quotes(name), suggestion(name, known)));
}

// Before anything is allocated, so that an absurd problem is refused at once.
void check_tensors(const Plan& plan, const RunRequest& request, const Machine& machine) {
  Bytes total = 0;
  for (const TensorSpec& spec : plan.tensors) total += spec.bytes();
  if (total > machine.hbm_bytes) {
    throw InputError(fmt::format("the tensors need {} B, but the chip has {} B of HBM; shrink the problem", total,
                                 machine.hbm_bytes));
  }
  for (const std::string& name : request.outputs) find_tensor(plan, name, false);
  for (const auto& [name, contents] : request.inputs) {
    const TensorSpec& spec = plan.tensors[find_tensor(plan, name, true)];
    if (std::ssize(contents) == spec.bytes()) continue;
    throw InputError(fmt::format("input {} has {} B, but a {} tensor of shape {} has {} B", in_quotes(name),
                                 contents.size(), name_of(spec.dtype), shape_text(spec.shape), spec.bytes()));
  }
}

DataMode data_mode(const Plan& plan, bool with_data) {
  if (with_data || plan.needs_data) return DataMode::Full;
  return plan.strict_control ? DataMode::StrictControl : DataMode::Control;
}

// Runs the plan once for its effect on L2 alone.
void warm_up(Device& device, const Plan& plan, std::span<const TensorId> tensors) {
  const DataMode mode = data_mode(plan, false);
  std::vector<std::pair<TensorId, std::string>> saved;
  for (const TensorId id : tensors) {
    if (mode == DataMode::Full || device.memory().storage(id) == Storage::Control) {
      saved.emplace_back(id, text_of(device.memory().bytes(id)));
    }
  }
  run_plan(device, plan, tensors, {.data = mode});
  for (const auto& [id, contents] : saved) std::ranges::copy(bytes_in(contents), device.memory().bytes(id).begin());
  device.restart_clock();
}

std::vector<Expectation> expectations_of(const Plan& plan, const Device& device, std::span<const TensorId> tensors) {
  if (!plan.reference) return {};
  TensorBytes inputs;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (starts_with_contents(plan.tensors[i])) inputs[plan.tensors[i].name] = device.memory().bytes(tensors[i]);
  }
  return plan.reference(inputs);
}

void compare_results(const Plan& plan, const Device& device, std::span<const TensorId> tensors,
                     const std::vector<Expectation>& expectations, RunResult& result) {
  for (const Expectation& expected : expectations) {
    const std::size_t index = find_tensor(plan, expected.tensor, false);
    const TensorComparison& comparison = result.check->tensors.emplace_back(
        compare(plan.tensors[index], device.memory().bytes(tensors[index]), expected));
    if (comparison.wrong == 0) continue;
    result.diagnostics.push_back(
        {FaultKind::Mismatch, fmt::format("{} of the {} elements of {} differ from the reference: {}", comparison.wrong,
                                          comparison.elements, in_quotes(expected.tensor), comparison.first_mismatch)});
  }
}

HazardChecker checker_for(const Plan& plan, const Device& device, std::span<const TensorId> tensors) {
  std::vector<TensorId> undefined_at_start;
  std::vector<TensorId> results;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const TensorSpec& spec = plan.tensors[i];
    if (!starts_with_contents(spec) && !spec.generate) undefined_at_start.push_back(tensors[i]);
    if (spec.role == TensorRole::Output || spec.role == TensorRole::InOut) results.push_back(tensors[i]);
  }
  return {device.memory(), undefined_at_start, results};
}

RunResult run_checked(Device& device, const Plan& plan, std::span<const TensorId> tensors, LaunchOptions options) {
  // First, as the kernel may overwrite its inputs.
  const std::vector<Expectation> expectations = expectations_of(plan, device, tensors);
  HazardChecker checker = checker_for(plan, device, tensors);
  options.observers.push_back(&checker);
  options.keep_going = true;
  RunResult result = run_plan(device, plan, tensors, std::move(options));
  std::ranges::move(checker.diagnostics(), std::back_inserter(result.diagnostics));
  result.check.emplace();
  if (result.completed) compare_results(plan, device, tensors, expectations, result);
  result.check->passed = result.diagnostics.empty();
  return result;
}

}  // namespace

Problem problem_of(const Machine& machine, const RunRequest& request) {
  const KernelInfo& info = request.kernel->info();
  const DType dtype = request.dtype.value_or(info.dtypes.empty() ? DType::Fp16 : info.dtypes.front());
  if (request.dtype && std::ranges::find(info.dtypes, dtype) == info.dtypes.end()) {
    std::vector<std::string> names;
    names.reserve(info.dtypes.size());
    for (const DType type : info.dtypes) names.emplace_back(name_of(type));
    throw InputError(fmt::format("kernel '{}' does not take dtype {}; {}", info.name, name_of(dtype),
                                 names.empty() ? "its tensors have fixed types" : "it takes " + joined(names, ", ")));
  }
  Problem problem{machine, dtype, Settings::resolve(info.params, request.params, "parameter")};
  for (const auto& [name, contents] : request.inputs) problem.inputs[name] = bytes_in(contents);
  return problem;
}

Plan plan_of(const Machine& machine, const RunRequest& request) {
  const KernelInfo& info = request.kernel->info();
  const Problem problem = problem_of(machine, request);
  Plan plan = request.kernel->plan(problem, Settings::resolve(info.tiling_keys, request.tiling, "tiling key"));
  plan.params.sort_as(info.params);
  plan.tiling.sort_as(info.tiling_keys);
  check_tensors(plan, request, machine);
  return plan;
}

TensorId place_tensor(Device& device, const TensorSpec& spec, bool with_data, const std::string* contents) {
  const Storage storage = spec.is_control ? Storage::Control : with_data ? Storage::Data : Storage::None;
  const TensorId id = device.memory().allocate(spec.name, spec.bytes(), storage);
  if (storage == Storage::None) return id;
  const std::span<std::uint8_t> bytes = device.memory().bytes(id);
  if (contents != nullptr) {
    std::copy_n(contents->begin(), std::min(contents->size(), bytes.size()), bytes.begin());
  } else if (spec.generate) {
    spec.generate(bytes);
  } else if (starts_with_contents(spec)) {
    fill_random(spec.dtype, bytes, spec.name);
  }
  return id;
}

RunResult run_plan(Device& device, const Plan& plan, std::span<const TensorId> tensors, LaunchOptions options) {
  RunResult result{
      .params = plan.params, .tiling = plan.tiling, .flops = plan.flops, .details = plan.details, .completed = true};
  StatisticsObserver statistics;
  options.observers.push_back(&statistics);
  for (const Launch& launch : plan.launches) {
    LaunchOutcome outcome = device.simulate(launch, tensors, options);
    result.launches.push_back({launch.name, launch.blocks, statistics.launches().back()});
    result.statistics.append(statistics.launches().back());
    std::ranges::move(outcome.diagnostics, std::back_inserter(result.diagnostics));
    result.completed = outcome.completed;
    if (!result.completed) break;
  }
  return result;
}

RunResult run(const Machine& machine, const RunRequest& request) {
  const Plan plan = plan_of(machine, request);
  const DataMode mode = data_mode(plan, request.check || !request.inputs.empty() || !request.outputs.empty());
  Device device(machine);
  std::vector<TensorId> tensors;
  for (const TensorSpec& spec : plan.tensors) {
    const auto given = request.inputs.find(spec.name);
    tensors.push_back(
        place_tensor(device, spec, mode == DataMode::Full, given != request.inputs.end() ? &given->second : nullptr));
  }
  if (request.l2 == L2State::Warm) warm_up(device, plan, tensors);

  const auto simulate = request.check ? run_checked : run_plan;
  RunResult result = simulate(device, plan, tensors, {.data = mode, .observers = request.observers});
  result.kernel = request.kernel->info().name;
  result.dtype = problem_of(machine, request).dtype;
  result.l2 = request.l2;
  for (const std::string& name : result.completed ? request.outputs : std::vector<std::string>{}) {
    result.outputs[name] = text_of(device.memory().bytes(tensors[find_tensor(plan, name, false)]));
  }
  return result;
}

}  // namespace npusim
