#include <kernel_tiling/cube_tiling.h>
#include <npusim/library_tilings.h>
