#pragma once

#include "graph/onnx/import.h"

namespace npusim::model {

struct ModelRequest {
  std::filesystem::path path;
  std::filesystem::path data;  // a test_data_set_N, or empty
  ImportOptions import;
  L2State l2 = L2State::Cold;
  std::optional<double> relative_tolerance;  // by default, both suit the coarsest floating type in the model
  std::optional<double> absolute_tolerance;
};

struct OutputCheck {
  TensorComparison comparison;
  double relative = 0;
  double absolute = 0;
};

// Its steps refer to the cache that it was run with.
struct ModelRun {
  std::string path;
  std::int64_t opset = 0;
  L2State l2 = L2State::Cold;
  Import import;
  mapping::TimedSteps steps;
  std::int64_t simulations = 0;
  std::vector<std::string> limits;                 // that its launches met
  std::optional<std::vector<OutputCheck>> checks;  // with data
  std::vector<Diagnostic> diagnostics;

  mapping::TimedSteps launches_of(const ImportedNode& node) const;
};

// Throws InputError.
ModelRun run_model(ModelRequest request, mapping::LaunchCache& cache);

}  // namespace npusim::model
