#pragma once

// The reference's rules on operands that share bytes.

#include <optional>

#include "sim/isa/diagnostic.h"
#include "sim/isa/footprint.h"

namespace npusim::isa {

// The gravest breach, without the instruction's name. What only the data can show is left to the effects.
std::optional<Diagnostic> check_overlap(const Operation& operation, const Footprint& footprint);

}  // namespace npusim::isa
