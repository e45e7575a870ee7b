#pragma once

// Ascend 950's register API.

#include "ascendc/api/vector_function.h"
#include "ascendc/reg/across_lanes.h"
#include "ascendc/reg/aligned.h"
#include "ascendc/reg/arithmetic.h"
#include "ascendc/reg/intrinsics.h"
#include "ascendc/reg/masks.h"
#include "ascendc/reg/unaligned.h"
