#pragma once

// What an operator's project tells the compiler about its kernel.

#include <map>
#include <set>

#include "host/operators/folder.h"

namespace npusim::operators {

struct BuildOptions {
  bool auto_sync = true;
  std::map<std::string, std::string> macros;
  std::set<std::string> doubtful_macros;  // whose definition depends on a condition or a variable
};

// Those for this type on the folder's chip. CMake is read, not run: conditions and variables are not followed.
BuildOptions build_options(const Folder& folder, const std::string& type);

}  // namespace npusim::operators
