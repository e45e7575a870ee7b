#pragma once

// What the reference's pages say of each vector instruction.

#include <string_view>

#include "sim/config/architecture.h"
#include "sim/config/timing.h"
#include "sim/isa/type_set.h"
#include "sim/isa/vector_ops.h"

namespace npusim::isa {

struct VectorRow {
  VectorCode code;
  std::string_view name;
  VectorClass timing;
  TypeSet types;     // of the sources; Cast has a table of its own
  TypeSet on_950;    // those that Ascend 950 adds
  TypeSet unlisted;  // not on the page, but the instruction only moves their bits
  // Where src1 and dst share a repeat stride of 0, each repeat sees the one before, for fp16, fp32 and int32.
  bool accumulates = false;

  constexpr TypeSet types_on(const Architecture& architecture) const {
    return architecture.generation == Generation::A2 ? types : types | on_950;
  }
};

const VectorRow& row_of(VectorCode code);

}  // namespace npusim::isa
