#include "compiler/sdk.h"

#include <vector>

#include "base/files.h"
#include "compiler/cache.h"

namespace npusim::compiler {
namespace fs = std::filesystem;
namespace {

struct File {
  std::string_view path;
  std::string_view bytes;
};

// It defines `File files[]`.
#include "sdk_files.inc"

bool is_intact(const fs::path& path, std::string_view bytes) {
  std::error_code absent;
  return fs::file_size(path, absent) == bytes.size() && read_file(path, std::ssize(bytes)) == bytes;
}

fs::path unpack() {
  fs::path folder = cache_entry("sdk-" + sdk_digest());
  for (const File& file : files) {
    const fs::path path = folder / file.path;
    if (is_intact(path, file.bytes)) continue;
    fs::create_directories(path.parent_path());
    write_file(path, file.bytes);
  }
  return folder;
}

}  // namespace

const std::string& sdk_digest() {
  static const std::string text = [] {
    std::vector<std::string_view> parts;
    for (const File& file : files) parts.insert(parts.end(), {file.path, file.bytes});
    return digest(parts);
  }();
  return text;
}

const fs::path& sdk_folder() {
  static const fs::path folder = unpack();
  return folder;
}

}  // namespace npusim::compiler
