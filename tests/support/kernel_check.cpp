#include "tests/support/kernel_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "sim/config/config.h"

namespace npusim::testing {
namespace {

std::string text_of(const Assignments& assignments) {
  std::string text;
  for (const auto& [key, value] : assignments) text += fmt::format("{}{}={}", text.empty() ? "" : ",", key, value);
  return text;
}

// The command line that repeats the run.
std::string command_of(const RunRequest& request, const RunResult& result) {
  return fmt::format("npusim --kernel {} --dtype {} --params {} --tiling {} --check", result.kernel,
                     name_of(result.dtype), text_of(request.params), result.tiling.text());
}

std::string findings_of(const RunResult& result) {
  constexpr std::size_t most_shown = 4;
  std::string text;
  for (std::size_t i = 0; i < std::min(most_shown, result.diagnostics.size()); ++i) {
    const Diagnostic& diagnostic = result.diagnostics[i];
    text += fmt::format("\n  {}: {}", name_of(diagnostic.kind), diagnostic.message);
    for (const Location& location : diagnostic.locations) text += fmt::format(" [{}:{}]", location.file, location.line);
  }
  return text;
}

}  // namespace

const Machine& default_machine() {
  static const char* const chosen = std::getenv("NPUSIM_TEST_CONFIG");
  static const Machine machine = load_machine(chosen != nullptr ? chosen : default_config);
  return machine;
}

RunRequest request_for(std::string_view kernel, DType dtype, std::string_view params, std::string_view tiling) {
  return {.kernel = find_kernel(kernel),
          .dtype = dtype,
          .params = parse_assignments(params, "--params"),
          .tiling = parse_assignments(tiling, "--tiling")};
}

::testing::AssertionResult passes_check(RunRequest request, const Machine& machine) {
  request.check = true;
  const RunResult checked = run(machine, request);
  const auto failure = [&] { return ::testing::AssertionFailure() << command_of(request, checked); };
  if (!checked.check || !checked.check->passed) return failure() << findings_of(checked);

  const Cycles cycles = checked.statistics.cycles;
  const Cycles least = plan_of(machine, request).least_cycles;
  if (cycles < least) return failure() << "\n  took " << cycles << " cycles, under its lower bound of " << least;
  if (!request.inputs.empty()) return ::testing::AssertionSuccess();

  request.check = false;
  const RunResult timed = run(machine, request);
  if (has_error(timed.diagnostics)) return failure() << "\n  without data:" << findings_of(timed);
  if (timed.statistics.cycles != cycles) {
    return failure() << "\n  took " << cycles << " cycles with data and " << timed.statistics.cycles << " without";
  }
  return ::testing::AssertionSuccess();
}

::testing::AssertionResult passes_check_with_random_tilings(const RunRequest& request, int count, std::mt19937& random,
                                                            const Machine& machine) {
  ::testing::AssertionResult result = passes_check(request, machine);
  for (int i = 0; result && i < count; ++i) {
    RunRequest tiled = request;
    tiled.tiling = random_tiling(request, random, machine);
    result = passes_check(std::move(tiled), machine);
  }
  return result;
}

Assignments random_tiling(const RunRequest& request, std::mt19937& random, const Machine& machine) {
  constexpr int most_attempts = 200;
  const TilingSpace space = request.kernel->tiling_space(problem_of(machine, request));
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    RunRequest tiled = request;
    for (const TilingAxis& axis : space) {
      const auto is_axis = [&](const auto& given) { return given.first == axis.key; };
      if (std::any_of(request.tiling.begin(), request.tiling.end(), is_axis)) continue;
      tiled.tiling.emplace_back(axis.key, axis.values[random() % axis.values.size()]);
    }
    try {
      plan_of(machine, tiled);
      return tiled.tiling;
    } catch (const TilingError&) {
      continue;
    }
  }
  return request.tiling;
}

std::int64_t random_between(std::mt19937& random, std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(high - low + 1));
}

Shape ragged_shape(std::mt19937& random, std::size_t rank, std::int64_t most_elements) {
  constexpr std::array<std::int64_t, 16> edges = {1, 1, 2, 3, 7, 8, 9, 15, 16, 17, 33, 63, 64, 65, 129, 257};
  Shape shape;
  for (std::int64_t room = most_elements; shape.size() < rank; room /= shape.back()) {
    const std::int64_t edge = edges[random() % edges.size()];
    shape.push_back(random() % 4 == 0 || edge > room ? random_between(random, 1, room) : edge);
  }
  std::shuffle(shape.begin(), shape.end(), random);
  return shape;
}

std::string tensor_bytes(DType dtype, const std::vector<double>& values) {
  std::vector<std::uint8_t> bytes(bytes_of(dtype, std::ssize(values)));
  encode_values(dtype, values, bytes);
  return {bytes.begin(), bytes.end()};
}

std::vector<double> output_of(RunRequest request, const std::string& tensor, const Machine& machine) {
  request.outputs = {tensor};
  const RunResult result = run(machine, request);
  EXPECT_FALSE(has_error(result.diagnostics)) << command_of(request, result) << findings_of(result);
  const std::string& bytes = result.outputs.at(tensor);
  const Plan plan = plan_of(machine, request);
  const auto spec = std::find_if(plan.tensors.begin(), plan.tensors.end(),
                                 [&](const TensorSpec& candidate) { return candidate.name == tensor; });
  return decode_values(spec->dtype, std::vector<std::uint8_t>(bytes.begin(), bytes.end()));
}

std::string detail_of(const std::vector<FactGroup>& details, std::string_view group, std::string_view key) {
  for (const FactGroup& candidate : details) {
    if (candidate.name != group) continue;
    for (const auto& [name, text] : candidate.facts.assignments()) {
      if (name == key) return text;
    }
  }
  return "absent";
}

}  // namespace npusim::testing
