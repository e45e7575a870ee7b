#include <lib/matmul/matmul_tiling.h>
#include <npusim/library_host.h>
#include <securec.h>
#include <tiling/platform/platform_ascendc.h>

// Host code counts on these coming with the toolkit's header.
#include <iostream>
#include <map>
#include <string>
#include <vector>
