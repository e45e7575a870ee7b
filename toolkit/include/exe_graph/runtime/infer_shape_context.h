#pragma once

// The contexts in which an operator infers the shapes and types of its outputs.

#include <exe_graph/runtime/extended_kernel_context.h>

#include <set>

namespace gert {

class InferShapeContext : public ExtendedKernelContext {
  static const Shape* shape_of(const Tensor* tensor) { return tensor != nullptr ? &tensor->GetOriginShape() : nullptr; }

 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  NPUSIM_INPUT_GETTERS(Shape, shape_of)
  Shape* GetOutputShape(std::size_t index) const {
    Tensor* tensor = node_->outputs.at(index);
    visited_outputs.insert(index);
    return tensor != nullptr ? &tensor->MutableOriginShape() : nullptr;
  }

  mutable std::set<std::size_t> visited_outputs;  // the others have no shape, as opposed to a scalar's
};

class InferDataTypeContext : public ExtendedKernelContext {
  static ge::DataType type_of(const Tensor* tensor) {
    return tensor != nullptr ? tensor->GetDataType() : ge::DT_UNDEFINED;
  }

 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  NPUSIM_INPUT_GETTERS(DataType, type_of)
  ge::DataType GetOutputDataType(std::size_t index) const { return type_of(node_->outputs.at(index)); }
  ge::graphStatus SetOutputDataType(std::size_t index, ge::DataType type) {
    Tensor* tensor = node_->outputs.at(index);
    if (tensor != nullptr) tensor->SetDataType(type);
    return tensor != nullptr ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
  }
};

// Shapes are known here, so functions that take this context compile and are never called.
class InferShapeRangeContext : public ExtendedKernelContext {
 public:
  const ShapeRange* GetInputShapeRange(std::size_t /*index*/) const { return nullptr; }
  const ShapeRange* GetOptionalInputShapeRange(std::size_t /*ir_index*/) const { return nullptr; }
  const ShapeRange* GetRequiredInputShapeRange(std::size_t /*ir_index*/) const { return nullptr; }
  const ShapeRange* GetDynamicInputShapeRange(std::size_t /*ir_index*/, std::size_t /*member*/) const {
    return nullptr;
  }
  ShapeRange* GetOutputShapeRange(std::size_t /*index*/) { return nullptr; }
};

}  // namespace gert
