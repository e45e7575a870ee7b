#pragma once

#include "ascendc/lib/elementwise.h"

namespace npusim::api::library {

// `name` and `in_place` are what the call's page says.
void elementwise_in_registers(const Elementwise& call, const char* name, InPlace in_place);

}  // namespace npusim::api::library
