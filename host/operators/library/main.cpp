// Answers one call of npusim's. Each has a process to itself, since operators keep the chip's sizes in statics.

#include <register/op_impl_registry.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <list>
#include <sstream>

#include "host/operators/encoding.h"
#include "host/operators/library/library.h"

namespace npusim::operators {
namespace {

std::set<std::string>& met_limits() {
  static std::set<std::string> all;
  return all;
}

// An attribute in the form that RuntimeAttrs points to.
class StoredAttribute {
 public:
  explicit StoredAttribute(const Attribute& attribute) {
    const auto append = [&](auto value) { bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value)); };
    bytes_ = attribute.text;
    for (const float real : attribute.reals) append(real);
    for (const std::int64_t integer : attribute.integers) {
      attribute.type == Attribute::Type::Bool ? append(integer != 0) : append(integer);
    }
    // So that a flag can be read as a wider number, and an empty list has an address.
    bytes_.resize(bytes_.size() + sizeof(std::max_align_t));
    list_ = {bytes_.data(), attribute.integers.size() + attribute.reals.size()};
    char* next = bytes_.data();
    for (const std::int64_t length : attribute.list_lengths) {
      lists_.lists.emplace_back(next, length);
      next += length * sizeof(std::int64_t);
    }
    address_ = std::array<const void*, 3>{bytes_.data(), &list_, &lists_}.at(attribute.depth);
  }
  StoredAttribute(const StoredAttribute&) = delete;
  StoredAttribute& operator=(const StoredAttribute&) = delete;

  const void* address() const { return address_; }

 private:
  std::string bytes_;
  gert::ContinuousVector list_{nullptr, 0};
  gert::ContinuousVectorVector lists_;
  const void* address_;
};

gert::TensorRow row_of(CallTensors& parameters) {
  gert::TensorRow row;
  for (std::vector<CallTensor>& tensors : parameters) {
    row.parameters.emplace_back(row.tensors.size(), tensors.size());
    for (CallTensor& tensor : tensors) {
      gert::StorageShape shape;
      for (const std::int64_t length : tensor.shape) shape.MutableStorageShape().AppendDim(length);
      for (const std::int64_t length : tensor.origin_shape) shape.MutableOriginShape().AppendDim(length);
      const auto format = static_cast<ge::Format>(tensor.format);
      const bool has_data = !tensor.data.empty();
      row.tensors.emplace_back(
          shape, gert::StorageFormat(format == ge::FORMAT_FRACTAL_NZ ? ge::FORMAT_ND : format, format, {}),
          has_data ? gert::kOnHost : gert::kOnDeviceHbm, static_cast<ge::DataType>(tensor.type),
          has_data ? tensor.data.data() : nullptr);
    }
  }
  return row;
}

class Answer {
 public:
  explicit Answer(Call& call)
      : call_(call),
        reply_{.definitions = definitions(call.configs), .outputs = call.outputs},
        functions_(gert::OpImplFunctions::all()[call.type]),
        node_{call.type, row_of(call.inputs), row_of(call.outputs)} {
    for (const Attribute& attribute : call.attributes) {
      node_.attrs.values.push_back(attributes_.emplace_back(attribute).address());
    }
    for (std::vector<CallTensor>& tensors : reply_.outputs) {
      for (CallTensor& tensor : tensors) outputs_.push_back(&tensor);
    }
  }

  const Reply& reply() {
    switch (call_.task) {
      case Call::Task::Describe:
        break;
      case Call::Task::InferTypes:
        infer_types();
        break;
      case Call::Task::InferShapes:
        infer_shapes();
        break;
      case Call::Task::Tile:
        tile();
        break;
    }
    return reply_;
  }

 private:
  // False if there is no such function, too.
  template <class Context>
  bool succeeds(const std::string& name, ge::graphStatus (*function)(Context*), Context& context) {
    try {
      if (function == nullptr) return false;
      if (function(&context) == ge::GRAPH_SUCCESS) return true;
      reply_.failure = "its " + name + " failed";
    } catch (const std::exception& error) {
      reply_.failure = "its " + name + " failed with an exception: " + error.what();
    }
    return false;
  }

  void infer_types() {
    gert::InferDataTypeContext context(node_);
    if (!succeeds("inference of types", functions_.infer_datatype, context)) return;
    for (std::size_t i = 0; i < outputs_.size(); ++i) outputs_[i]->type = context.GetOutputDataType(i);
  }

  void infer_shapes() {
    gert::InferShapeContext context(node_);
    if (!succeeds("inference of shapes", functions_.infer_shape, context)) return;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const gert::Shape& shape = node_.outputs.tensors[i].GetOriginShape();
      outputs_[i]->has_shape = context.visited_outputs.contains(i);
      outputs_[i]->shape.resize(std::min(shape.GetDimNum(), gert::Shape::kMaxDimNum));
      std::copy_n(&shape[0], outputs_[i]->shape.size(), outputs_[i]->shape.begin());
    }
  }

  void tile() {
    void* compile_info = functions_.compile_info_creator != nullptr ? functions_.compile_info_creator() : nullptr;
    gert::TilingParseContext preparation(node_, compile_info);
    succeeds("TilingParse function", functions_.tiling_parse, preparation);
    gert::TilingContext context(node_, compile_info);
    context.is_deterministic = call_.is_deterministic;
    if (!reply_.failure.empty() || !succeeds("tiling function", functions_.tiling, context)) return;

    const gert::TilingData& data = *context.GetRawTilingData();
    if (data.GetDataSize() > data.GetCapacity()) {
      reply_.failure = "its tiling function gave " + std::to_string(data.GetDataSize()) + " B of data; the limit is " +
                       std::to_string(data.GetCapacity()) + " B";
      return;
    }
    const std::size_t workspaces = context.GetWorkspaceNum();
    reply_.tiling = {.blocks = context.GetBlockDim(),
                     .key = context.GetTilingKey(),
                     .workspace_bytes = workspaces > 0 ? *context.GetWorkspaceSizes(workspaces) : 0,
                     .data = {static_cast<const char*>(data.GetData()), data.GetDataSize()},
                     .clears_outputs = context.NeedAtomic(),
                     .limits = met_limits()};
    describe_structs(data.GetData(), reply_.tiling);
  }

  const Call& call_;
  Reply reply_;
  const gert::OpImplFunctions& functions_;
  gert::ComputeNodeInfo node_;
  std::list<StoredAttribute> attributes_;
  std::vector<CallTensor*> outputs_;  // the reply's, in the node's order
};

}  // namespace
}  // namespace npusim::operators

void npusim_state_limit(const char* limit) noexcept { npusim::operators::met_limits().insert(limit); }

// NOLINTNEXTLINE(bugprone-exception-escape): that is a crash of the operator's, which the guard reports
int main(int /*count*/, char** arguments) {
  using namespace npusim::operators;
  std::ostringstream bytes;
  bytes << std::ifstream(arguments[CallFile]).rdbuf();
  Call call = decode<Call>(bytes.str());
  std::memcpy(&platform(), call.platform.data(), std::min(call.platform.size(), sizeof(NpusimPlatform)));
  const std::string reply = encode(Answer(call).reply());
  std::ofstream(arguments[ReplyFile]) << reply;
  // The operator's destructors have nothing more to give.
  std::_Exit(0);
}
