#pragma once

#include "sim/isa/footprint.h"

namespace npusim::isa {

// The part of footprint_of() that deals with vector instructions.
void add_vector_accesses(const VectorOp& op, Footprint& footprint);
void add_vector_accesses(const MergeSort& op, Footprint& footprint);

}  // namespace npusim::isa
