#include <fmt/format.h>

#include <list>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/study_options.h"
#include "report/validation.h"
#include "study/row_loader.h"

namespace npusim::cli {
namespace {

class CalibrateCommand : public Command {
 public:
  std::string summary() const override { return "Fit config keys to a table of measurements"; }

  void declare(Options& options) override {
    table_.declare(options);
    options.heading("The fit");
    declare_list(options, "--fit", "KEY,...", request_.keys, "The config keys to fit; KEY=LOW:HIGH narrows its bounds");
    declare_list(options, "--pipes", "PIPE,...", request_.pipes, "Also fit these pipes' busy times, such as mac,mte2");
    options.real("--holdout", request_.holdout, 0, 0.9, "The share of rows kept out of the fit (default 0.25)");
    options.integer("--seed", request_.seed, 0, std::numeric_limits<std::int64_t>::max(), "Chooses the rows kept out");
    declare_list(options, "--leave-out", "SOURCE,...", request_.left_out_sources,
                 "Keep these sources out, and not a share");
    options.flag("--leave-out-each", request_.leaves_out_each_source,
                 "Fit all rows, and judge each source by a fit without it");
    options.integer("--rounds", request_.max_rounds, 1, 1000, "At most this many rounds of the fit (default 8)");
    declare_config_changes(options, request_.changes);
    declare_jobs(options, jobs_);
    options.heading("Results");
    options.text("--output", "FILE.yaml", config_path_,
                 "The fitted config (default calibrated.yaml); with several chips, FILE-CHIP.yaml for each");
    output_.declare(options);
  }

  ExitStatus run() override {
    if (request_.leaves_out_each_source && !request_.left_out_sources.empty())
      throw InputError("give --leave-out or --leave-out-each, not both");
    std::vector<Measurement> rows = table_.load();
    RowLoader loader(request_.changes);
    const std::size_t unloadable = std::erase_if(rows, [&](const Measurement& row) {
      const std::string fault = loader.prepare(row);
      if (!fault.empty()) report_left_out(row.workload.place + ": " + fault);
      return !fault.empty();
    });
    if (rows.empty()) throw InputError("no row is left to fit");
    const std::vector<CalibratedConfig> configs = calibrated_configs(rows, request_.changes, config_path_);
    refuse_to_replace_inputs(config_path_, configs);
    output_.open();
    std::list<OutputFile> files;
    for (const CalibratedConfig& config : configs) {
      refuse_to_replace_inputs(config.path, configs);
      claim_output_path("--output", config.path);
      files.emplace_back(config.path);
    }
    ProgressBar progress("simulating");
    request_.improved = [&](const std::vector<std::string>& values, double loss) {
      progress.clear();
      print_message(fmt::format("loss {:.4f} with {}", loss, joined(values, " ")));
    };
    const Calibration calibration = calibrate(rows, request_, parallelism_of(jobs_, progress));
    progress.clear();

    Json json = calibration_json(calibration);
    std::string text = calibration_text(calibration);
    for (const CalibratedConfig& config : configs) {
      files.front().stream() << config_text(calibration, config);
      files.front().commit();
      files.pop_front();
      json["configs"].push_back({{"file", config.path.string()}, {"extends", config.extends}});
      text += fmt::format("Wrote {}, which extends {}.\n", config.path.string(), config.extends);
    }
    output_.write(json);
    output_.print(text);
    std::ranges::for_each(calibration.left_out, report_left_out);
    return unloadable == 0 && calibration.left_out.empty() ? ExitStatus::Success : ExitStatus::BadInput;
  }

 private:
  static void report_left_out(const std::string& why) {
    print_message("error: " + why + " (the row is left out of the fit)");
  }
  void refuse_to_replace_inputs(const std::filesystem::path& output,
                                const std::vector<CalibratedConfig>& configs) const {
    std::vector<std::string> inputs = {table_.path};
    for (const CalibratedConfig& config : configs) inputs.push_back(config.extends);
    for (const std::string& input : inputs) {
      std::error_code missing;
      if (!std::filesystem::equivalent(input, output, missing)) continue;
      throw InputError(
          fmt::format("the fitted config would replace {}, which it is made from; give another --output", input));
    }
  }

  TableOptions table_;
  CalibrationRequest request_;
  std::int64_t jobs_ = 1;
  std::string config_path_ = "calibrated.yaml";
  ResultOutput output_;
};

}  // namespace

std::unique_ptr<Command> make_calibrate_command() { return std::make_unique<CalibrateCommand>(); }

}  // namespace npusim::cli
