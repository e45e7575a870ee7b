#pragma once

#include <string>

#include "sim/config/machine.h"

namespace npusim::host {

// The bytes of an NpusimPlatform: the chip, as users' host code sees it.
std::string platform_of(const Machine& machine, Bytes free_bytes);

}  // namespace npusim::host
