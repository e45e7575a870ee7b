#pragma once

// The calls that Ascend 950 adds whose bodies are vector functions within npusim.

#include "ascendc/api/vector_950.h"
#include "ascendc/lib/ascend950/maths.h"
#include "ascendc/lib/ascend950/quant.h"
#include "ascendc/lib/ascend950/shapes.h"
#include "ascendc/lib/ascend950/sort.h"
