#pragma once

// The calls that a kernel is in, as the compiler's pass keeps track of them. The pass lays these structs out by itself.

#include <span>
#include <string_view>

#include "sim/isa/places.h"

namespace npusim::isa {

struct CallSite {
  const char* file = nullptr;  // null within npusim's own code
  std::uint32_t line = 0;
  bool polls = false;  // it is in a loop that only waits for a value in memory to change
  bool is_in_library = false;
  const char* api_call = "";         // what the kernel's line calls, if that is npusim's
  const CallSite* caller = nullptr;  // what it was inlined into
  const char* variable = "";         // the queue, buffer or tensor that the call sets up or works on
};

// One for each function that is running.
struct Activation {
  const CallSite* site = nullptr;
  const Activation* caller = nullptr;
};

// The running core's innermost.
extern "C" const Activation* npusim_activation;

struct Calls {
  std::string_view api_call;            // such as "SoftMax"; empty if unknown
  std::span<const SourceLine> callers;  // of the line, the innermost first
  bool polls = false;
  bool looks_at_all = false;  // that it reads, though no instruction shows it
  bool is_in_library = false;
  std::string_view variable;  // as the outermost line that names it does; empty if none does
};

// `line` with the running core's calls. A line of npusim's own gives way to the kernel's line that it serves.
SourceLine look_up_calls(SourceLine line);
inline SourceLine with_calls(SourceLine line) {
  return npusim_activation == nullptr || line.calls != 0 ? line : look_up_calls(line);
}
// The same, for a read that npusim's own code makes in place of a polling loop.
SourceLine as_polling(SourceLine line);
const Calls& calls_of(SourceLine line);

// The vendor's library holds its own barriers and flags, whatever the compiler's option.
inline bool is_auto_synced(bool auto_sync, SourceLine line) { return auto_sync || calls_of(line).is_in_library; }

}  // namespace npusim::isa
