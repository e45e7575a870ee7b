#pragma once

// The scratch that each library call needs. The host's Get...TmpSize functions and the calls themselves both read this.

#include <cstdint>

namespace npusim::scratch {

using Count = std::int64_t;

inline constexpr Count block = 32;
inline constexpr Count repeat = 256;

constexpr Count steps(Count value, Count step) { return (value + step - 1) / step; }
constexpr Count padded(Count value, Count step = block) { return steps(value, step) * step; }

// A call goes through `units` pieces of work, mostly rows, and takes as many at once as its scratch holds.
struct Need {
  Count unit_bytes = 0;
  Count units = 1;
  Count fixed_bytes = 0;

  constexpr Count least() const { return fixed_bytes + unit_bytes; }
  constexpr Count most() const { return fixed_bytes + unit_bytes * (units > 1 ? units : 1); }
  constexpr Count batch(Count bytes) const {
    if (bytes < least()) return 0;
    return bytes >= most() ? (units > 1 ? units : 1) : (bytes - fixed_bytes) / unit_bytes;
  }
};

// X(name, scratch for each byte of half data, the same for float data, whether dst may be a source).
// The factors are the toolkit's, so that a host chooses the tiles that it would for a chip; but 0 where A2 uses none.
#define NPUSIM_FUNCTIONS(X)      \
  X(Acos, 6, 2, Breaks)          \
  X(Acosh, 2, 1, Breaks)         \
  X(Asin, 6, 2, Breaks)          \
  X(Asinh, 3, 3, Breaks)         \
  X(Atan, 12, 5, Works)          \
  X(Atanh, 4, 1, Breaks)         \
  X(Axpy, 4, 1, Breaks)          \
  X(Ceil, 2, 0, Works)           \
  X(ClampMax, 0, 0, Works)       \
  X(ClampMin, 0, 0, Works)       \
  X(Cos, 8, 3, Works)            \
  X(Cosh, 6, 2, Breaks)          \
  X(Digamma, 16, 7, Breaks)      \
  X(Erf, 8, 3, Works)            \
  X(Erfc, 16, 7, Breaks)         \
  X(Exp, 8, 3, Breaks)           \
  X(FasterGelu, 3, 3, Allowed)   \
  X(FasterGeluV2, 3, 3, Allowed) \
  X(Floor, 2, 0, Works)          \
  X(Fmod, 6, 0, Breaks)          \
  X(Frac, 4, 0, Breaks)          \
  X(GeGLU, 4, 0, Breaks)         \
  X(Gelu, 3, 3, Allowed)         \
  X(Lgamma, 13, 8, Breaks)       \
  X(Log, 0, 0, Works)            \
  X(Log10, 0, 0, Works)          \
  X(Log2, 2, 0, Works)           \
  X(Power, 14, 4, Works)         \
  X(ReGlu, 6, 0, Breaks)         \
  X(Round, 1, 0, Allowed)        \
  X(Sigmoid, 1, 1, Works)        \
  X(Sign, 3, 3, Works)           \
  X(Silu, 0, 0, Breaks)          \
  X(Sin, 8, 3, Works)            \
  X(Sinh, 4, 1, Breaks)          \
  X(SwiGLU, 6, 0, Breaks)        \
  X(Swish, 0, 0, Breaks)         \
  X(Tan, 10, 4, Breaks)          \
  X(Tanh, 4, 1, Works)           \
  X(Trunc, 2, 0, Allowed)        \
  X(Xor, 1, 1, Works)

#define NPUSIM_NAME(Name, ...) Name,
enum class Function : std::uint8_t { NPUSIM_FUNCTIONS(NPUSIM_NAME) };
#undef NPUSIM_NAME

constexpr Count factor(Function function, Count width) {
#define NPUSIM_FACTORS(Name, narrow, wide, ...) {narrow, wide},
  constexpr Count factors[][2] = {NPUSIM_FUNCTIONS(NPUSIM_FACTORS)};
#undef NPUSIM_FACTORS
  return factors[static_cast<int>(function)][width > 2 ? 1 : 0];
}

// In what follows, `width` is the size of an element in bytes.
constexpr Need elementwise(Function function, Count elements, Count width) {
  return {factor(function, width) * repeat, steps(elements * width, repeat)};
}

// Calls that work row by row do so in fp32. Each row takes a repeat for partial results, a block for the result, a
// block for each of its `statistics`, and `copies` of itself.
constexpr Need by_rows(Count rows, Count columns, Count copies, Count statistics = 2, Count fixed_bytes = 0) {
  return {repeat + block * (1 + statistics) + copies * padded(columns * 4), rows, fixed_bytes};
}

// Statistics that are read without a block each may start anywhere in a block, which takes another repeat.
constexpr Count packed_bytes(bool is_packed) { return is_packed ? repeat : 0; }

// `is_staged`: the data is half or NZ, and is first copied to rows of floats.
constexpr Need softmax(Count rows, Count columns, bool is_staged, bool is_packed = false) {
  return by_rows(rows, columns, is_staged ? 1 : 0, 2, packed_bytes(is_packed));
}
constexpr Need softmax_flash_v3(Count rows, Count columns) { return by_rows(rows, columns, 1, 4); }
constexpr Need softmax_grad(Count rows, Count columns, bool is_staged) {
  return by_rows(rows, columns, is_staged ? 3 : 1, 0);
}

constexpr Need layer_norm(Count rows, Count columns) { return by_rows(rows, columns, 2, 2, packed_bytes(true)); }
constexpr Need rms_norm(Count rows, Count columns, Count width) { return by_rows(rows, columns, width > 2 ? 1 : 2); }
constexpr Need layer_norm_grad(Count rows, Count columns) { return by_rows(rows, columns, 3, 3, packed_bytes(true)); }
constexpr Need layer_norm_grad_beta(Count rows, Count columns) {
  return {2 * padded(columns * 4), rows, 2 * padded(columns * 4)};
}
// A unit is one group.
constexpr Need group_norm(Count channels, Count pixels) {
  return {by_rows(channels, pixels, 2, 2, packed_bytes(true)).most()};
}
// A unit is 16 features.
constexpr Need batch_norm(Count batch, Count features) {
  return {(2 * batch + 1) * 2 * block, steps(features, 16), by_rows(batch, 0, 0, 2, packed_bytes(true)).most()};
}
constexpr Need welford_update(Count elements) { return {2 * repeat, steps(elements * 4, repeat)}; }
constexpr Need welford_finalize(Count elements) { return {2 * repeat, steps(elements * 4, repeat), 2 * repeat}; }

// A row's repeats are summed first, and those sums are the row of a smaller problem.
constexpr Need sum(Count rows, Count columns, Count width) {
  const Count parts = steps(columns * width, repeat);
  if (parts <= 1) return {};
  return {padded(parts * width), rows, parts * width > repeat ? repeat : 0};
}
constexpr Need widened_mean(Count columns) { return {padded(columns * 4) + sum(1, columns, 4).least() + 2 * block}; }
// A unit is 64 elements.
constexpr Need xor_sum(Count elements) { return {2 * repeat, steps(elements, 64), repeat}; }

// `is_reused`: the source may be overwritten. A unit of the first is a row; of the second, a block of columns.
constexpr Need reduce_rows(Count rows, Count columns, Count width, bool is_reused) {
  return is_reused || columns * width <= repeat ? Need{} : Need{repeat, rows};
}
constexpr Need reduce_columns(Count rows, Count columns, Count width, bool is_reused) {
  return is_reused || rows <= 2 ? Need{} : Need{steps(rows, 2) * block, steps(columns * width, block)};
}
// A unit is 8 rows.
constexpr Need multiply_rows(Count rows) { return {16 * repeat, steps(rows, 8)}; }
// Bytes are reduced as halves.
constexpr Need reduce_bytes(Count rows, Count columns, bool along_rows) {
  return {rows * padded(columns * 2) + padded((along_rows ? rows : columns) * 2)};
}
// Along rows a unit is 16 of them, which are transposed; along columns it is 16 of those.
constexpr Need cumulative_sum(Count rows, Count columns, Count width, bool along_rows) {
  if (along_rows) return {2 * padded(columns, 16) * 16 * 4, steps(rows, 16)};
  return width > 2 ? Need{} : Need{rows * 16 * 4, steps(columns, 16)};
}

inline constexpr Count sorted_element = 8;  // a score and its index
constexpr Need sort(Count elements) { return {elements * sorted_element}; }
constexpr Need sort_by_config(Count elements) { return {2 * sorted_element * 32 * steps(elements, 32)}; }
constexpr Need top_k(Count rows, Count columns, bool is_small, bool has_indices) {
  const Count index_bytes = has_indices ? 0 : 4;
  return {is_small ? rows * columns * (sorted_element + index_bytes) : columns * (2 * sorted_element + index_bytes)};
}

// A unit is 32 elements and their factors, as halves.
constexpr Need quant(Count elements) { return {2 * 2 * block, steps(elements, 32)}; }
constexpr Need dequant(Count rows, Count columns) { return {padded(columns * 4), rows, padded(columns * 4)}; }
// A unit is 64 elements. Only bfloat16 results need any.
constexpr Need antiquant(Count elements, bool is_bfloat16) {
  return is_bfloat16 ? Need{2 * repeat + repeat / 2, steps(elements, 64)} : Need{};
}

// A unit is 128 elements of the mask, as floating-point numbers and as bits. The scalar takes a block.
constexpr Need select(Count elements, Count mask_width) {
  return {(mask_width > 2 ? 2 : 1) * repeat + block, steps(elements, 128), block};
}

// A unit is a block's worth of rows. Each row gets a block.
constexpr Need spread_column(Count rows, Count width) { return {block / width * block, steps(rows * width, block)}; }
// No vector instruction moves single bytes, so they are broadcast as halves.
constexpr Need broadcast(Count from, Count rows, Count columns, Count width, bool spreads_column) {
  const Need spreading = spreads_column ? spread_column(rows, width > 1 ? width : 2) : Need{};
  return {spreading.unit_bytes, spreading.units, width > 1 ? 0 : padded(from * 2) + padded(rows * columns * 2)};
}
constexpr Need pad(Count columns, Count width) { return {columns * width % block == 0 ? 0 : padded(columns, 16) * 4}; }
// 16 transposed columns, and a row for what is not wanted.
constexpr Need transpose(Count length, Count head_size, Count width) {
  return {(length % 16 != 0 || head_size % 16 != 0 ? 17 : 16) * padded(length, 16) * width};
}
constexpr Need trans_data(Count pixels) { return {2 * padded(pixels * 2)}; }

}  // namespace npusim::scratch
