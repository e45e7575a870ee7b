#pragma once

// A whole program, as something that a study runs under many settings.

#include "cases/source_scan.h"
#include "cases/user_code.h"
#include "study/run.h"

namespace npusim {

struct ProgramCall {
  std::string program;  // a source or an executable
  std::vector<std::string> arguments;
  Assignments defines;  // macros, and what {NAME} stands for in the arguments

  auto operator<=>(const ProgramCall&) const = default;
};

// A source is compiled through the cache. Each of `defines` is as -D takes it. Throws InputError.
std::string executable_of(const std::string& program, const std::vector<std::string>& defines, const Machine& machine);

// Its tiling keys are a source's macros, the names in braces in its arguments, and `blocks` or `KERNEL.blocks`, which
// replace the counts that its launches ask for. Its host code makes the launches, so its plan has only a tiling.
class Program : public UserCode {
 public:
  // `named` are the keys that will be given, each with a value for the case that it has none. Throws InputError.
  Program(ProgramCall call, const Assignments& named);

  const KernelInfo& info() const override { return info_; }
  Plan plan(const Problem& problem, Settings tiling) const override;
  // Runs the program once, to learn its kernels.
  TilingSpace tiling_space(const Problem& problem) const override;
  std::vector<KeySpec> tiling_keys_for(const Problem& problem) const override;
  Assignments compiled_keys(const Problem& /*problem*/) const override { return macros_; }
  std::set<std::filesystem::path> sources(const Problem& /*problem*/) const override { return scan_.files; }
  bool has_reference(const Problem& /*problem*/) const override { return false; }

  // Its outputs are all that it copies to the host, of the request's type or else as bytes. It has no standard streams.
  RunResult run(const Machine& machine, const RunRequest& request) const;
  // How to make it run so without `tune`.
  std::string recipe(const Settings& tiling) const;

 private:
  void add_key(const std::string& name, const std::string& value, bool is_placeholder);
  std::vector<std::string> defines(const Settings& tiling) const;
  const std::string& executable(const Machine& machine, const Settings& tiling) const;
  std::vector<std::string> arguments(const Settings& tiling) const;
  RunResult execute(const Machine& machine, const Settings& tiling, const RunRequest& request) const;

  ProgramCall call_;
  cases::SourceScan scan_;
  KernelInfo info_;
  Assignments macros_;
  Assignments placeholders_;
  mutable std::map<std::pair<Generation, std::vector<std::string>>, std::string> executables_;
  mutable std::optional<TilingSpace> block_axes_;
};

// As run(), but the request's kernel may be a Program.
RunResult run_any(const Machine& machine, const RunRequest& request);

}  // namespace npusim
