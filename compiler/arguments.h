#pragma once

// The command line of the vendor's compiler.

#include "compiler/device_build.h"

namespace npusim::compiler {

struct Invocation {
  enum class Language : std::uint8_t { ByExtension, AscendC, Cpp };

  // Sources and the linker's words, in the order given.
  struct Input {
    std::string word;
    bool is_source = false;
    Language language = Language::ByExtension;
  };

  std::vector<Input> inputs;
  std::string output;
  bool compiles_only = false;

  Words preprocessor_options;
  std::string macros;  // as directives
  std::string standard = "gnu++17";
  DeviceOptions device;
  Words host_options;
  std::string dependency_file;
  std::string dependency_target;
};

// By its extension.
bool is_source_name(const std::filesystem::path& file);

// Throws InputError.
Invocation parse_arguments(const Words& words);

}  // namespace npusim::compiler
