#pragma once

// The vendor's high-level API, apart from Matmul: calls that are made of other calls.

#include "ascendc/kernel_operator.h"
#include "ascendc/lib/elementwise.h"
#include "ascendc/lib/filter.h"
#include "ascendc/lib/inner_names.h"
#include "ascendc/lib/norm.h"
#include "ascendc/lib/quant.h"
#include "ascendc/lib/reduce.h"
#include "ascendc/lib/shapes.h"
#include "ascendc/lib/softmax.h"
#include "ascendc/lib/sort.h"
#include "ascendc/lib/transpose.h"
