#pragma once

#include <lib/matmul/matmul_tiling.h>
#include <npusim/library_host.h>
#include <securec.h>
#include <tiling/platform/platform_ascendc.h>

// Host code counts on these coming with the toolkit's header.
#include <iostream>
#include <map>
#include <string>
#include <vector>

#ifndef NPUSIM_ASCEND_C
namespace matmul_tiling {
// The toolkit's own choice: on the host it only names a type, and tilings that take its size get 8.
using half = double;
}  // namespace matmul_tiling

namespace AscendC {
inline constexpr std::uint32_t BLOCK_CUBE = 16;
inline constexpr std::uint32_t ONE_BLK_SIZE = 32;
}  // namespace AscendC
#endif
