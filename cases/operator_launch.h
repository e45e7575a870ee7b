#pragma once

// Turns a case's `operator` into the launch that the operator's own host code asks for.

#include <memory>

#include "cases/shared_tensors.h"
#include "host/operators/build_options.h"
#include "host/operators/operator_host.h"
#include "kernels/kernel.h"

namespace npusim::cases {

class Operator {
 public:
  // Compiles its host code, unless the cache has it. Both throw InputError.
  Operator(const YamlNode& launch, const std::filesystem::path& case_folder, const Assignments& defines,
           Generation generation);
  // `launch` has the problem's params in place, but for its `attrs`.
  CaseFile launch(const YamlNode& launch, const Problem& problem, SharedTensors& tensors) const;

  const operators::Definition& definition() const { return host_->definition(); }
  const std::string& entry() const { return kernel_.entry; }
  // It changes with the operator's own sources.
  std::string identity() const;

 private:
  std::string kernel_sources() const;  // those beside the entry's, as one text

  std::unique_ptr<operators::OperatorHost> host_;
  operators::KernelSource kernel_;
  std::vector<std::filesystem::path> kernel_includes_;
  std::string flat_tree_;
  operators::BuildOptions options_;
};

}  // namespace npusim::cases
