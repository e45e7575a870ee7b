#include "graph/onnx/model_file.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace npusim::model {
namespace {

using onnx::TensorProto;

constexpr std::array<std::pair<int, DType>, 13> onnx_types = {{{TensorProto::FLOAT, DType::Fp32},
                                                               {TensorProto::DOUBLE, DType::Fp32},
                                                               {TensorProto::FLOAT16, DType::Fp16},
                                                               {TensorProto::BFLOAT16, DType::Bf16},
                                                               {TensorProto::BOOL, DType::Bool},
                                                               {TensorProto::INT8, DType::Int8},
                                                               {TensorProto::UINT8, DType::Uint8},
                                                               {TensorProto::INT16, DType::Int16},
                                                               {TensorProto::UINT16, DType::Uint16},
                                                               {TensorProto::INT32, DType::Int32},
                                                               {TensorProto::UINT32, DType::Uint32},
                                                               {TensorProto::INT64, DType::Int64},
                                                               {TensorProto::UINT64, DType::Uint64}}};

// The low `width` bytes of each.
template <class Values>
std::string packed(const Values& values, Bytes width) {
  std::string bytes;
  for (const auto value : values) bytes.append(reinterpret_cast<const char*>(&value), static_cast<std::size_t>(width));
  return bytes;
}

std::string external_bytes(const TensorProto& tensor, const std::filesystem::path& folder, Bytes bytes) {
  std::filesystem::path location;
  std::int64_t offset = 0;
  for (const auto& entry : tensor.external_data()) {
    if (entry.key() == "location") location = std::filesystem::path(entry.value()).lexically_normal();
    if (entry.key() == "offset") offset = parse_integer(entry.value()).value_or(-1);
  }
  if (location.empty() || location.is_absolute() || *location.begin() == "..") {
    throw InputError(
        fmt::format("its data is at {}, which is not within the model's folder", in_quotes(location.string())));
  }
  std::error_code error;
  const auto size = static_cast<Bytes>(std::filesystem::file_size(folder / location, error));
  if (error)
    throw InputError(fmt::format("cannot read its data from {}: {}", (folder / location).string(), error.message()));
  if (offset < 0 || offset > size - bytes) {
    throw InputError(fmt::format("{} has {} B, too few for {} B at offset {}", location.string(), size, bytes, offset));
  }
  std::string contents(static_cast<std::size_t>(bytes), '\0');
  if (!std::ifstream(folder / location, std::ios::binary).seekg(offset).read(contents.data(), bytes)) {
    throw InputError(fmt::format("cannot read its data from {}", (folder / location).string()));
  }
  return contents;
}

std::string stored_bytes(const TensorProto& tensor, Bytes width) {
  if (tensor.has_raw_data()) return tensor.raw_data();
  switch (tensor.data_type()) {
    case TensorProto::FLOAT:
      return packed(tensor.float_data(), width);
    case TensorProto::DOUBLE:
      return packed(tensor.double_data(), width);
    case TensorProto::INT64:
      return packed(tensor.int64_data(), width);
    case TensorProto::UINT32:
    case TensorProto::UINT64:
      return packed(tensor.uint64_data(), width);
    default:
      return packed(tensor.int32_data(), width);
  }
}

std::string contents_of(const TensorProto& tensor, const TensorType& type, const std::filesystem::path& folder) {
  const Bytes width = is_double(tensor.data_type()) ? Bytes{sizeof(double)} : bytes_of(type.dtype);
  const Bytes expected = type.elements() * width;
  std::string bytes = tensor.data_location() == TensorProto::EXTERNAL ? external_bytes(tensor, folder, expected)
                                                                      : stored_bytes(tensor, width);
  if (std::ssize(bytes) != expected) {
    throw InputError(fmt::format("it has {} B of data, but {} needs {} B", bytes.size(), type.text(), expected));
  }
  if (!is_double(tensor.data_type())) return bytes;
  std::vector<double> doubles(static_cast<std::size_t>(type.elements()));
  std::ranges::copy(bytes, reinterpret_cast<char*>(doubles.data()));
  return packed(std::vector<float>(doubles.begin(), doubles.end()), sizeof(float));
}

// `tensor` keeps the message that it is part of alive.
StoredTensor read_tensor(const std::shared_ptr<const TensorProto>& tensor, const std::filesystem::path& file) {
  const std::optional<DType> dtype = dtype_of(tensor->data_type());
  if (!dtype) return {.name = tensor->name()};
  const TensorType type{*dtype, {tensor->dims().begin(), tensor->dims().end()}};
  const std::string place = fmt::format("{}: tensor {}", file.string(), in_quotes(tensor->name()));
  if (std::ranges::any_of(type.shape, [](std::int64_t length) { return length < 0; })) {
    throw InputError(fmt::format("{} has the negative shape {}", place, shape_text(type.shape)));
  }
  const auto contents = [tensor, type, place, folder = file.parent_path()] {
    try {
      return contents_of(*tensor, type, folder);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", place, error.what()));
    }
  };
  return {type, is_double(tensor->data_type()), contents, tensor->name()};
}

Attribute read_attribute(const onnx::AttributeProto& proto, const ModelFile& file) {
  using onnx::AttributeProto;
  const std::string& name = proto.name();
  switch (proto.type()) {
    case AttributeProto::INT:
      return {name, proto.i()};
    case AttributeProto::FLOAT:
      return {name, double{proto.f()}};
    case AttributeProto::STRING:
      return {name, proto.s()};
    case AttributeProto::INTS:
      return {name, std::vector<std::int64_t>(proto.ints().begin(), proto.ints().end())};
    case AttributeProto::FLOATS:
      return {name, std::vector<double>(proto.floats().begin(), proto.floats().end())};
    case AttributeProto::TENSOR:
      return {name, read_tensor({file.proto, &proto.t()}, file.path)};
    default:
      return {name};
  }
}

std::string domain_of(const std::string& name) { return name == "ai.onnx" ? "" : name; }

Node read_node(const onnx::NodeProto& proto, const ModelFile& file) {
  Node node{.name = proto.name().empty() ? fmt::format("{}_{}", proto.op_type(), file.nodes.size()) : proto.name(),
            .op = proto.op_type(),
            .domain = domain_of(proto.domain()),
            .inputs = {proto.input().begin(), proto.input().end()},
            .outputs = {proto.output().begin(), proto.output().end()},
            .proto = &proto};
  for (const auto& attribute : proto.attribute()) node.attributes.push_back(read_attribute(attribute, file));
  return node;
}

Declared read_declared(const onnx::ValueInfoProto& proto) {
  const auto& tensor = proto.type().tensor_type();
  Declared declared{proto.name(), dtype_of(tensor.elem_type()), is_double(tensor.elem_type())};
  if (!tensor.has_shape()) return declared;
  std::vector<Dim>& dims = declared.dims.emplace();
  for (const auto& dim : tensor.shape().dim()) {
    if (dim.has_dim_value() && dim.dim_value() >= 0) {
      dims.push_back({dim.dim_value()});
    } else {
      dims.push_back({-1, dim.dim_param().empty() ? fmt::format("{}.{}", proto.name(), dims.size()) : dim.dim_param()});
    }
  }
  return declared;
}

template <class Message>
std::shared_ptr<Message> parse_file(const std::filesystem::path& path) {
  const google::protobuf::LogSilencer quiet;
  auto message = std::make_shared<Message>();
  return message->ParseFromString(read_file(path, max_file_bytes)) ? message : nullptr;
}

}  // namespace

std::optional<DType> dtype_of(std::int64_t onnx_type) {
  const auto* const found = std::ranges::find(onnx_types, onnx_type, &std::pair<int, DType>::first);
  return found != onnx_types.end() ? std::optional(found->second) : std::nullopt;
}

int onnx_type_of(DType dtype) { return std::ranges::find(onnx_types, dtype, &std::pair<int, DType>::second)->first; }

bool is_double(std::int64_t onnx_type) { return onnx_type == TensorProto::DOUBLE; }

ModelFile load_model(const std::filesystem::path& path) {
  ModelFile file{.path = path.string(), .proto = parse_file<onnx::ModelProto>(path)};
  // A file that is cut between two fields still parses, but the opsets come after the graph.
  if (!file.proto || !file.proto->has_graph() ||
      (file.proto->opset_import().empty() && file.proto->ir_version() >= 3)) {
    throw InputError(fmt::format("{}: this is no ONNX model, or it is cut short", file.path));
  }
  const onnx::GraphProto& graph = file.proto->graph();
  if (graph.node_size() > max_nodes) {
    throw InputError(
        fmt::format("{}: the model has {} nodes; the limit is {}", file.path, graph.node_size(), max_nodes));
  }
  if (graph.output().empty()) throw InputError(fmt::format("{}: the model has no outputs", file.path));
  if (file.proto->opset_import().empty()) file.opsets[""] = 1;
  for (const auto& opset : file.proto->opset_import()) file.opsets[domain_of(opset.domain())] = opset.version();

  std::set<std::string> initialized;
  for (const TensorProto& tensor : graph.initializer()) {
    file.initializers.push_back(read_tensor({file.proto, &tensor}, path));
    initialized.insert(tensor.name());
  }
  for (const auto& sparse : graph.sparse_initializer()) file.initializers.push_back({.name = sparse.values().name()});
  for (const auto& input : graph.input()) {
    if (!initialized.contains(input.name())) file.inputs.push_back(read_declared(input));
  }
  for (const auto& value : graph.value_info()) file.declared[value.name()] = read_declared(value);
  for (const auto& output : graph.output())
    file.declared[output.name()] = file.outputs.emplace_back(read_declared(output));
  for (const auto& node : graph.node()) file.nodes.push_back(read_node(node, file));
  return file;
}

StoredTensor load_tensor(const std::filesystem::path& path) {
  const std::shared_ptr<const TensorProto> proto = parse_file<TensorProto>(path);
  // The elements of a sequence or an optional have the field number of a tensor's segment.
  if (proto && proto->has_segment())
    throw InputError(
        fmt::format("{}: this is a sequence, an optional or a segment; expected one whole tensor", path.string()));
  StoredTensor tensor = proto ? read_tensor(proto, path) : StoredTensor{};
  if (!tensor.type) {
    throw InputError(
        fmt::format("{}: this is no ONNX tensor of a type that the chip has, or it is cut short", path.string()));
  }
  return tensor;
}

}  // namespace npusim::model
