// Memory on the device and on the host, and copies between them.

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "host/client/handles.h"
#include "sim/isa/places.h"

using namespace npusim::host;

namespace {

constexpr std::size_t host_alignment = 64;

std::uintptr_t number(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
bool is_on_device(const void* pointer) { return npusim::is_device_pointer(number(pointer)); }
aclError status_of(const Reply& reply) { return static_cast<aclError>(reply.status); }

// The start and the size of the one from aclrtMallocHost that holds it, or null.
const std::pair<const std::uintptr_t, std::size_t>* locked_allocation(const void* pointer) {
  const auto& allocations = host_state().host_allocations;
  const auto after = allocations.upper_bound(number(pointer));
  if (after == allocations.begin()) return nullptr;
  const auto& allocation = *std::prev(after);
  return number(pointer) - allocation.first < allocation.second ? &allocation : nullptr;
}

// The simulator checks the device's side.
aclError require_host_bytes(const AclCall& call, const void* pointer, std::size_t bytes, const std::string& role) {
  if (pointer == nullptr) return call.refuse_as_error(ACL_ERROR_INVALID_PARAM, "the " + role + " is null");
  if (is_on_device(pointer)) return ACL_SUCCESS;
  if (const auto* allocation = locked_allocation(pointer)) {
    const auto [begin, size] = *allocation;
    const std::size_t offset = number(pointer) - begin;
    if (bytes > size - offset) {
      return call.refuse_as_error(ACL_ERROR_INVALID_PARAM, "it reaches " + std::to_string(bytes) + " B from byte " +
                                                               std::to_string(offset) + " of the " + role +
                                                               ", for which aclrtMallocHost gave " +
                                                               std::to_string(size) + " B");
    }
  }
  const std::size_t in_page = number(pointer) % sysconf(_SC_PAGESIZE);
  auto* const page = const_cast<char*>(static_cast<const char*>(pointer)) - in_page;
  if (bytes < npusim::device_pointers_end && msync(page, in_page + bytes, MS_ASYNC) == 0) return ACL_SUCCESS;
  return call.refuse_as_error(ACL_ERROR_INVALID_PARAM, "the " + std::to_string(bytes) + " B of the " + role +
                                                           " are not all memory of the host's");
}

aclError require_room(const AclCall& call, void* to, std::size_t room, std::size_t bytes) {
  if (bytes <= room) return require_host_bytes(call, to, bytes, "destination");
  return call.refuse_as_error(ACL_ERROR_INVALID_PARAM, "the count is " + std::to_string(bytes) +
                                                           " B, but the destination's size is given as " +
                                                           std::to_string(room) + " B");
}

// The runtime goes by the addresses, so a kind that is only the wrong way round does no harm.
aclError require_kind(const AclCall& call, const void* to, const void* from, aclrtMemcpyKind kind) {
  const int actual =
      (is_on_device(to) ? ACL_MEMCPY_HOST_TO_DEVICE : 0) + (is_on_device(from) ? ACL_MEMCPY_DEVICE_TO_HOST : 0);
  if (kind == actual || kind == ACL_MEMCPY_DEFAULT) return ACL_SUCCESS;
  if (kind > ACL_MEMCPY_DEFAULT)
    return call.refuse(ACL_ERROR_INVALID_PARAM, "there is no kind " + std::to_string(kind));
  const auto side = [](const void* pointer) { return is_on_device(pointer) ? "the device" : "the host"; };
  const std::string reason = std::string("the source is on ") + side(from) + " and the destination on " + side(to) +
                             ", which is not what the kind says";
  return actual == ACL_MEMCPY_HOST_TO_HOST ? call.refuse_as_error(ACL_ERROR_INVALID_PARAM, reason)
                                           : call.refuse(ACL_SUCCESS, reason);
}

// Through a buffer of ours, so that a fault in the program's memory never cuts a message short.
aclError transfer(const AclCall& call, char* to, const char* from, std::size_t bytes) {
  std::string piece;
  for (std::size_t done = 0; done < bytes; done += piece_bytes) {
    if (is_on_device(to)) piece.assign(from + done, std::min(piece_bytes, bytes - done));
    const Reply reply = is_on_device(to) ? call.ask(Call::Write, {number(to), bytes, done}, piece)
                                         : call.ask(Call::Read, {number(from), bytes, done}, {}, &piece);
    if (reply.status != ACL_SUCCESS || reply.value == rest_unwanted) return status_of(reply);
    if (!is_on_device(to)) piece.copy(to + done, piece.size());
  }
  return ACL_SUCCESS;
}

template <class CopyRow>
aclError copy_rows(const AclCall& call, std::size_t least_pitch, std::size_t width, std::size_t height,
                   CopyRow copy_row) {
  if (width > least_pitch) return call.refuse_as_error(ACL_ERROR_INVALID_PARAM, "the width exceeds a pitch");
  for (std::size_t row = 0; row < height && width > 0; ++row) {
    if (const aclError status = copy_row(row)) return status;
  }
  return ACL_SUCCESS;
}

}  // namespace

aclError aclrtMalloc(void** pointer, std::size_t bytes, aclrtMemMallocPolicy /*policy*/) {
  const AclCall call;
  if (const aclError status = answer(call, pointer, nullptr)) return status;
  if (bytes == 0) return call.refuse(ACL_ERROR_INVALID_PARAM, "the size is 0");
  if (const aclError status = require_context(call)) return status;
  const Reply reply = call.ask(Call::Allocate, {bytes});
  *pointer = reinterpret_cast<void*>(reply.value);  // NOLINT(performance-no-int-to-ptr): it is the device's
  return status_of(reply);
}

aclError aclrtMallocAlign32(void** pointer, std::size_t bytes, aclrtMemMallocPolicy policy) {
  return aclrtMalloc(pointer, bytes, policy);
}

aclError aclrtMallocCached(void** pointer, std::size_t bytes, aclrtMemMallocPolicy policy) {
  return aclrtMalloc(pointer, bytes, policy);
}

aclError aclrtFree(void* pointer) {
  const AclCall call;
  if (pointer == nullptr) return call.refuse(ACL_ERROR_INVALID_PARAM, "the pointer is null");
  return status_of(call.ask(Call::Free, {number(pointer)}));
}

aclError aclrtMallocHost(void** pointer, std::size_t bytes) {
  const AclCall call;
  if (const aclError status = answer(call, pointer, nullptr)) return status;
  if (bytes == 0) return call.refuse(ACL_ERROR_INVALID_PARAM, "the size is 0");
  if (posix_memalign(pointer, host_alignment, bytes) != 0) {
    return call.refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "the host has no room for " + std::to_string(bytes) + " B");
  }
  // As fresh pages are, which the real call gives.
  std::memset(*pointer, 0, bytes);
  host_state().host_allocations[number(*pointer)] = bytes;
  return ACL_SUCCESS;
}

aclError aclrtFreeHost(void* pointer) {
  const AclCall call;
  if (pointer == nullptr) return call.refuse(ACL_ERROR_INVALID_PARAM, "the pointer is null");
  std::erase_if(host_state().deliveries,
                [&](const Delivery& delivery) { return locked_allocation(delivery.to) == locked_allocation(pointer); });
  if (host_state().host_allocations.erase(number(pointer)) == 0) {
    return call.refuse_as_error(ACL_ERROR_INVALID_PARAM, "the pointer is not from aclrtMallocHost, or has been freed");
  }
  std::free(pointer);
  return ACL_SUCCESS;
}

aclError aclrtMemcpy(void* to, std::size_t room, const void* from, std::size_t bytes, aclrtMemcpyKind kind) {
  const AclCall call;
  if (bytes == 0) return ACL_SUCCESS;
  if (const aclError status = require_room(call, to, room, bytes)) return status;
  if (const aclError status = require_host_bytes(call, from, bytes, "source")) return status;
  if (const aclError status = require_kind(call, to, from, kind)) return status;
  if (is_on_device(to) && is_on_device(from)) return status_of(call.ask(Call::Copy, {number(to), bytes, number(from)}));
  if (is_on_device(to) || is_on_device(from)) {
    return transfer(call, static_cast<char*>(to), static_cast<const char*>(from), bytes);
  }
  std::memmove(to, from, bytes);
  return ACL_SUCCESS;
}

aclError aclrtMemcpyAsync(void* to, std::size_t room, const void* from, std::size_t bytes, aclrtMemcpyKind kind,
                          aclrtStream stream) {
  const AclCall call;
  if (const aclError status = require_stream(call, stream)) return status;
  if (const aclError status = bytes > 0 ? require_room(call, to, room, bytes) : ACL_SUCCESS) return status;
  const StreamWork work = call.enqueue_on(or_default(stream));
  // A stream may pass on what it has fetched.
  for (const Delivery& delivery : host_state().deliveries) {
    if (locked_allocation(delivery.to) != locked_allocation(from)) continue;
    delivery.bytes.copy(static_cast<char*>(delivery.to), delivery.bytes.size());
  }
  if (is_on_device(from) && locked_allocation(to) != nullptr) {
    Delivery& delivery = host_state().deliveries.emplace_back(work, to, std::string(static_cast<char*>(to), bytes));
    return aclrtMemcpy(delivery.bytes.data(), bytes, from, bytes, kind);
  }
  const aclError status = aclrtMemcpy(to, room, from, bytes, kind);
  // With ordinary memory of the host's, the call returns only when the copy has ended.
  const auto is_ordinary = [](const void* side) { return !is_on_device(side) && locked_allocation(side) == nullptr; };
  if (is_ordinary(to) || is_ordinary(from)) note_wait(call, or_default(stream));
  return status;
}

aclError aclrtMemcpy2d(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t width,
                       std::size_t height, aclrtMemcpyKind kind) {
  return copy_rows(AclCall(), std::min(to_pitch, from_pitch), width, height, [&](std::size_t row) {
    return aclrtMemcpy(static_cast<char*>(to) + row * to_pitch, width,
                       static_cast<const char*>(from) + row * from_pitch, width, kind);
  });
}

aclError aclrtMemcpy2dAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t width,
                            std::size_t height, aclrtMemcpyKind kind, aclrtStream stream) {
  return copy_rows(AclCall(), std::min(to_pitch, from_pitch), width, height, [&](std::size_t row) {
    return aclrtMemcpyAsync(static_cast<char*>(to) + row * to_pitch, width,
                            static_cast<const char*>(from) + row * from_pitch, width, kind, stream);
  });
}

aclError aclrtMemset(void* to, std::size_t room, std::int32_t value, std::size_t bytes) {
  const AclCall call;
  if (bytes == 0) return ACL_SUCCESS;
  if (const aclError status = require_room(call, to, room, bytes)) return status;
  if (is_on_device(to)) return status_of(call.ask(Call::Fill, {number(to), bytes, static_cast<std::uint8_t>(value)}));
  std::memset(to, value, bytes);
  return ACL_SUCCESS;
}

aclError aclrtMemsetAsync(void* to, std::size_t room, std::int32_t value, std::size_t bytes, aclrtStream stream) {
  const AclCall call;
  if (const aclError status = require_stream(call, stream)) return status;
  call.enqueue_on(or_default(stream));
  return aclrtMemset(to, room, value, bytes);
}
