#include "study/run.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "kernels/tensor_file.h"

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
    const TensorType type{spec.dtype, spec.shape};
    if (const auto stated = request.input_types.find(name);
        stated != request.input_types.end() && !stands_for(stated->second, type)) {
      throw InputError(fmt::format("input {} is {} in its .npy file, but the tensor is {}", in_quotes(name),
                                   stated->second.text(), type.text()));
    }
    if (std::ssize(contents) == spec.bytes()) continue;
    throw InputError(fmt::format("input {} has {} B, but a {} tensor of shape {} has {} B", in_quotes(name),
                                 contents.size(), name_of(spec.dtype), shape_text(spec.shape), spec.bytes()));
  }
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
  for (const Launch& launch : plan.launches) {
    if (!device.simulate(launch, tensors, {.data = mode}).completed) break;
  }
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

void compare_results(const Plan& plan, Runtime& runtime, std::span<const TensorId> tensors,
                     const std::vector<Expectation>& expectations, RunResult& result) {
  for (const Expectation& expected : expectations) {
    const std::size_t index = find_tensor(plan, expected.tensor, false);
    const std::span<const std::uint8_t> bytes = runtime.memory().bytes(tensors[index]);
    const TensorComparison& comparison = result.check->tensors.emplace_back(compare(
        plan.tensors[index], bytes, expected, runtime.never_stored({.tensor = tensors[index]}, std::ssize(bytes))));
    if (comparison.wrong == 0) continue;
    result.diagnostics.push_back(
        {FaultKind::Mismatch, fmt::format("{} of the {} elements of {} differ from the reference: {}", comparison.wrong,
                                          comparison.elements, in_quotes(expected.tensor), comparison.first_mismatch)});
  }
}

void check_results(const Plan& plan, Runtime& runtime, std::span<const TensorId> tensors,
                   const std::vector<Expectation>& expectations, RunResult& result) {
  result.check.emplace();
  if (result.completed) compare_results(plan, runtime, tensors, expectations, result);
  result.check->passed = !has_error(result.diagnostics);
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
  const std::vector<KeySpec> keys = request.kernel->tiling_keys_for(problem);
  Plan plan = request.kernel->plan(problem, Settings::resolve(keys, request.tiling, "tiling key"));
  plan.params.sort_as(info.params);
  plan.tiling.sort_as(keys);
  check_tensors(plan, request, machine);
  return plan;
}

DataMode data_mode(const Plan& plan, bool with_data) {
  if (with_data || plan.needs_data) return DataMode::Full;
  return plan.strict_control ? DataMode::StrictControl : DataMode::Control;
}

TensorId place_tensor(Runtime& runtime, const TensorSpec& spec, const std::string* contents) {
  const bool with_data = runtime.data_mode() == DataMode::Full;
  const Storage storage = spec.is_control ? Storage::Control : with_data ? Storage::Data : Storage::None;
  const TensorId id = runtime.allocate(spec.name, spec.bytes(), storage, starts_with_contents(spec) || spec.generate);
  if (storage == Storage::None) return id;
  const std::span<std::uint8_t> bytes = runtime.memory().bytes(id);
  if (contents != nullptr) {
    std::copy_n(contents->begin(), std::min(contents->size(), bytes.size()), bytes.begin());
  } else if (spec.generate) {
    spec.generate(bytes);
  } else if (starts_with_contents(spec)) {
    fill_random(spec.dtype, bytes, spec.name);
  }
  return id;
}

RunResult run_plan(Runtime& runtime, const Plan& plan, std::span<const TensorId> tensors,
                   const std::vector<Observer*>& observers, std::span<const Expectation> compared) {
  for (const Diagnostic& warning : plan.warnings) runtime.report(warning);
  const bool completed = std::ranges::all_of(
      plan.launches, [&](const Launch& launch) { return runtime.launch(launch, tensors, observers).completed; });
  for (std::size_t i = 0; i < tensors.size() && runtime.data_mode() == DataMode::Full; ++i) {
    const TensorSpec& spec = plan.tensors[i];
    if (spec.role == TensorRole::Output || spec.role == TensorRole::InOut)
      runtime.read({.tensor = tensors[i]}, spec.bytes(),
                   !completed || std::ranges::count(compared, spec.name, &Expectation::tensor) > 0);
  }
  RunResult result{runtime.take_record()};
  result.params = plan.params;
  result.tiling = plan.tiling;
  result.flops = plan.flops;
  result.details = plan.details;
  return result;
}

RunResult run(const Machine& machine, const RunRequest& request) {
  const Plan plan = plan_of(machine, request);
  Runtime runtime(machine, data_mode(plan, request.check || !request.inputs.empty() || !request.outputs.empty()),
                  request.check);
  Device& device = runtime.device();
  std::vector<TensorId> tensors;
  for (const TensorSpec& spec : plan.tensors) {
    const auto given = request.inputs.find(spec.name);
    tensors.push_back(place_tensor(runtime, spec, given != request.inputs.end() ? &given->second : nullptr));
  }
  if (request.l2 == L2State::Warm) warm_up(device, plan, tensors);
  // First, as the kernel may overwrite its inputs.
  const auto expectations = request.check ? expectations_of(plan, device, tensors) : std::vector<Expectation>();

  RunResult result = run_plan(runtime, plan, tensors, request.observers, expectations);
  if (request.check) check_results(plan, runtime, tensors, expectations, result);
  result.kernel = request.kernel->info().name;
  result.dtype = problem_of(machine, request).dtype;
  result.l2 = request.l2;
  for (const std::string& name : result.completed ? request.outputs : std::vector<std::string>{}) {
    const std::size_t index = find_tensor(plan, name, false);
    result.outputs[name] = text_of(device.memory().bytes(tensors[index]));
    result.output_types[name] = {plan.tensors[index].dtype, plan.tensors[index].shape};
    result.never_stored[name] = runtime.never_stored({.tensor = tensors[index]}, plan.tensors[index].bytes());
  }
  return result;
}

}  // namespace npusim
