#pragma once

// What the built-in kernels' planners share.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/config/machine.h"
#include "sim/isa/paths.h"
#include "tiling/settings.h"
#include "tiling/space.h"

namespace npusim {

KeySpec blocks_key();
KeySpec integer_key(std::string name, std::string help, std::int64_t min, std::int64_t max,
                    std::string default_value = "");
KeySpec flag_key(std::string name, std::string help, std::string default_value = "");
KeySpec choice_key(std::string name, std::string help, std::vector<std::string> choices,
                   std::string default_value = "");

struct BufferNeed {
  std::string name;
  Bytes bytes = 0;  // of one copy
  std::int64_t copies = 1;
};

using isa::capacity_of;
Bytes total_bytes(const std::vector<BufferNeed>& buffers);

// Throws TilingError unless the buffers fit. `advice` is the way out, such as "lower l1_k or l1_n".
void require_fit(const Machine& machine, Space space, const std::vector<BufferNeed>& buffers, std::string_view advice);

// Throws TilingError past some minutes of simulation. `keys` are those that make the tiles larger.
void require_few_tiles(double tiles, std::string_view keys, double max_tiles = 1 << 26);

// The bytes that a launch must move on one path to or from GM, and the most cores that share the work.
struct CompulsoryTraffic {
  Path path = Path::GmToUb;
  Bytes bytes = 0;
  std::int64_t cores = 1;
};

// No launch moves this traffic sooner, whatever L2 holds at its start.
Cycles least_cycles_for(const Machine& machine, const std::vector<CompulsoryTraffic>& traffic);

// Default tilings come from sizes, peak rates and the rules of thumb below, so a fit of the config never moves them.

// A block is worth starting if it takes this much traffic off the others.
inline constexpr Bytes block_worth_bytes = 4 * kibibyte;
// Splitting a sum over cores is worth its barrier and second pass if it takes this much off each.
inline constexpr Bytes merge_worth_bytes = 192 * kibibyte;

// The longer of two units' times. Of tilings with one roof, the one that asks less of the other unit has more slack.
inline double roof_of(double first, double second) { return std::max(first, second) + std::min(first, second) / 10; }

// The bytes of whole lines that hold a port as long as one row of a matrix does, when it is loaded as NZ or stored.
// `alignment` divides the address of every row.
double nd2nz_row_bytes(const Machine& machine, Bytes row_bytes, Bytes alignment);
double stored_row_bytes(Bytes row_bytes, Bytes alignment);

// An axis of the distinct `values`, in rising order.
TilingAxis integer_axis(std::string key, std::vector<std::int64_t> values);
// `low`, twice that and so on, then `high` itself.
std::vector<std::int64_t> doublings(std::int64_t low, std::int64_t high);
// Block counts worth trying when there are `tasks` to share among `cores`.
TilingAxis blocks_axis(std::int64_t tasks, std::int64_t cores);

}  // namespace npusim
