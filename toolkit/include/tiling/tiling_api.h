#include <lib/matmul/matmul_tiling.h>
#include <tiling/platform/platform_ascendc.h>

// Host code counts on these coming with the toolkit's header.
#include <iostream>
#include <map>
#include <string>
#include <vector>
