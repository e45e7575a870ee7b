#pragma once

// An operator's host code, compiled once and run in a process of its own for each question.

#include "host/operators/host_build.h"
#include "host/operators/messages.h"

namespace npusim::operators {

class OperatorHost {
 public:
  // `type` may be empty if the folder defines one. `patience` is a case's timeout_s. All members throw InputError.
  OperatorHost(Folder folder, const std::string& type, const compiler::Words& preprocessor_options, double patience);
  OperatorHost(const OperatorHost&) = delete;
  OperatorHost& operator=(const OperatorHost&) = delete;

  const Folder& folder() const { return folder_; }
  const Definition& definition() const { return definition_; }
  // It changes with the code.
  std::string identity() const { return program_.path.parent_path().filename(); }

  // The call's outputs, with what the operator infers of them.
  CallTensors infer_types(Call call) const;
  CallTensors infer_shapes(Call call) const;
  Tiling tile(Call call) const;

 private:
  void describe(const std::string& type);
  Reply ask(Call call, Call::Task task) const;
  std::string explain(const Crash& crash) const;

  Folder folder_;
  double patience_;
  HostProgram program_;
  Definition definition_;
  std::string inference_errors_;
};

}  // namespace npusim::operators
