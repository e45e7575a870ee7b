#pragma once

// Where one run's time went, as far as a comparison with another needs it.

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace npusim {

// A line of a source. Time that belongs to none, such as the launch's own, has an empty file.
struct Place {
  std::string file;
  std::int64_t line = 0;

  auto operator<=>(const Place&) const = default;
};

using Figures = std::map<std::string, std::int64_t>;
using Listing = std::map<Place, std::string>;

struct Wait {
  std::string pipe;
  std::string cause;   // "flag"
  std::string reason;  // "flag MTE2_V"
  Place place;

  auto operator<=>(const Wait&) const = default;
};

// A part that is not known is empty.
struct Profile {
  Cycles cycles = 0;
  double clock_mhz = 0;
  Figures busy_cycles;    // by pipe
  Figures traffic_bytes;  // by path
  Figures lost_cycles;    // by cause, a mean over the cores
  Figures launch_cycles;  // by kernel

  std::map<Place, Cycles> lines;  // on the critical path
  std::map<Wait, Cycles> waits;   // a mean over the cores
  Listing code;
  std::map<Place, std::set<std::string>> instructions;  // they tell lines apart where there is no code

  // Its lines of code, without comments, as short and plain text.
  void add_source(const std::string& file, std::string_view text);

  bool operator==(const Profile&) const = default;
};

}  // namespace npusim
