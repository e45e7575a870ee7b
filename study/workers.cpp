#include "study/workers.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <list>
#include <vector>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/process.h"
#include "base/units.h"

namespace npusim {
namespace {

// A signal that comes just before poll() does not wake it.
constexpr int interrupt_check_ms = 200;

// A reply is the text and then its kind, so a worker that exits midway leaves none.
constexpr char returned_mark = '\1';
constexpr char threw_mark = '\2';

[[noreturn]] void serve(const std::function<std::string()>& job, int pipe, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  // A terminal sends Ctrl-C to the workers too, but it is for the parent to act on.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGHUP, SIG_IGN);
  std::signal(SIGTERM, SIG_DFL);
  std::string reply;
  try {
    reply = job() + returned_mark;
  } catch (const std::exception& error) {
    reply = std::string(error.what()) + threw_mark;
  } catch (...) {
    std::abort();  // unwinding further would run the parent's code in this process
  }
  std::FILE* stream = fdopen(pipe, "w");
  const bool sent = std::fwrite(reply.data(), 1, reply.size(), stream) == reply.size() && std::fclose(stream) == 0;
  _exit(sent ? 0 : 1);
}

[[noreturn]] void fail_to_start(int error) {
  throw InputError(fmt::format("cannot start a worker process: {}; lower --jobs", std::strerror(error)));
}

class Worker {
 public:
  Worker(std::size_t index, const std::function<std::string(std::size_t)>& job) : index_(index) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start(errno);
    const pid_t parent = getpid();
    std::fflush(nullptr);
    pid_ = fork();
    if (pid_ == 0) serve([&] { return job(index); }, ends[1], parent);
    const int error = errno;
    close(ends[1]);
    pipe_ = ends[0];
    if (pid_ > 0) return;
    close(pipe_);
    fail_to_start(error);
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    close(pipe_);
    if (pid_ == 0) return;
    kill(pid_, SIGKILL);
    reap();
  }

  std::size_t index() const { return index_; }
  int pipe() const { return pipe_; }

  // Takes what has arrived. False at the end of the reply.
  bool receive() {
    std::array<char, 16 * kibibyte> piece{};
    const ssize_t size = read(pipe_, piece.data(), piece.size());
    if (size > 0) reply_.append(piece.data(), static_cast<std::size_t>(size));
    return size > 0 || (size < 0 && errno == EINTR);
  }

  JobOutcome outcome() {
    const int status = reap();
    if (WIFSIGNALED(status)) {
      return {JobOutcome::Kind::Died, fmt::format("the worker process died: {}", strsignal(WTERMSIG(status)))};
    }
    if (status != 0 || reply_.empty()) {
      return {JobOutcome::Kind::Died, fmt::format("the worker process exited with status {}", WEXITSTATUS(status))};
    }
    const bool returned = reply_.back() == returned_mark;
    reply_.pop_back();
    return {returned ? JobOutcome::Kind::Returned : JobOutcome::Kind::Threw, std::move(reply_)};
  }

 private:
  int reap() {
    int status = 0;
    while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
    }
    pid_ = 0;
    return status;
  }

  std::size_t index_;
  pid_t pid_ = 0;
  int pipe_ = -1;
  std::string reply_;
};

}  // namespace

int default_workers() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? std::min(CPU_COUNT(&allowed), max_workers) : 1;
}

void run_jobs(std::size_t count, int workers, const std::function<std::string(std::size_t)>& job,
              const std::function<void(std::size_t, JobOutcome)>& finished) {
  keep_exit_statuses();
  std::list<Worker> running;
  for (std::size_t next = 0; next < count || !running.empty();) {
    throw_if_interrupted();
    while (next < count && std::ssize(running) < std::max(workers, 1)) running.emplace_back(next++, job);

    std::vector<pollfd> pipes;
    pipes.reserve(running.size());
    for (const Worker& worker : running) pipes.push_back({.fd = worker.pipe(), .events = POLLIN});
    if (poll(pipes.data(), pipes.size(), interrupt_check_ms) <= 0) continue;

    auto worker = running.begin();
    for (const pollfd& pipe : pipes) {
      if (pipe.revents == 0 || worker->receive()) {
        ++worker;
        continue;
      }
      finished(worker->index(), worker->outcome());
      worker = running.erase(worker);
    }
  }
  throw_if_interrupted();
}

}  // namespace npusim
