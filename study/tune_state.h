#pragma once

#include <filesystem>
#include <fstream>
#include <map>

#include "study/summary.h"

namespace npusim {

inline constexpr Bytes max_state_bytes = gibibyte;

// The results of a search so far, kept in a file that grows by a line for each, so that a kill loses none.
class TuneState {
 public:
  // `subject` is everything but the tiling that the results depend on. Throws InputError if the file has another,
  // or is not a state file. With an empty path nothing is kept.
  TuneState(std::filesystem::path path, const Assignments& subject);

  const RunSummary* find(const std::string& tiling) const;
  void add(const RunSummary& summary);
  [[noreturn]] void fail_as_stale(std::string_view reason) const;

 private:
  std::string read(const std::string& text, const Assignments& subject);

  std::filesystem::path path_;
  std::ofstream file_;
  std::map<std::string, RunSummary> results_;
};

}  // namespace npusim
