#include "cases/case_tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cases/numbers.h"
#include "kernels/tensor_file.h"
#include "kernels/tensor_values.h"

namespace npusim::cases {
namespace fs = std::filesystem;
namespace {

constexpr Bytes largest_struct_file = mebibyte;
constexpr double largest_number = 1e300;

Shape shape_of(const CaseArgument& argument, DType dtype, const fs::path& folder) {
  const YamlNode& node = argument.node;
  const YamlNode* bytes = node.find("bytes");
  if (const YamlNode* shape = node.find("shape")) {
    if (bytes != nullptr) bytes->fail("give either 'shape' or 'bytes', not both");
    if (!argument.dtype) node.at("dtype");
    return shape_in(*shape);
  }
  if (bytes != nullptr) {
    const Bytes size = bytes->integer(0, max_elements);
    if (size % bytes_of(dtype) != 0) bytes->fail(fmt::format("{} B are no whole {} elements", size, name_of(dtype)));
    const std::optional<TensorType> stated = type_in_file(node, folder);
    return stated && stated->bytes() == size ? stated->shape : Shape{size / bytes_of(dtype)};
  }
  if (node.find("values") != nullptr) node.at("dtype");
  if (const YamlNode* values = node.find("values")) return {std::ssize(numbers_in(*values))};
  if (const std::optional<TensorType> stated = type_in_file(node, folder)) return stated->shape;
  if (const YamlNode* file = node.find("file")) {
    return {static_cast<Bytes>(fs::file_size(existing_path(*file, folder, fs::file_type::regular))) / bytes_of(dtype)};
  }
  node.fail(fmt::format("argument '{}' needs 'shape'{}", argument.name,
                        node.key() == "args" ? ", 'bytes', 'struct' or 'value'" : ""));
}

Generator file_reader(const YamlNode& node, const fs::path& folder, const TensorSpec& spec) {
  const fs::path path = existing_path(node, folder, fs::file_type::regular);
  const TensorType type{spec.dtype, spec.shape};
  const std::optional<TensorType> stated = stated_type(path);
  if (stated && !stands_for(*stated, type)) {
    node.fail(fmt::format("{} holds {}, but the tensor is {}", in_quotes(node.text()), stated->text(), type.text()));
  }
  const auto size = static_cast<Bytes>(fs::file_size(path));
  if (!stated && size != spec.bytes()) {
    node.fail(fmt::format("{} has {} B, but a {} tensor of shape {} has {} B", in_quotes(node.text()), size,
                          name_of(spec.dtype), shape_text(spec.shape), spec.bytes()));
  }
  return [path](std::span<std::uint8_t> bytes) {
    const std::string contents = read_tensor_file(path, std::ssize(bytes)).bytes;
    if (contents.size() != bytes.size()) throw InputError(fmt::format("{} changed during the run", path.string()));
    std::ranges::copy(contents, bytes.begin());
  };
}

Generator listed_values(const YamlNode& node, const TensorSpec& spec) {
  std::string bytes = encoded_numbers(node, {spec.dtype});
  if (std::ssize(bytes) != spec.bytes()) {
    node.fail(fmt::format("'{}' lists {} numbers, but shape {} has {} elements", node.key(), numbers_in(node).size(),
                          shape_text(spec.shape), element_count(spec.shape)));
  }
  return repeater(std::move(bytes));
}

Generator random_values(const YamlNode& node, const TensorSpec& spec) {
  if (node.items().size() != 2) node.fail("'range' is [lowest, highest]");
  encoded_numbers(node, {spec.dtype});  // both fit the type
  const double low = node.items()[0].real(-largest_number, largest_number);
  const double high = node.items()[1].real(low, largest_number);
  return [low, high, dtype = spec.dtype, seed = spec.name](std::span<std::uint8_t> bytes) {
    fill_random(dtype, bytes, seed, low, high);
  };
}

// Unset if the case gives the tensor no contents.
Generator contents_of(const YamlNode& node, const fs::path& folder, const TensorSpec& spec) {
  const YamlNode* given = nullptr;
  for (const char* key : {"file", "fill", "values", "range"}) {
    const YamlNode* next = node.find(key);
    if (next == nullptr) continue;
    if (given != nullptr) next->fail(fmt::format("give either '{}' or '{}', not both", given->key(), key));
    given = next;
  }
  if (given == nullptr) return {};
  if (given == node.find("file")) return file_reader(*given, folder, spec);
  if (given == node.find("fill")) return repeater(encoded_number(*given, {spec.dtype}));
  return given == node.find("values") ? listed_values(*given, spec) : random_values(*given, spec);
}

std::function<Expectation()> expectation_of(const YamlNode& node, const fs::path& folder, const TensorSpec& spec) {
  const YamlNode& expect = node.at("expect");
  const Generator golden = expect.is_list() ? listed_values(expect, spec) : file_reader(expect, folder, spec);
  const auto tolerance = [&](const char* key) {
    return node.find(key) != nullptr ? std::optional(node.at(key).real(0, largest_number)) : std::nullopt;
  };
  return [golden, spec, relative = tolerance("rtol"), absolute = tolerance("atol")] {
    std::vector<std::uint8_t> bytes(spec.bytes());
    golden(bytes);
    return expectation_like(spec, std::move(bytes), relative, absolute);
  };
}

}  // namespace

Expectation expectation_like(const TensorSpec& spec, std::vector<std::uint8_t> bytes, std::optional<double> relative,
                             std::optional<double> absolute) {
  const DType type = spec.dtype;
  const double usual = type == DType::Fp16 ? 1e-3 : type == DType::Bf16 ? 8e-3 : type == DType::Fp32 ? 1e-4 : 0;
  Expectation expected{.tensor = spec.name, .relative = relative.value_or(usual), .absolute = absolute.value_or(usual)};
  if (is_floating(type) || expected.relative > 0 || expected.absolute > 0) {
    expected.values = decode_values(type, bytes);
    // A fixed one would pass anything where the values are small, and refuse the rounding of large ones that cancel.
    if (!absolute) expected.absolute *= typical_size(expected.values);
  } else {
    expected.exact_bytes = std::move(bytes);
  }
  return expected;
}

fs::path existing_path(const YamlNode& node, const fs::path& folder, fs::file_type type) {
  std::string text(trimmed(node.text()));
  std::ranges::replace(text, '\\', '/');  // as Windows saves it
  std::error_code error;
  fs::path path = fs::canonical(folder / text, error);
  if (error) {
    node.fail(fmt::format("'{}' is {}: {} (paths start from the case file's folder)", node.key(), in_quotes(text),
                          error.message()));
  }
  if (fs::status(path).type() != type) {
    node.fail(fmt::format("'{}' is {}, which is not a {}", node.key(), in_quotes(text),
                          type == fs::file_type::directory ? "folder" : "file"));
  }
  return path;
}

Shape shape_in(const YamlNode& node) {
  Shape shape;
  if (node.is_scalar()) {
    for (const std::string& piece : split(lower_case(node.text()), 'x')) {
      const std::int64_t length = parse_integer(piece).value_or(-1);
      if (length < 0) node.fail(fmt::format("'shape' is {}; write [8, 2048] or 8x2048", in_quotes(node.text())));
      shape.push_back(length);
    }
  } else {
    for (const YamlNode& length : node.items()) shape.push_back(length.integer(0, max_elements));
  }
  if (node.is_null() || (node.is_scalar() && shape.empty())) node.fail("'shape' is empty; write [] for one element");
  if (shape.size() > max_rank) node.fail(fmt::format("'shape' has {} axes; the limit is {}", shape.size(), max_rank));
  try {
    element_count(shape);
  } catch (const InputError& error) {
    node.fail(error.what());
  }
  return shape;
}

std::optional<TensorType> type_in_file(const YamlNode& node, const fs::path& folder) {
  for (const char* key : {"file", "expect"}) {
    const YamlNode* file = node.find(key);
    if (file == nullptr || !file->is_scalar()) continue;
    if (auto type = stated_type(existing_path(*file, folder, fs::file_type::regular))) return type;
  }
  return std::nullopt;
}

Generator repeater(std::string pattern) {
  return [pattern = std::move(pattern)](std::span<std::uint8_t> bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += pattern.size()) std::ranges::copy(pattern, &bytes[at]);
  };
}

bool is_set(const YamlNode& node, std::string_view key) { return node.find(key) != nullptr && node.at(key).flag(); }

DType dtype_in(const YamlNode& node) {
  const std::optional<DType> dtype = parse_dtype(node.text());
  if (dtype == DType::Int4) node.fail("give an int4 tensor as uint8, two elements to a byte");
  if (dtype) return *dtype;
  node.fail(fmt::format("'dtype' is {}; {}", in_quotes(node.text()),
                        suggestion(node.text(), {dtype_names.begin(), dtype_names.end() - 1})));
}

std::optional<DType> stated_dtype(const YamlNode& node, const fs::path& folder) {
  const YamlNode* list = node.find("list");
  if (list != nullptr && !list->items().empty()) return stated_dtype(list->items().front(), folder);
  if (const YamlNode* dtype = node.find("dtype")) return dtype_in(*dtype);
  const std::optional<TensorType> stated = type_in_file(node, folder);
  return stated ? std::optional(stated->dtype) : std::nullopt;
}

std::string struct_file_bytes(const YamlNode& node, const fs::path& folder) {
  return read_tensor_file(existing_path(node, folder, fs::file_type::regular), largest_struct_file).bytes;
}

void read_tensor(CaseArgument& argument, const fs::path& folder, const Shape* usual_shape) {
  const YamlNode& node = argument.node;
  TensorSpec& spec = argument.tensor;
  if (const auto stated = type_in_file(node, folder); stated && !argument.dtype) argument.dtype = stated->dtype;
  spec.dtype = argument.dtype.value_or(DType::Uint8);
  const bool has_size = node.find("shape") != nullptr || node.find("bytes") != nullptr;
  spec.shape = usual_shape != nullptr && !has_size ? *usual_shape : shape_of(argument, spec.dtype, folder);
  spec.is_control = is_set(node, "control");
  spec.generate = contents_of(node, folder, spec);
  if (node.find("expect") != nullptr) argument.expectation = expectation_of(node, folder, spec);
  for (const char* key : {"rtol", "atol"}) {
    if (node.find(key) != nullptr && !argument.expectation) node.at(key).fail(fmt::format("'{}' needs 'expect'", key));
  }
  if (is_set(node, "output") || argument.expectation) {
    spec.role = spec.generate ? TensorRole::InOut : TensorRole::Output;
  } else if (node.find("bytes") != nullptr && !spec.generate) {
    spec.role = TensorRole::Workspace;
  }
}

}  // namespace npusim::cases
