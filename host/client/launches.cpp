#include <npusim/launch.h>

#include <cstdio>
#include <cstring>
#include <utility>
#include <vector>

#include "host/client/handles.h"

using namespace npusim::host;

namespace {

struct Units {
  std::vector<const NpusimUnit*> unsent;
  std::map<const NpusimUnit*, std::uint64_t> numbers;
};

Units& units() {
  static auto* const all = new Units;  // it must outlast the program's destructors
  return *all;
}

// They go with the next launch, so that code which only computes a tiling starts no simulator.
std::map<std::string_view, bool>& limits_sent() {
  static auto* const all = new std::map<std::string_view, bool>;
  return *all;
}

struct Staged {
  const NpusimKernel* kernel = nullptr;
  std::string arguments;
};

Staged& staged() {
  thread_local auto* const launch = new Staged;
  return *launch;
}

aclError launch(const AclCall& call, const NpusimKernel& kernel, std::int64_t blocks, aclrtStream stream,
                const std::string& arguments) {
  if (const aclError status = require_stream(call, stream))
    return call.refuse_as_error(status, "the kernel does not run");
  if (host_state().fault != ACL_SUCCESS) return host_state().fault;
  // All of them, as a kernel may call into any.
  for (const NpusimUnit* unit : std::exchange(units().unsent, {})) {
    const Reply reply = call.ask(Call::Register, {}, {unit->bytes, unit->size});
    if (reply.status != ACL_SUCCESS) return host_state().fault = static_cast<aclError>(reply.status);
    units().numbers[unit] = reply.value;
  }
  for (auto& [limit, is_sent] : limits_sent()) {
    if (!std::exchange(is_sent, true)) call.ask(Call::Limit, {}, limit);
  }
  call.enqueue_on(or_default(stream));
  std::string printed;
  const Reply reply = call.ask(
      Call::Launch, {units().numbers[kernel.unit], static_cast<std::uint64_t>(blocks), std::strlen(kernel.symbol)},
      kernel.symbol + arguments, &printed);
  if (reply.status != ACL_SUCCESS) return static_cast<aclError>(reply.status);
  std::fwrite(printed.data(), 1, printed.size(), stdout);
  host_state().fault = static_cast<aclError>(reply.value);
  return ACL_SUCCESS;
}

// Converts as a call of the kernel would. A struct may also be given by its address, as the vendor's headers want it.
bool pack(const NpusimArgument& argument, const NpusimParameter& parameter, char* place) {
  const auto put = [&](const auto& value) {
    return std::memcpy(place, static_cast<const void*>(&value), parameter.bytes) != nullptr;
  };
  const bool is_number = argument.kind == NpusimKind::Integer || argument.kind == NpusimKind::Real;
  switch (parameter.kind) {
    case NpusimKind::Pointer:
      return argument.kind == NpusimKind::Integer ? put(argument.integer)
                                                  : argument.kind == NpusimKind::Pointer && put(argument.pointer);
    case NpusimKind::Integer:
      if (parameter.bytes > sizeof(argument.integer)) return false;
      return is_number ? put(argument.integer) : argument.kind == NpusimKind::Pointer && put(argument.pointer);
    case NpusimKind::Real:
      if (!is_number || parameter.bytes > sizeof(double)) return false;
      if (parameter.bytes == sizeof(_Float16)) return put(static_cast<_Float16>(argument.real));
      return parameter.bytes == sizeof(float) ? put(static_cast<float>(argument.real)) : put(argument.real);
    case NpusimKind::Struct:
      if (argument.pointer == nullptr || (argument.kind == NpusimKind::Struct && argument.integer < parameter.bytes))
        return false;
      return std::memcpy(place, argument.pointer, parameter.bytes) != nullptr;
  }
  return false;
}

}  // namespace

void npusim_register(const NpusimUnit* unit) {
  const AclCall call;
  suggest_simulator(unit->simulator, unit->config);
  if (unit->size > 0) units().unsent.push_back(unit);
}

void npusim_stage(const NpusimKernel* kernel, const void* arguments) noexcept {
  if (staged().kernel != nullptr) {
    AclCall("the launch")
        .refuse_as_error(ACL_ERROR_INVALID_PARAM, "before it, a kernel was called without <<<>>>, and did not run");
  }
  staged() = {kernel, std::string(static_cast<const char*>(arguments), kernel->argument_bytes)};
}

void npusim_launch(std::int64_t blocks, const void* /*l2*/, void* stream) noexcept {
  const AclCall call("the launch");
  const Staged next = std::exchange(staged(), {});
  if (next.kernel == nullptr) {
    call.refuse_as_error(ACL_ERROR_INVALID_PARAM, "the function is not __global__");
  } else {
    launch(call, *next.kernel, blocks, stream, next.arguments);
  }
}

int npusim_launch_with(const NpusimKernel* kernel, std::int64_t blocks, void* stream, const NpusimArgument* arguments,
                       std::uint32_t count) noexcept {
  const AclCall call("the launch");
  if (count != kernel->parameter_count) {
    return call.refuse_as_error(ACL_ERROR_INVALID_PARAM, "it gives " + std::to_string(count) +
                                                             " arguments, but the kernel takes " +
                                                             std::to_string(kernel->parameter_count));
  }
  std::string bytes(kernel->argument_bytes, '\0');
  for (std::uint32_t i = 0; i < count; ++i) {
    if (pack(arguments[i], kernel->parameters[i], &bytes[kernel->parameters[i].offset])) continue;
    return call.refuse_as_error(ACL_ERROR_INVALID_PARAM,
                                "argument " + std::to_string(i + 1) + " does not suit the kernel's parameter");
  }
  return launch(call, *kernel, blocks, stream, bytes);
}

void npusim_state_limit(const char* limit) noexcept {
  const npusim::host::AclCall call;
  limits_sent().try_emplace(limit, false);
}
