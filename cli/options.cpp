#include "cli/options.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "cases/case.h"
#include "study/workers.h"
#include "study/workload.h"

namespace npusim::cli {

void MachineOptions::declare(Options& options) {
  options.text("--config", "FILE", config,
               fmt::format("The chip: a path, or the name of a shipped config (default {})", default_config));
  options.repeated("--set", "KEY=VALUE", overrides, "Override one config key; repeatable");
}

Machine MachineOptions::load() const { return load_machine(config.empty() ? default_config : config, overrides); }

void KernelOptions::declare(Options& options) {
  options.text("--kernel", "NAME", kernel, "A built-in kernel; `npusim list` names them");
  options.text("--case", "FILE", case_file, "A case file that describes your own Ascend C source or operator");
  options.repeated("--define", "NAME=VALUE", defines, "Set a macro of the case's source; repeatable");
  options.repeated("--params", "K=V,...", params, "The problem; `npusim list KERNEL` gives the keys");
  options.text("--dtype", "TYPE", dtype, "The element type, such as fp16, bf16, fp32 or int8");
  options.repeated("--tiling", "K=V,...", tiling, "The schedule; keys left out are chosen to suit those given");
  options.choice("--l2", {"cold", "warm"}, l2, "L2 empty (default), or as the same launch would leave it");
}

RunRequest KernelOptions::request(Generation generation) const {
  if (kernel.empty() == case_file.empty())
    throw InputError(kernel.empty() ? "give --kernel NAME or --case FILE; `npusim list` names the kernels"
                                    : "give either --kernel or --case, not both");
  RunRequest request;
  if (!dtype.empty()) request.dtype = dtype_named(dtype, "--dtype");
  request.params = parse_assignments(joined(params, ","), "--params");
  request.tiling = parse_assignments(joined(tiling, ","), "--tiling");
  request.l2 = l2 == "warm" ? L2State::Warm : L2State::Cold;
  if (!kernel.empty() && !defines.empty()) throw InputError("--define needs --case; a built-in kernel has no macros");
  CaseOverrides overrides{.params = request.params, .generation = generation};
  for (const std::string& text : defines) {
    const std::size_t equals = text.find('=');
    overrides.defines.emplace_back(text.substr(0, equals), equals == text.npos ? "1" : text.substr(equals + 1));
  }
  request.kernel = kernel.empty() ? load_case(case_file, overrides) : find_kernel(kernel);
  return request;
}

void declare_jobs(Options& options, std::int64_t& jobs) {
  jobs = default_workers();
  options.integer("--jobs", jobs, 1, max_workers, "Worker processes (default one for each processor)");
}

}  // namespace npusim::cli
