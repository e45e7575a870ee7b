#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/plan.h"
#include "sim/config/machine.h"
#include "tiling/space.h"

namespace npusim {

struct Problem {
  const Machine& machine;
  DType dtype;
  Settings params;     // checked against the declared keys, with their declared defaults
  TensorBytes inputs;  // the tensors that the user supplied; they outlive the plan. Sizes are checked after planning
};

struct KernelInfo {
  std::string name;
  std::string summary;
  std::vector<DType> dtypes;  // the default first
  std::vector<KeySpec> params;
  std::vector<KeySpec> tiling_keys;
};

class Kernel {
 public:
  virtual ~Kernel() = default;

  virtual const KernelInfo& info() const = 0;
  // An operator's own host code decides which there are.
  virtual std::vector<KeySpec> tiling_keys_for(const Problem& /*problem*/) const { return info().tiling_keys; }
  // `tiling` holds the keys that were given, checked against their declarations; the rest are chosen to suit them.
  // Throws TilingError if the tiling cannot run, and InputError if the problem is at fault.
  virtual Plan plan(const Problem& problem, Settings tiling) const = 0;
  virtual TilingSpace tiling_space(const Problem& problem) const = 0;
};

// The built-in kernels, and those that a program has added.
const std::vector<std::shared_ptr<const Kernel>>& registered_kernels();
void register_kernel(std::shared_ptr<const Kernel> kernel);
std::shared_ptr<const Kernel> find_kernel(std::string_view name);  // throws InputError

}  // namespace npusim
