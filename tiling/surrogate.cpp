#include "tiling/surrogate.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

namespace npusim {
namespace {

using Eigen::Index;
using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

// The cost of a prediction grows with the square of this.
constexpr std::size_t max_observations = 128;
// Cycles are modelled as log(1 + (cycles / best - 1) / this), which spreads the good tilings and bunches the bad.
constexpr double resolution = 0.05;
// Any change of a key, however small, counts as this share of a change across its whole range.
constexpr double step_share = 0.25;
constexpr double noise = 0.003;
// Cycles are expected to follow the kernel's bound. These say how far the level and the slope may stray from it.
constexpr double level_variance = 4;
constexpr double slope_variance = 0.1;
// Each key's relevance is learnt, under a log-normal prior.
constexpr double total_relevance = 2;
constexpr double relevance_spread = 1.2;
constexpr std::array<double, 3> relevance_factors = {3, 3, 1.7};  // one pass over the keys for each

double warped(double cycles, double best) { return std::log1p((std::max(cycles / best, 1.0) - 1) / resolution); }

// The tilings as points, each key spanning 0 to 1, with the trend that the kernel's own bound predicts.
class Features {
 public:
  explicit Features(const std::vector<const Prospect*>& prospects) : count_(std::ssize(prospects)) {
    std::map<std::string, Column> by_key;
    Column bounds{Vector::Zero(count_)};
    for (Index i = 0; i < count_; ++i) {
      const Prospect& prospect = *prospects[i];
      bounds.values[i] = std::max(static_cast<double>(prospect.least_cycles), 1.0);
      for (const auto& [key, value] : prospect.tiling.entries()) {
        auto column = by_key.find(key);
        if (column == by_key.end()) column = by_key.emplace(key, Column{Vector::Zero(count_)}).first;
        column->second.set(i, value);
      }
    }
    const double least = bounds.values.minCoeff();
    trend_ = bounds.values.unaryExpr([&](double bound) { return warped(bound, least); });
    for (auto& entry : by_key) keep(std::move(entry.second));
  }

  Index keys() const { return std::ssize(columns_); }
  const Vector& trend() const { return trend_; }

  double distance(Index key, Index i, Index j) const {
    const Column& column = columns_[key];
    const double gap = std::abs(column.values[i] - column.values[j]);
    if (gap == 0) return 0;
    return column.words.empty() ? step_share + (1 - step_share) * gap : 0.7;
  }

 private:
  struct Column {
    Vector values;
    std::map<std::string, double> words;

    void set(Index i, const Settings::Value& value) {
      if (const auto* word = std::get_if<std::string>(&value)) {
        values[i] = words.try_emplace(*word, -1.0 - words.size()).first->second;
      } else {
        const auto* integer = std::get_if<std::int64_t>(&value);
        values[i] = std::asinh(integer != nullptr ? static_cast<double>(*integer) : std::get<double>(value));
      }
    }
  };

  void keep(Column column) {
    const double range = column.values.maxCoeff() - column.values.minCoeff();
    if (range == 0) return;
    column.values /= range;
    columns_.push_back(std::move(column));
  }

  Index count_;
  Vector trend_;
  std::vector<Column> columns_;
};

// The first `targets.size()` points of `features` are the observed ones.
class GaussianProcess {
 public:
  GaussianProcess(const Features& features, Vector targets)
      : features_(features),
        targets_(std::move(targets)),
        usual_relevance_(total_relevance / std::max<Index>(features.keys(), 1)),
        relevance_(Vector::Constant(features.keys(), usual_relevance_)) {
    learn_relevance();
    evidence();
  }

  double covariance(Index i, Index j) const {
    double distance = 0;
    for (Index key = 0; key < relevance_.size(); ++key) distance += relevance_[key] * features_.distance(key, i, j);
    return std::exp(-distance) + level_variance + slope_variance * features_.trend()[i] * features_.trend()[j];
  }

  // For the `count` points after the observed ones: their covariances with those, in the Cholesky factor's basis.
  Matrix projections(Index count) const {
    const Index observed = targets_.size();
    Matrix result(observed, count);
    for (Index j = 0; j < count; ++j) {
      for (Index i = 0; i < observed; ++i) result(i, j) = covariance(i, observed + j);
    }
    factor_.matrixL().solveInPlace(result);
    return result;
  }

  const Vector& projected_targets() const { return projected_targets_; }
  double amplitude() const { return (projected_targets_.squaredNorm() + 1) / (targets_.size() + 1); }

 private:
  // The log of the posterior probability of the relevances, but for a constant. Leaves the model fitted to them.
  double evidence() {
    const Index observed = targets_.size();
    Matrix gram(observed, observed);
    for (Index j = 0; j < observed; ++j) {
      for (Index i = j; i < observed; ++i) gram(i, j) = covariance(i, j) + (i == j ? noise : 0);
    }
    factor_.compute(gram);
    projected_targets_ = factor_.matrixL().solve(targets_);
    double result = -0.5 * observed * std::log(amplitude());
    for (Index i = 0; i < observed; ++i) result -= std::log(factor_.matrixLLT()(i, i));
    for (const double value : relevance_)
      result -= 0.5 * std::pow(std::log(value / usual_relevance_) / relevance_spread, 2);
    return result;
  }

  void learn_relevance() {
    double best = evidence();
    for (const double factor : relevance_factors) {
      for (double& value : relevance_) {
        const double before = value;
        for (const double trial : {before * factor, before / factor, before}) {
          value = trial;
          const double score = trial == before ? best : evidence();
          if (score <= best) continue;
          best = score;
          break;
        }
      }
    }
  }

  const Features& features_;
  Vector targets_;
  double usual_relevance_;
  Vector relevance_;
  Eigen::LLT<Matrix> factor_;
  Vector projected_targets_;
};

double expected_gain(double mean_gain, double deviation) {
  const double z = mean_gain / deviation;
  const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return mean_gain * std::erfc(-z / std::numbers::sqrt2) / 2 + deviation * density;
}

// The best half of the limit, and the latest of the rest.
std::vector<Observation> most_telling(std::vector<Observation> observations) {
  if (observations.size() <= max_observations) return observations;
  std::vector<Cycles> sorted;
  sorted.reserve(observations.size());
  const auto cycles_of = [](const Observation& seen) {
    return seen.cycles.value_or(std::numeric_limits<Cycles>::max());
  };
  std::ranges::transform(observations, std::back_inserter(sorted), cycles_of);
  std::ranges::sort(sorted);
  std::ranges::reverse(observations);
  const Cycles threshold = std::max(sorted[max_observations / 2], sorted.front() + 1);
  std::ranges::stable_partition(observations, [&](const Observation& seen) { return cycles_of(seen) < threshold; });
  observations.resize(max_observations);
  return observations;
}

// A failure counts as a little worse than the worst. The best is at zero.
Vector targets_of(const std::vector<Observation>& observations) {
  double best = std::numeric_limits<double>::max();
  double worst = 1;
  for (const Observation& seen : observations) {
    if (!seen.cycles) continue;
    best = std::clamp<double>(*seen.cycles, 1, best);
    worst = std::max<double>(worst, *seen.cycles);
  }
  Vector targets(observations.size());
  for (Index i = 0; i < targets.size(); ++i) {
    const std::optional<Cycles>& cycles = observations[i].cycles;
    targets[i] = warped(cycles ? static_cast<double>(*cycles) : 1.1 * worst, best);
  }
  return targets;
}

}  // namespace

std::vector<std::size_t> most_promising(const std::vector<Observation>& observations,
                                        const std::vector<const Prospect*>& candidates, std::size_t count) {
  const std::vector<Observation> kept = most_telling(observations);
  std::vector<const Prospect*> points;
  points.reserve(kept.size() + candidates.size());
  for (const Observation& seen : kept) points.push_back(seen.prospect);
  points.insert(points.end(), candidates.begin(), candidates.end());
  const Features features(points);
  const GaussianProcess process(features, targets_of(kept) - features.trend().head(std::ssize(kept)));

  const Index first = std::ssize(kept);
  const Index total = std::ssize(candidates);
  Matrix projections = process.projections(total);
  const Vector means = features.trend().tail(total) + projections.transpose() * process.projected_targets();
  std::vector<std::size_t> picks;
  while (picks.size() < std::min(count, candidates.size())) {
    const auto variance = [&](Index j) {
      return std::max(process.covariance(first + j, first + j) - projections.col(j).squaredNorm(), 1e-9);
    };
    Vector gains(total);
    for (Index j = 0; j < total; ++j) gains[j] = expected_gain(-means[j], std::sqrt(process.amplitude() * variance(j)));
    for (const std::size_t taken : picks) gains[taken] = -1;
    const Index pick = std::max_element(gains.begin(), gains.end()) - gains.begin();
    picks.push_back(pick);

    // The pick will soon be known, so its neighbours have less left to teach.
    Vector row = -(projections.transpose() * projections.col(pick));
    for (Index j = 0; j < total; ++j) row[j] += process.covariance(first + pick, first + j);
    row /= std::sqrt(variance(pick) + noise);
    projections.conservativeResize(projections.rows() + 1, Eigen::NoChange);
    projections.row(projections.rows() - 1) = row;
  }
  return picks;
}

}  // namespace npusim
