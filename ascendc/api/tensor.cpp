#include "ascendc/api/tensor.h"

#include <algorithm>

#include "ascendc/api/core_state.h"

namespace npusim::api {

void state_limit(const char* limit, Line line) {
  CoreState& core = state();
  if (std::ranges::count(core.stated_limits, limit) > 0) return;
  core.stated_limits.push_back(limit);
  core.core.warn(FaultKind::Unmodelled, limit, line);
}

// On the chip a kernel's constants lie in GM, so it may copy from them.
Address locate(const void* pointer) {
  const CoreState& core = state();
  const auto offset =
      reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(core.followed_image.data());
  if (offset >= core.followed_image.size()) return core.core.locate(pointer);
  return {.offset = static_cast<Bytes>(offset), .tensor = core.image_in_gm(core.followed_image)};
}

uint64_t host_address(Address address, Home /*home*/) {
  if (address.space == Space::Gm) return 0;
  CoreState& core = state();
  const std::uint8_t*& begin = core.pointed_into[index_of(address.space)];
  if (begin == nullptr) {
    begin = core.core.data({.space = address.space});
    if (!core.follows_pointers) core.core.expose(address.space);
  }
  return reinterpret_cast<std::uintptr_t>(begin) + address.offset;
}

uint64_t read_scalar(const Address& address, uint32_t bytes, Line line, Home home) {
  CoreState& core = state();
  if (core.skips(address.space) || !core.is_bound({.address = address, .home = home}, line)) return 0;
  return core.fetch(isa::ScalarAccess{address, bytes}, line);
}

void write_scalar(const Address& address, uint32_t bytes, uint64_t bits, Line line, Home home) {
  CoreState& core = state();
  if (core.skips(address.space) || !core.is_bound({.address = address, .home = home}, line)) return;
  core.issue(isa::ScalarAccess{address, bytes, true, bits}, line);
}

PendingRead::PendingRead(const Address& address, uint32_t bytes, Line line, Home home)
    : address_(address), bytes_(bytes), home_(home), line_(isa::with_calls(line)), is_pending_(true) {
  state().settle();
  state().pending_read = this;
}

uint64_t PendingRead::bits() const {
  if (is_pending_) {
    is_pending_ = false;
    state().pending_read = nullptr;
    bits_ = read_scalar(address_, bytes_, line_, home_);
  }
  return bits_;
}

void PendingRead::replace(uint64_t bits) {
  if (is_pending_) state().pending_read = nullptr;
  is_pending_ = false;
  bits_ = bits;
}

void PendingRead::store(uint64_t bits) {
  replace(bits);
  write_scalar(address_, bytes_, bits, line_, home_);
}

}  // namespace npusim::api
