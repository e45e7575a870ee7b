#include "cases/guard.h"

#include <execinfo.h>
#include <fmt/format.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <map>

#include "ascendc/api/core_state.h"
#include "base/interrupt.h"

namespace npusim::source {
namespace {

constexpr std::array fatal_signals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
constexpr std::uintptr_t core_stack_reach = mebibyte + 64 * kibibyte;  // a core's stack and its guard page
constexpr suseconds_t tick_microseconds = 10'000;
constexpr double ticks_per_second = 1e6 / tick_microseconds;
constexpr double silent_share = 1.0 / 6;

// Kept off the core's stack, which the kernel may overwrite.
struct Guard {
  const Library* library = nullptr;  // null while the core runs no kernel
  std::uintptr_t frame = 0;
  sigjmp_buf exit{};
};

enum class Trouble : std::uint8_t { Signal, Silence, Timeout };

struct Incident {
  Trouble trouble = Trouble::Signal;
  int signal = 0;
  bool overflows_stack = false;
  std::uintptr_t address = 0;
  std::array<void*, 64> frames{};
  volatile std::sig_atomic_t is_unwinding = 0;
};

struct Watch {
  bool is_ticking = false;
  double timeout_seconds = 0;
  double ticks = 0;
  double silent_ticks = 0;
  std::uint64_t instructions = 0;
};

std::map<const isa::Core*, Guard> guards;
Incident incident;
Watch watch;

struct Registers {
  void* instruction;
  std::uintptr_t stack;
};

Registers registers_of(const void* context) {
  const mcontext_t& saved = static_cast<const ucontext_t*>(context)->uc_mcontext;
  // NOLINTBEGIN(performance-no-int-to-ptr)
#ifdef __aarch64__
  return {reinterpret_cast<void*>(saved.pc), saved.sp};
#else
  return {reinterpret_cast<void*>(saved.gregs[REG_RIP]), static_cast<std::uintptr_t>(saved.gregs[REG_RSP])};
#endif
  // NOLINTEND(performance-no-int-to-ptr)
}

// Null unless `stack` is that of a core that runs a user's kernel.
Guard* guard_at(std::uintptr_t stack) {
  const auto found = guards.find(isa::running_core);
  if (found == guards.end() || found->second.library == nullptr) return nullptr;
  return found->second.frame - stack < core_stack_reach ? &found->second : nullptr;
}

[[noreturn]] void leave_kernel(Guard& guard, Trouble trouble, void* instruction) {
  incident.trouble = trouble;
  incident.frames = {instruction};
  // A damaged stack makes this fault in turn, and then the first frame must do.
  incident.is_unwinding = 1;
  backtrace(incident.frames.data() + 1, incident.frames.size() - 1);
  incident.is_unwinding = 0;
  siglongjmp(guard.exit, 1);
}

void on_fatal_signal(int signal, siginfo_t* info, void* context) {
  if (incident.is_unwinding != 0) {
    incident.is_unwinding = 0;
    siglongjmp(guards.find(isa::running_core)->second.exit, 1);
  }
  const Registers registers = registers_of(context);
  if (Guard* guard = guard_at(registers.stack)) {
    incident.signal = signal;
    incident.address = reinterpret_cast<std::uintptr_t>(info->si_addr);
    incident.overflows_stack = incident.address < guard->frame && incident.address + 64 * kibibyte > registers.stack;
    leave_kernel(*guard, Trouble::Signal, registers.instruction);
  }
  constexpr std::string_view message =
      "error: the kernel crashed npusim, most likely by writing through a raw pointer outside its tensors, or by "
      "calling Ascend C from the constructor of a global variable\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(1);
}

void set_ticking(bool is_ticking) {
  watch = {.is_ticking = is_ticking, .timeout_seconds = watch.timeout_seconds};
  api::interception = nullptr;
  const timeval period{0, is_ticking ? tick_microseconds : 0};
  const itimerval timer{period, period};
  setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

std::string timeout_message() {
  return fmt::format(
      "the kernel is still running after {} s, perhaps in an endless loop; if it is only long, raise "
      "'timeout_s' in the case file",
      watch.timeout_seconds);
}

// The stack is abandoned, so the message and the file's name must own no memory on it.
[[noreturn]] void abort_launch(std::string message, Location place) {
  static std::string kept_message;
  static std::string kept_file;
  kept_message = std::move(message);
  kept_file = std::move(place.file);
  set_ticking(false);
  for (auto& [core, guard] : guards) guard.library = nullptr;
  isa::running_core->abort(FaultKind::Crash, kept_message.c_str(), {kept_file.c_str(), place.line});
  __builtin_unreachable();
}

void stop_at_instruction(SourceLine line) {
  if (guard_at(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0))) != nullptr) {
    abort_launch(timeout_message(), Location::of(line));
  }
}

// Only the kernel's own code can be left at any point. The simulator's is stopped at its next instruction.
void on_tick(int /*signal*/, siginfo_t* /*info*/, void* context) {
  if (isa::running_core == nullptr) return set_ticking(false);
  const Registers registers = registers_of(context);
  Guard* guard = guard_at(registers.stack);
  const bool has_issued = std::exchange(watch.instructions, api::instructions_issued) != api::instructions_issued;
  watch.silent_ticks = has_issued ? 0 : watch.silent_ticks + 1;
  const double limit = watch.timeout_seconds * ticks_per_second;
  if (++watch.ticks > limit) api::interception = stop_at_instruction;
  if (guard == nullptr || !guard->library->holds(registers.instruction)) return;
  if (watch.silent_ticks > limit * silent_share || (interrupt_requested() && !has_issued)) {
    leave_kernel(*guard, Trouble::Silence, registers.instruction);
  }
  if (watch.ticks > limit) leave_kernel(*guard, Trouble::Timeout, registers.instruction);
}

std::string incident_message() {
  if (incident.trouble == Trouble::Timeout) return timeout_message();
  if (incident.trouble == Trouble::Silence) {
    return fmt::format(
        "the kernel has issued no instruction for {:.2g} s, so it seems to be in an endless loop; if it "
        "waits for another core, read the flag with GetValue",
        watch.timeout_seconds * silent_share);
  }
  if (incident.signal == SIGFPE) return "the kernel crashed: it divides an integer by zero";
  if (incident.signal == SIGABRT) return "the kernel crashed: it aborted, or wrote past the end of a local array";
  if (incident.signal == SIGILL || incident.signal == SIGTRAP) {
    return "the kernel crashed: it reached a trap, or the end of a function that must return a value";
  }
  if (incident.overflows_stack) return "the kernel crashed: its stack overflowed, by recursion or a large local array";
  if (incident.address != 0 && incident.address < 4 * kibibyte) return "the kernel crashed: it uses a null pointer";
  return "the kernel crashed: it uses a pointer that is null, lies outside its memory, or points into a tensor that "
         "has "
         "no data in this run";
}

[[noreturn, gnu::noinline]] void report_incident() {
  const Library& library = *std::exchange(guards.at(isa::running_core).library, nullptr);
  set_ticking(false);
  throw_if_interrupted();
  // The other frames hold where a call returns to, which may be on the next line.
  for (void*& frame : std::span(incident.frames).subspan(1)) {
    if (frame != nullptr && frame != incident.frames.front()) frame = static_cast<char*>(frame) - 1;
  }
  abort_launch(incident_message(), library.locate(incident.frames));
}

[[gnu::noinline]] Guard& guard_of(const isa::Core* core) {
  if (guards.contains(core)) return guards.at(core);
  // A tick must not find the map half changed.
  sigset_t ticks;
  sigemptyset(&ticks);
  sigaddset(&ticks, SIGVTALRM);
  sigprocmask(SIG_BLOCK, &ticks, nullptr);
  Guard& guard = guards[core];
  sigprocmask(SIG_UNBLOCK, &ticks, nullptr);
  return guard;
}

void handle(int signal, void (*handler)(int, siginfo_t*, void*), int flags) {
  struct sigaction action = {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | flags;
  sigaddset(&action.sa_mask, SIGVTALRM);
  sigaction(signal, &action, nullptr);
}

}  // namespace

void catch_fatal_signals() {
  static std::array<char, 256 * kibibyte> handler_stack;
  const stack_t stack{.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  sigaltstack(&stack, nullptr);
  backtrace(incident.frames.data(), 1);  // its first call loads a library, which a handler must not do
  for (const int signal : fatal_signals) handle(signal, on_fatal_signal, SA_NODEFER);
  handle(SIGVTALRM, on_tick, 0);
  pthread_atfork(nullptr, nullptr, [] { watch.is_ticking = false; });  // a child inherits no timer
}

void run_guarded(const Library& library, const void* const* values, double timeout_seconds) {
  const isa::Core* const core = isa::running_core;
  if (!watch.is_ticking || core->place.block == 0) {
    watch.timeout_seconds = timeout_seconds;
    set_ticking(true);
  }
  Guard& guard = guard_of(core);
  guard.frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (sigsetjmp(guard.exit, 1) != 0) report_incident();
  guard.library = &library;
  bool threw = false;
  try {
    library.enter(values);
  } catch (...) {
    threw = true;
  }
  if (threw) abort_launch("the kernel crashed: it threw an exception, which device code cannot do", {});
  guard.library = nullptr;
}

}  // namespace npusim::source
