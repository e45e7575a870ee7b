#include "host/server.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/process.h"

namespace npusim::host {
namespace {

constexpr int poll_ms = 100;
constexpr int signal_status = 128;

enum class Turn : std::uint8_t { Answered, Idle, Closed };

Turn take_turn(int socket, Session& session) {
  throw_if_interrupted();
  pollfd waiting{.fd = socket, .events = POLLIN};
  if (poll(&waiting, 1, poll_ms) <= 0) return Turn::Idle;
  Message message;
  const Request& request = message.request;
  if (!receive_all(socket, &message.request, sizeof(request))) return Turn::Closed;
  if (request.version != protocol_version || std::max(request.stack_bytes, request.payload_bytes) > largest_payload) {
    throw InputError("the program was built with another version of npusim; build it again");
  }
  message.stack.resize(request.stack_bytes);
  message.payload.resize(request.payload_bytes);
  if (!receive_all(socket, message.stack.data(), message.stack.size()) ||
      !receive_all(socket, message.payload.data(), message.payload.size())) {
    return Turn::Closed;
  }
  std::string payload;
  Reply reply = session.answer(message, payload);
  reply.payload_bytes = payload.size();
  const bool sent = send_all(socket, &reply, sizeof(reply)) && send_all(socket, payload.data(), payload.size());
  return sent ? Turn::Answered : Turn::Closed;
}

// It ends with this object, or this process, at the latest.
class Program {
 public:
  explicit Program(const std::vector<std::string>& command) {
    std::array<int, 2> ends{};
    std::array<int, 2> failure{};  // carries errno if the program cannot be started
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0 || pipe2(failure.data(), O_CLOEXEC) != 0) {
      fail(command, errno);
    }
    keep_exit_statuses();
    std::fflush(nullptr);
    pid_ = fork();
    if (pid_ == 0) become(command, ends[1], failure[1]);
    int error = pid_ < 0 ? errno : 0;
    socket_ = ends[0];
    close(ends[1]);
    close(failure[1]);
    if (pid_ > 0 && receive_all(failure[0], &error, sizeof(error))) waitpid(pid_, nullptr, 0);
    close(failure[0]);
    if (error != 0) fail(command, error);
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() {
    close(socket_);
    if (status_) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  int socket() const { return socket_; }
  void send(int signal) const { kill(pid_, signal); }

  // As waitpid gives it, once the program has ended.
  std::optional<int> status() {
    if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_) status_ = status;
    return status_;
  }

  double processor_seconds() const {
    clockid_t clock{};
    timespec time{};
    if (clock_getcpuclockid(pid_, &clock) == 0) clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  }

 private:
  [[noreturn]] static void fail(const std::vector<std::string>& command, int error) {
    throw InputError(fmt::format("{}: cannot run it: {}", command.front(), std::strerror(error)));
  }

  [[noreturn]] static void become(const std::vector<std::string>& command, int socket, int failure) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGPIPE, SIG_DFL);
    fcntl(socket, F_SETFD, 0);
    setenv(channel_variable, std::to_string(socket).c_str(), 1);
    std::vector<char*> words;
    for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
    words.push_back(nullptr);
    execvp(words.front(), words.data());
    const int error = errno;
    _exit(write(failure, &error, sizeof(error)) > 0 ? 1 : 2);
  }

  pid_t pid_ = 0;
  int socket_ = -1;
  std::optional<int> status_;
};

}  // namespace

void serve(int socket, Session& session) {
  while (take_turn(socket, session) != Turn::Closed) {
  }
}

int run_served(const std::vector<std::string>& command, Session& session, double timeout_seconds) {
  constexpr double grace_seconds = 2;
  Program program(command);
  double deadline = timeout_seconds;
  bool was_told = false;
  for (Turn turn = Turn::Idle; turn == Turn::Answered || !program.status();) {
    if (turn == Turn::Closed) {
      throw_if_interrupted();
      poll(nullptr, 0, 1);
    } else {
      turn = take_turn(program.socket(), session);
    }
    if (turn == Turn::Answered && !was_told) deadline = program.processor_seconds() + timeout_seconds;
    if (turn == Turn::Answered || program.processor_seconds() < deadline) continue;
    // The first signal lets it say where it is.
    session.expect_timeout(timeout_seconds);
    program.send(std::exchange(was_told, true) ? SIGKILL : SIGXCPU);
    deadline += grace_seconds;
  }
  throw_if_interrupted();
  const int status = *program.status();
  session.program_ended(WIFSIGNALED(status) ? WTERMSIG(status) : 0);
  return WIFSIGNALED(status) ? signal_status + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace npusim::host
