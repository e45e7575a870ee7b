#include "host/client/handles.h"

namespace npusim::host {

HostState& host_state() {
  static auto* const state = new HostState;  // it must outlast the program's destructors
  return *state;
}

void*& current_context() {
  thread_local void* context = nullptr;
  return context;
}

void* make_handle(Handle handle) {
  // Never used again, so that a destroyed one is found out.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* const name = reinterpret_cast<void*>(0x1000 + 16 * ++host_state().handles_made);
  host_state().handles[name] = handle;
  return name;
}

Handle* find_handle(void* handle, Handle::Kind kind) {
  const auto found = host_state().handles.find(handle);
  return found != host_state().handles.end() && found->second.kind == kind ? &found->second : nullptr;
}

aclError require_context(const AclCall& call) {
  if (find_handle(current_context(), Handle::Kind::Context) != nullptr) return ACL_SUCCESS;
  return call.refuse(ACL_ERROR_RT_CONTEXT_NULL, "this thread has no context; call aclrtSetDevice(0) first");
}

aclError require_stream(const AclCall& call, aclrtStream stream) {
  if (stream == nullptr) return require_context(call);
  if (find_handle(stream, Handle::Kind::Stream) != nullptr) return ACL_SUCCESS;
  return call.refuse_as_error(ACL_ERROR_RT_STREAM_CONTEXT, "the stream was never created, or has been destroyed");
}

void note_wait(const AclCall& call, void* awaited) {
  call.ask(Call::Waited, {reinterpret_cast<std::uintptr_t>(awaited)});
  std::erase_if(host_state().deliveries, [&](const Delivery& delivery) {
    const bool has_ended = call.ask(Call::Ended, {delivery.work.stream}).value >= delivery.work.number;
    if (has_ended) delivery.bytes.copy(static_cast<char*>(delivery.to), delivery.bytes.size());
    return has_ended;
  });
}

}  // namespace npusim::host
