#pragma once

#include <functional>
#include <map>
#include <string>

#include "study/run.h"

namespace npusim {

inline constexpr std::size_t longest_failure = 2000;

// What a study keeps of one run: small enough to pass between processes, and to hold by the thousand.
struct RunSummary {
  enum class Status : std::uint8_t {
    Ran,
    Refused,  // bad input, such as a tiling that does not fit
    Faulted,  // the kernel broke a rule, gave wrong data, or hung
    Died,     // the worker did; another attempt may succeed
  };

  Status status = Status::Ran;
  std::string failure;  // why, unless it ran
  Cycles cycles = 0;
  double time_us = 0;
  std::int64_t instructions = 0;
  std::string bottleneck;
  double l2_hit_rate = 0;
  std::map<std::string, double> busy_cycles;   // by pipe, such as "aic_mte2"; those that were busy
  std::map<std::string, Bytes> traffic_bytes;  // by path, such as "hbm_read"; those that carried any
  std::string tiling;                          // every key, as --tiling takes it
  std::vector<std::string> limits;             // of the model, that it met; only where its caller adds them

  bool ran() const { return status == Status::Ran; }
  double busy(const std::string& pipe) const { return busy_cycles.contains(pipe) ? busy_cycles.at(pipe) : 0; }
  Bytes traffic(const std::string& path) const { return traffic_bytes.contains(path) ? traffic_bytes.at(path) : 0; }
  double gb_per_s(Bytes bytes) const { return time_us > 0 ? static_cast<double>(bytes) / time_us / 1e3 : 0; }
  bool operator==(const RunSummary&) const = default;
};

RunSummary summary_of(const Machine& machine, const RunResult& result);
// Simulates in this process. Bad input and faults become the summary's status. `examine` sees a run that passed, and
// returns what is wrong with it, if anything.
RunSummary summarize_run(const Machine& machine, const RunRequest& request,
                         const std::function<std::string(RunResult&)>& examine = {});

// Calls job(0) to job(count - 1) in worker processes, and `finished` in this one as each ends.
void summarize_runs(std::size_t count, int workers, const std::function<RunSummary(std::size_t)>& job,
                    const std::function<void(std::size_t, RunSummary)>& finished);

// One line of JSON, and back. Decoding gives nothing if the text is not such a line.
std::string encode_summary(const RunSummary& summary);
std::optional<RunSummary> decode_summary(std::string_view text);

}  // namespace npusim
