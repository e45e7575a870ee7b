#pragma once

// Edits of a kernel's source, as they show in what it issues.

#include <string>
#include <string_view>
#include <vector>

#include "sim/isa/core.h"

namespace npusim::cures {

// Calls of the API keep their scratch at the end of UB, wherever the kernel's buffers lie.
inline constexpr Bytes reserved_ub_bytes = 8 * kibibyte;

// An edit of a line holds whoever calls it.
struct Line {
  std::string_view file;
  std::uint32_t number = 0;

  static Line of(SourceLine source) { return {source.file, source.line}; }
  auto operator<=>(const Line&) const = default;
};

std::string lines_text(const std::vector<Line>& lines);  // "lines 3 and 7"

// A barrier over all pipes becomes a flag between two, or a barrier on one if they are the same.
struct NarrowedBarrier {
  Line line;
  Pipe from = Pipe::Scalar;
  Pipe to = Pipe::Scalar;

  bool operator==(const NarrowedBarrier&) const = default;
};

struct Extent {
  Space space = Space::Ub;
  Bytes offset = 0;  // as recorded
  Bytes bytes = 0;

  Bytes end() const { return offset + bytes; }
  auto operator<=>(const Extent&) const = default;
};

struct Edits {
  std::vector<Line> dropped_barriers;
  std::vector<NarrowedBarrier> narrowed_barriers;
  std::vector<Line> without_divides;
  std::vector<Line> without_repeated_masks;
  std::vector<Extent> gaps;     // room that is put in, so that all from there on moves up
  std::vector<Extent> doubled;  // queues' only buffers, which each get a second one behind them

  Edits operator+(const Edits& more) const;
  bool operator==(const Edits&) const = default;

  // Where the gaps and second buffers leave a byte of a memory that has `capacity`.
  Bytes moved(Space space, Bytes offset, Bytes capacity) const;
};

}  // namespace npusim::cures
