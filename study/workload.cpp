#include "study/workload.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "cases/case.h"
#include "sim/config/config.h"
#include "study/program.h"

namespace npusim {

std::string locate_config(const std::string& name, const std::filesystem::path& folder) {
  std::error_code unreadable;
  return is_regular_file(folder / name, unreadable) ? (folder / name).string() : name;
}

DType dtype_named(std::string_view text, const std::string& what) {
  if (const auto dtype = parse_dtype(text)) return *dtype;
  throw InputError(
      fmt::format("{} is {}; {}", what, in_quotes(text), suggestion(text, {dtype_names.begin(), dtype_names.end()})));
}

DType dtype_at(std::string_view text, const std::string& place) { return dtype_named(text, place + ": 'dtype'"); }

L2State l2_state_at(std::string_view text, const std::string& place) {
  const std::string word = lower_case(trimmed(text));
  if (word == "cold") return L2State::Cold;
  if (word == "warm") return L2State::Warm;
  throw InputError(fmt::format("{}: 'l2' is {}; expected cold or warm", place, in_quotes(text)));
}

void WorkloadLoader::add_overrides(const std::vector<std::string>& overrides) {
  changes_.overrides.insert(changes_.overrides.end(), overrides.begin(), overrides.end());
  machines_.clear();
}

const Machine& WorkloadLoader::machine(const Workload& workload) {
  const std::string name = changes_.config.value_or(workload.config);
  if (!machines_.contains(name)) machines_[name] = load_machine(name, changes_.overrides);
  return machines_.at(name);
}

std::shared_ptr<const Kernel> WorkloadLoader::kernel(const Workload& workload) {
  if (!workload.kernel.empty()) return find_kernel(workload.kernel);
  if (!workload.program.empty()) {
    return std::make_shared<Program>(ProgramCall{workload.program, workload.arguments, workload.defines},
                                     workload.tiling);
  }
  const Generation generation = machine(workload).generation;
  const CaseKey key{workload.case_file, workload.defines, generation};
  if (case_faults_.contains(key)) throw InputError(case_faults_.at(key));
  try {
    if (!cases_.contains(key)) cases_[key] = load_case(workload.case_file, {{}, workload.defines, generation});
  } catch (const InputError& error) {
    case_faults_[key] = error.what();
    throw;
  }
  return cases_.at(key);
}

std::string WorkloadLoader::prepare(const Workload& workload) {
  if (!workload.fault.empty()) return workload.fault;
  const auto fault_of = [](const auto& step) -> std::string {
    try {
      step();
      return "";
    } catch (const InputError& error) {
      return error.what();
    }
  };
  if (!changes_.config && !machines_.contains(workload.config)) {
    if (std::string fault = fault_of([&] { load_machine(workload.config); }); !fault.empty()) return fault;
  }
  machine(workload);
  return fault_of([&] { kernel(workload); });
}

RunRequest WorkloadLoader::request(const Workload& workload) {
  if (const std::string fault = prepare(workload); !fault.empty()) throw InputError(fault);
  return {kernel(workload), workload.dtype, workload.params, workload.tiling, workload.l2};
}

RunSummary WorkloadLoader::simulate(const Workload& workload) {
  if (std::string fault = prepare(workload); !fault.empty())
    return {.status = RunSummary::Status::Refused, .failure = fault.substr(0, longest_failure)};
  return summarize_run(machine(workload), request(workload));
}

}  // namespace npusim
