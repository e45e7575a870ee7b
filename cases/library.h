#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "ascendc/case_exports.h"
#include "sim/isa/diagnostic.h"

namespace npusim::source {

struct FieldLayout {
  std::string path;
  Bytes offset = 0;
  api::Layout layout;
};

struct StructLayout {
  std::string initial_bytes;
  std::vector<FieldLayout> fields;
};

// What the compiler found out about the case's entry point.
struct EntryLayout {
  std::vector<api::Layout> parameters;
  std::vector<StructLayout> structs;  // one for each struct argument, in order
};

// A compiled kernel, loaded into this process. It is never unloaded, since results point at its names of files.
class Library {
 public:
  explicit Library(std::filesystem::path path);

  EntryLayout layout() const;
  // Takes a pointer to the bytes of each argument.
  void enter(const void* const* values) const { enter_(values); }

  // Safe in a signal handler.
  bool holds(const void* address) const;
  // The innermost line of the user's source among these addresses of code.
  Location locate(std::span<void* const> addresses) const;

 private:
  std::filesystem::path path_;
  void (*enter_)(const void* const*) = nullptr;
  void (*describe_)(api::LayoutListener&) = nullptr;
  std::uintptr_t begin_ = 0;
  std::uintptr_t end_ = 0;
};

}  // namespace npusim::source
