#pragma once

// A case's arguments, matched with the parameters of its entry point.

#include "cases/case_file.h"
#include "cases/library.h"
#include "cases/numbers.h"

namespace npusim::source {

// What one parameter receives in a launch.
struct PassedValue {
  std::optional<std::size_t> tensor;  // a pointer to this one of the plan's
  std::string bytes;                  // otherwise
};

class Binding {
 public:
  // Throws InputError if the arguments do not suit the parameters.
  Binding(const CaseFile& file, const EntryLayout& entry);

  // One for each number in a struct, and each that is passed by value.
  const std::vector<KeySpec>& keys() const { return keys_; }

  // Completes `plan.tiling` with the case's values, adds the tensors, and returns a value for each parameter.
  std::vector<PassedValue> apply(Plan& plan) const;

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

  void bind_value(const CaseArgument& given, const api::Layout& parameter, Argument& bound);
  void bind_struct(const CaseArgument& given, const StructLayout& layout, Argument& bound);
  void add_slot(Slot slot, const std::string& fallback_prefix, Argument& bound);

  std::vector<Argument> arguments_;
  std::vector<KeySpec> keys_;
};

}  // namespace npusim::source
