#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/output.h"
#include "report/catalogue.h"

namespace npusim::cli {
namespace {

class ListCommand : public Command {
 public:
  std::string summary() const override {
    return "List kernels and configs, or one kernel's parameters and tiling keys";
  }

  void declare(Options& options) override {
    options.text("KERNEL", "", kernel_, "A kernel to describe");
    output_.declare(options);
  }

  ExitStatus run() override {
    output_.open();
    if (kernel_.empty()) {
      output_.print(catalogue_text());
      output_.write(catalogue_json());
    } else {
      const KernelInfo& info = find_kernel(kernel_)->info();
      output_.print(kernel_text(info));
      output_.write(kernel_json(info));
    }
    return ExitStatus::Success;
  }

 private:
  std::string kernel_;
  ResultOutput output_;
};

}  // namespace

std::unique_ptr<Command> make_list_command() { return std::make_unique<ListCommand>(); }

}  // namespace npusim::cli
