#pragma once

// From an operator's host sources to a program, through the cache.

#include <map>
#include <optional>
#include <set>

#include "compiler/clang.h"
#include "host/operators/folder.h"

namespace npusim::operators {

struct HostProgram {
  std::filesystem::path path;
  // What no source defines, by the address that stands in for it. Operators refer to much that only other chips use.
  std::map<std::uint64_t, std::string> missing;
};

class HostBuild {
 public:
  // Throws InputError. So do the others.
  HostBuild(const Folder& folder, const std::string& type, const compiler::Words& preprocessor_options);

  // Adds those of the folder's spare sources that define what the program uses.
  HostProgram link();
  // Adds a spare source that registers functions for this type with one of these macros. False if there is none.
  bool add_registration(const std::string& type, const std::set<std::string_view>& macros);
  // Why a source that only infers shapes and types was left out. Empty if none was.
  const std::string& inference_errors() const { return inference_errors_; }

 private:
  // Returns the message of each that does not compile.
  std::map<std::filesystem::path, std::string> add(const Paths& sources);
  void note_headers(const std::string& preprocessed);
  const std::filesystem::path& precompiled_header();
  // Untried ones.
  Paths spare_sources();
  std::vector<std::string> undefined_symbols() const;
  std::string run_linker(const compiler::Words& options) const;
  std::string key() const;

  const Folder& folder_;
  compiler::Words preprocessor_options_;
  std::optional<std::filesystem::path> precompiled_header_;
  std::vector<compiler::Cached> objects_;
  std::set<std::filesystem::path> tried_;
  std::set<std::filesystem::path> headers_;
  std::string inference_errors_;
};

}  // namespace npusim::operators
