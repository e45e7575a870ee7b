#pragma once

// From preprocessed Ascend C to a unit, and from a unit to a library that the simulator can load.

#include "compiler/clang.h"
#include "compiler/unit.h"

namespace npusim::compiler {

// As standard C++, by CoreKind. An empty one is not compiled.
using DeviceTexts = std::array<std::string, 2>;

// While this variable of the environment is set, device code is compiled for a debugger, and its cycles mean nothing.
inline constexpr const char* debug_variable = "NPUSIM_DEBUG";

struct DeviceOptions {
  std::string standard = "gnu++20";
  bool has_debug_info = false;  // of variables and types too
  KernelOptions kernels;

  Words words() const;
};

DeviceTexts preprocess_for_device(const Source& source);

// Returns the encoded unit. A side may fail to compile if every kernel declares that it does not run there. Throws
// CompileError.
std::string compile_unit(const DeviceTexts& texts, const DeviceOptions& options);

// A shared library in the cache, from the first object and whatever it needs of the rest.
std::filesystem::path link_device_code(const std::vector<std::string_view>& objects);

}  // namespace npusim::compiler
