// The tiling data as an operator's host code declares it. The kernel uses the struct without including this file.

#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(AddTiling)
TILING_DATA_FIELD_DEF(uint32_t, total);
TILING_DATA_FIELD_DEF(uint32_t, tile);
TILING_DATA_FIELD_DEF(uint32_t, buffers);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(AddCustom, AddTiling)

}  // namespace optiling
