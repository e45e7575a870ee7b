#pragma once

// The vendor profiler's table of launches: kernel_details.csv or op_summary.csv.

#include <filesystem>
#include <optional>

#include "kernels/tensor_type.h"

namespace npusim::replay {

struct ProfileTensor {
  std::optional<TensorType> type;  // unset if it is absent, or of a type that the chip's kernels lack
  std::string format;              // in lower case
  bool has_many = false;           // elements; known even if its type is not
};

// What equal launches have in common.
struct Signature {
  std::string type;
  std::vector<ProfileTensor> inputs;
  std::vector<ProfileTensor> outputs;
  bool uses_hf32 = false;
  bool is_on_ai_core = true;  // not communication, nor another processor's work
  std::string unreadable;     // why its tensors are unknown, if they are
};

struct Task {
  int line = 0;
  std::string name;
  std::size_t signature = 0;
  double duration_us = 0;
};

struct Profile {
  std::string path;
  std::vector<Signature> signatures;
  std::vector<Task> tasks;
  std::vector<std::int64_t> steps;  // those that the tasks belong to, if the file says
  std::optional<double> clock_mhz;  // as the cycle counters imply
  std::vector<std::string> notes;
};

// Throws InputError.
Profile load_profile(const std::filesystem::path& path, std::optional<std::int64_t> only_step);

}  // namespace npusim::replay
