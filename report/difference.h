#pragma once

// Views of a difference, for `diff` and `regress` alike.

#include "report/json.h"
#include "study/difference.h"

namespace npusim {

// "k.cpp:24", "k.cpp:24 -> 26", or "k.cpp:24 (only A)". The sides are called `before` and `after`.
std::string line_label(const LinePair& line, const std::string& before, const std::string& after);

// A titled table for each kind of figure that moved, of at most `rows` rows.
std::string difference_text(const Difference& difference, const std::string& before, const std::string& after,
                            std::size_t rows, std::size_t indent);

// The first `rows` of them, with their old and new code.
std::string edits_text(const std::vector<Edit>& edits, std::size_t rows);
Json edits_json(const std::vector<Edit>& edits);

// lines, waits, causes, pipes, traffic, losses and launches.
Json difference_json(const Difference& difference);

}  // namespace npusim
