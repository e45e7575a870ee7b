#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "sim/isa/core.h"

namespace npusim {

// Users' device code, loaded into this process. It is never unloaded, since results point at its names of files.
class Library {
 public:
  // Throws InputError.
  static Library& load(const std::filesystem::path& path, bool has_globals);
  // Null if the address is in none. Safe in a signal handler.
  static const Library* holding(const void* address);

  Library(std::filesystem::path path, bool has_globals);

  const std::filesystem::path& path() const { return path_; }
  std::span<const std::byte> image() const { return image_; }
  void* symbol(const std::string& name) const;

  // Lets the core see globals of its own, which are as the source starts them if this is its first block.
  void give_globals(isa::Core& core);

 private:
  class Globals;

  void find_segments();

  std::filesystem::path path_;
  void* handle_;
  std::span<const std::byte> image_;
  std::span<std::byte> globals_;  // empty if the code changes none
  std::vector<std::byte> initial_globals_;
  Globals* tenant_ = nullptr;  // whose values are in `globals_`
};

}  // namespace npusim
