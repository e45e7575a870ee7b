#include "study/cures/edits.h"

#include <algorithm>

#include "analysis/quantities.h"

namespace npusim::cures {
namespace {

template <class T>
std::vector<T> operator+(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

std::string lines_text(const std::vector<Line>& lines) {
  std::vector<std::string> numbers(lines.size());
  std::ranges::transform(lines, numbers.begin(), [](const Line& line) { return std::to_string(line.number); });
  return (lines.size() > 1 ? "lines " : "line ") + list_text(numbers);
}

Edits Edits::operator+(const Edits& more) const {
  return {dropped_barriers + more.dropped_barriers,
          narrowed_barriers + more.narrowed_barriers,
          without_divides + more.without_divides,
          without_repeated_masks + more.without_repeated_masks,
          gaps + more.gaps,
          doubled + more.doubled};
}

Bytes Edits::moved(Space space, Bytes offset, Bytes capacity) const {
  if (space == Space::Gm || (space == Space::Ub && offset >= capacity - reserved_ub_bytes)) return offset;
  Bytes shift = 0;
  for (const Extent& gap : gaps) shift += gap.space == space && gap.offset <= offset ? gap.bytes : 0;
  for (const Extent& buffer : doubled) shift += buffer.space == space && buffer.end() <= offset ? buffer.bytes : 0;
  return offset + shift;
}

}  // namespace npusim::cures
