#include "study/fit.h"

#include <nlopt.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

namespace npusim {
namespace {

// Errors well above this count by their size and not its square, so that one odd row cannot steer the fit.
constexpr double noise = 0.02;
// A slight pull to where a step began, which holds still the variables that the data cannot tell apart.
constexpr double damping = 2e-5;
// In units of a variable's scale. Cycle counts are jagged, so slopes are taken over a wide step.
constexpr double probe_step = 0.06;
constexpr double first_radius = 0.6;
constexpr double largest_radius = 2.4;
constexpr int attempts_per_round = 3;
constexpr double least_gain = 0.003;  // of the loss
constexpr double negligible_loss = 1e-7;
constexpr int max_model_evaluations = 500;

double smooth_magnitude(double residual) { return std::hypot(residual, noise); }

double loss_of(const Residuals& residuals, const std::vector<double>& weights) {
  double sum = 0;
  for (std::size_t i = 0; i < residuals.size(); ++i) sum += weights[i] * (smooth_magnitude(residuals[i]) - noise);
  return sum;
}

// What counts as a large change. A cost that may be zero has no size of its own to go by.
double scale_of(const FitVariable& variable, double value) {
  const double least = variable.min > 0 ? 0 : (variable.max - variable.min) / 50;
  return std::max({std::abs(value), least, variable.is_integer ? 2.0 : 1e-9});
}

// The nearest value that a config takes and prints exactly: whole, or of four significant digits.
double snapped(const FitVariable& variable, double value) {
  if (variable.is_integer) {
    value = std::round(value);
  } else if (value != 0) {
    const double shift = std::pow(10.0, std::clamp(3 - std::floor(std::log10(std::abs(value))), 0.0, 6.0));
    value = std::round(value * shift) / shift;
  }
  return std::clamp(value, variable.min, variable.max);
}

struct LinearModel {
  Residuals residuals;
  std::vector<double> weights;
  std::vector<Residuals> slopes;  // for each variable, per unit of its scale

  static double loss(unsigned count, const double* step, double* gradient, void* data) {
    const auto& model = *static_cast<const LinearModel*>(data);
    Residuals moved = model.residuals;
    for (unsigned k = 0; k < count; ++k) {
      for (std::size_t i = 0; i < moved.size(); ++i) moved[i] += model.slopes[k][i] * step[k];
    }
    for (unsigned k = 0; gradient != nullptr && k < count; ++k) {
      gradient[k] = 2 * damping * step[k];
      for (std::size_t i = 0; i < moved.size(); ++i) {
        gradient[k] += model.weights[i] * model.slopes[k][i] * moved[i] / smooth_magnitude(moved[i]);
      }
    }
    return loss_of(moved, model.weights) + damping * std::inner_product(step, step + count, step, 0.0);
  }
};

class Fitter {
 public:
  explicit Fitter(const FitProblem& problem) : problem_(problem), variables_(problem.variables) {
    const double total = std::accumulate(problem.weights.begin(), problem.weights.end(), 0.0);
    for (const double weight : problem.weights) model_.weights.push_back(weight / total);
    for (const FitVariable& variable : variables_) result_.point.push_back(variable.start);
    result_.has_effect.resize(variables_.size());
    model_.residuals = problem.evaluate({result_.point}, false).front().value();
    problem.improved(result_.point, loss());
  }

  FitResult run() {
    while (result_.rounds < problem_.max_rounds && !result_.converged) {
      ++result_.rounds;
      const double before = loss();
      measure_slopes();
      for (int attempt = 0; attempt < attempts_per_round && !try_step(); ++attempt) radius_ /= 3;
      result_.converged = before - loss() <= least_gain * before || loss() < negligible_loss;
    }
    return result_;
  }

 private:
  double loss() const { return loss_of(model_.residuals, model_.weights); }
  double scale(std::size_t k) const { return scale_of(variables_[k], result_.point[k]); }

  // Up and down in turn, so that a kink on one side does not mislead every round.
  double probe_value(std::size_t k) const {
    const FitVariable& variable = variables_[k];
    const double value = result_.point[k];
    const double step = std::max(probe_step * scale(k), variable.is_integer ? 1.0 : 0.0);
    const double up = snapped(variable, value + step);
    const double down = snapped(variable, value - step);
    if (std::max(up - value, value - down) < step / 2) return up - value >= value - down ? up : down;
    const bool goes_up = result_.rounds % 2 == 1 ? up - value >= step / 2 : value - down < step / 2;
    return goes_up ? up : down;
  }

  void measure_slopes() {
    std::vector<FitPoint> probes(variables_.size(), result_.point);
    for (std::size_t k = 0; k < probes.size(); ++k) probes[k][k] = probe_value(k);
    const auto probed = problem_.evaluate(probes, true);
    model_.slopes.assign(probes.size(), Residuals(model_.residuals.size()));
    for (std::size_t k = 0; k < probes.size(); ++k) {
      const double step = (probes[k][k] - result_.point[k]) / scale(k);
      if (!probed[k] || step == 0 || *probed[k] == model_.residuals) continue;
      result_.has_effect[k] = true;
      for (std::size_t i = 0; i < model_.residuals.size(); ++i) {
        model_.slopes[k][i] = ((*probed[k])[i] - model_.residuals[i]) / step;
      }
    }
  }

  std::vector<double> best_step() {
    const std::size_t count = variables_.size();
    std::vector<double> lower(count);
    std::vector<double> upper(count);
    for (std::size_t k = 0; k < count; ++k) {
      // Halving a rate is as large a change as doubling it.
      const double reach_down = variables_[k].min > 0 ? radius_ / (1 + radius_) : radius_;
      lower[k] = std::max(-reach_down, (variables_[k].min - result_.point[k]) / scale(k));
      upper[k] = std::min(radius_, (variables_[k].max - result_.point[k]) / scale(k));
    }
    const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> optimiser(nlopt_create(NLOPT_LD_SLSQP, count),
                                                                           nlopt_destroy);
    nlopt_set_lower_bounds(optimiser.get(), lower.data());
    nlopt_set_upper_bounds(optimiser.get(), upper.data());
    nlopt_set_min_objective(optimiser.get(), LinearModel::loss, &model_);
    nlopt_set_xtol_abs1(optimiser.get(), 1e-6);
    nlopt_set_maxeval(optimiser.get(), max_model_evaluations);
    // Whatever its status, NLopt leaves the best point that it saw, and the step is tested before it is taken.
    std::vector<double> step(count);
    double least = 0;
    nlopt_optimize(optimiser.get(), step.data(), &least);
    return step;
  }

  // False if a shorter step is worth trying.
  bool try_step() {
    const std::vector<double> step = best_step();
    FitPoint point = result_.point;
    double longest = 0;
    for (std::size_t k = 0; k < point.size(); ++k) {
      if (std::abs(step[k]) > 1e-5) point[k] = snapped(variables_[k], point[k] + step[k] * scale(k));
      longest = std::max(longest, std::abs(step[k]));
    }
    if (point == result_.point) return true;
    auto residuals = problem_.evaluate({point}, false).front();
    if (!residuals || loss_of(*residuals, model_.weights) >= loss()) {
      radius_ = std::min(radius_, longest);
      return false;
    }
    result_.point = point;
    model_.residuals = std::move(*residuals);
    radius_ = std::min(2 * radius_, largest_radius);
    problem_.improved(point, loss());
    return true;
  }

  const FitProblem& problem_;
  const std::vector<FitVariable>& variables_;
  LinearModel model_;
  FitResult result_;
  double radius_ = first_radius;
};

}  // namespace

FitResult fit(const FitProblem& problem) { return Fitter(problem).run(); }

}  // namespace npusim
