#include "study/row_loader.h"

#include "base/error.h"

namespace npusim {

const RowLoader::Build& RowLoader::build(const Measurement& row) {
  const ProgramLaunch& launch = row.program.value();
  std::vector<std::string> key = launch.defines;
  key.insert(key.end(), {launch.program, launch.folder, row.workload.config});
  const auto [known, is_new] = builds_.try_emplace(key);
  try {
    if (is_new) known->second.executable = executable_of(launch, machine(row));
  } catch (const InputError& error) {
    known->second.fault = error.what();
  }
  return known->second;
}

std::string RowLoader::prepare(const Measurement& row) {
  return row.program && row.workload.fault.empty() ? build(row).fault : workloads_.prepare(row.workload);
}

RunSummary RowLoader::simulate(const Measurement& row) {
  if (const std::string fault = prepare(row); !fault.empty())
    return {.status = RunSummary::Status::Refused, .failure = fault.substr(0, longest_failure)};
  if (!row.program) return workloads_.simulate(row.workload);
  return time_launch(machine(row), build(row).executable, *row.program, row.workload.l2);
}

}  // namespace npusim
