#pragma once

// A cube core that does what its vector cores ask.

#include "ascendc/lib/matmul/engine.h"

namespace npusim::api::mm {

struct Served {
  const Spec* spec = nullptr;
  Engine* engine = nullptr;
};

// Returns once every vector core has quit. Without any, it returns false at once, and the kernel drives the engines.
NPUSIM_USES("cube") bool serve(GM_ADDR workspace, const Served* objects, int32_t count);

}  // namespace npusim::api::mm
