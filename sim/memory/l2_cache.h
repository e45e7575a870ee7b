#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "sim/config/machine.h"
#include "sim/isa/footprint.h"

namespace npusim {

// One transfer's pass over L2. The pattern's offset is a physical address.
struct L2Request {
  isa::Pattern pattern;
  bool writes = false;
  bool reads = true;  // with `writes`, an atomic
  Bytes request_bytes = 0;
  Cycles time = 0;
  // When the same engine began its previous transfer, if that one's requests are still outstanding; else -1.
  Cycles overlapped_time = -1;
};

// A piece is the part of one burst that lies in one line.
struct L2Outcome {
  std::int64_t fast_requests = 0;   // answered from L2
  std::int64_t slow_requests = 0;   // waited for HBM, on their own fetch or another's
  std::int64_t partial_pieces = 0;  // began or ended inside a sector
  Bytes sector_bytes = 0;
  Bytes slow_bytes = 0;  // of those sectors: the ones that waited for HBM, or for a line to be written into
  Bytes hit_bytes = 0;
  Bytes miss_bytes = 0;
  Bytes hbm_read_bytes = 0;
  Bytes hbm_write_bytes = 0;
  double hbm_idle_bytes = 0;  // time that HBM loses without moving anything, as bytes

  L2Outcome& operator+=(const L2Outcome& more) {
    fast_requests += more.fast_requests;
    slow_requests += more.slow_requests;
    partial_pieces += more.partial_pieces;
    sector_bytes += more.sector_bytes;
    slow_bytes += more.slow_bytes;
    hit_bytes += more.hit_bytes;
    miss_bytes += more.miss_bytes;
    hbm_read_bytes += more.hbm_read_bytes;
    hbm_write_bytes += more.hbm_write_bytes;
    hbm_idle_bytes += more.hbm_idle_bytes;
    return *this;
  }
};

// The tag store of the shared write-back L2. Lines are replaced by second chance, which is close to LRU, and hold
// only the sectors that were asked for.
class L2Cache {
 public:
  explicit L2Cache(const Machine& machine);

  // Makes room for tags up to this physical address.
  void cover(Bytes physical_end);
  // Brings the tags that an access will soon walk towards the host's processor. It changes nothing.
  void prefetch(const isa::Pattern& pattern) const;
  L2Outcome access(const L2Request& request);
  // Ends every fetch under way, so that the clock can start again.
  void settle();
  // Drops every line, and the pages' translations with them.
  void flush();
  // Whether the translations are still to be fetched, which the caller then pays for.
  bool take_flush() { return std::exchange(is_flushed_, false); }

  bool empty() const { return resident_.empty(); }
  Bytes cached_bytes(Bytes begin, Bytes bytes) const;

 private:
  class Pass;

  // Returns whether the line that made way was dirty.
  bool install(std::uint32_t line);

  const Machine& machine_;
  int line_shift_;
  int sector_shift_;
  std::size_t capacity_lines_;
  std::vector<std::uint32_t> tags_;      // one for each line of GM
  std::vector<std::uint32_t> resident_;  // the lines held, in the order that the clock hand visits them
  std::size_t hand_ = 0;
  bool is_flushed_ = false;
};

}  // namespace npusim
