#pragma once

// What comes before a user's source: the whole API, and all that the device's compiler and build would supply.
// __NPU_ARCH__ is defined, and one of __DAV_CUBE__, __DAV_VEC__ and __NPU_HOST__.

#define NPUSIM_ASCEND_C
#define NPUSIM_TRACKS_CALLS

#include <npusim/launch.h>

#include "ascendc/api/debug.h"
#include "ascendc/api/tensor_operators.h"
#include "ascendc/kernel_operator.h"
#include "ascendc/lib/core_sync.h"
#include "ascendc/lib/library.h"
#include "ascendc/lib/tensor_list.h"
#include "ascendc/source/aliases.h"
#include "ascendc/source/builtins.h"
#include "ascendc/source/case_entry.h"
#include "ascendc/source/debug_macros.h"
#include "ascendc/source/qualifiers.h"
#include "ascendc/source/tiling_macros.h"

#if __NPU_ARCH__ == 3510
#include "ascendc/ascend950.h"
#include "ascendc/lib/ascend950/library.h"
#endif
