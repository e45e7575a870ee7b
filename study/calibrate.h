#pragma once

#include "study/validate.h"

namespace npusim {

struct CalibrationRequest {
  std::vector<std::string> keys;  // "key", or "key=low:high" to narrow its bounds
  ConfigChanges changes;
  double holdout = 0.25;  // the share of rows that the fit does not see
  std::int64_t seed = 0;
  // Either takes the place of `holdout`.
  std::vector<std::string> left_out_sources;  // shell patterns
  bool leaves_out_each_source = false;        // fit all rows, and again without each source in turn
  std::vector<std::string> pipes;             // of measured_pipe_names: their busy times are fitted too
  std::int64_t max_rounds = 8;
  // Told the values, as --set takes them, at the start and each time that they improve.
  std::function<void(const std::vector<std::string>& values, double loss)> improved = [](const auto&, double) {};
};

struct FittedKey {
  std::string key;
  double before = 0;
  double after = 0;
  double min = 0;
  double max = 0;
  bool has_effect = false;  // on any fitted row
};

struct BeforeAndAfter {
  Validation before;
  Validation after;
};

struct Calibration {
  std::vector<std::string> overrides;  // the request's, which the fit took as given
  std::vector<FittedKey> keys;
  BeforeAndAfter fitted;
  BeforeAndAfter held_out;  // with each source left out in turn, all rows, each by the fit that did not see it
  bool holds_out_sources = false;
  std::map<std::string, std::vector<double>> values_without;  // the keys' values, by the source that was left out
  int rounds = 0;
  bool converged = false;
  std::int64_t simulations = 0;
  std::vector<std::string> left_out;  // rows that cannot run, each with its place and the reason
};

// Fits one value of each key for all the rows' chips. Throws InputError, also if no row is left to fit.
Calibration calibrate(const std::vector<Measurement>& rows, const CalibrationRequest& request,
                      const Parallelism& parallelism);

struct CalibratedConfig {
  std::filesystem::path path;
  std::string extends;
};

// The configs to write: `output` if the rows have one chip, else one for each, with its name after the stem.
std::vector<CalibratedConfig> calibrated_configs(const std::vector<Measurement>& rows, const ConfigChanges& changes,
                                                 const std::filesystem::path& output);
std::string config_text(const Calibration& calibration, const CalibratedConfig& config);

}  // namespace npusim
