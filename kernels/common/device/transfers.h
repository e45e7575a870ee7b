#pragma once

// Copies between GM and UB, of any length and alignment in GM.

#include <cstdint>
#include <optional>

#include "kernels/common/box.h"
#include "kernels/common/device/tensors.h"

namespace npusim::aiv {

void load(const Local& dst, const Global& src, std::int64_t count);
void store(const Global& dst, const Local& src, std::int64_t count);

// The rest of each burst's last block gets the bits of `filler`, which 64-bit types cannot have; without one it repeats
// the burst's first element.
void load(const Local& dst, const Global& src, Box box, std::optional<std::uint32_t> filler = {});
void store(const Global& dst, const Local& src, Box box);

}  // namespace npusim::aiv
