#pragma once

#include "graph/mapping/operators.h"
#include "graph/replay/profile.h"

namespace npusim::replay {

// One launch of the profile, as the rule for its type sees it. A profile has no attributes, so a rule works them out
// from the shapes, and says what it had to assume.
struct TaskCall {
  const Signature& signature;
  mapping::Operators& operators;
  std::vector<std::optional<mapping::Value>> inputs;
  std::vector<std::string> assumed;

  // Both throw Unsupported if the profile has no such tensor.
  const mapping::Value& input(std::size_t index) const;
  const TensorType& output(std::size_t index) const;
};

// Appends exactly one step, and returns its result. Throws InputError if no one kernel does the task's work.
mapping::Value map_task(TaskCall& call);

mapping::Value map_matmul(TaskCall& call);
mapping::Value map_training_attention(TaskCall& call);
mapping::Value map_inference_attention(TaskCall& call);

}  // namespace npusim::replay
