#pragma once

#include "study/profile.h"

namespace npusim {

// For each line of `before` that `after` still has, where it now is. A line may have moved, also to another file, or
// have been edited a little, and files may have other names. Either listing may hold just some lines of its files.
std::map<Place, Place> match_lines(const Listing& before, const Listing& after);

}  // namespace npusim
