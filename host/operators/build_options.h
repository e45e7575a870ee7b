#pragma once

// What an operator's project tells the compiler about its kernel.

#include "host/operators/folder.h"

namespace npusim::operators {

struct BuildOptions {
  bool auto_sync = true;
};

// Those for this type on the folder's chip. CMake is read, not run: conditions and variables are not followed.
BuildOptions build_options(const Folder& folder, const std::string& type);

}  // namespace npusim::operators
