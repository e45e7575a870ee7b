#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace npusim {

inline constexpr int max_workers = 1024;

// One for each processor that this process may use.
int default_workers();

struct JobOutcome {
  enum class Kind : std::uint8_t {
    Returned,  // `text` is the job's result
    Threw,     // `text` is the exception's message
    Died,      // `text` says how the worker ended
  };

  Kind kind = Kind::Returned;
  std::string text;
};

// Runs job(0) to job(count - 1), at most `workers` at a time. Each has a forked process to itself, since SystemC's
// context is global and a crash should cost one job. `finished` is called in this process as each ends, in any order.
// Throws Interrupted on Ctrl-C. No worker outlives the call, or this process.
void run_jobs(std::size_t count, int workers, const std::function<std::string(std::size_t)>& job,
              const std::function<void(std::size_t, JobOutcome)>& finished);

// How a study that runs many simulations uses the host.
struct Parallelism {
  int workers = 1;
  std::function<void(std::int64_t done, std::int64_t total)> progress = [](std::int64_t, std::int64_t) {};
};

}  // namespace npusim
