#pragma once

#include <filesystem>

#include "cases/case_file.h"
#include "sim/isa/places.h"

namespace npusim::source {

// A case's source as shared libraries in the cache, one for each kind of core that runs it.
struct Build {
  std::filesystem::path folder;
  BlockShape shape;

  std::filesystem::path library(CoreKind kind) const;
};

// Starts the compiler only if the cache lacks the build. Throws InputError.
Build build_case(const CaseFile& file);

}  // namespace npusim::source
