#pragma once

// Where an operator's project keeps things. Nothing of its build is run: the usual layouts are known instead.

#include <filesystem>
#include <string>
#include <vector>

#include "host/operators/chips.h"

namespace npusim::operators {

using Paths = std::vector<std::filesystem::path>;

inline constexpr std::int64_t largest_source = 16 << 20;

struct KernelSource {
  std::filesystem::path file;
  std::string entry;
};

class Folder {
 public:
  // `more_includes` come first, and may be whole checkouts of opbase. Throws InputError if it is no operator's folder.
  Folder(std::filesystem::path path, Paths more_includes, Generation generation);

  const std::filesystem::path& path() const { return path_; }
  Generation generation() const { return generation_; }
  Paths host_includes() const;
  Paths kernel_includes() const;
  // For Clang's -ivfsoverlay: the flat tree in which the vendor's build compiles kernels, where "../other/x.h" is in
  // the other operator's op_kernel/. One of kernel_includes() lies in it.
  std::string flat_tree() const;

  // Those that define or register something for this chip, but not for other types alone. `type` may be empty.
  Paths host_sources(const std::string& type) const;
  // Those that may define what the others lack, the nearest first. `headers` are what the others include.
  Paths spare_sources(const Paths& headers) const;
  // By names in any of the usual spellings: ScaleRows, scale_rows. Throws InputError.
  KernelSource kernel(const std::string& file_name, const std::string& entry_name) const;
  // The files that may give its kernel's compiler options.
  Paths build_files() const;

 private:
  // Each of these under each root, if it is there and belongs to the operator's owner.
  Paths existing(const Paths& roots, std::initializer_list<const char*> names) const;
  Paths opbase(std::initializer_list<const char*> names) const;
  Paths sources_under(const Paths& folders, int depth = 3) const;
  void add_sources(const std::filesystem::path& folder, int depth, Paths& sources) const;
  bool is_foreign(const std::filesystem::path& path) const;
  bool is_chips_own(const std::filesystem::path& source) const;
  Paths neighbours() const;
  Paths dependencies() const;

  std::filesystem::path path_;
  Paths more_includes_;
  Generation generation_;
  Paths ancestors_;  // the nearest first, up to its repository's root
};

// Where a header that the compiler missed comes from, as a line to add to its errors. Empty if nothing is known.
std::string origin_of_missing_header(std::string_view compiler_output);

}  // namespace npusim::operators
