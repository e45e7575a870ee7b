#pragma once

// What all of an operator's host functions can ask. An "IR index" counts the parameters of its definition. A plain
// index counts the tensors of this call, so an optional input that is left out shifts those after it.

#include <exe_graph/runtime/runtime_attrs.h>
#include <exe_graph/runtime/tensor.h>

#include <string>

namespace gert {

// The tensors of one parameter.
class AnchorInstanceInfo {
 public:
  AnchorInstanceInfo(std::size_t start, std::size_t count) : start_(start), count_(count) {}

  std::size_t GetInstanceStart() const { return start_; }
  std::size_t GetInstanceNum() const { return count_; }

 private:
  std::size_t start_;
  std::size_t count_;
};

// A call's inputs, or its outputs. Each lookup gives null if there is no such thing.
struct TensorRow {
  std::vector<Tensor> tensors;
  std::vector<AnchorInstanceInfo> parameters;

  Tensor* at(std::size_t index) { return index < tensors.size() ? &tensors[index] : nullptr; }
  const AnchorInstanceInfo* parameter(std::size_t ir_index) const {
    return ir_index < parameters.size() ? &parameters[ir_index] : nullptr;
  }
  Tensor* of(std::size_t ir_index, std::size_t member) {
    const AnchorInstanceInfo* info = parameter(ir_index);
    return info != nullptr && member < info->GetInstanceNum() ? at(info->GetInstanceStart() + member) : nullptr;
  }
};

class ComputeNodeInfo {
 public:
  const char* GetNodeType() const { return type.c_str(); }
  const char* GetNodeName() const { return type.c_str(); }
  std::size_t GetInputsNum() const { return inputs.tensors.size(); }
  std::size_t GetOutputsNum() const { return outputs.tensors.size(); }
  std::size_t GetIrInputsNum() const { return inputs.parameters.size(); }
  std::size_t GetIrOutputsNum() const { return outputs.parameters.size(); }
  const AnchorInstanceInfo* GetInputInstanceInfo(std::size_t ir_index) const { return inputs.parameter(ir_index); }
  const AnchorInstanceInfo* GetOutputInstanceInfo(std::size_t ir_index) const { return outputs.parameter(ir_index); }
  const CompileTimeTensorDesc* GetInputTdInfo(std::size_t index) const { return inputs.at(index); }
  const CompileTimeTensorDesc* GetOutputTdInfo(std::size_t index) const { return outputs.at(index); }
  const RuntimeAttrs* GetAttrs() const { return &attrs; }

  std::string type;
  mutable TensorRow inputs;
  mutable TensorRow outputs;
  RuntimeAttrs attrs;
};

// Get<prefix>Input<what> for the four ways to name an input. `view` makes the result from a Tensor*.
#define NPUSIM_INPUT_GETTERS(what, view)                                                                 \
  auto GetInput##what(std::size_t index) const { return view(node_->inputs.at(index)); }                 \
  auto GetDynamicInput##what(std::size_t ir_index, std::size_t member) const {                           \
    return view(node_->inputs.of(ir_index, member));                                                     \
  }                                                                                                      \
  auto GetOptionalInput##what(std::size_t ir_index) const { return GetDynamicInput##what(ir_index, 0); } \
  auto GetRequiredInput##what(std::size_t ir_index) const { return GetDynamicInput##what(ir_index, 0); }

class KernelContext {};

class ExtendedKernelContext : public KernelContext {
 public:
  explicit ExtendedKernelContext(const ComputeNodeInfo& node) : node_(&node) {}

  const ComputeNodeInfo* GetComputeNodeInfo() const { return node_; }
  const char* GetNodeType() const { return node_->GetNodeType(); }
  const char* GetNodeName() const { return node_->GetNodeName(); }
  const RuntimeAttrs* GetAttrs() const { return node_->GetAttrs(); }
  std::size_t GetComputeNodeInputNum() const { return node_->GetInputsNum(); }
  std::size_t GetComputeNodeOutputNum() const { return node_->GetOutputsNum(); }
  const AnchorInstanceInfo* GetIrInputInstanceInfo(std::size_t index) const { return node_->inputs.parameter(index); }
  const AnchorInstanceInfo* GetIrOutputInstanceInfo(std::size_t index) const { return node_->outputs.parameter(index); }

  NPUSIM_INPUT_GETTERS(Desc, static_cast<const CompileTimeTensorDesc*>)
  NPUSIM_INPUT_GETTERS(Tensor, static_cast<const Tensor*>)
  const CompileTimeTensorDesc* GetOutputDesc(std::size_t index) const { return node_->outputs.at(index); }

 protected:
  const ComputeNodeInfo* node_;
};

}  // namespace gert
