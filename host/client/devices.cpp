// The library's start and end, the one device, and its contexts.

#include <npusim/platform.h>

#include <bit>
#include <cstring>
#include <utility>

#include "host/client/handles.h"

using namespace npusim::host;

namespace {

enum MemoryIndex : std::uint8_t { l2_index = 4, ub_index, hbm_index };
// On Ascend 950 ACL's figure for UB leaves out the least that SIMT code takes as its cache.
constexpr std::uint64_t simt_cache_bytes = 32 << 10;

// Programs are written on servers of eight cards, and often name one. The first that they set is the simulated one.
constexpr std::int64_t cards = 8;

aclError require_device(const AclCall& call, std::int64_t device) {
  const HostState& state = host_state();
  if (device == state.device || (state.device_users == 0 && device >= 0 && device < cards)) return ACL_SUCCESS;
  return call.refuse(ACL_ERROR_RT_INVALID_DEVICEID,
                     "there is no device " + std::to_string(device) + ", only device " + std::to_string(state.device));
}

}  // namespace

NpusimPlatform npusim_platform() noexcept {
  std::string bytes;
  AclCall().ask(Call::Platform, {}, {}, &bytes);
  NpusimPlatform platform{};
  std::memcpy(&platform, bytes.data(), std::min(bytes.size(), sizeof(platform)));
  return platform;
}

aclError aclInit(const char* /*config*/) {
  const AclCall call;
  if (!std::exchange(host_state().is_initialised, true)) return ACL_SUCCESS;
  return call.refuse(ACL_ERROR_REPEAT_INITIALIZE, "it has been called already");
}

aclError aclFinalize() {
  const AclCall call;
  host_state().is_initialised = false;
  return ACL_SUCCESS;
}

const char* aclGetRecentErrMsg() { return last_error().message.empty() ? nullptr : last_error().message.c_str(); }
aclError aclrtGetLastError(aclrtLastErrLevel /*level*/) { return std::exchange(last_error().status, ACL_SUCCESS); }
aclError aclrtPeekAtLastError(aclrtLastErrLevel /*level*/) { return last_error().status; }

float aclFloat16ToFloat(aclFloat16 value) { return static_cast<float>(std::bit_cast<_Float16>(value)); }
aclFloat16 aclFloatToFloat16(float value) { return std::bit_cast<aclFloat16>(static_cast<_Float16>(value)); }

aclError aclrtSetDevice(std::int32_t device) {
  const AclCall call;
  if (const aclError status = require_device(call, device)) return status;
  HostState& state = host_state();
  state.device = device;
  if (state.device_users++ == 0) state.default_context = make_handle({});
  current_context() = state.default_context;
  return ACL_SUCCESS;
}

aclError aclrtResetDevice(std::int32_t device) {
  const AclCall call;
  if (const aclError status = require_device(call, device)) return status;
  HostState& state = host_state();
  if (state.device_users == 0) return ACL_SUCCESS;
  if (--state.device_users > 0) return ACL_SUCCESS;
  note_wait(call, nullptr);
  // Programs free their memory after this too, so it stays.
  state.handles.erase(state.default_context);
  state.fault = ACL_SUCCESS;
  return ACL_SUCCESS;
}

aclError aclrtResetDeviceForce(std::int32_t device) {
  const AclCall call;
  if (device == host_state().device) host_state().device_users = std::min(host_state().device_users, 1);
  return aclrtResetDevice(device);
}

aclError aclrtGetDevice(std::int32_t* device) {
  const AclCall call;
  // Programs ask in order to find out whether they have one.
  return find_handle(current_context(), Handle::Kind::Context) != nullptr ? answer(call, device, host_state().device)
                                                                          : ACL_ERROR_RT_CONTEXT_NULL;
}

aclError aclrtGetDeviceCount(std::uint32_t* count) { return answer(AclCall(), count, 1); }
aclError aclrtGetRunMode(aclrtRunMode* mode) { return answer(AclCall(), mode, ACL_HOST); }

const char* aclrtGetSocName() {
  static const NpusimPlatform platform = npusim_platform();
  return platform.soc_name;
}

aclError aclrtGetDeviceInfo(std::uint32_t device, aclrtDevAttr attribute, std::int64_t* value) {
  const AclCall call;
  if (const aclError status = require_device(call, device)) return status;
  const NpusimPlatform chip = npusim_platform();
  switch (attribute) {
    case ACL_DEV_ATTR_AICORE_CORE_NUM:
    case ACL_DEV_ATTR_CUBE_CORE_NUM:
      return answer(call, value, chip.cube_cores);
    case ACL_DEV_ATTR_VECTOR_CORE_NUM:
      return answer(call, value, chip.vector_cores);
    case ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE:
      return answer(call, value, chip.memory_bytes[ub_index] - (chip.is_ascend950() ? simt_cache_bytes : 0));
    case ACL_DEV_ATTR_NPU_ARCH:
      return answer(call, value, chip.architecture);
    case ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE:
      return answer(call, value, chip.memory_bytes[hbm_index]);
    case ACL_DEV_ATTR_L2_CACHE_SIZE:
      return answer(call, value, chip.memory_bytes[l2_index]);
  }
  return call.refuse(ACL_ERROR_INVALID_PARAM, "there is no attribute " + std::to_string(attribute));
}

aclError aclGetDeviceCapability(std::uint32_t device, aclDeviceInfo attribute, std::int64_t* value) {
  const AclCall call;
  constexpr std::array same = {ACL_DEV_ATTR_AICORE_CORE_NUM, ACL_DEV_ATTR_VECTOR_CORE_NUM, ACL_DEV_ATTR_L2_CACHE_SIZE};
  if (attribute >= same.size()) return call.refuse(ACL_ERROR_INVALID_PARAM, "there is no such attribute");
  return aclrtGetDeviceInfo(device, same[attribute], value);
}

aclError aclrtGetMemInfo(aclrtMemAttr /*memory*/, std::size_t* free_bytes, std::size_t* total_bytes) {
  const AclCall call;
  const NpusimPlatform chip = npusim_platform();
  if (const aclError status = answer(call, free_bytes, chip.free_hbm_bytes)) return status;
  return answer(call, total_bytes, chip.memory_bytes[hbm_index]);
}

// Cross-core flags need no memory here.
aclError aclrtGetHardwareSyncAddr(void** address) { return answer(AclCall(), address, nullptr); }

aclError aclrtCreateContext(aclrtContext* context, std::int32_t device) {
  const AclCall call;
  if (const aclError status = require_device(call, device)) return status;
  if (const aclError status = answer(call, context, make_handle({}))) return status;
  current_context() = *context;
  return ACL_SUCCESS;
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  const AclCall call;
  if (find_handle(context, Handle::Kind::Context) == nullptr) {
    return call.refuse(ACL_ERROR_RT_CONTEXT_NULL, "the context was never created, or has been destroyed");
  }
  current_context() = context;
  return ACL_SUCCESS;
}

aclError aclrtDestroyContext(aclrtContext context) {
  const AclCall call;
  void* const current = current_context();
  if (const aclError status = aclrtSetCurrentContext(context)) return status;
  host_state().handles.erase(context);
  current_context() = current != context ? current : host_state().default_context;
  return ACL_SUCCESS;
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
  const AclCall call;
  std::int32_t device = 0;
  if (const aclError status = aclrtGetDevice(&device)) return status;
  return answer(call, context, current_context());
}
