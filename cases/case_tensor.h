#pragma once

// The tensors of a case file, and the files that it names.

#include "cases/case_file.h"
#include "kernels/tensor_type.h"

namespace npusim::cases {

std::filesystem::path existing_path(const YamlNode& node, const std::filesystem::path& folder,
                                    std::filesystem::file_type type);
DType dtype_in(const YamlNode& node);
Shape shape_in(const YamlNode& node);
bool is_set(const YamlNode& node, std::string_view key);
// What the tensor's .npy file, if it has one, says of it.
std::optional<TensorType> type_in_file(const YamlNode& node, const std::filesystem::path& folder);
// From its `dtype`, its file or its list.
std::optional<DType> stated_dtype(const YamlNode& node, const std::filesystem::path& folder);
std::string struct_file_bytes(const YamlNode& node, const std::filesystem::path& folder);

// That the tensor holds these bytes, within the tolerances given, else those usual for its type.
Expectation expectation_like(const TensorSpec& spec, std::vector<std::uint8_t> bytes,
                             std::optional<double> relative = {}, std::optional<double> absolute = {});

using Generator = std::function<void(std::span<std::uint8_t>)>;

// `pattern` over and over.
Generator repeater(std::string pattern);

// Fills in `tensor`, but for its name, and `expectation` from the argument's node. `usual_shape` serves if that gives
// none. Data files are measured now, and read when needed.
void read_tensor(CaseArgument& argument, const std::filesystem::path& folder, const Shape* usual_shape);

}  // namespace npusim::cases
