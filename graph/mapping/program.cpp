#include "graph/mapping/program.h"

#include <numeric>

#include "study/workload.h"

namespace npusim::mapping {

std::string PlannedLaunch::options() const {
  std::string text = case_file.empty() ? "--kernel " + kernel() : "--case " + case_file;
  if (request.dtype) text += " --dtype " + std::string(name_of(*request.dtype));
  if (!request.params.empty()) text += " --params " + assignments_text(request.params);
  if (!request.tiling.empty()) text += " --tiling " + assignments_text(request.tiling);
  return text;
}

std::vector<double> decoded(DType dtype, std::string_view bytes) {
  return decode_values(dtype, {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
}

std::string encoded(DType dtype, const std::vector<double>& values) {
  std::string bytes(static_cast<std::size_t>(bytes_of(dtype, std::ssize(values))), '\0');
  encode_values(dtype, values, {reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size()});
  return bytes;
}

std::vector<std::size_t> assign_buffers(const Program& program) {
  std::vector<std::int64_t> uses_left(program.tensors.size());
  for (const Step& step : program.steps) {
    for (const Operand& operand : step.operands) ++uses_left[operand.tensor];
  }
  std::vector<std::size_t> buffers(program.tensors.size());
  std::iota(buffers.begin(), buffers.end(), 0);
  std::vector<bool> is_pooled(program.tensors.size());
  std::map<Bytes, std::vector<std::size_t>> free;
  for (const Step& step : program.steps) {
    for (const auto& [tensor, is_written] : step.operands) {
      if (!is_written) continue;
      is_pooled[tensor] = !program.tensors[tensor].is_result;
      std::vector<std::size_t>& pool = free[program.tensors[tensor].bytes];
      if (pool.empty()) continue;
      buffers[tensor] = pool.back();
      pool.pop_back();
    }
    for (const auto& [tensor, is_written] : step.operands) {
      if (--uses_left[tensor] == 0 && is_pooled[tensor]) free[program.tensors[tensor].bytes].push_back(buffers[tensor]);
    }
  }
  return buffers;
}

Computation compute(const Machine& machine, const Program& program,
                    const std::function<void(std::int64_t, std::int64_t)>& progress) {
  const std::vector<std::size_t> buffers = assign_buffers(program);
  Runtime runtime(machine, DataMode::Full);
  std::map<std::size_t, TensorId> placed;
  const auto place = [&](std::size_t index, const TensorSpec& spec) {
    if (const auto found = placed.find(buffers[index]); found != placed.end()) return found->second;
    const Tensor& tensor = program.tensors[index];
    const std::string contents = tensor.contents ? tensor.contents() : "";
    return placed[buffers[index]] = place_tensor(runtime, spec, tensor.contents ? &contents : nullptr);
  };

  Computation computation;
  for (std::size_t done = 0; done < program.steps.size(); ++done) {
    progress(static_cast<std::int64_t>(done), std::ssize(program.steps));
    const Step& step = program.steps[done];
    const Plan plan = plan_of(machine, step.launch->request);
    std::vector<TensorId> tensors;
    tensors.reserve(plan.tensors.size());
    for (std::size_t i = 0; i < plan.tensors.size(); ++i) {
      tensors.push_back(place(step.operands[i].tensor, plan.tensors[i]));
    }
    RunResult result = run_plan(runtime, plan, tensors);
    for (Diagnostic& found : result.diagnostics) {
      if (std::ranges::count(computation.diagnostics, found.message, &Diagnostic::message) == 0)
        computation.diagnostics.push_back(std::move(found));
    }
    if (has_error(computation.diagnostics)) return computation;
  }
  for (std::size_t i = 0; i < program.tensors.size(); ++i) {
    const Tensor& tensor = program.tensors[i];
    if (!tensor.is_result) continue;
    if (const auto found = placed.find(buffers[i]); found != placed.end()) {
      const std::span<const std::uint8_t> bytes = runtime.memory().bytes(found->second);
      computation.results[i].assign(bytes.begin(), bytes.end());
    } else {
      computation.results[i] = tensor.contents ? tensor.contents() : "";
    }
  }
  return computation;
}

}  // namespace npusim::mapping
