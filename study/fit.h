#pragma once

// Bounded robust least squares for a model that is slow to evaluate and has no derivatives.

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace npusim {

struct FitVariable {
  double start = 0;
  double min = 0;
  double max = 0;
  bool is_integer = false;
};

using FitPoint = std::vector<double>;
using Residuals = std::vector<double>;  // relative errors

struct FitProblem {
  std::vector<FitVariable> variables;
  std::vector<double> weights;  // one for each residual
  // The residuals at each point, or nothing where the model cannot run. `probing` is set when point i differs from
  // the best so far in variable i alone, if at all.
  std::function<std::vector<std::optional<Residuals>>(const std::vector<FitPoint>& points, bool probing)> evaluate;
  // Called at the start and on each improvement, straight after that point was evaluated alone.
  std::function<void(const FitPoint& point, double loss)> improved = [](const FitPoint&, double) {};
  std::int64_t max_rounds = 8;
};

struct FitResult {
  FitPoint point;
  std::vector<bool> has_effect;  // whether any residual ever moved with each variable
  int rounds = 0;
  bool converged = false;
};

// Each round measures the slopes, one evaluation for each variable, and has NLopt minimise the linear model inside a
// trust region. That takes far fewer evaluations than handing the optimiser the model itself.
// The model must run at the start.
FitResult fit(const FitProblem& problem);

}  // namespace npusim
