#pragma once

#include <set>

#include "flow/simulate.h"
#include "graph/mapping/operators.h"
#include "graph/onnx/model_file.h"

namespace npusim::flow {

// A node's kernel broke a rule of the hardware, or hung.
class KernelFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Service times, from simulating each kernel, model or case on the tensors that reach it.
class Services {
 public:
  // Opens all that the graph names, so that a bad name or file is found even if no message reaches it.
  Services(const Graph& graph, mapping::LaunchCache& cache);

  // Throws InputError or KernelFailure.
  Service serve(const Work& work, const std::vector<TensorType>& inputs);

  const std::set<std::string>& warnings() const { return warnings_; }

 private:
  struct Mapped {
    std::vector<TensorType> outputs;
    std::int64_t runs = 1;  // a case or model of fixed size takes a larger batch in turns
  };

  void open(const Work& work);
  Mapped map_case(const Work& work, const std::vector<TensorType>& inputs, mapping::Operators& operators);
  Mapped map_model(const Work& work, const std::vector<TensorType>& inputs, mapping::Operators& operators);

  mapping::LaunchCache& cache_;
  std::map<std::string, std::shared_ptr<const Kernel>> cases_;
  std::map<std::string, model::ModelFile> models_;
  std::set<std::string> warnings_;
};

// The work's own, with each "$N" replaced by the length of that axis of `input`.
Assignments params_for(const Work& work, const TensorType& input);
// Launches the work's kernel. Parameters that the work leaves out come from the shapes of the inputs.
std::vector<TensorType> map_kernel(const Work& work, const std::vector<TensorType>& inputs,
                                   mapping::Operators& operators);

}  // namespace npusim::flow
