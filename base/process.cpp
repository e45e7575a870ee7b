#include "base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

#include "base/interrupt.h"
#include "base/units.h"

namespace npusim {
namespace {

constexpr Bytes longest_output = 256 * mebibyte;

}  // namespace

void keep_exit_statuses() {
  struct sigaction action = {};
  if (sigaction(SIGCHLD, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) std::signal(SIGCHLD, SIG_DFL);
}

Process::Process(const std::vector<std::string>& command) : output_(std::tmpfile()) {
  if (output_ == nullptr) throw std::system_error(errno, std::generic_category(), "no temporary file");
  keep_exit_statuses();
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  std::string locale = "LC_ALL=C";
  std::vector<char*> environment = {locale.data()};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("LC_ALL=")) environment.push_back(*entry);
  }
  environment.push_back(nullptr);

  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&streams, fileno(output_), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, fileno(output_), STDERR_FILENO);
  // In a group of its own, so that the compiler's children can be stopped with it.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&pid_, words[0], &streams, &attributes, words.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  if (error == 0) return;
  std::fclose(output_);
  throw std::system_error(error, std::generic_category(), command.front());
}

Process::~Process() {
  if (pid_ != 0) {
    kill(-pid_, SIGTERM);
    waitpid(pid_, nullptr, 0);
  }
  std::fclose(output_);
}

Process::Outcome Process::wait() {
  int status = 0;
  do {
    throw_if_interrupted();
  } while (waitpid(pid_, &status, 0) < 0 && errno == EINTR);
  pid_ = 0;
  std::string output(std::clamp<Bytes>(lseek(fileno(output_), 0, SEEK_END), 0, longest_output), '\0');
  output.resize(std::max<ssize_t>(pread(fileno(output_), output.data(), output.size(), 0), 0));
  return {status == 0, std::move(output)};
}

}  // namespace npusim
