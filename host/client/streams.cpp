// Streams, and events with the simulated time.

#include "host/client/handles.h"

using namespace npusim::host;

namespace {

aclError create(const AclCall& call, void** place, Handle handle) {
  if (const aclError status = require_context(call)) return status;
  return answer(call, place, make_handle(handle));
}

aclError require_event(const AclCall& call, aclrtEvent event) {
  if (find_handle(event, Handle::Kind::Event) != nullptr) return ACL_SUCCESS;
  return call.refuse_as_error(event == nullptr ? ACL_ERROR_INVALID_PARAM : ACL_ERROR_RT_INVALID_HANDLE,
                              "the event was never created, or has been destroyed");
}

aclError order(const AclCall& call, Call how, aclrtStream stream, aclrtEvent event) {
  if (const aclError status = require_stream(call, stream)) return status;
  if (const aclError status = require_event(call, event)) return status;
  call.enqueue_on(or_default(stream));
  call.ask(how, {reinterpret_cast<std::uintptr_t>(event)});
  return ACL_SUCCESS;
}

// As on the chip, a launch's fault comes to light here.
aclError after_waiting(const AclCall& call, void* awaited, aclError status) {
  if (status == ACL_SUCCESS) note_wait(call, awaited);
  if (status != ACL_SUCCESS || host_state().fault == ACL_SUCCESS) return status;
  last_error() = {host_state().fault, "a kernel has failed"};
  return host_state().fault;
}

}  // namespace

aclError aclrtCreateStream(aclrtStream* stream) { return create(AclCall(), stream, {Handle::Kind::Stream}); }

aclError aclrtCreateStreamWithConfig(aclrtStream* stream, std::uint32_t /*priority*/, std::uint32_t /*flags*/) {
  return create(AclCall(), stream, {Handle::Kind::Stream});
}

aclError aclrtDestroyStream(aclrtStream stream) {
  const AclCall call;
  if (stream == nullptr) return call.refuse(ACL_ERROR_INVALID_PARAM, "the stream is null");
  if (const aclError status = require_stream(call, stream)) return status;
  host_state().handles.erase(stream);
  note_wait(call, stream);
  return ACL_SUCCESS;
}

aclError aclrtDestroyStreamForce(aclrtStream stream) { return aclrtDestroyStream(stream); }

aclError aclrtSynchronizeStream(aclrtStream stream) {
  const AclCall call;
  return after_waiting(call, or_default(stream), require_stream(call, stream));
}

aclError aclrtSynchronizeDevice() {
  const AclCall call;
  return after_waiting(call, nullptr, require_context(call));
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  const AclCall call;
  return after_waiting(call, event, require_event(call, event));
}

aclError aclrtSynchronizeDeviceWithTimeout(std::int32_t /*milliseconds*/) { return aclrtSynchronizeDevice(); }

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, std::int32_t /*milliseconds*/) {
  return aclrtSynchronizeStream(stream);
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
  const AclCall call;
  if (const aclError error = require_stream(call, stream)) return error;
  note_wait(call, or_default(stream));
  return answer(call, status, ACL_STREAM_STATUS_COMPLETE);
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return order(AclCall(), Call::Await, stream, event);
}

aclError aclrtCreateEvent(aclrtEvent* event) { return create(AclCall(), event, {Handle::Kind::Event}); }

aclError aclrtCreateEventWithFlag(aclrtEvent* event, std::uint32_t flags) {
  return create(AclCall(), event, {Handle::Kind::Event, (flags & ACL_EVENT_TIME_LINE) != 0});
}

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, std::uint32_t flags) {
  return aclrtCreateEventWithFlag(event, flags);
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  const AclCall call;
  if (const aclError status = require_event(call, event)) return status;
  host_state().handles.erase(event);
  return ACL_SUCCESS;
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  const AclCall call;
  if (const aclError status = order(call, Call::Record, stream, event)) return status;
  find_handle(event, Handle::Kind::Event)->recorded_ns = call.ask(Call::Clock).value;
  return ACL_SUCCESS;
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
  const AclCall call;
  if (const aclError status = require_stream(call, stream)) return status;
  if (const aclError status = require_event(call, event)) return status;
  find_handle(event, Handle::Kind::Event)->recorded_ns.reset();
  return ACL_SUCCESS;
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  const AclCall call;
  if (const aclError error = require_event(call, event)) return error;
  note_wait(call, event);
  const bool is_recorded = find_handle(event, Handle::Kind::Event)->recorded_ns.has_value();
  return answer(call, status, is_recorded ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY);
}

aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end) {
  const AclCall call;
  double nanoseconds = 0;
  for (aclrtEvent event : {start, end}) {
    if (const aclError status = require_event(call, event)) return status;
    const Handle& handle = *find_handle(event, Handle::Kind::Event);
    if (!handle.has_time || !handle.recorded_ns) {
      return call.refuse(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID,
                         handle.has_time ? "an event has not been recorded" : "an event lacks ACL_EVENT_TIME_LINE");
    }
    nanoseconds = static_cast<double>(*handle.recorded_ns) - nanoseconds;
  }
  return answer(call, milliseconds, nanoseconds / 1e6);
}
