#pragma once

#include <filesystem>
#include <set>

#include "kernels/kernel.h"

namespace npusim {

// Code that is compiled as npusim runs: a case, or a whole program. Nothing says that it is right under every tiling.
class UserCode : public Kernel {
 public:
  // The tiling keys that change what is compiled, each with the value that it has unless given, if that is known.
  virtual Assignments compiled_keys(const Problem& problem) const = 0;
  // The user's own files that say what runs, as far as they are known. Tensors' files are not among them.
  virtual std::set<std::filesystem::path> sources(const Problem& problem) const = 0;
  // Whether a check compares an output with values that the user gave.
  virtual bool has_reference(const Problem& problem) const = 0;
};

}  // namespace npusim
