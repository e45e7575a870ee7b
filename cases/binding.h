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
  bool sends_messages = false;        // Matmul's, through the system's part
};

// The bytes of a struct, where a kernel can read them.
TensorSpec struct_tensor(std::string name, const std::string& bytes);

class Binding {
 public:
  // Its keys start with `prefix`. Throws InputError if the arguments do not suit the parameters.
  Binding(const CaseFile& file, const EntryLayout& entry, std::string prefix);

  // The blocks, and one for each number in a struct or passed by value.
  const std::vector<KeySpec>& keys() const { return keys_; }

  // The rest of the structs' numbers, as lists.
  const Settings& arrays() const { return arrays_; }

  // Completes `plan.tiling` with the case's values, adds the tensors that it lacks, and returns what the launch passes.
  LaunchArguments apply(Plan& plan) const;

 private:
  struct Slot {
    std::string key;
    Bytes offset = 0;
    NumberType type;
    Settings::Value value;
  };

  struct Argument {
    std::string name;
    std::optional<TensorSpec> tensor;
    std::vector<TensorSpec> members;  // of a list, whose `tensor` is its table
    std::string bytes;                // of a struct or a value, with the case's numbers in place
    std::vector<Slot> slots;
  };

  void bind_value(const CaseArgument& given, const compiler::TypeOutline& parameter, Argument& bound);
  void bind_struct(const CaseArgument& given, const StructLayout& layout, bool is_pointer, Argument& bound);
  void bind_workspace(bool splits_workspace);
  void add_slot(Slot slot, const std::string& fallback_prefix, Argument& bound);

  std::string prefix_;
  std::vector<Argument> arguments_;
  Settings arrays_;
  std::vector<KeySpec> keys_;
  std::vector<Diagnostic> warnings_;
  std::optional<std::size_t> workspace_;  // which argument
  bool passes_system_part_ = false;
  bool adds_system_part_ = false;  // as a tensor of its own
};

}  // namespace npusim::cases
