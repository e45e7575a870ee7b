#pragma once

// What Ascend 950 adds to the language. Sources for Atlas A2 do not pay for parsing it.

#include "ascendc/api/copy_950.h"
#include "ascendc/api/cube_950.h"
#include "ascendc/api/mutex.h"
#include "ascendc/api/scalar_atomics.h"
#include "ascendc/api/vector_function.h"
#include "ascendc/api/vector_limits.h"
#include "ascendc/reg/cast_traits.h"
#include "ascendc/reg/reg.h"
