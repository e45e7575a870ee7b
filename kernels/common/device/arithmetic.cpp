#include "kernels/common/device/arithmetic.h"

#include <algorithm>

#include "kernels/common/device/strips.h"

namespace npusim::aiv {
namespace {

using namespace AscendC;

// `extent` is a count, or a mask, repeats and strides.
template <class T, class... Extent>
void combine_as(Combine op, const Local& to, const Local& first, const Local& second, const Extent&... extent) {
  const LocalTensor<T> dst = to.as<T>();
  const LocalTensor<T> a = first.as<T>();
  const LocalTensor<T> b = second.as<T>();
  switch (op) {
    case Combine::Add:
      return Add(dst, a, b, extent...);
    case Combine::Sub:
      return Sub(dst, a, b, extent...);
    case Combine::Mul:
      return Mul(dst, a, b, extent...);
    case Combine::Max:
      return Max(dst, a, b, extent...);
    case Combine::Min:
      return Min(dst, a, b, extent...);
    case Combine::Div:
      if constexpr (!std::is_integral_v<T>) Div(dst, a, b, extent...);
  }
}

template <class... Extent>
void combine_lanes(Combine op, const Local& dst, const Local& a, const Local& b, const Extent&... extent) {
  if (dst.type == DType::Fp32) return combine_as<float>(op, dst, a, b, extent...);
  if (dst.type == DType::Fp16) return combine_as<half>(op, dst, a, b, extent...);
  if (dst.type == DType::Int32) return combine_as<std::int32_t>(op, dst, a, b, extent...);
  combine_as<std::int16_t>(op, dst, a, b, extent...);
}

void combine_on_scalar_unit(Combine op, const Rows& dst, const Rows& a, const Rows& b, std::int64_t rows,
                            std::int64_t columns) {
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      const auto index = [&](const Rows& operand) { return row * operand.pitch + (operand.is_spread ? 0 : column); };
      const std::uint64_t first = get_bits(a.data, index(a));
      const std::uint64_t second = get_bits(b.data, index(b));
      set_bits(dst.data, index(dst), combine_integers(op, dst.data.type, first, second));
    }
  }
}

template <class Visit>
void with_element_bits(DType type, Visit visit) {
  if (bits_of(type) == 8) return visit(std::uint8_t{});
  if (bits_of(type) == 64) return visit(std::uint64_t{});
  with_lane_bits(type, visit);
}

// A 64-bit value is two words, each written to every other lane.
void fill_pairs(const Local& words, std::uint64_t bits, std::int64_t count) {
  const std::int64_t lanes = words.lanes();
  for (std::int64_t done = 0; done < count;) {
    const std::int64_t repeats = std::clamp<std::int64_t>((count - done) / lanes, 1, most_repeats);
    const std::int64_t width = std::min(lanes, count - done);
    for (const int word : {0, 1}) {
      std::uint64_t mask[2] = {std::uint64_t{0x5555555555555555} >> (lanes - width) << word, 0};
      Duplicate(words[done].as<std::uint32_t>(), static_cast<std::uint32_t>(bits >> (32 * word)), mask,
                static_cast<std::uint8_t>(repeats), 1, blocks_per_repeat);
    }
    done += repeats * width;
  }
}

}  // namespace

std::uint64_t get_bits(const Local& src, std::int64_t index) {
  std::uint64_t bits = 0;
  with_element_bits(src.type, [&]<class T>(T /*tag*/) { bits = src.as<T>().GetValue(index); });
  return extended(src.type, bits);
}

void set_bits(const Local& dst, std::int64_t index, std::uint64_t bits) {
  with_element_bits(dst.type, [&]<class T>(T /*tag*/) { dst.as<T>().SetValue(index, static_cast<T>(bits)); });
}

void fill(const Local& dst, std::uint64_t bits, std::int64_t count) {
  bits = repeated_bits(bits, bits_of(dst.type));
  const auto word = static_cast<std::uint32_t>(bits);
  const std::int64_t words = elements_in(round_up(bytes_of(dst.type, count), block_bytes), DType::Uint32);
  if (bits >> 32 != word) return fill_pairs(dst.as(DType::Uint32), bits, words);
  if (words > 0) Duplicate(dst.as<std::uint32_t>(), word, static_cast<std::int32_t>(words));
}

void copy(const Local& dst, const Local& src, std::int64_t count) {
  DataCopy(dst.bytes, src.bytes, static_cast<std::uint32_t>(round_up(bytes_of(src.type, count), block_bytes)));
}

void fill_rows(const Rows& dst, std::uint32_t bits, std::int64_t rows, std::int64_t columns) {
  for_each_strip({&dst}, rows, columns, [&](const Strip& strip) {
    with_lane_bits(dst.data.type, [&]<class T>(T /*tag*/) {
      Duplicate(strip.start(dst).as<T>(), static_cast<T>(bits), strip.mask, strip.repeats, 1, strip.repeat_stride(dst));
    });
  });
}

void fill_columns(const Rows& dst, std::uint64_t bits, std::int64_t rows, std::int64_t begin, std::int64_t end) {
  if (begin == end) return;
  if (bits_of(dst.data.type) == 64) {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t column = begin; column < end; ++column) set_bits(dst.data, row * dst.pitch + column, bits);
    }
    return;
  }
  const std::int64_t block = dst.data.block();
  const std::int64_t aligned = block_padded(begin, dst.data.type);
  if (aligned < end) fill_rows({dst.data[aligned], dst.pitch}, static_cast<std::uint32_t>(bits), rows, end - aligned);
  if (aligned == begin) return;
  const Rows head{dst.data[aligned - block], dst.pitch};
  std::uint64_t mask[2] = {(std::uint64_t{1} << block) - (std::uint64_t{1} << (begin & (block - 1))), 0};
  for_each_strip({&head}, rows, block, [&](const Strip& strip) {
    with_lane_bits(head.data.type, [&]<class T>(T /*tag*/) {
      Duplicate(strip.start(head).as<T>(), static_cast<T>(bits), mask, strip.repeats, 1, strip.repeat_stride(head));
    });
  });
}

void copy_rows(const Rows& dst, const Rows& src, std::int64_t rows, std::int64_t columns) {
  for_each_strip({&dst, &src}, rows, columns, [&](const Strip& strip) {
    const CopyRepeatParams strides(1, Strip::block_stride(src), strip.repeat_stride(dst), strip.repeat_stride(src));
    with_lane_bits(dst.data.type, [&]<class T>(T /*tag*/) {
      Copy(strip.start(dst).as<T>(), strip.start(src).as<T>(), strip.mask, strip.repeats, strides);
    });
  });
}

void spread(const Local& blocks, const Local& values, std::int64_t count) {
  // An even number of repeats, so that 16-bit sources stay on a block.
  constexpr std::int64_t step = (most_repeats - 1) * blocks_per_repeat;
  for (std::int64_t done = 0; done < count; done += step) {
    const auto repeats = static_cast<std::uint8_t>(ceil_div(std::min(step, count - done), blocks_per_repeat));
    with_lane_bits(values.type, [&]<class T>(T /*tag*/) {
      Brcb(blocks[done * blocks.block()].as<T>(), values[done].as<T>(), repeats, BrcbRepeatParams());
    });
  }
}

void combine(Combine op, const Local& dst, const Local& a, const Local& b, std::int64_t count) {
  if (!vector_unit_has(op, dst.type)) return combine_on_scalar_unit(op, {dst}, {a}, {b}, 1, count);
  combine_lanes(op, dst, a, b, static_cast<std::int32_t>(count));
}

void combine_rows(Combine op, const Rows& dst, const Rows& a, const Rows& b, std::int64_t rows, std::int64_t columns) {
  if (!vector_unit_has(op, dst.data.type)) return combine_on_scalar_unit(op, dst, a, b, rows, columns);
  const auto is_dense = [&](const Rows& operand) {
    return !operand.is_spread && (rows == 1 || operand.pitch == columns);
  };
  if (is_dense(dst) && is_dense(a) && is_dense(b)) return combine(op, dst.data, a.data, b.data, rows * columns);
  for_each_strip({&dst, &a, &b}, rows, columns, [&](const Strip& strip) {
    const BinaryRepeatParams strides(1, Strip::block_stride(a), Strip::block_stride(b), strip.repeat_stride(dst),
                                     strip.repeat_stride(a), strip.repeat_stride(b));
    combine_lanes(op, strip.start(dst), strip.start(a), strip.start(b), strip.mask, strip.repeats, strides);
  });
}

}  // namespace npusim::aiv
