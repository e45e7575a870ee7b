#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace npusim {

inline constexpr std::int64_t max_blocks = 65535;
inline constexpr double default_patience = 30;  // for users' code

// One GM pointer for each of the launch's tensors. Those of tensors without data cannot be dereferenced.
using KernelArguments = std::span<std::uint8_t* const>;
using KernelEntry = std::function<void(KernelArguments)>;

// With both entries the launch is mixed: each block is a cube core and `vectors_per_cube` vector cores.
struct Launch {
  std::string name;
  std::int64_t blocks = 1;
  KernelEntry cube;
  KernelEntry vector;
  std::int64_t vectors_per_cube = 2;
  // The launch counts as endless after this many million instructions that reach no new line of GM; 0 for never.
  double patience = 0;
  // The compiler orders dependent vector instructions, and GetValue and SetValue against the pipes.
  bool auto_sync = true;
  // A framework allocated the tensors, with room for a last store that is rounded up to a block.
  bool has_padded_tensors = false;
};

}  // namespace npusim
