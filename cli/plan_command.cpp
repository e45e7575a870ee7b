#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/options.h"
#include "cli/output.h"
#include "cli/tensor_files.h"
#include "report/plan.h"

namespace npusim::cli {
namespace {

class PlanCommand : public Command {
 public:
  std::string summary() const override { return "Show the tiling, tensors and launches of a run, without simulating"; }

  void declare(Options& options) override {
    kernel_.declare(options);
    machine_.declare(options);
    Options tensor_options;
    tensors_.declare(tensor_options);
    options.add(*std::ranges::find(tensor_options.all(), "--input", &Options::Option::name));
    output_.declare(options);
  }

  ExitStatus run() override {
    const Machine machine = machine_.load();
    output_.open();
    RunRequest request = kernel_.request(machine.generation);
    tensors_.open(machine, request);
    const std::string& kernel = request.kernel->info().name;
    const DType dtype = problem_of(machine, request).dtype;
    const Plan plan = plan_of(machine, request);
    output_.write(plan_json(kernel, dtype, plan));
    output_.print(plan_text(kernel, dtype, plan));
    return ExitStatus::Success;
  }

 private:
  KernelOptions kernel_;
  MachineOptions machine_;
  TensorFiles tensors_;
  ResultOutput output_;
};

}  // namespace

std::unique_ptr<Command> make_plan_command() { return std::make_unique<PlanCommand>(); }

}  // namespace npusim::cli
