#pragma once

#include "analysis/hazard/tag_flow.h"
#include "sim/units/registers/execute.h"

namespace npusim::hazard {

// Gives the results in `tags`, and the UB of `state`, the tags that follow from the sources'. `values` has the data.
void flow_tags(const isa::RegisterOp& op, const effects::Operands& values, const effects::Operands& tags,
               effects::FunctionState& state);

}  // namespace npusim::hazard
