#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "study/summary.h"

namespace npusim {

// One launch as a file spells it: a row of measurements, or a case of a baseline.
struct Workload {
  std::string place;   // "file:line"
  std::string config;  // as load_machine() takes it
  std::string kernel;  // empty if `case_file` is not
  std::filesystem::path case_file;
  std::optional<DType> dtype;
  Assignments params;
  Assignments tiling;
  L2State l2 = L2State::Cold;
  std::string fault;              // why its file's text cannot be read, if it cannot
  std::filesystem::path program;  // in place of both `kernel` and `case_file`
  std::vector<std::string> arguments;
  Assignments defines;

  std::string kernel_name() const {
    return kernel.empty() ? (program.empty() ? case_file : program).stem().string() : kernel;
  }
};

// A config named in a file is looked for beside that file, then as --config would.
std::string locate_config(const std::string& name, const std::filesystem::path& folder);

// Each throws an InputError that names its second argument.
DType dtype_named(std::string_view text, const std::string& what);
DType dtype_at(std::string_view text, const std::string& place);
L2State l2_state_at(std::string_view text, const std::string& place);

// What the command line changes about every workload's chip.
struct ConfigChanges {
  std::optional<std::string> config;   // replaces the workload's own
  std::vector<std::string> overrides;  // as --set takes them
};

// Loads each config, and compiles each case file, once.
class WorkloadLoader {
 public:
  explicit WorkloadLoader(ConfigChanges changes) : changes_(std::move(changes)) {}

  void add_overrides(const std::vector<std::string>& overrides);
  const Machine& machine(const Workload& workload);
  // Call it before forking workers, so that they share the work. Returns why the workload cannot run, if it cannot;
  // only a fault of the command line is thrown.
  std::string prepare(const Workload& workload);
  RunSummary simulate(const Workload& workload);
  // Throws InputError.
  RunRequest request(const Workload& workload);

 private:
  using CaseKey = std::tuple<std::filesystem::path, Assignments, Generation>;

  std::shared_ptr<const Kernel> kernel(const Workload& workload);

  ConfigChanges changes_;
  std::map<CaseKey, std::string> case_faults_;
  std::map<std::string, Machine> machines_;
  std::map<CaseKey, std::shared_ptr<const Kernel>> cases_;
};

}  // namespace npusim
