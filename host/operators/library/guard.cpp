// Limits what the operator's code may use, and notes where it was if it does not return.

#include <execinfo.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "host/operators/messages.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
extern "C" const char __executable_start, __etext;

namespace npusim::operators {
namespace {

constexpr rlim_t most_memory = rlim_t{4} << 30;
constexpr rlim_t longest_output = rlim_t{64} << 20;
// After the handler and the system's frame.
constexpr int interrupted_frame = 2;

int crash_file = -1;

void note_crash(int signal, const void* address) {
  Crash crash{signal, reinterpret_cast<std::uint64_t>(address)};
  // First without the stack, which may be too damaged to walk.
  pwrite(crash_file, &crash, sizeof(crash), 0);
  std::array<void*, std::tuple_size_v<decltype(crash.frames)>> frames{};
  const int count = backtrace(frames.data(), frames.size());
  auto* next = crash.frames.begin();
  for (int i = 0; i < count; ++i) {
    const auto* code = static_cast<const char*>(frames[i]);
    if (code < &__executable_start || code > &__etext) continue;
    // The others are where a call returns to, which may be the next line.
    *next++ = reinterpret_cast<std::uint64_t>(code) - (signal != 0 && i == interrupted_frame ? 0 : 1);
  }
  pwrite(crash_file, &crash, sizeof(crash), 0);
  _exit(1);
}

void on_signal(int signal, siginfo_t* info, void* /*context*/) {
  note_crash(signal, signal == SIGSEGV ? info->si_addr : nullptr);
}

void catch_signals() {
  static std::array<char, 256 << 10> stack;
  const stack_t spare{.ss_sp = stack.data(), .ss_size = stack.size()};
  sigaltstack(&spare, nullptr);
  struct sigaction action = {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF, SIGALRM, SIGXFSZ}) {
    sigaction(signal, &action, nullptr);
  }
  // Its first call loads a library, which a handler must not.
  void* frame = nullptr;
  backtrace(&frame, 1);
}

void limit_time(long processor_milliseconds, long clock_seconds) {
  const itimerval work{.it_value = {processor_milliseconds / 1000, processor_milliseconds % 1000 * 1000}};
  setitimer(ITIMER_PROF, &work, nullptr);
  alarm(clock_seconds);
  // The code may block or take over those two signals, but not this one.
  sigevent end = {};
  end.sigev_notify = SIGEV_SIGNAL;
  end.sigev_signo = SIGKILL;
  timer_t timer = nullptr;
  const itimerspec deadline{.it_value = {clock_seconds + 1}};
  if (timer_create(CLOCK_MONOTONIC, &end, &timer) == 0) timer_settime(timer, 0, &deadline, nullptr);
}

// Before the operator's globals are constructed.
[[gnu::constructor(101)]] void guard(int count, char** arguments) {
  if (count != ArgumentCount) {
    std::fputs("only npusim runs this program\n", stderr);
    _exit(2);
  }
  crash_file = open(arguments[CrashFile], O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  catch_signals();
  std::atexit([] { note_crash(0, nullptr); });
  limit_time(std::strtol(arguments[ProcessorMilliseconds], nullptr, 10),
             std::strtol(arguments[ClockSeconds], nullptr, 10));
  for (const auto& [resource, most] :
       {std::pair{RLIMIT_AS, most_memory}, {RLIMIT_FSIZE, longest_output}, {RLIMIT_CORE, 0}}) {
    const rlimit limit{most, most};
    setrlimit(resource, &limit);
  }
}

}  // namespace
}  // namespace npusim::operators
