#pragma once

#include <memory>
#include <span>

#include "sim/core/ai_core.h"

namespace npusim {

// Says which pipe waits for which flag, when nothing can move and some cores have not finished.
Diagnostic describe_deadlock(std::span<const std::unique_ptr<AiCore>> cores, const CrossCoreFlags& cross_core);

}  // namespace npusim
