#include "base/text.h"
#include "cli/graph_options.h"
#include "report/run_text.h"

namespace npusim::cli {
namespace {

class OnnxCommand : public Command {
 public:
  std::string summary() const override { return "Simulate an ONNX model, node by node"; }

  void declare(Options& options) override {
    options.required("MODEL.onnx", "MODEL.onnx", path_, "The model");
    options.heading("The model");
    options.repeated("--dim", "NAME=N", dims_, "Bind a symbolic size");
    options.repeated("--value", "INPUT=N+N", values_, "Fix an input that gives an axis or a shape");
    options.flag("--skip-unsupported", request_.import.skip_unsupported, "Time the rest, and state what is missing");
    options.choice("--l2", {"cold", "warm"}, l2_, "L2 empty at the start, or as a run of the model leaves it");
    declare_bindings(options, bindings_);
    options.heading("Data");
    options.text("--data", "DIR", data_, "A test_data_set_N: compute the outputs on the chip, and compare them");
    options.real("--rtol", relative_, 0, 1e9, "The error allowed, as a share of the expected value");
    options.real("--atol", absolute_, 0, 1e300, "The error allowed beyond that");
    graph_.declare_chip(options);
    graph_.declare_views(options);
    declare_rows(options, rows_);
  }

  ExitStatus run() override {
    if (data_.empty() && (relative_ >= 0 || absolute_ >= 0))
      throw InputError("--rtol and --atol need --data, without which no output is compared");
    request_.path = path_;
    request_.data = data_;
    request_.import.dims = parse_assignments(joined(dims_, ","), "--dim");
    request_.import.values = parse_assignments(joined(values_, ","), "--value");
    request_.l2 = l2_ == "warm" ? L2State::Warm : L2State::Cold;
    if (relative_ >= 0) request_.relative_tolerance = relative_;
    if (absolute_ >= 0) request_.absolute_tolerance = absolute_;
    mapping::LaunchCache& cache = graph_.start();

    request_.import.bindings = rules::Bindings(bindings_, cache.machine().generation);
    const model::ModelRun run = model::run_model(request_, cache);

    graph_.write(model_views(cache.machine(), run, rows_));
    print_all("note", run.import.notes);
    const std::string failure = mapping::failure_of(run.steps);
    if (!failure.empty()) print_all("error", {failure});
    if (!run.diagnostics.empty()) print_message(diagnostics_text(run.diagnostics));
    return failure.empty() && !has_error(run.diagnostics) ? ExitStatus::Success : ExitStatus::Failure;
  }

 private:
  model::ModelRequest request_;
  std::string path_;
  std::string data_;
  std::vector<std::string> dims_;
  std::vector<std::string> values_;
  std::vector<std::string> bindings_;
  std::string l2_ = "cold";
  double relative_ = -1;
  double absolute_ = -1;
  std::int64_t rows_ = 50;
  GraphOptions graph_;
};

}  // namespace

std::unique_ptr<Command> make_onnx_command() { return std::make_unique<OnnxCommand>(); }

}  // namespace npusim::cli
