#pragma once

// An ONNX file as plain values, which keeps protobuf out of the rest of the program.

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <variant>

#include "kernels/tensor_type.h"

namespace onnx {
class ModelProto;
class NodeProto;
}  // namespace onnx

namespace npusim::model {

inline constexpr Bytes max_file_bytes = 2 * gibibyte - 1;  // protobuf's own limit
inline constexpr std::int64_t max_nodes = 1'000'000;

// Doubles are fp32 from here on. The chip has no strings, complex numbers or 8-bit floats.
std::optional<DType> dtype_of(std::int64_t onnx_type);
int onnx_type_of(DType dtype);
bool is_double(std::int64_t onnx_type);

struct StoredTensor {
  std::optional<TensorType> type;
  bool was_double = false;
  std::function<std::string()> contents;  // read only when needed, so timing needs no weights; throws InputError
  std::string name;
};

struct Attribute {
  std::string name;
  std::variant<std::monostate, std::int64_t, double, std::string, std::vector<std::int64_t>, std::vector<double>,
               StoredTensor>
      value;
};

struct Node {
  std::string name;  // made up if the file has none
  std::string op;
  std::string domain;  // empty for the standard one
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<Attribute> attributes;
  const onnx::NodeProto* proto = nullptr;
};

struct Dim {
  std::int64_t size = -1;
  std::string symbol;  // if it has no size; "input.axis" if the file gives no name
};

struct Declared {
  std::string name;
  std::optional<DType> dtype;
  bool was_double = false;
  std::optional<std::vector<Dim>> dims;
};

struct ModelFile {
  std::string path;
  std::map<std::string, std::int64_t> opsets;  // by domain
  std::vector<Declared> inputs;                // initializers aside
  std::vector<Declared> outputs;
  std::map<std::string, Declared> declared;  // outputs and inner values
  std::vector<StoredTensor> initializers;
  std::vector<Node> nodes;
  std::shared_ptr<const onnx::ModelProto> proto;
};

// Both throw InputError.
ModelFile load_model(const std::filesystem::path& path);
StoredTensor load_tensor(const std::filesystem::path& path);

// The types of a node's outputs by the library's shape inference; unset where it cannot tell. Inputs that are absent
// have no type, and those with contents give it their values. Throws InputError if the node is malformed.
std::vector<std::optional<TensorType>> infer_outputs(const Node& node, std::int64_t opset,
                                                     const std::vector<StoredTensor>& inputs);

// Of a standard node: its attributes, and how many inputs and outputs it has. An opset newer than the library passes.
// Throws InputError.
void check_against_schema(const Node& node, std::int64_t opset);

}  // namespace npusim::model
