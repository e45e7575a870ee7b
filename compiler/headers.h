#pragma once

// The headers that users' sources are compiled against. The program carries them, and unpacks them into the cache.

#include <filesystem>
#include <string>

namespace npusim::source {

std::string headers_digest();

// Holds ascendc/ and what it includes, and in toolkit/ a stand-in for each header that kernels take from the vendor.
std::filesystem::path unpacked_headers();

}  // namespace npusim::source
