#pragma once

// What models, profiles and flow nodes all become: launches of kernels, one after another, on shared tensors.

#include <functional>
#include <string>
#include <vector>

#include "kernels/tensor_type.h"
#include "study/run.h"

namespace npusim::mapping {

// A kernel with its problem and tiling, which its planner has accepted.
struct PlannedLaunch {
  RunRequest request;
  std::vector<TensorSpec> tensors;
  double flops = 0;
  std::function<std::vector<Expectation>(const TensorBytes&)> reference;
  std::string case_file;  // unless the kernel is built in

  const std::string& kernel() const { return request.kernel->info().name; }
  std::string options() const;  // as `npusim run` takes them
};

struct Tensor {
  Bytes bytes = 0;
  std::function<std::string()> contents;  // its starting bytes, if they are known
  bool is_constant = false;               // the same in every run, like a weight
  bool is_unwritten = false;              // stands for a result that no kernel computes
  bool is_overwritten = false;            // so `contents` are only where it starts
  bool is_result = false;                 // wanted after the last step
};

// A tensor seen as one type. Changing a shape makes another value of the same tensor.
struct Value {
  std::size_t tensor = 0;
  TensorType type;
};

std::vector<double> decoded(DType dtype, std::string_view bytes);
std::string encoded(DType dtype, const std::vector<double>& values);

struct Operand {
  std::size_t tensor = 0;
  bool is_written = false;
};

struct Step {
  const PlannedLaunch* launch = nullptr;  // null for work that is not simulated, but passes through L2 all the same
  std::vector<Operand> operands;          // one for each of the launch's tensors
};

struct Program {
  std::vector<Tensor> tensors;
  std::vector<Step> steps;
};

// The buffer of each tensor, named by the first tensor to have it. As under a caching allocator, a step's result
// takes the last buffer of its size to fall free.
std::vector<std::size_t> assign_buffers(const Program& program);

struct Computation {
  std::map<std::size_t, std::string> results;  // by tensor; none after a fault
  std::vector<Diagnostic> diagnostics;
};

// Runs every step with data, on one chip. Every step must have a launch.
Computation compute(const Machine& machine, const Program& program,
                    const std::function<void(std::int64_t done, std::int64_t total)>& progress);

}  // namespace npusim::mapping
