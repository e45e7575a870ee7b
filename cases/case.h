#pragma once

#include <filesystem>
#include <memory>

#include "base/yaml.h"
#include "cases/user_code.h"

namespace npusim {

// What the command line says of a case.
struct CaseOverrides {
  Assignments params;  // those to compile for at once; each problem still has its own
  Assignments defines;
  Generation generation = Generation::A2;  // likewise; a problem is compiled for its own chip
};

// Reads a case file and compiles the code that it names, unless the cache has it. An operator's kernel is compiled only
// for a problem, since its host code chooses which. The tiling keys are `blocks`, the fields of the tiling struct,
// `tiling_key`, the macros and the entry's template parameters. Throws InputError.
//
// This loads native code into the program, with all of the program's rights.
std::shared_ptr<const Kernel> load_case(const std::filesystem::path& path, const CaseOverrides& overrides = {});

// The same for a case that is in no file. Its paths start from the working folder.
std::shared_ptr<const Kernel> load_case(const YamlNode& root, const std::string& name, Generation generation);

// In the order of the operator's definition.
struct OperatorNames {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> attributes;
};
// Of the `operator` of such a case. Throws InputError.
OperatorNames names_of_operator(const YamlNode& root, Generation generation);

}  // namespace npusim
