#include <lib/matmul/matmul_tiling.h>
#include <tiling/platform/platform_ascendc.h>
