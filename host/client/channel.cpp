#include "host/client/channel.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>

#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace npusim::host {
namespace {

// Nothing here has a destructor, since a program's own may call ACL.
std::recursive_mutex library_lock;
int socket_end = -1;
pid_t owner = 0;  // a forked child must not speak on its parent's socket
const char* suggested_simulator = nullptr;
const char* suggested_config = nullptr;
const char* call_name = nullptr;
std::uint64_t call_stream = 0;
std::uint64_t work_given = 0;
bool is_in_exchange = false;
std::array<char, PATH_MAX> program_path;

[[noreturn]] void give_up(const char* reason) {
  std::fflush(stdout);
  std::fprintf(stderr, "npusim: %s\n", reason);
  _exit(1);
}

// A line for each frame: its offset, and its file. It allocates nothing, as a signal handler calls it too.
std::string_view call_stack(int skipped_frames) {
  static std::array<char, 8192> text;
  std::array<void*, 16> frames{};
  const int count = backtrace(frames.data(), frames.size());
  std::size_t used = std::snprintf(text.data(), text.size(), "%s\n", call_name != nullptr ? call_name : "");
  for (int i = skipped_frames; i < count; ++i) {
    Dl_info info{};
    link_map* module = nullptr;
    if (dladdr1(frames[i], &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) continue;
    // A frame holds where a call returns to, which may be on the next line; but after a signal, the fault's own place.
    const bool is_fault = skipped_frames > 0 && i == skipped_frames;
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(frames[i]) - module->l_addr - (is_fault ? 0 : 1);
    const char* file = module->l_name[0] != '\0' ? module->l_name : program_path.data();
    const std::size_t length = std::snprintf(&text[used], text.size() - used, "%zx %s\n", offset, file);
    if (length >= text.size() - used) break;
    used += length;
  }
  return {text.data(), used};
}

bool exchange(Call call, std::array<std::uint64_t, 3> values, std::string_view stack, std::string_view payload,
              Reply& reply) {
  const Request request{protocol_version, call,          {values[0], values[1], values[2]}, call_stream, work_given,
                        stack.size(),     payload.size()};
  return send_all(socket_end, &request, sizeof(request)) && send_all(socket_end, stack.data(), stack.size()) &&
         send_all(socket_end, payload.data(), payload.size()) && receive_all(socket_end, &reply, sizeof(reply));
}

bool is_connected() { return socket_end >= 0 && owner == getpid(); }

// The signal's own action follows.
void on_fatal_signal(int signal, siginfo_t* info, void* /*context*/) {
  if (is_connected()) {
    const std::lock_guard lock(library_lock);
    std::array<void*, 16> frames{};
    const int count = backtrace(frames.data(), frames.size());
    // The fault's frame follows the trampoline that this function returns to.
    int trampoline = 0;
    while (trampoline < count && frames[trampoline] != __builtin_return_address(0)) ++trampoline;
    Reply reply;
    if (!is_in_exchange) {
      exchange(Call::Signalled, {static_cast<std::uint64_t>(signal), reinterpret_cast<std::uintptr_t>(info->si_addr)},
               call_stack(trampoline + 2), {}, reply);
    }
  }
  raise(signal);
}

void on_program_exit(int status, void* /*unused*/) {
  if (status != 0 && is_connected()) AclCall("exit").ask(Call::Exiting, {static_cast<std::uint64_t>(status & 0xFF)});
}

void adopt(int socket) {
  socket_end = socket;
  owner = getpid();
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  if (readlink("/proc/self/exe", program_path.data(), program_path.size() - 1) < 0) program_path[0] = '\0';
  call_stack(0);  // its first call loads a library, which a handler must not do
  static std::array<char, 1 << 16> handler_stack;
  const stack_t stack{.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  sigaltstack(&stack, nullptr);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGXCPU}) {
    struct sigaction action = {};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_sigaction = on_fatal_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
    sigaction(signal, &action, nullptr);
  }
  on_exit(on_program_exit, nullptr);
}

void start_simulator() {
  if (socket_end >= 0) give_up("a process that was forked after its parent began to use the device cannot use it too");
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) give_up(std::strerror(errno));
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, ends[1], STDIN_FILENO);
  // It outlives the program by a moment, and must not keep a pipeline waiting.
  posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  bool has_started = false;
  for (const char* path : {static_cast<const char*>(std::getenv("NPUSIM")), suggested_simulator, "npusim"}) {
    std::array<const char*, 5> words = {path, "serve", suggested_config != nullptr ? "--config" : nullptr,
                                        suggested_config, nullptr};
    pid_t process = 0;
    has_started = has_started || (path != nullptr && posix_spawnp(&process, path, &streams, nullptr,
                                                                  const_cast<char**>(words.data()), environ) == 0);
  }
  posix_spawn_file_actions_destroy(&streams);
  close(ends[1]);
  if (!has_started) give_up("cannot start the simulator; put npusim on the PATH, or give its path in NPUSIM");
  adopt(ends[0]);
}

}  // namespace

void adopt_inherited_socket() {
  const char* number = std::getenv(channel_variable);
  if (number == nullptr || is_connected()) return;
  adopt(static_cast<int>(std::strtol(number, nullptr, 10)));
  unsetenv(channel_variable);
}

// At once, so that a crash before the first call has its line too.
[[gnu::constructor(101)]] static void connect_early() { adopt_inherited_socket(); }

AclCall::AclCall(const char* name) : lock_(library_lock), outer_name_(call_name) {
  if (call_name == nullptr) call_name = name;
}

AclCall::~AclCall() {
  call_name = outer_name_;
  if (call_name == nullptr) call_stream = 0;
}

StreamWork AclCall::enqueue_on(const void* stream) const {
  call_stream = reinterpret_cast<std::uintptr_t>(stream);
  return {call_stream, ++work_given};
}

Reply AclCall::ask(Call call, std::array<std::uint64_t, 3> values, std::string_view payload,
                   std::string* received) const {
  if (!is_connected()) start_simulator();
  Reply reply;
  std::string text;
  std::string& bytes = received != nullptr ? *received : text;
  is_in_exchange = true;
  if (!exchange(call, values, call_stack(0), payload, reply)) give_up("the simulator has ended");
  bytes.resize(reply.payload_bytes);
  if (!receive_all(socket_end, bytes.data(), bytes.size())) give_up("the simulator has ended");
  is_in_exchange = false;
  if (reply.status != ACL_SUCCESS) last_error() = {static_cast<aclError>(reply.status), std::move(bytes)};
  return reply;
}

aclError AclCall::complain(aclError status, const std::string& reason, bool is_error) const {
  ask(Call::Complain, {is_error ? 1U : 0U}, reason);
  last_error() = {status, std::string(call_name) + ": " + reason};
  return status;
}

aclError AclCall::refuse(aclError status, const std::string& reason) const { return complain(status, reason, false); }

aclError AclCall::refuse_as_error(aclError status, const std::string& reason) const {
  return complain(status, reason, true);
}

LastError& last_error() {
  thread_local auto* const error = new LastError;  // it must outlast the program's destructors
  return *error;
}

void suggest_simulator(const char* path, const char* config) {
  suggested_simulator = path;
  if (*config != '\0') suggested_config = config;
}

}  // namespace npusim::host
