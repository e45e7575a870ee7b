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

Assignments KernelOptions::macros() const {
  if (!kernel.empty() && !defines.empty()) throw InputError("--define needs --case; a built-in kernel has no macros");
  Assignments values;
  for (const std::string& text : defines) {
    const std::size_t equals = text.find('=');
    const std::string name = text.substr(0, equals);
    std::erase_if(values, [&](const auto& earlier) { return earlier.first == name; });
    values.emplace_back(name, equals == text.npos ? "1" : text.substr(equals + 1));
  }
  return values;
}

RunRequest KernelOptions::settings(L2State usual) const {
  RunRequest request;
  if (!dtype.empty()) request.dtype = dtype_named(dtype, "--dtype");
  request.params = parse_assignments(joined(params, ","), "--params");
  request.tiling = parse_assignments(joined(tiling, ","), "--tiling");
  request.l2 = l2.empty() ? usual : l2_state_at(l2, "--l2");
  return request;
}

RunRequest KernelOptions::request(Generation generation) const {
  if (kernel.empty() == case_file.empty())
    throw InputError(kernel.empty() ? "give --kernel NAME or --case FILE; `npusim list` names the kernels"
                                    : "give either --kernel or --case, not both");
  RunRequest request = settings(L2State::Cold);
  const CaseOverrides overrides{request.params, macros(), generation};
  request.kernel = kernel.empty() ? load_case(case_file, overrides) : find_kernel(kernel);
  return request;
}

void ProgramOptions::declare(Options& options) {
  options.text("--program", "FILE", program, "A whole program, as `exec` takes it. Its own arguments follow --");
  options.trailing_words(arguments);
}

std::optional<ProgramCall> ProgramOptions::call(const KernelOptions& rest) const {
  if (program.empty() && !arguments.empty()) throw InputError("the words after -- are a program's; give --program");
  if (program.empty()) return std::nullopt;
  if (!rest.kernel.empty() || !rest.case_file.empty())
    throw InputError(
        fmt::format("{} is taken for a program; give that, --kernel or --case, but only one", in_quotes(program)));
  if (matches_any({"*.yaml", "*.yml"}, program))
    throw InputError(fmt::format("{0} is no program; write --case {0}", program));
  if (!rest.params.empty()) throw InputError("a program has no --params; give it arguments after --, or --define");
  return ProgramCall{program, arguments, rest.macros()};
}

void declare_jobs(Options& options, std::int64_t& jobs) {
  jobs = default_workers();
  options.integer("--jobs", jobs, 1, max_workers, "Worker processes (default one for each processor)");
}

}  // namespace npusim::cli
