#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "kernels/kernel.h"

namespace npusim {

#define NPUSIM_KERNEL(name)                    \
  namespace name {                             \
  std::shared_ptr<const Kernel> make_kernel(); \
  }
#include "builtin_kernels.inc"
#undef NPUSIM_KERNEL

namespace {

std::vector<std::shared_ptr<const Kernel>>& kernels() {
  static std::vector<std::shared_ptr<const Kernel>> all = {
#define NPUSIM_KERNEL(name) name::make_kernel(),
#include "builtin_kernels.inc"  // NOLINT(readability-duplicate-include): one list, expanded twice
#undef NPUSIM_KERNEL
  };
  return all;
}

}  // namespace

const std::vector<std::shared_ptr<const Kernel>>& registered_kernels() { return kernels(); }

void register_kernel(std::shared_ptr<const Kernel> kernel) {
  for (const auto& known : kernels()) {
    if (known->info().name == kernel->info().name) {
      throw InputError(fmt::format("a kernel named {} is already registered", in_quotes(known->info().name)));
    }
  }
  kernels().push_back(std::move(kernel));
}

std::shared_ptr<const Kernel> find_kernel(std::string_view name) {
  std::vector<std::string> names;
  for (const auto& kernel : kernels()) {
    if (lower_case(kernel->info().name) == lower_case(trimmed(name))) return kernel;
    names.push_back(kernel->info().name);
  }
  throw InputError(fmt::format("unknown kernel {}; {}", in_quotes(name), suggestion(name, names)));
}

}  // namespace npusim
