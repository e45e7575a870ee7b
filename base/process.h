#pragma once

#include <sys/types.h>

#include <cstdio>
#include <string>
#include <vector>

namespace npusim {

// A process inherits its parent's choice to ignore SIGCHLD, and then cannot learn how its own children end.
void keep_exit_statuses();

// A program of the host's toolchain, started without a shell. It ends with this object at the latest.
class Process {
 public:
  struct Outcome {
    bool succeeded = false;
    std::string output;  // both streams, in English
  };

  // Throws std::system_error if the program cannot be started.
  explicit Process(const std::vector<std::string>& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  Outcome wait();  // throws Interrupted on Ctrl-C

 private:
  pid_t pid_ = 0;
  std::FILE* output_;
};

}  // namespace npusim
