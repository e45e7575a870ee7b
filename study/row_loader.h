#pragma once

#include "study/measurements.h"

namespace npusim {

// As WorkloadLoader, for rows of measurements, which may be programs too.
class RowLoader {
 public:
  explicit RowLoader(ConfigChanges changes) : workloads_(std::move(changes)) {}

  void add_overrides(const std::vector<std::string>& overrides) { workloads_.add_overrides(overrides); }
  const Machine& machine(const Measurement& row) { return workloads_.machine(row.workload); }
  // Call it before forking workers. Returns why the row cannot run, if it cannot.
  std::string prepare(const Measurement& row);
  // Call it in a worker.
  RunSummary simulate(const Measurement& row);

 private:
  struct Build {
    std::filesystem::path executable;
    std::string fault;
  };

  const Build& build(const Measurement& row);

  WorkloadLoader workloads_;
  std::map<std::vector<std::string>, Build> builds_;
};

}  // namespace npusim
