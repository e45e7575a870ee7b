#pragma once

// The schedule as a tensor, which users may save, edit and supply.

#include <optional>
#include <vector>

#include "kernels/fa/scheduler.h"

namespace npusim::fa {

using Metadata = std::vector<std::int64_t>;

Metadata encode(const Sections& sections, BlockSize size, const RecordLayout& layout);

// The operator's own checks of a supplied tensor, in its order: presence, type, format, rank and length. The
// metadata_ parameters declare what a raw file cannot say. Returns nothing if neither is given.
std::optional<Metadata> supplied_metadata(const Problem& problem);

// From the header, which must be sound.
BlockSize block_size_of(const Metadata& metadata);

// Reads the records of a tensor laid out for `blocks`, without the idle ones at the end of each list.
Sections decode(const Metadata& metadata, std::int64_t blocks);

// Throws InputError unless the shares cover every block once, and the merges every split row once.
void check_coverage(const Grid& grid, const Sections& sections);

}  // namespace npusim::fa
