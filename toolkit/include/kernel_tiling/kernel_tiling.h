#include <kernel_tiling/cube_tiling.h>
