#pragma once

// A bell stands for a word of GM that one core of a block polls for another. Each joins the cube core and one vector
// core, and counts without limit. It is rung and awaited as a cross-core flag, with an id that no flag can have.

#include <cstdint>

namespace npusim::isa {

inline constexpr int bells = 9;
// In place of a vector core, for a wait: whichever rings first. Fetching the wait gives the id of that one's bell.
inline constexpr int either_vector = 2;
inline constexpr int ids_per_bell = 3;
inline constexpr std::int32_t first_bell_id = 1 << 20;

constexpr std::int32_t bell_id(int bell, int vector) { return first_bell_id + ids_per_bell * bell + vector; }
constexpr bool is_bell(std::int32_t id) { return id >= first_bell_id && id < bell_id(bells, 0); }
constexpr int vector_of_bell(std::int32_t id) { return (id - first_bell_id) % ids_per_bell; }

}  // namespace npusim::isa
