#pragma once

// How a launch carries a kernel's arguments as bytes. The host's side and the device's are compiled for one target, so
// they see the same parameters, whatever the ABI has made of the source's.

#include <llvm/IR/Function.h>

#include <vector>

#include "toolkit/include/npusim/launch.h"

namespace npusim::pass {

// One of the source's. The ABI may split a small struct in two.
struct Parameter {
  std::string name;
  NpusimParameter place;
  bool is_workspace = false;
};

struct ArgumentBlock {
  explicit ArgumentBlock(const llvm::Function& kernel);

  std::vector<std::uint32_t> offsets;  // of each of the function's arguments
  std::vector<Parameter> parameters;
  std::uint32_t bytes = 0;
};

// As the source spells it, with any template arguments.
std::string source_name(const llvm::Function& function);

}  // namespace npusim::pass
