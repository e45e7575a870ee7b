#pragma once

// Contexts, streams and events. Work is done in the order of the calls, and the simulator checks the order of streams.

#include <map>
#include <optional>
#include <vector>

#include "host/client/channel.h"

namespace npusim::host {

struct Handle {
  enum class Kind : std::uint8_t { Context, Stream, Event };

  Kind kind = Kind::Context;
  bool has_time = true;                      // an event's
  std::optional<std::uint64_t> recorded_ns;  // and when it was recorded
};

// What an asynchronous copy has read from the device. As on a chip, the host has it only once it has waited.
struct Delivery {
  StreamWork work;
  void* to = nullptr;
  std::string bytes;
};

struct HostState {
  bool is_initialised = false;
  std::int32_t device = 0;
  int device_users = 0;
  void* default_context = nullptr;
  aclError fault = ACL_SUCCESS;  // of a launch; it stays until the device is reset
  std::uintptr_t handles_made = 0;
  std::map<void*, Handle> handles;
  std::map<std::uintptr_t, std::size_t> host_allocations;  // their sizes
  std::vector<Delivery> deliveries;
};

// Under an AclCall.
HostState& host_state();
void*& current_context();  // of this thread

void* make_handle(Handle handle);
// Null unless it is a live one of this kind.
Handle* find_handle(void* handle, Handle::Kind kind);

// Each gives ACL_SUCCESS, or reports why not. A null stream is the context's own.
aclError require_context(const AclCall& call);
aclError require_stream(const AclCall& call, aclrtStream stream);

inline void* or_default(aclrtStream stream) { return stream != nullptr ? stream : current_context(); }
// The host has waited for this stream or event, or for the whole device if it is null.
void note_wait(const AclCall& call, void* awaited);

// Stores the answer of a call that gives one.
template <class T, class Value>
aclError answer(const AclCall& call, T* place, const Value& value) {
  if (place == nullptr) return call.refuse_as_error(ACL_ERROR_INVALID_PARAM, "the pointer for its result is null");
  *place = static_cast<T>(value);
  return ACL_SUCCESS;
}

}  // namespace npusim::host
