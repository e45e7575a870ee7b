#pragma once

// An operator's host code declares its tiling structs with BEGIN_TILING_DATA_DEF, and the kernel never includes them.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace npusim::cases {

// C++ that declares the header's tiling structs in the global namespace. The rest of the header is left out, as it
// needs the vendor's host libraries. Empty if the header has no such struct.
std::string tiling_structs_of(const std::filesystem::path& header);

// The header in one of `folders` that declares this struct.
std::optional<std::filesystem::path> find_tiling_header(const std::string& struct_name,
                                                        const std::vector<std::filesystem::path>& folders);

}  // namespace npusim::cases
