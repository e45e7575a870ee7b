#include "graph/onnx/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace npusim::model {
namespace {

// Files named `<stem>_N.pb`. Each belongs to the value that it names, or else to the Nth.
std::map<std::string, StoredTensor> load_tensors(const std::filesystem::path& folder, std::string_view stem,
                                                 const std::vector<Declared>& values) {
  const auto path_of = [&](std::size_t index) { return folder / fmt::format("{}_{}.pb", stem, index); };
  std::map<std::string, StoredTensor> tensors;
  if (std::filesystem::exists(path_of(values.size()))) {
    throw InputError(fmt::format("{}: the model has only {} {}s, initializers aside", path_of(values.size()).string(),
                                 values.size(), stem));
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!values[i].dtype) {
      throw InputError(fmt::format("{}: {} {} is a sequence, an optional or a tensor of a type that the chip lacks",
                                   path_of(i).string(), stem, in_quotes(values[i].name)));
    }
    StoredTensor tensor = load_tensor(path_of(i));
    const auto named = std::ranges::find(values, tensor.name, &Declared::name);
    const Declared& value = named != values.end() ? *named : values[i];
    // NumPy has no bfloat16, so such data is often saved as its bits.
    if (value.dtype == DType::Bf16 && tensor.type->dtype == DType::Uint16) tensor.type->dtype = DType::Bf16;
    tensor.contents();  // finds a short file before the long work
    if (!tensors.emplace(value.name, std::move(tensor)).second) {
      throw InputError(fmt::format("{}: this is a second tensor for {}", path_of(i).string(), in_quotes(value.name)));
    }
  }
  return tensors;
}

// Some rules only stand in for an operator's time.
void require_computable(const ModelFile& file, const mapping::Program& program, const Import& import) {
  const auto refuse = [&](const std::string& what) {
    throw InputError(
        fmt::format("{}: --data cannot compute {}, since its operator is only timed; leave it out", file.path, what));
  };
  for (const NamedValue& output : import.outputs) {
    if (output.value && program.tensors[output.value->tensor].is_unwritten) refuse("output " + in_quotes(output.name));
  }
  for (const ImportedNode& node : import.nodes) {
    for (std::size_t step = node.first_step; step < node.end_step; ++step) {
      for (const mapping::Operand& operand : program.steps[step].operands) {
        if (program.tensors[operand.tensor].is_unwritten) refuse("an input of node " + in_quotes(node.name));
      }
    }
  }
}

DType coarsest_type(const Import& import) {
  DType coarsest = DType::Fp32;
  for (const ImportedNode& node : import.nodes) {
    for (const TensorType& type : node.outputs) {
      if (epsilon_of(type.dtype) > epsilon_of(coarsest)) coarsest = type.dtype;
    }
  }
  return coarsest;
}

// Large elements would hide the errors of the rest in a mean, so this is a median.
OutputCheck check_output(const NamedValue& output, const std::string& actual, const StoredTensor& stored,
                         const ModelRequest& request, DType coarsest) {
  const TensorType& type = output.value->type;
  if (*stored.type != type) {
    const std::int64_t elements = std::max<std::int64_t>(type.elements(), 1);
    return {TensorComparison{output.name, elements, elements, 0,
                             fmt::format("it is {}, expected {}", type.text(), stored.type->text())}};
  }
  const std::string bytes = stored.contents();
  Expectation expected{output.name};
  if (is_floating(type.dtype)) {
    constexpr double onnx_relative = 1e-3;
    constexpr double onnx_absolute = 1e-7;
    expected.values = mapping::decoded(type.dtype, bytes);
    // Sums cancel, so an element's error follows the size of its neighbours and not only its own.
    const double noise = coarsest == DType::Fp32 ? 2e-5 : 10 * epsilon_of(coarsest);
    expected.relative = request.relative_tolerance.value_or(std::max(onnx_relative, noise));
    expected.absolute = request.absolute_tolerance.value_or(onnx_absolute + noise * typical_size(expected.values));
  } else {
    expected.exact_bytes.assign(bytes.begin(), bytes.end());
  }
  const std::span actual_bytes(reinterpret_cast<const std::uint8_t*>(actual.data()), actual.size());
  return {compare({output.name, type.dtype, type.shape}, actual_bytes, expected), expected.relative, expected.absolute};
}

void check_outputs(const mapping::Computation& computation, const std::map<std::string, StoredTensor>& expected,
                   const ModelRequest& request, ModelRun& run) {
  const DType coarsest = coarsest_type(run.import);
  for (const NamedValue& output : run.import.outputs) {
    if (!output.value)
      throw InputError(fmt::format("output {} has a type that the chip lacks", in_quotes(output.name)));
    const std::string& actual = computation.results.at(output.value->tensor);
    const TensorComparison& comparison =
        run.checks->emplace_back(check_output(output, actual, expected.at(output.name), request, coarsest)).comparison;
    if (comparison.wrong == 0) continue;
    run.diagnostics.push_back(
        {FaultKind::Mismatch, fmt::format("{} of the {} elements of output {} differ: {}", comparison.wrong,
                                          comparison.elements, in_quotes(output.name), comparison.first_mismatch)});
  }
}

}  // namespace

mapping::TimedSteps ModelRun::launches_of(const ImportedNode& node) const {
  if (!node.skipped.empty()) return {};
  return {steps.begin() + node.first_step, steps.begin() + node.end_step};
}

ModelRun run_model(ModelRequest request, mapping::LaunchCache& cache) {
  const ModelFile file = load_model(request.path);
  const bool has_data = !request.data.empty();
  std::map<std::string, StoredTensor> expected;
  if (has_data) {
    request.import.inputs = load_tensors(request.data, "input", file.inputs);
    expected = load_tensors(request.data, "output", file.outputs);
  }
  mapping::Program program;
  mapping::Operators operators(cache, program);
  ModelRun run{file.path, file.opsets.contains("") ? file.opsets.at("") : 0, request.l2,
               import_model(file, request.import, operators)};
  if (has_data && !run.import.missing.empty()) {
    throw InputError(
        fmt::format("{}: --data cannot compute the outputs without these nodes:\n{}leave it out to time the rest",
                    file.path, missing_text(run.import.missing)));
  }
  if (has_data) require_computable(file, program, run.import);
  run.steps = cache.time(program, request.l2);
  run.simulations = cache.simulations();
  run.limits = cache.limits();
  if (has_data) run.checks.emplace();
  if (!has_data || !mapping::failure_of(run.steps).empty()) return run;

  const mapping::Computation computation = mapping::compute(cache.machine(), program, cache.parallelism().progress);
  run.diagnostics = computation.diagnostics;
  if (!has_error(run.diagnostics)) check_outputs(computation, expected, request, run);
  return run;
}

}  // namespace npusim::model
