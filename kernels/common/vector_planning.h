#pragma once

// What the planners and references of the vector kernels share.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/common/planning.h"
#include "kernels/common/ub_layout.h"
#include "kernels/kernel.h"

namespace npusim {

// No tile of more elements fits any UB, and products of two stay far from overflow.
inline constexpr std::int64_t most_tile_elements = std::int64_t{1} << 24;

// Every type that a tensor can have, `first` in front.
std::vector<DType> all_dtypes(DType first);

// Lengths may be 0, and "scalar" is the shape of rank 0.
KeySpec shape_key(std::string name, std::string help, std::string default_value = "");
KeySpec axis_key(std::string name, std::string help, std::string default_value);
KeySpec axes_key(std::string name, std::string help);
KeySpec buffers_key();
Shape shape_of(const Settings& params, std::string_view key);
// Wraps a negative axis; a scalar has one. Throws InputError.
std::size_t checked_axis(std::int64_t axis, const Shape& shape, std::string_view key);

// A tensor seen as [outer, length, inner] around one axis.
struct AroundAxis {
  std::int64_t outer = 1;
  std::int64_t length = 1;
  std::int64_t inner = 1;
};
AroundAxis around_axis(const Shape& shape, std::size_t axis);

// For sharing out work: a burst takes about as long as this many bytes of a long transfer.
constexpr Bytes burst_cost_bytes(Bytes burst) { return burst + (burst % block_bytes == 0 ? 1 : 4) * gm_line_bytes / 2; }

// Blocks start one after another, so a launch that moves few bytes ends sooner on fewer cores.
std::int64_t cores_worth_using(const Machine& machine, Bytes traffic);

// Throws TilingError.
void require_fit(const Machine& machine, const UbLayout& layout, std::string_view advice);
// The largest value from 1 to `limit` for which `fits` holds, given that it holds for all below that; 1 if none does.
std::int64_t largest_that_fits(std::int64_t limit, const std::function<bool(std::int64_t)>& fits);

Launch vector_launch(std::string name, std::int64_t blocks, KernelEntry body, SourceLine line = SourceLine::here());
// For a launch on `blocks` vector cores that must load and store these bytes.
Cycles least_vector_cycles(const Machine& machine, std::int64_t blocks, Bytes loaded, Bytes stored);

// Integers in their 64-bit two's complement form, which a double cannot hold. Encoding keeps the low bits.
std::vector<std::uint64_t> decode_integers(DType type, std::span<const std::uint8_t> bytes);
std::vector<std::uint8_t> encode_integers(DType type, std::span<const std::uint64_t> values);
// A result that has exactly these elements, though any NaN may stand for another.
Expectation exactly(std::string tensor, DType type, std::vector<std::uint8_t> bytes);

// The bits of the nearest value of the type.
std::uint64_t bits_of_value(DType type, double value);
// The spacing of a floating type's values next to zero.
double smallest_of(DType type);

}  // namespace npusim
