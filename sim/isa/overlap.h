#pragma once

// The reference's rules on operands that share bytes.

#include <optional>

#include "sim/isa/diagnostic.h"
#include "sim/isa/footprint.h"

namespace npusim::isa {

// The gravest breach, without the instruction's name. What only the data can show is left to the effects.
std::optional<Diagnostic> check_overlap(const Operation& operation, const Footprint& footprint);

// A Cast that widens two repeats in place. The reference forbids it, but the vendor's own example does so and checks
// its result, so a chip reads the second repeat before it has written the first.
bool widens_two_repeats_in_place(const VectorOp& op);

}  // namespace npusim::isa
