#pragma once

// What users' sources are compiled against: the headers, the pass and the host's library. The program carries them, so
// that they always match it and move with it.

#include <filesystem>
#include <string>

namespace npusim::compiler {

inline constexpr const char* pass_file = "npusim_pass.so";
inline constexpr const char* host_library_file = "libascendcl.a";
inline constexpr const char* operator_library_file = "liboperator_host.a";

const std::string& sdk_digest();

// A folder in the cache that holds them, the headers under their paths in the project. Whatever it lacks, or holds
// damaged, is written again.
const std::filesystem::path& sdk_folder();

}  // namespace npusim::compiler
