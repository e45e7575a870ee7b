// Which bytes of a kernel's stack nothing has set. The marks lie beside the stack, and no value is ever changed.

#include <algorithm>

#include "ascendc/api/core_state.h"
#include "ascendc/hooks.h"

namespace npusim::api {
namespace {

bool follows_unset_values() { return isa::running_core != nullptr && isa::running_core->is_checked; }

// The last byte's comes first. None if the bytes are not on the stack, at whose top the core's state lies.
std::span<std::uint8_t> marks_of(const void* pointer, std::uint64_t bytes) {
  CoreState& core = state();
  const std::uintptr_t depth = reinterpret_cast<std::uintptr_t>(&core) - reinterpret_cast<std::uintptr_t>(pointer);
  if (depth > isa::core_stack_bytes || bytes > depth) return {};
  if (core.unset_bytes.size() < depth) core.unset_bytes.resize(depth);
  return std::span(core.unset_bytes).subspan(depth - bytes, bytes);
}

bool is_among_globals(const void* pointer) {
  const std::span<const std::byte> image = state().followed_image;
  return pointer >= image.data() && pointer < image.data() + image.size();
}

}  // namespace
}  // namespace npusim::api

void npusim_unset(const char* file, std::uint32_t line) {
  if (!npusim::api::follows_unset_values()) return;
  npusim::api::state().report(npusim::FaultKind::Uninitialized, {file, line},
                              "a variable or member that was never set on this path steers the kernel; it is "
                              "anything on a chip, so give it a starting value");
}

void npusim_unset_choice(const char* file, std::uint32_t line) {
  if (!npusim::api::follows_unset_values()) return;
  npusim::api::state().warn(npusim::FaultKind::Uninitialized, {file, line},
                            "a variable or member that was never set on this path decides what others are set to, "
                            "which is wrong on a chip if they are used; give it a starting value");
}

bool npusim_mark_unset(const void* pointer, std::uint64_t bytes, bool is_unset) {
  if (!npusim::api::follows_unset_values()) return false;
  const std::span<std::uint8_t> marks = npusim::api::marks_of(pointer, bytes);
  std::ranges::fill(marks, is_unset ? 1 : 0);
  return is_unset && bytes > 0 && marks.empty() && !npusim::api::is_among_globals(pointer);
}

bool npusim_is_unset(const void* pointer, std::uint64_t bytes) {
  if (!npusim::api::follows_unset_values()) return false;
  // A wider load may be the copy of several members, of which some are set.
  const std::span<std::uint8_t> marks = npusim::api::marks_of(pointer, bytes);
  return !marks.empty() && std::ranges::count(marks, 0) == 0;
}

void npusim_copy_unset(const void* to, const void* from, std::uint64_t bytes) {
  if (!npusim::api::follows_unset_values()) return;
  // Making room for the target's marks would move the source's.
  npusim::api::marks_of(to, bytes);
  const std::span<std::uint8_t> source = npusim::api::marks_of(from, bytes);
  const std::span<std::uint8_t> target = npusim::api::marks_of(to, bytes);
  if (source.empty() || target.empty()) return void(std::ranges::fill(target, 0));
  std::memmove(target.data(), source.data(), bytes);
}

void npusim_lend_unset(const void* pointer, std::uint64_t bytes) {
  if (!npusim::api::follows_unset_values()) return;
  const std::span<std::uint8_t> marks = npusim::api::marks_of(pointer, bytes);
  if (std::ranges::count(marks, 1) == 0) return;
  npusim::api::state_limit("unset variables whose address goes to the library or to another source count as set", {});
  std::ranges::fill(marks, 0);
}
