#pragma once

#include "compiler/unit.h"
#include "runtime/library.h"
#include "sim/isa/launch.h"

namespace npusim {

inline constexpr Bytes max_argument_bytes = 64 * kibibyte;
// It comes before the user's part of a workspace.
extern const Bytes system_workspace_bytes;

// What one launch passes. `complete` runs on each core with its own copy of the bytes, and returns the system's part of
// the workspace, if the launch is to set one.
struct LaunchArguments {
  std::string bytes;
  std::function<std::uint8_t*(KernelArguments tensors, std::byte* bytes)> complete;
};

// A user's kernel, linked and loaded for each kind of core that runs it.
class CompiledKernel {
 public:
  // `others` hold what it calls in other sources. Throws InputError.
  CompiledKernel(const compiler::Unit& unit, const std::string& symbol,
                 std::span<const compiler::Unit* const> others = {},
                 std::optional<compiler::BlockShape> shape = std::nullopt);

  const compiler::KernelFacts& facts() const { return *facts_; }
  const compiler::BlockShape& shape() const { return shape_; }
  const Library& any_library() const { return *libraries_[shape_.vectors > 0 ? 1 : 0]; }

  // Throws InputError if the arguments are too long.
  Launch launch(std::int64_t blocks, const LaunchArguments& arguments, double patience) const;

 private:
  KernelEntry entry(CoreKind kind, const LaunchArguments& arguments) const;

  const compiler::KernelFacts* facts_;  // for as long as the process lasts, as results point at its file's name
  compiler::BlockShape shape_;
  std::array<Library*, 2> libraries_{};  // by CoreKind
  std::array<void (*)(const void*), 2> entries_{};
};

}  // namespace npusim
