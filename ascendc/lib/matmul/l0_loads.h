#pragma once

// A base block's way from L1 into L0A or L0B. Offsets are in bytes.

#include "ascendc/lib/matmul/feed.h"

namespace npusim::api::mm {

void load_left(const MatrixSpec& spec, const Source& source, const BlockView& view, int32_t m, int32_t k,
               int32_t l0_offset);
void load_right(const MatrixSpec& spec, const Source& source, const BlockView& view, int32_t n, int32_t k,
                int32_t l0_offset);

}  // namespace npusim::api::mm
