#pragma once

// The options that several subcommands share.

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "sim/config/config.h"
#include "study/run.h"

namespace npusim::cli {

// --config and --set.
struct MachineOptions {
  std::string config;  // empty unless given
  std::vector<std::string> overrides;

  void declare(Options& options);
  Machine load() const;
};

// --kernel or --case, --params, --dtype, --tiling and --l2.
struct KernelOptions {
  std::string kernel;
  std::string case_file;
  std::vector<std::string> defines;
  std::vector<std::string> params;
  std::string dtype;
  std::vector<std::string> tiling;
  std::string l2 = "cold";

  void declare(Options& options);
  RunRequest request(Generation generation) const;  // compiles a case file's source
};

// --jobs, by default one for each processor.
void declare_jobs(Options& options, std::int64_t& jobs);

}  // namespace npusim::cli
