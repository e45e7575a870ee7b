#include "ascendc/api/architecture.h"

#include "sim/isa/core.h"

namespace npusim::api {

bool is_ascend950() { return isa::running_core->architecture->generation == Generation::A950; }

}  // namespace npusim::api
