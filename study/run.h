#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/kernel.h"
#include "kernels/tensor_type.h"
#include "kernels/tensor_values.h"
#include "runtime/runtime.h"

namespace npusim {

enum class L2State : std::uint8_t { Cold, Warm };

struct RunRequest {
  std::shared_ptr<const Kernel> kernel;
  std::optional<DType> dtype;  // the kernel's default if unset
  Assignments params;
  Assignments tiling;
  L2State l2 = L2State::Cold;
  bool check = false;                             // compare with the reference and look for hazards
  std::map<std::string, std::string> inputs;      // raw bytes by tensor name
  std::map<std::string, TensorType> input_types;  // where their files state them
  std::vector<std::string> outputs;               // tensors whose final bytes are wanted
  std::vector<Observer*> observers;               // they do not see the warming pass
};

struct CheckResult {
  bool passed = false;  // right data and no errors
  std::vector<TensorComparison> tensors;
};

struct RunResult : Record {
  std::string kernel;
  DType dtype = DType::Fp16;
  Settings params;
  Settings tiling;
  L2State l2 = L2State::Cold;
  double flops = 0;
  std::vector<FactGroup> details;
  std::optional<CheckResult> check;
  std::map<std::string, std::string> outputs;  // raw bytes; none unless the run completed
  std::map<std::string, TensorType> output_types;
  std::map<std::string, std::vector<bool>> never_stored;  // of the outputs, as Runtime::never_stored() gives it
  std::optional<int> exit_status;                         // of a program

  bool passed() const { return completed && !has_error(diagnostics) && exit_status.value_or(0) == 0; }
};

// Both check the request against the kernel's declarations, and throw InputError or TilingError.
// The results refer to `machine` and to `request.inputs`.
Problem problem_of(const Machine& machine, const RunRequest& request);
Plan plan_of(const Machine& machine, const RunRequest& request);

// Plans and simulates on a chip of its own. Data is computed if the request checks, or has inputs or outputs.
RunResult run(const Machine& machine, const RunRequest& request);

// The steps of run(), for callers that keep tensors and L2 in one runtime across plans.

DataMode data_mode(const Plan& plan, bool with_data);
// Allocates the tensor and, if it has storage, gives it its starting bytes: `contents` if any, else the plan's.
TensorId place_tensor(Runtime& runtime, const TensorSpec& spec, const std::string* contents = nullptr);
// Runs the plan's launches on `tensors`, one for each of the plan's. Kernel, dtype, l2, check and outputs stay unset.
RunResult run_plan(Runtime& runtime, const Plan& plan, std::span<const TensorId> tensors,
                   const std::vector<Observer*>& observers = {}, std::span<const Expectation> compared = {});

}  // namespace npusim
