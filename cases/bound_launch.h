#pragma once

// One launch of a case, compiled and matched with its entry point.

#include <map>
#include <memory>

#include "cases/binding.h"
#include "cases/build.h"
#include "cases/source_scan.h"
#include "kernels/kernel.h"

namespace npusim::cases {

struct LoadedKernel {
  CompiledKernel kernel;
  EntryLayout layout;
  std::string tiling_struct;  // an operator's; empty if its data is only bytes
  std::string digest;         // of the code
  Alternatives alternatives;
  SourceScan scan;
};

// Launches that differ only in their numbers share one compile.
class KernelShelf {
 public:
  // Throws InputError.
  std::shared_ptr<const LoadedKernel> load(const CaseFile& file);

 private:
  std::map<std::string, std::shared_ptr<const LoadedKernel>> kernels_;
};

class BoundLaunch {
 public:
  // Its tiling keys start with `prefix`. Throws InputError.
  BoundLaunch(CaseFile file, const std::string& prefix, KernelShelf& shelf);

  const CaseFile& file() const { return file_; }
  const std::string& prefix() const { return prefix_; }
  const LoadedKernel& loaded() const { return *loaded_; }
  const std::vector<KeySpec>& keys() const { return binding_.keys(); }

  // Those that change what is compiled, without the prefix, and with their values here. A field of the same name hides
  // one.
  Assignments compiled_keys() const;
  // What to try, where the case does not say.
  TilingSpace likely_space(const Machine& machine) const;

  // Adds the launch, its tensors, its tiling and its details.
  void add_to(Plan& plan) const;

 private:
  std::shared_ptr<const LoadedKernel> loaded_;
  CaseFile file_;
  std::string prefix_;
  Binding binding_;
};

}  // namespace npusim::cases
