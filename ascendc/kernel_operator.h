#pragma once

// Ascend C for Atlas A2. Each call issues instructions to the simulated core that is running it.

#include "ascendc/api/buffer_pool.h"
#include "ascendc/api/copy.h"
#include "ascendc/api/copy_layouts.h"
#include "ascendc/api/cube.h"
#include "ascendc/api/language.h"
#include "ascendc/api/pipe.h"
#include "ascendc/api/saturation.h"
#include "ascendc/api/scalar.h"
#include "ascendc/api/sync.h"
#include "ascendc/api/system.h"
#include "ascendc/api/tensor.h"
#include "ascendc/api/vector_arithmetic.h"
#include "ascendc/api/vector_bilinear.h"
#include "ascendc/api/vector_dequant.h"
#include "ascendc/api/vector_move.h"
#include "ascendc/api/vector_reduce.h"
#include "ascendc/api/vector_select.h"
#include "ascendc/api/vector_sort.h"
#include "ascendc/api/vector_transpose.h"
