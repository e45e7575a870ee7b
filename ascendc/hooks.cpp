#include "ascendc/hooks.h"

#include <algorithm>

#include "ascendc/api/core_state.h"
#include "sim/isa/scalar_work.h"

namespace npusim::api {
namespace {

constexpr Bytes widest_access = sizeof(std::uint64_t);
constexpr Bytes largest_stray_access = mebibyte;
// A pointer this close to an on-chip memory that the kernel points into has strayed from it.
constexpr Bytes stray_bytes = mebibyte;
constexpr std::uintptr_t null_page_bytes = 64 * kibibyte;

bool lies_within(std::uintptr_t address, std::uint64_t bytes, const void* begin, const void* end) {
  const std::uintptr_t size = reinterpret_cast<std::uintptr_t>(end) - reinterpret_cast<std::uintptr_t>(begin);
  const std::uintptr_t offset = address - reinterpret_cast<std::uintptr_t>(begin);
  return offset <= size && bytes <= size - offset;
}

std::optional<Address> on_chip(const CoreState& core, std::uintptr_t address) {
  std::optional<Address> nearest;
  // Linked code has objects of its own on the heap, beside those memories.
  const Bytes reach = core.followed_image.empty() ? 1 : stray_bytes;
  Bytes least_distance = reach;
  for (std::size_t i = 0; i < space_count; ++i) {
    if (core.pointed_into[i] == nullptr) continue;
    const auto space = static_cast<Space>(i);
    const auto offset = static_cast<Bytes>(address - reinterpret_cast<std::uintptr_t>(core.pointed_into[i]));
    if (offset <= -reach) continue;
    const Bytes distance = std::max(-offset, offset + 1 - core.addressable(space));
    if (distance >= least_distance) continue;
    least_distance = distance;
    nearest = {.offset = offset, .space = space};
  }
  return nearest;
}

// Loads and stores that go nowhere see zeros.
void* nowhere(CoreState& core, std::uint64_t bytes, Line line) {
  alignas(64) static std::array<std::uint8_t, largest_stray_access> scratch;
  if (bytes > scratch.size()) core.abort(FaultKind::Crash, line, "the kernel copies {} B through a bad pointer", bytes);
  std::fill_n(scratch.begin(), bytes, 0);
  return scratch.data();
}

void* access(CoreState& core, const Address& address, std::uint64_t bytes, bool is_write, Line line) {
  if (core.skips(address.space)) return nowhere(core, bytes, line);
  if (core.function.depth > 0 && address.space == Space::Ub)
    reach_from_function(address, static_cast<Bytes>(bytes), is_write, line);
  for (std::uint64_t done = 0; done < bytes; done += widest_access) {
    const auto piece = static_cast<std::uint32_t>(std::min<std::uint64_t>(widest_access, bytes - done));
    const isa::ScalarAccess op{.address = address + done, .bytes = piece, .is_write = is_write, .is_raw = true};
    if (core.fetch(op, line) == 0) return nowhere(core, bytes, line);
  }
  std::uint8_t* const data = core.core.data(address);
  return data != nullptr ? data : nowhere(core, bytes, line);
}

}  // namespace
}  // namespace npusim::api

void npusim_trail_full() {
  using namespace npusim::isa;
  npusim::api::Recording* function = running_core != nullptr ? &npusim::api::state().function : nullptr;
  if (function != nullptr && function->depth == 0) running_core->run_trail({});
  if (function != nullptr && function->depth > 0 && ++function->full_trails > npusim::api::Recording::max_ops / 64)
    function->refuse(function->source);
  npusim_trail.size = 0;
}

void* npusim_reach(void* pointer, std::uint64_t bytes, bool is_write, std::uint32_t home, const char* file,
                   std::uint32_t line) {
  using namespace npusim;
  // Outside a launch, the code fills in a struct's initial values, or is the host's part of a linked kernel.
  if (isa::running_core == nullptr || isa::running_core->api_state == nullptr || bytes == 0) return pointer;
  api::CoreState& core = api::state();
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  if (is_device_pointer(address)) return api::access(core, core.core.locate(pointer), bytes, is_write, {file, line});
  // The state lies at the top of the core's stack.
  if (api::lies_within(address, bytes, __builtin_frame_address(0), &core + 1)) return pointer;
  const std::span image = core.followed_image;
  if (api::lies_within(address, bytes, image.data(), image.data() + image.size())) return pointer;
  if (const auto local = api::on_chip(core, address)) {
    core.is_bound({.address = *local, .home = std::bit_cast<api::Home>(home)}, {file, line});
    return api::access(core, *local, bytes, is_write, {file, line});
  }
  if (image.empty()) return pointer;
  core.abort(FaultKind::Crash, {file, line}, "the kernel crashed: it {} through {}", is_write ? "stores" : "loads",
             address < api::null_page_bytes ? "a null pointer"
                                            : "a pointer that leads into neither GM, UB nor its own variables; one to "
                                              "the host's memory does not work on the device");
}

void npusim_crash(const char* reason, const char* file, std::uint32_t line) {
  npusim::api::state().abort(npusim::FaultKind::Crash, {file, line}, "the kernel crashed: {}", reason);
}

void npusim_warn(const char* message, const char* file, std::uint32_t line) {
  npusim::api::state().warn(npusim::FaultKind::Range, {file, line}, "{}", message);
}
