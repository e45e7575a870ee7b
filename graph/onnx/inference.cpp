#include <onnx/shape_inference/implementation.h>

#include <algorithm>
#include <deque>

#include "base/error.h"
#include "graph/onnx/model_file.h"

namespace npusim::model {
namespace {

std::optional<TensorType> type_of(const onnx::TypeProto& proto) {
  const std::optional<DType> dtype = dtype_of(proto.tensor_type().elem_type());
  if (!dtype || !proto.tensor_type().has_shape()) return std::nullopt;
  TensorType type{*dtype, {}};
  for (const auto& dim : proto.tensor_type().shape().dim()) {
    if (!dim.has_dim_value() || dim.dim_value() < 0) return std::nullopt;
    type.shape.push_back(dim.dim_value());
  }
  return type;
}

}  // namespace

void check_against_schema(const Node& node, std::int64_t opset) {
  const auto [oldest, newest] = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at(onnx::ONNX_DOMAIN);
  if (opset < oldest || opset > newest) return;
  try {
    if (const auto* schema = onnx::OpSchemaRegistry::Schema(node.op, static_cast<int>(opset)))
      schema->Verify(*node.proto);
  } catch (const std::runtime_error& error) {
    throw InputError(error.what());
  }
}

// A node at a time, because shapes often depend on values that are worked out between nodes.
std::vector<std::optional<TensorType>> infer_outputs(const Node& node, std::int64_t opset,
                                                     const std::vector<StoredTensor>& inputs) {
  std::vector<std::optional<TensorType>> outputs(node.outputs.size());
  const int version = static_cast<int>(std::clamp<std::int64_t>(opset, 1, std::numeric_limits<int>::max()));
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op, version, node.domain);
  if (schema == nullptr || !schema->has_type_and_shape_inference_function()) return outputs;

  std::deque<onnx::TypeProto> types;
  std::deque<onnx::TensorProto> values;
  std::unordered_map<std::string, onnx::TypeProto*> types_by_name;
  std::unordered_map<std::string, const onnx::TensorProto*> values_by_name;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].type) continue;
    const TensorType& type = *inputs[i].type;
    auto* tensor = (types_by_name[node.inputs[i]] = &types.emplace_back())->mutable_tensor_type();
    tensor->set_elem_type(onnx_type_of(type.dtype));
    onnx::TensorShapeProto* shape = tensor->mutable_shape();
    for (const std::int64_t length : type.shape) shape->add_dim()->set_dim_value(length);
    if (!inputs[i].contents) continue;
    onnx::TensorProto& value = values.emplace_back();
    value.set_data_type(onnx_type_of(type.dtype));
    value.mutable_dims()->Add(type.shape.begin(), type.shape.end());
    value.set_raw_data(inputs[i].contents());
    values_by_name[node.inputs[i]] = &value;
  }

  onnx::NodeProto proto = *node.proto;
  onnx::shape_inference::InferenceContextImpl context(proto, types_by_name, values_by_name, {});
  try {
    schema->Verify(proto);
    schema->GetTypeAndShapeInferenceFunction()(context);
  } catch (const std::runtime_error& error) {
    throw InputError(error.what());
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i] = type_of(*context.getOutputType(i));
  return outputs;
}

}  // namespace npusim::model
