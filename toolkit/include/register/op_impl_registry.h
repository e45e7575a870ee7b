#pragma once

// Registers an operator's host functions under its type, apart from its definition.

#include <exe_graph/runtime/infer_shape_context.h>
#include <exe_graph/runtime/tiling_context.h>
#include <graph/operator.h>
#include <npusim/attribute.h>

#include <map>

namespace gert {

enum class TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

class OpExecuteContext;

struct OpImplFunctions {
  // Of all operators, by type.
  static std::map<std::string, OpImplFunctions>& all();

  ge::graphStatus (*infer_shape)(InferShapeContext*) = nullptr;
  ge::graphStatus (*infer_datatype)(InferDataTypeContext*) = nullptr;
  ge::graphStatus (*tiling)(TilingContext*) = nullptr;
  ge::graphStatus (*tiling_parse)(TilingParseContext*) = nullptr;
  void* (*compile_info_creator)() = nullptr;
  std::set<std::int32_t> inputs_read;  // by IR index
  std::vector<npusim_operator::Attribute> private_attrs;
};

class OpImplRegisterV2 {
 public:
  using InferShapeKernelFunc = ge::graphStatus (*)(InferShapeContext*);
  using InferShapeRangeKernelFunc = ge::graphStatus (*)(InferShapeRangeContext*);
  using InferDataTypeKernelFunc = ge::graphStatus (*)(InferDataTypeContext*);
  using TilingKernelFunc = ge::graphStatus (*)(TilingContext*);
  using TilingParseFunc = ge::graphStatus (*)(TilingParseContext*);
  using Indices = std::initializer_list<std::int32_t>;

  explicit OpImplRegisterV2(const char* type) : functions_(&OpImplFunctions::all()[type]) {}

  OpImplRegisterV2& InferShape(InferShapeKernelFunc function) { return set(functions_->infer_shape, function); }
  OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function) {
    return set(functions_->infer_datatype, function);
  }
  OpImplRegisterV2& InferOutDataTypeSameWithFirstInput() {
    return InferDataType([](InferDataTypeContext* context) {
      for (std::size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
        context->SetOutputDataType(i, context->GetInputDataType(0));
      }
      return ge::GRAPH_SUCCESS;
    });
  }
  OpImplRegisterV2& Tiling(TilingKernelFunc function, std::size_t /*most_bytes*/ = 0) {
    return set(functions_->tiling, function);
  }
  template <class CompileInfo>
  OpImplRegisterV2& TilingParse(TilingParseFunc function) {
    functions_->compile_info_creator = []() -> void* { return new CompileInfo(); };
    return set(functions_->tiling_parse, function);
  }

  OpImplRegisterV2& InputsDataDependency(Indices inputs) {
    functions_->inputs_read.insert(inputs);
    return *this;
  }
  OpImplRegisterV2& TilingInputsDataDependency(Indices inputs, std::initializer_list<TilingPlacement> /*where*/ = {}) {
    return InputsDataDependency(inputs);
  }

  template <class Value>
  OpImplRegisterV2& PrivateAttr(const char* name, const Value& value) {
    functions_->private_attrs.emplace_back(npusim_operator::Attribute{name}).set(value);
    return *this;
  }

  // These matter only to the graph engine.
  OpImplRegisterV2& InferShapeRange(InferShapeRangeKernelFunc /*function*/) { return *this; }
  OpImplRegisterV2& OpExecuteFunc(ge::graphStatus (* /*function*/)(OpExecuteContext*)) { return *this; }
  OpImplRegisterV2& GenSimplifiedKey(ge::graphStatus (* /*function*/)(TilingContext*, char*)) { return *this; }
  OpImplRegisterV2& HostInputs(Indices /*inputs*/) { return *this; }
  OpImplRegisterV2& OutputShapeDependOnCompute(Indices /*outputs*/) { return *this; }

 private:
  template <class Function>
  OpImplRegisterV2& set(Function& place, Function function) {
    if (function != nullptr) place = function;
    return *this;
  }

  OpImplFunctions* functions_;
};

using OpImplKernelRegistry = OpImplRegisterV2;

}  // namespace gert

#define NPUSIM_NUMBERED(name, number) name##number
#define NPUSIM_UNIQUE(name, number) NPUSIM_NUMBERED(name, number)
#define IMPL_OP(type)                                                                              \
  [[maybe_unused]] static ::gert::OpImplRegisterV2 NPUSIM_UNIQUE(npusim_functions_, __COUNTER__) = \
      ::gert::OpImplRegisterV2(#type)
#define IMPL_OP_OPTILING(type) IMPL_OP(type)
#define IMPL_OP_INFERSHAPE(type) IMPL_OP(type)
// Tiling on the device's CPU gives the same result as on the host, where it is registered too.
#define DEVICE_IMPL_OP_OPTILING(type) IMPL_OP(type)
