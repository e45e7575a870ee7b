#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "analysis/metrics.h"

namespace npusim {

// By the call that a kernel's line makes. Other barriers are within calls such as SyncAll, or end a TPipe.
inline bool is_written_barrier(std::string_view call) { return call == "PipeBarrier" || call == "pipe_barrier"; }
inline bool ends_pipe(std::string_view call) { return call == "~TPipe" || call == "Destroy"; }

// One kind of instruction, from one source line by one chain of calls, on one pipe.
struct Site {
  Location location;
  PipeName pipe;
  std::string_view call;        // as Ascend C names it
  std::string mnemonic;         // as the vendor's tools name it
  std::string detail;           // the parameters of its first instruction
  std::string wasteful_detail;  // of the one that loses most to short bursts and padding
  Cycles most_waste = 0;
  bool is_wait = false;
  bool is_setup = false;  // what the vendor's code does before a kernel's work
};

using SiteId = std::uint32_t;

// Numbers sites from 0 as they are first met. Several observers of one run may share a table.
class SiteTable {
 public:
  SiteId find(const StepId& step, const isa::Instruction& instruction);
  void note_waste(SiteId id, const isa::Operation& operation, Cycles waste);
  const Site& operator[](SiteId id) const { return sites_[id]; }
  std::size_t size() const { return sites_.size(); }

  // Stands in for the program counter that the vendor's files give.
  static std::uint32_t address_of(SiteId id) { return 4 * id; }

 private:
  // The line, and the rest packed in a word. One file may have several addresses.
  using Key = std::pair<SourceLine, std::uint32_t>;
  static constexpr int recent_bits = 14;

  std::vector<Site> sites_;
  // A direct-mapped cache in front of `by_name_`, since every step of a run is looked up.
  std::vector<std::pair<Key, SiteId>> recent_{std::size_t{1} << recent_bits};
  std::map<std::tuple<std::string, std::uint32_t, std::uint32_t, std::uint32_t>, SiteId> by_name_;
};

}  // namespace npusim
