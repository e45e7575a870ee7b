#pragma once

// A case's arguments, matched with the parameters of its entry point.

#include "cases/case_file.h"
#include "cases/numbers.h"
#include "runtime/compiled_kernel.h"

namespace npusim::cases {

struct StructLayout {
  compiler::TypeLayout type;
  std::string initial_bytes;
};

// What the compiler found out about the case's entry point.
struct EntryLayout {
  std::vector<compiler::TypeLayout> parameters;
  std::vector<StructLayout> structs;  // one for each struct argument, in order
  bool splits_workspace = false;      // the kernel itself finds the user's part behind the system's
};

class Binding {
 public:
  // Throws InputError if the arguments do not suit the parameters.
  Binding(const CaseFile& file, const EntryLayout& entry);

  // One for each number in a struct, and each that is passed by value.
  const std::vector<KeySpec>& keys() const { return keys_; }

  // Completes `plan.tiling` with the case's values, adds the tensors, and returns what the launch passes.
  LaunchArguments apply(Plan& plan) const;

 private:
  struct Slot {
    std::string key;
    Bytes offset = 0;
    NumberType type;
    Settings::Value value;
  };

  struct Argument {
    std::optional<TensorSpec> tensor;
    std::string bytes;  // of a struct or a value, with the case's numbers in place
    std::vector<Slot> slots;
  };

  void bind_value(const CaseArgument& given, const compiler::TypeOutline& parameter, Argument& bound);
  void bind_struct(const CaseArgument& given, const StructLayout& layout, Argument& bound);
  void bind_workspace(bool splits_workspace);
  void add_slot(Slot slot, const std::string& fallback_prefix, Argument& bound);

  std::vector<Argument> arguments_;
  std::vector<KeySpec> keys_;
  std::optional<std::size_t> workspace_;  // which argument
  bool passes_system_part_ = false;
};

}  // namespace npusim::cases
