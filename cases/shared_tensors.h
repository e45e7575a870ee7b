#pragma once

// The tensors of a case by name. Arguments that name the same one share it: that is how an output overwrites an input,
// and how one launch feeds the next.

#include <set>

#include "cases/case_file.h"

namespace npusim::cases {

class SharedTensors {
 public:
  explicit SharedTensors(std::filesystem::path folder) : folder_(std::move(folder)) {}

  const std::filesystem::path& folder() const { return folder_; }
  // What a launch keeps to itself, such as its workspace, has this before its name.
  void begin_launch(std::string prefix) { prefix_ = std::move(prefix); }
  std::string private_name(const std::string& name) const { return prefix_ + name; }

  // The earlier tensor that the argument stands for, or null if it describes a new one. Throws InputError if it is
  // neither. Its `tensor.name` may be preset, to stand for one by default.
  const TensorSpec* meant_by(const CaseArgument& argument) const;
  // Fills in `tensor`, `dtype` and `expectation`. `shape` serves if the argument gives none.
  void read(CaseArgument& argument, const Shape* shape = nullptr);
  // Fills in `members`, from the argument's `list`, or with the argument as the only one. They are not read yet.
  void split_list(CaseArgument& argument) const;

  void note_written(const std::string& name) { written_.insert(name); }
  bool is_written(const std::string& name) const { return written_.contains(name); }

 private:
  std::string name_of_tensor(const CaseArgument& argument) const;

  std::filesystem::path folder_;
  std::string prefix_;
  std::map<std::string, TensorSpec> tensors_;
  std::set<std::string> written_;
};

// Those of any tensor, for YamlNode::allow_keys.
std::vector<std::string> tensor_keys(std::initializer_list<std::string> more);

}  // namespace npusim::cases
