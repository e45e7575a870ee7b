// What code that is compiled for a debugger calls, and what cli/assets/debugger.py reads.

#include <array>

#include "ascendc/api/core_state.h"

namespace {

constexpr std::size_t position_count = npusim::index_of(AscendC::TPosition::MAX);

}  // namespace

// All words, so that the script needs no debug information for it.
struct NpusimRunningCore {
  std::int64_t is_cube;
  std::int64_t block;
  std::int64_t sub_block;
  std::array<const std::uint8_t*, position_count> memories;  // by TPosition; null for GM
};

extern "C" {

NpusimRunningCore npusim_running_core;

// Comes after every call, since other cores may have run meanwhile.
void npusim_settle() {
  using namespace npusim;
  isa::Core* const core = isa::running_core;
  if (core == nullptr || core->api_state == nullptr) return;
  api::state_limit("under the debugger each call ends before the next, so the cycles mean nothing and no race shows",
                   {});
  core->settle();
  npusim_running_core = {core->place.kind == CoreKind::Cube ? 1 : 0, core->place.block, core->place.sub_block, {}};
  for (std::size_t position = 0; position < position_count; ++position) {
    const Space space = api::space_of(static_cast<AscendC::TPosition>(position));
    if (space != Space::Gm) npusim_running_core.memories[position] = core->data({.space = space});
  }
}
}
