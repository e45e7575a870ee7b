#pragma once

// What is worth trying in code that does not say. These are guesses from names, so their results must be checked.

#include <cstdint>
#include <string_view>

#include "tiling/settings.h"
#include "tiling/space.h"

namespace npusim {

// "blocks", or that of one launch among several.
bool names_blocks(std::string_view key);
// A tile's size or a number of buffers, and so not the problem's size.
bool names_a_knob(std::string_view key);

// Halvings and doublings of `usual`, which keep an even split even, then half of the cores and all of them.
TilingAxis block_counts(std::string key, std::int64_t usual, std::int64_t cores);
// An axis of halvings and doublings for each knob whose value is a whole number.
TilingSpace knobs_among(const Assignments& settings);

}  // namespace npusim
