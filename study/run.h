#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/statistics.h"
#include "kernels/kernel.h"
#include "kernels/tensor_values.h"
#include "sim/core/device.h"

namespace npusim {

enum class L2State : std::uint8_t { Cold, Warm };

struct RunRequest {
  std::shared_ptr<const Kernel> kernel;
  std::optional<DType> dtype;  // the kernel's default if unset
  Assignments params;
  Assignments tiling;
  L2State l2 = L2State::Cold;
  bool check = false;                         // compare with the reference and look for hazards
  std::map<std::string, std::string> inputs;  // raw bytes by tensor name
  std::vector<std::string> outputs;           // tensors whose final bytes are wanted
  std::vector<Observer*> observers;           // they do not see the warming pass
};

struct LaunchResult {
  std::string name;
  std::int64_t blocks = 0;
  Statistics statistics;
};

struct CheckResult {
  bool passed = false;  // right data and no diagnostics
  std::vector<TensorComparison> tensors;
};

struct RunResult {
  std::string kernel;
  DType dtype = DType::Fp16;
  Settings params;
  Settings tiling;
  L2State l2 = L2State::Cold;
  double flops = 0;
  std::vector<FactGroup> details;
  Statistics statistics;  // all launches together
  std::vector<LaunchResult> launches;
  bool completed = false;
  std::vector<Diagnostic> diagnostics;  // any makes the run a failure
  std::optional<CheckResult> check;
  std::map<std::string, std::string> outputs;  // raw bytes; none unless the run completed
};

// Both check the request against the kernel's declarations, and throw InputError or TilingError.
// The results refer to `machine` and to `request.inputs`.
Problem problem_of(const Machine& machine, const RunRequest& request);
Plan plan_of(const Machine& machine, const RunRequest& request);

// Plans and simulates on a chip of its own. Data is computed if the request checks, or has inputs or outputs.
RunResult run(const Machine& machine, const RunRequest& request);

// The steps of run(), for callers that keep tensors and L2 on one device across plans.

// Allocates the tensor and, if it has storage, gives it its starting bytes: `contents` if any, else the plan's.
TensorId place_tensor(Device& device, const TensorSpec& spec, bool with_data, const std::string* contents = nullptr);
// Runs the plan's launches on `tensors`, one for each of the plan's. Kernel, dtype, l2, check and outputs stay unset.
RunResult run_plan(Device& device, const Plan& plan, std::span<const TensorId> tensors, LaunchOptions options);

}  // namespace npusim
