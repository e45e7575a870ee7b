#include "host/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "host/platform.h"
#include "runtime/code_lines.h"
#include "toolkit/include/acl/acl.h"
#include "toolkit/include/npusim/platform.h"

namespace npusim::host {
namespace {

// As on the chip, a launch's printing has a limit.
constexpr std::size_t most_printed_bytes = 64 * mebibyte;

class Printout : public Observer {
 public:
  explicit Printout(std::string& text) : text_(text) {}

  bool wants_every_step() const override { return false; }
  void printed(CoreId /*core*/, std::string_view text) override {
    if (text_.size() >= most_printed_bytes) return;
    text_ += text;
    if (text_.size() >= most_printed_bytes) text_ += "\n[npusim keeps no more of what this launch prints]\n";
  }

 private:
  std::string& text_;
};

std::string call_of(const Message& message) { return message.stack.substr(0, message.stack.find('\n')); }

// NOLINTNEXTLINE(performance-no-int-to-ptr): the program has only numbers
std::uint8_t* as_pointer(std::uint64_t number) { return reinterpret_cast<std::uint8_t*>(number); }

std::uint64_t pointer_at(std::string_view arguments, const compiler::ParameterFacts& parameter) {
  std::uint64_t pointer = 0;
  arguments.substr(parameter.offset).copy(reinterpret_cast<char*>(&pointer), sizeof(pointer));
  return pointer;
}

}  // namespace

Session::Session(const Machine& machine, SessionOptions options)
    : options_(std::move(options)),
      runtime_(machine, options_.largest_with_data ? DataMode::StrictControl : DataMode::Full, options_.checks) {
  runtime_.device().empty_l2();
}

Reply Session::answer(const Message& message, std::string& payload) {
  Refusal refusal;
  try {
    return dispatch(message, payload);
  } catch (const Refusal& thrown) {
    refusal = thrown;
  } catch (const InputError& error) {
    refusal = {ACL_ERROR_RT_PARAM_INVALID, error.what()};
  }
  payload = fmt::format("{}: {}", call_of(message), refusal.reason);
  const bool is_launch = message.request.call == Call::Launch || message.request.call == Call::Register;
  report(is_launch ? FaultKind::Range : FaultKind::Bounds, refusal.severity, payload, message.stack,
         refusal.allocation_stack);
  return {refusal.status};
}

Reply Session::dispatch(const Message& message, std::string& payload) {
  const auto [first, second, third] = message.request.values;
  switch (message.request.call) {
    case Call::Platform:
      payload = platform_of(runtime_.device().machine(), runtime_.memory().free_bytes());
      break;
    case Call::Allocate:
      return {.value = allocate(message)};
    case Call::Free:
      free(first);
      break;
    case Call::Write:
      if (!has_bytes(first)) return {.value = rest_unwanted};
      transfer(message, payload);
      break;
    case Call::Read:
      if (!has_bytes(first)) throw NeedsData();
      transfer(message, payload);
      break;
    case Call::Copy:
      if (!has_bytes(first)) break;
      if (!has_bytes(third)) throw NeedsData();
      order_copy(message, locate(first, second, "destination"), second, true);
      order_copy(message, locate(third, second, "source"), second, false);
      runtime_.copy(locate(first, second, "destination"), locate(third, second, "source"), static_cast<Bytes>(second));
      break;
    case Call::Fill:
      if (!has_bytes(first)) break;
      order_copy(message, locate(first, second, "destination"), second, true);
      std::ranges::fill(runtime_.write(locate(first, second, "destination"), static_cast<Bytes>(second)), third);
      break;
    case Call::Register:
      units_.push_back(compiler::decode_unit(message.payload));
      return {.value = units_.size() - 1};
    case Call::Launch:
      return {.value = static_cast<std::uint64_t>(launch(message, payload))};
    case Call::Waited:
      first == 0 ? streams_.wait_for_all() : streams_.wait(StreamOrder::host, first);
      break;
    case Call::Record:
      order(message, {});
      streams_.record(first, message.request.stream);
      break;
    case Call::Await:
      streams_.wait(message.request.stream, first);
      break;
    case Call::Ended:
      return {.value = streams_.last_ended(first)};
    case Call::Limit:
      state_limit(message.payload, "");
      break;
    case Call::Clock:
      state_limit("events time only the launches between them: host code and copies take no time", message.stack);
      return {.value =
                  static_cast<std::uint64_t>(std::llround(runtime_.device().machine().microseconds(elapsed_) * 1e3))};
    case Call::Complain:
      report(first != 0 ? FaultKind::Bounds : FaultKind::Range, first != 0 ? Severity::Error : Severity::Warning,
             fmt::format("{}: {}", call_of(message), message.payload), message.stack);
      break;
    case Call::Signalled:
      report_signal(static_cast<int>(first), second, message.stack);
      break;
    case Call::Exiting:
      // A return from main has no line, and the status says as much.
      if (lines_of(message.stack).empty()) break;
      report(FaultKind::Crash, Severity::Error, fmt::format("the program exits with status {}", first), message.stack);
      break;
  }
  return {};
}

std::uint64_t Session::allocate(const Message& message) {
  const auto bytes = static_cast<Bytes>(std::min<std::uint64_t>(message.request.values[0], INT64_MAX / 2));
  const std::optional<Bytes>& limit = options_.largest_with_data;
  const Storage storage = !limit ? Storage::Data : bytes <= *limit ? Storage::Control : Storage::None;
  try {
    // The device's allocator gives whole blocks, and kernels rely on it.
    const TensorId tensor = runtime_.allocate(fmt::format("allocation {}", allocations_made_ + 1),
                                              round_up(bytes, block_bytes), storage, false);
    ++allocations_made_;
    allocations_[tensor] = {bytes, message.stack};
    return reinterpret_cast<std::uintptr_t>(runtime_.memory().pointer(tensor));
  } catch (const InputError& error) {
    throw Refusal{ACL_ERROR_RT_MEMORY_ALLOCATION, error.what(), Severity::Warning};
  }
}

void Session::free(std::uint64_t pointer) {
  const Address address = locate(pointer, 0, "pointer");
  if (address.offset != 0) {
    throw Refusal{ACL_ERROR_RT_PARAM_INVALID,
                  fmt::format("the pointer is {} B into an allocation, not its start", address.offset), Severity::Error,
                  allocations_.at(address.tensor).stack};
  }
  allocations_.erase(address.tensor);
  streams_.forget(address.tensor);
  runtime_.free(address.tensor);
}

Address Session::locate(std::uint64_t pointer, std::uint64_t bytes, std::string_view role) {
  const Address address = runtime_.memory().locate(as_pointer(pointer));
  if (address.tensor == no_tensor) {
    throw Refusal{
        ACL_ERROR_RT_PARAM_INVALID,
        fmt::format("the {} {}", role, is_device_pointer(pointer) ? "has been freed" : "is not from aclrtMalloc")};
  }
  const Allocation& allocation = allocations_.at(address.tensor);
  const Bytes room = runtime_.memory().size(address.tensor);
  if (address.offset >= 0 && std::cmp_less_equal(bytes, room - address.offset)) return address;
  throw Refusal{ACL_ERROR_RT_PARAM_INVALID,
                fmt::format("it reaches {} B from byte {} of the {}, for which aclrtMalloc gave {} B", bytes,
                            address.offset, role, allocation.bytes),
                Severity::Error, allocation.stack};
}

// A bad pointer is left for locate() to name.
bool Session::has_bytes(std::uint64_t pointer) {
  const TensorId tensor = runtime_.memory().locate(as_pointer(pointer)).tensor;
  return tensor == no_tensor || runtime_.memory().storage(tensor) != Storage::None;
}

void Session::order(const Message& message, const Extents& extents) {
  const Request& request = message.request;
  for (const StreamOrder::Conflict& conflict :
       streams_.add_work(request.stream, request.work, options_.checks ? extents : Extents(), message.stack)) {
    report(FaultKind::Race, conflict.is_certain ? Severity::Error : Severity::Warning,
           fmt::format("{} {} tensor {} while {} may still be {} it{}; {}", call_of(message),
                       conflict.writes ? "writes" : "reads", in_quotes(runtime_.memory().name(conflict.tensor)),
                       conflict.earlier_stack.starts_with("acl") ? "a copy" : "a launch",
                       conflict.earlier_writes ? "writing" : "reading",
                       conflict.is_certain ? "" : ", unless the two interleave or are atomic",
                       request.stream == StreamOrder::host
                           ? "call aclrtSynchronizeStream for that one's stream first"
                           : "order the two streams with aclrtRecordEvent and aclrtStreamWaitEvent"),
           message.stack, conflict.earlier_stack);
  }
}

void Session::order_copy(const Message& message, const Address& address, std::uint64_t bytes, bool writes) {
  const auto length = static_cast<Bytes>(bytes);
  order(message, {{{address.tensor, writes}, {address.offset, address.offset + length, length}}});
}

// The runtime hears of a copy once, with its first piece.
void Session::transfer(const Message& message, std::string& payload) {
  const auto [pointer, bytes, start] = message.request.values;
  const bool writes = message.request.call == Call::Write;
  const Address address = locate(pointer, bytes, writes ? "destination" : "source");
  if (start == 0) order_copy(message, address, bytes, writes);
  if (start == 0 && options_.checks && message.request.stream != StreamOrder::host) {
    state_limit("the host's own loads and stores are not followed, so using a copy's buffer too early is no finding",
                message.stack);
  }
  if (start == 0 && writes) runtime_.write(address, static_cast<Bytes>(bytes));
  if (start == 0 && !writes) runtime_.read(address, static_cast<Bytes>(bytes));
  if (start == 0 && !writes && options_.read_back) options_.read_back(runtime_, address, static_cast<Bytes>(bytes));
  char* const piece = reinterpret_cast<char*>(as_pointer(pointer)) + std::min(start, bytes);
  const std::size_t length = std::min(piece_bytes, bytes - std::min(start, bytes));
  if (writes) {
    message.payload.copy(piece, length);
  } else {
    payload.assign(piece, length);
  }
}

const CompiledKernel& Session::kernel(std::uint64_t unit, const std::string& symbol) {
  if (const auto known = kernels_.find({unit, symbol}); known != kernels_.end()) return known->second;
  const Machine& machine = runtime_.device().machine();
  if (const Architecture& built = architecture_of(units_.at(unit).generation); built.generation != machine.generation) {
    throw InputError(fmt::format("the kernel was compiled for {} ({}), and {} is {}; use --config {}", built.chip,
                                 built.name, machine.name, machine.architecture().name, built.default_config));
  }
  std::vector<const compiler::Unit*> others;
  for (const compiler::Unit& each : units_) others.push_back(&each);
  return kernels_.try_emplace({unit, symbol}, units_.at(unit), symbol, others).first->second;
}

// Findings then call an allocation what the kernel does.
std::vector<TensorId> Session::name_tensors(const CompiledKernel& kernel, const Message& message,
                                            std::string_view arguments) {
  std::vector<TensorId> tensors;
  for (const compiler::ParameterFacts& parameter : kernel.facts().parameters) {
    const std::uint64_t pointer = parameter.is_pointer ? pointer_at(arguments, parameter) : 0;
    if (pointer == 0) continue;
    const TensorId tensor = runtime_.memory().locate(as_pointer(pointer)).tensor;
    if (tensor == no_tensor) {
      // It becomes an error if the kernel uses it.
      report(FaultKind::Bounds, Severity::Warning,
             fmt::format("the launch passes {} a pointer for '{}' that {}", kernel.facts().name, parameter.name,
                         is_device_pointer(pointer) ? "has been freed" : "is not from aclrtMalloc"),
             message.stack);
    } else if (std::ranges::count(tensors, tensor) == 0) {
      tensors.push_back(tensor);
      if (!parameter.name.empty()) runtime_.memory().rename(tensor, parameter.name);
    }
  }
  return tensors;
}

int Session::launch(const Message& message, std::string& printed) {
  const auto [unit, blocks, symbol_length] = message.request.values;
  const CompiledKernel& compiled = kernel(unit, message.payload.substr(0, symbol_length));
  LaunchArguments arguments{message.payload.substr(symbol_length)};
  const std::vector<TensorId> tensors = name_tensors(compiled, message, arguments.bytes);
  // The kernel sees the user's part of a workspace that the launch knows of.
  for (const compiler::ParameterFacts& parameter : compiled.facts().parameters) {
    if (!parameter.is_workspace || !parameter.is_pointer) continue;
    const std::uint64_t system = pointer_at(arguments.bytes, parameter);
    const std::uint64_t user = system == 0 ? 0 : system + system_workspace_bytes;
    std::memcpy(&arguments.bytes[parameter.offset], &user, sizeof(user));
    arguments.complete = [system](KernelArguments /*tensors*/, std::byte* /*bytes*/) { return as_pointer(system); };
  }
  const auto asked = static_cast<std::int64_t>(blocks);
  const Launch launch =
      compiled.launch(options_.blocks ? options_.blocks(compiled, asked) : asked, arguments, options_.patience);

  const std::int64_t number = runtime_.launches_made();
  const bool is_shown = options_.only_launch.value_or(number) == number;
  if (options_.empties_l2) runtime_.device().empty_l2();
  if (options_.only_launch && is_shown) runtime_.device().restart_clock();
  Printout printout(printed);
  std::vector<Observer*> observers = is_shown ? options_.observers : std::vector<Observer*>();
  observers.insert(observers.end(), {&printout, options_.onlooker});
  ExtentObserver touched;
  if (options_.checks || (options_.largest_with_data && !is_shown)) observers.push_back(&touched);
  const LaunchOutcome outcome = runtime_.launch(launch, tensors, observers, is_shown);
  for (const auto& [tensor, writes] : std::views::keys(touched.extents)) {
    // What it stored may not have been computed, and could steer the host or a later launch.
    if (writes && runtime_.memory().storage(tensor) == Storage::Control) throw NeedsData();
  }
  order(message, touched.extents);
  if (streams_.add_launch(message.request.stream))
    state_limit("a chip may run this launch beside one on another stream, but here each is timed alone", message.stack);
  elapsed_ += outcome.cycles;
  if (options_.launched) options_.launched(number, launch, outcome);
  if (options_.found) std::ranges::for_each(outcome.diagnostics, options_.found);
  return outcome.completed ? ACL_SUCCESS : ACL_ERROR_RT_AICORE_EXCEPTION;
}

void Session::report_signal(int signal, std::uint64_t address, const std::string& stack) {
  has_reported_signal_ = true;
  std::string text = fmt::format("the program crashed: {}", lower_case(strsignal(signal)));
  if (signal == SIGSEGV && is_device_pointer(address)) {
    text = "the program crashed: the host uses a pointer to the device's memory; copy the bytes with aclrtMemcpy";
  } else if (timeout_seconds_) {
    text = fmt::format(
        "the host's code has run for {:g} s without a call to the device, so it seems to be in an endless "
        "loop; if it is only long, raise --host-timeout",
        *timeout_seconds_);
  }
  report(FaultKind::Crash, Severity::Error, text, stack);
}

void Session::program_ended(int signal) {
  if (signal != 0 && !has_reported_signal_) report_signal(signal, 0, "");
}

const std::vector<Location>& Session::lines_of(const std::string& stack) {
  const auto [lines, is_new] = known_lines_.try_emplace(stack);
  if (!is_new) return lines->second;
  std::vector<CodeAddress> frames;
  for (const std::string& line : split(stack.substr(stack.find('\n') + 1), '\n')) {
    if (line.empty()) continue;
    frames.push_back({line.substr(line.find(' ') + 1), std::strtoull(line.c_str(), nullptr, 16)});
  }
  return lines->second = users_lines(frames);
}

void Session::report(FaultKind kind, Severity severity, std::string text, const std::string& stack,
                     const std::string& other_stack) {
  Diagnostic diagnostic{kind, std::move(text), lines_of(stack), severity};
  if (const std::vector<Location>& other = lines_of(other_stack); !other.empty() && !diagnostic.locations.empty()) {
    diagnostic.locations.push_back(other.front());
  }
  if (runtime_.report(diagnostic) && options_.found) options_.found(diagnostic);
}

}  // namespace npusim::host
