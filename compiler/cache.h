#pragma once

// The folder that keeps what has been compiled between runs. Any number of processes may share it.

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace npusim::compiler {

// Of all the parts together.
std::string digest(const std::vector<std::string_view>& parts);

// A folder in the cache that goes with this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// The folder of this name, made if need be. It counts as used.
std::filesystem::path cache_entry(const std::string& name);

struct Cached {
  std::filesystem::path path;  // holds the bytes, and then a checksum that neither a loader nor a compiler minds
  std::string bytes;
};

// Whether `cached` is likely to have it.
bool is_cached(const std::string& key, const std::string& file_name);
// Calls `make` only if the cache has no such file for this key, or a damaged one.
Cached cached(const std::string& key, const std::string& file_name, const std::function<std::string()>& make);

}  // namespace npusim::compiler
