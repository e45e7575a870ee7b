#include "base/interrupt.h"

#include <unistd.h>
#include <atomic>
#include <csignal>
#include <ctime>
#include <optional>
#include <string_view>
#include <tuple>

namespace npusim {
namespace {

constexpr int interrupted_status = 130;
constexpr long patience_ns = 400'000'000;

volatile std::sig_atomic_t requested = 0;
volatile std::sig_atomic_t has_deadline = 0;
std::optional<timer_t> deadline;
std::atomic<const char*> unfinished_file = nullptr;

void set_deadline(long nanoseconds) {
  const itimerspec once{.it_value = {.tv_nsec = nanoseconds}};
  has_deadline = nanoseconds > 0 ? 1 : 0;
  if (deadline) timer_settime(*deadline, 0, &once, nullptr);
}

void end_at_once(int /*signal*/) {
  if (const char* path = unfinished_file) unlink(path);
  constexpr std::string_view message = "interrupted\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(interrupted_status);
}

}  // namespace

void catch_interrupts() {
  sigevent expiry{};
  expiry.sigev_notify = SIGEV_SIGNAL;
  expiry.sigev_signo = SIGRTMIN;
  std::signal(SIGRTMIN, end_at_once);
  if (timer_t timer{}; timer_create(CLOCK_MONOTONIC, &expiry, &timer) == 0) deadline = timer;

  struct sigaction action = {};
  action.sa_handler = [](int /*signal*/) {
    if (has_deadline == 0) set_deadline(patience_ns);
    requested = 1;
  };
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Unless nohup has turned it off.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  // A reader that stops early must not cost the output files.
  std::signal(SIGPIPE, SIG_IGN);
}

void throw_if_interrupted() {
  if (requested == 0) return;
  set_deadline(0);
  throw Interrupted();
}

void remove_if_interrupted(const char* path) { unfinished_file = path; }

}  // namespace npusim
