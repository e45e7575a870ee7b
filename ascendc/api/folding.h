#pragma once

// Reductions of more than a register. Eight registers at a time are joined as a tree, and then those results in turn.

#include "ascendc/api/lanes.h"

namespace npusim::api::lanes {

template <class Piece>
Register join_as_tree(Code join, int64_t first, int64_t count, Piece& piece) {
  if (count == 1) return piece(first);
  const Register left = join_as_tree(join, first, count / 2, piece);
  return apply(join, left, join_as_tree(join, first + count / 2, count - count / 2, piece));
}

// Joins `piece(0)` to `piece(count - 1)`, lane by lane.
template <class Piece>
Register fold(Code join, int64_t count, Piece piece) {
  constexpr int64_t group = 8;
  const int64_t head = count < group ? count : group + count % group;
  Register total = join_as_tree(join, 0, head, piece);
  for_passes((count - head) / group,
             [&](int64_t pass) { total = apply(join, total, join_as_tree(join, head + pass * group, group, piece)); });
  return total;
}

// The same for `piece(first, count)` over so many elements, `step` to a register. The last may fill only some lanes.
template <class Piece>
Register fold_pieces(Code join, int64_t elements, int64_t step, Piece piece) {
  if (elements <= step) return piece(0, elements);
  const Register total = fold(join, elements / step, [&](int64_t index) { return piece(index * step, step); });
  const int64_t rest = elements % step;
  if (rest == 0) return total;
  return select(first_lanes(total.width, rest), apply(join, total, piece(elements - rest, rest)), total);
}

// Joins the `rows` runs of `columns` lanes that a register holds into the first of them.
inline Register fold_runs(Code join, Register runs, int64_t rows, int64_t columns) {
  const DType word = runs.width == 2 ? DType::Uint16 : DType::Uint32;
  for (; rows > 1; rows -= rows / 2) {
    const int64_t distance = (rows - rows / 2) * columns * runs.width / bytes_of(word);
    const Register upper =
        permute({runs.tag, word, bytes_of(word)}, lane_numbers(word) + static_cast<double>(distance));
    const Register joined = apply(join, runs, Register{upper.tag, runs.type, runs.width});
    runs = rows % 2 == 0 ? joined : select(first_lanes(runs.width, rows / 2 * columns), joined, runs);
  }
  return runs;
}

constexpr Code reduction_for(Code join) {
  return join == Code::Add ? Code::Sum : (join == Code::Max ? Code::Largest : Code::Smallest);
}

// One result for all the elements, in the first lane. `join` is Add, Mul, Max or Min, and `type` that of the pieces.
template <class Piece>
Register reduce_pieces(Code join, DType type, int64_t elements, Piece piece) {
  const int64_t filled = std::min(elements, lanes_in(type));
  const Register total = fold_pieces(join, elements, lanes_in(type), piece);
  if (join == Code::Mul) return fold_runs(join, total, filled, 1);
  return reduce(reduction_for(join), total, first_lanes(total.width, filled));
}

}  // namespace npusim::api::lanes
