#pragma once

// Tensors in files: NumPy's format if the name ends in .npy, else the raw little-endian elements.

#include <filesystem>
#include <optional>
#include <string>

#include "kernels/tensor_type.h"

namespace npusim {

struct TensorFile {
  std::optional<TensorType> type;  // a raw file states none
  std::string bytes;               // little-endian, in row-major order
};

// Both throw InputError. The first reads only the header.
std::optional<TensorType> stated_type(const std::filesystem::path& path);
TensorFile read_tensor_file(const std::filesystem::path& path, Bytes limit);

// Shapes may differ in axes of length 1. NumPy has no bf16, so 16-bit integers may stand for its bits.
bool stands_for(const TensorType& stated, const TensorType& wanted);

// What comes before the elements.
std::string tensor_file_header(const std::filesystem::path& path, const TensorType& type);

}  // namespace npusim
