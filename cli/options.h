#pragma once

// The options that several subcommands share.

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "sim/config/config.h"
#include "study/program.h"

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
  std::string l2;  // empty unless given

  void declare(Options& options);
  Assignments macros() const;
  // With no kernel yet.
  RunRequest settings(L2State usual) const;
  RunRequest request(Generation generation) const;  // compiles a case file's source
};

// A whole program, in place of --kernel and --case.
struct ProgramOptions {
  std::string program;
  std::vector<std::string> arguments;

  void declare(Options& options);
  // Unset if no program is given. Throws InputError if `rest` does not suit that.
  std::optional<ProgramCall> call(const KernelOptions& rest) const;
};

// --jobs, by default one for each processor.
void declare_jobs(Options& options, std::int64_t& jobs);

}  // namespace npusim::cli
