#pragma once

// The tensors of a case file, and the files that it names.

#include "cases/case_file.h"

namespace npusim::cases {

std::filesystem::path existing_path(const YamlNode& node, const std::filesystem::path& folder,
                                    std::filesystem::file_type type);
DType dtype_in(const YamlNode& node);
std::string struct_file_bytes(const YamlNode& node, const std::filesystem::path& folder);

// Fills in `tensor` and `expectation` from the argument's node. Data files are measured now, and read when needed.
void read_tensor(CaseArgument& argument, const std::filesystem::path& folder);

}  // namespace npusim::cases
