#pragma once

// What comes before a user's source: the whole API, and all that the device's compiler and build would supply.
// Either __DAV_C220_CUBE__ or __DAV_C220_VEC__ is defined.

#include "ascendc/api/debug.h"
#include "ascendc/api/tensor_operators.h"
#include "ascendc/case_exports.h"
#include "ascendc/kernel_operator.h"
#include "ascendc/lib/library_math.h"
#include "ascendc/lib/library_shapes.h"
#include "ascendc/source/aliases.h"
#include "ascendc/source/builtins.h"
#include "ascendc/source/debug_macros.h"
#include "ascendc/source/qualifiers.h"
#include "ascendc/source/tiling_macros.h"

// The linker sends the kernel's calls of exit() here.
extern "C" [[gnu::used]] inline void __wrap_exit(int) { __builtin_abort(); }
