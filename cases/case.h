#pragma once

#include <filesystem>
#include <memory>

#include "kernels/kernel.h"

namespace npusim {

// Reads a case file and compiles the Ascend C source that it names, unless the cache has it. The kernel has no
// parameters; its tiling keys are `blocks` and the fields of its tiling struct. Throws InputError.
//
// This loads native code into the program, with all of the program's rights.
std::shared_ptr<const Kernel> load_case(const std::filesystem::path& path);

}  // namespace npusim
