#pragma once

#include "study/run.h"

namespace npusim {

// Holds the outputs of a user's code, under any tiling, to `expect`, or else to what its default tiling gives.
class OutputJudge {
 public:
  // Runs `usual` if some output has no `expect`. Throws InputError if it cannot be planned.
  OutputJudge(const Machine& machine, RunRequest usual);

  // Adds the tensors to compare to the request's outputs, unless it would otherwise compute no data.
  void ask_for_outputs(RunRequest& request) const;
  // Empty if the outputs that it has are right. Bytes that were never stored are known only to a checked run.
  std::string fault_of(RunResult& result) const;

  // What the values are compared with: "'expect'", "the default tiling's outputs", both, or empty.
  std::string basis() const;
  // About what is not compared.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct Standard {
    TensorSpec spec;
    bool is_given = false;
    std::optional<Expectation> values;  // without them, the tensor need only be stored
    std::string bytes;                  // the default tiling's
    std::vector<bool> is_free;          // for each byte, whether the default tiling leaves it unstored
  };

  void learn_from_default(const Machine& machine, RunRequest usual);
  static std::string fault_of(const Standard& standard, std::string& bytes, std::vector<bool>& never_stored);

  bool is_program_;
  bool computes_data_ = false;
  std::map<std::string, Standard> standards_;
  std::vector<std::string> warnings_;
};

}  // namespace npusim
