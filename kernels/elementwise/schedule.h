#pragma once

// A tile is some steps along one axis of the output, with all the axes inside it. So it is one run in the output and,
// as broadcast axes have length 1, in each input too.

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/common/device/conversion.h"
#include "kernels/common/ub_layout.h"
#include "kernels/elementwise/problem.h"
#include "sim/config/machine.h"

namespace npusim::elementwise {

// How an input's run becomes a whole tile.
enum class Expansion : std::uint8_t {
  None,
  Columns,  // each element fills a row
  Rows,     // one row is repeated
  Gather,
};

struct InputSchedule {
  DType type = DType::Fp16;
  Conversion widen;
  Axes outer;                    // the axes outside the cut one
  Axes tile;                     // the cut axis, then those inside it
  std::int64_t step_elements{};  // in one step along the cut axis
  Expansion expansion = Expansion::None;
  std::int64_t row = 0;  // for Columns and Rows
  Bytes loaded = 0;      // in the input slot
  Bytes widened = 0;     // these three in scratch
  Bytes expanded = 0;
  Bytes table = 0;  // offsets for Gather, or a block for each row
};

struct Schedule {
  Op op = Op::Add;

  DType work_type = DType::Fp16;
  DType output_type = DType::Fp16;
  std::uint64_t fill_bits = 0;
  std::int64_t rotation_period = 0;
  bool bypass_l2 = false;

  std::int64_t steps = 0;          // along the cut axis, over all the axes outside it
  std::int64_t axis_length = 1;    // of the cut axis
  std::int64_t step_elements = 1;  // of the output
  std::int64_t tile_steps = 1;
  std::int64_t grain = 1;  // blocks share the steps in multiples of this

  std::vector<InputSchedule> inputs;
  Conversion narrow;
  UbLayout ub;
  Bytes result = 0;  // these in scratch
  Bytes constant = 0;
  Bytes between_types = 0;
  std::array<Bytes, 3> temporaries{};
  int temporary_count = 0;

  std::int64_t tile_elements() const { return tile_steps * step_elements; }
  bool widens(const InputSchedule& input) const { return work_type != input.type; }
  bool narrows() const { return work_type != output_type; }
};

struct TileChoice {
  std::int64_t elements = 1;
  std::int64_t buffers = 2;
  bool skew = true;
};

// It may not fit UB.
Schedule make_schedule(const Spec& spec, const TileChoice& choice, const Machine& machine);

// Device code. The arguments are the inputs, then the output.
void run_block(const Schedule& schedule, KernelArguments arguments);

}  // namespace npusim::elementwise
