#include "runtime/stray_signals.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

#include "runtime/code_lines.h"
#include "runtime/library.h"

namespace npusim {
namespace {

constexpr int internal_error_status = 3;
constexpr std::uintptr_t stack_reach = 2 * isa::core_stack_bytes;

void say_and_exit(std::string_view message, int status) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(status);
}

bool is_npusims(const void* code) {
  Dl_info own{};
  Dl_info other{};
  dladdr(reinterpret_cast<const void*>(&catch_stray_signals), &own);
  return dladdr(code, &other) != 0 && other.dli_fbase == own.dli_fbase;
}

const char* reason_for(int signal, bool overflows_stack) {
  if (overflows_stack) return "the kernel crashed: its stack overflowed, by recursion or a large local array";
  if (signal == SIGFPE) return "the kernel crashed: an integer division overflowed";
  return "the kernel crashed: it calls through a bad pointer, gives one to the C library, or changes a constant";
}

void on_signal(int signal, siginfo_t* info, void* /*context*/) {
  constexpr std::string_view internal = "internal error: npusim has crashed\n";
  static bool is_unwinding = false;
  if (std::exchange(is_unwinding, true)) say_and_exit("error: the kernel has damaged its stack, or jumped astray\n", 1);
  isa::Core* const core = isa::running_core;
  if (core == nullptr || core->api_state == nullptr) say_and_exit(internal, internal_error_status);
  // The API's state lies at the top of the core's stack.
  const auto depth =
      reinterpret_cast<std::uintptr_t>(core->api_state) - reinterpret_cast<std::uintptr_t>(info->si_addr);
  const bool overflows_stack = signal == SIGSEGV && depth < stack_reach;

  // This function and the kernel's trampoline come first.
  constexpr int first_frame = 2;
  std::array<void*, 32> frames{};
  const int count = backtrace(frames.data(), frames.size());
  static std::vector<CodeAddress> calls;
  calls.clear();
  for (int i = first_frame; i < count; ++i) {
    if (const Library* library = Library::holding(frames[i])) {
      // The other frames hold where a call returns to, which may be on the next line.
      const auto offset =
          static_cast<const std::byte*>(frames[i]) - library->image().data() - (i > first_frame ? 1 : 0);
      calls.push_back({library->path(), static_cast<std::uint64_t>(offset)});
    } else if (calls.empty() && !overflows_stack && is_npusims(frames[i])) {
      say_and_exit(internal, internal_error_status);
    }
  }
  // This stack is abandoned, so nothing on it may own memory.
  static std::vector<Location> lines;
  lines = users_lines(calls);
  lines.resize(1);
  is_unwinding = false;
  core->abort(FaultKind::Crash, reason_for(signal, overflows_stack), {lines[0].file.c_str(), lines[0].line});
}

}  // namespace

void catch_stray_signals() {
  static std::array<char, 256 * kibibyte> handler_stack;
  const stack_t stack{.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  sigaltstack(&stack, nullptr);
  std::array<void*, 1> frame{};
  backtrace(frame.data(), 1);  // its first call loads a library, which a handler must not do
  struct sigaction action = {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigaction(signal, &action, nullptr);
}

}  // namespace npusim
