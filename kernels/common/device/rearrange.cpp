#include "kernels/common/device/rearrange.h"

#include <algorithm>

namespace npusim::aiv {

using namespace AscendC;

namespace {

// 0, 1, 2 and so on. The scalar unit writes one block, and each instruction doubles the run.
void count_up(const LocalTensor<std::int32_t>& dst, std::int32_t count) {
  constexpr auto block = static_cast<std::int32_t>(elements_in(block_bytes, DType::Int32));
  for (std::int32_t i = 0; i < std::min(block, count); ++i) dst.SetValue(i, i);
  for (std::int32_t done = block; done < count; done *= 2) Adds(dst[done], dst, done, std::min(done, count - done));
}

}  // namespace

// With q the index divided by the size of the axes inside one, that axis's coordinate is q less a multiple of the next
// q outwards. So the offset is a weighted sum of the quotients, which fp32 gets exactly for any index within UB.
void build_offsets(const Local& table, Axes view, DType type, const Local& temporary) {
  for (Axis& axis : view) axis.stride *= bytes_of(type);
  if (bits_of(type) == 64) view.push_back({2, bytes_of(DType::Uint32)});
  std::erase_if(view, [](const Axis& axis) { return axis.length == 1; });
  const auto count = static_cast<std::int32_t>(size_of(view));
  if (view.empty()) return fill(table.as(DType::Int32), 0, 1);

  const LocalTensor<std::int32_t> offsets = table.as<std::int32_t>();
  const LocalTensor<float> centres = temporary.as<float>();
  const Local quotients = temporary.as(DType::Fp32)[block_padded(count, DType::Fp32)];
  count_up(offsets, count);
  if (view.size() > 1) {
    Cast(centres, offsets, RoundMode::CAST_NONE, count);
    Adds(centres, centres, 0.5F, count);
  }
  Muls(offsets, offsets, static_cast<std::int32_t>(view.back().stride), count);
  std::int64_t inner_size = 1;
  for (std::size_t axis = view.size() - 1; axis-- > 0;) {
    const Axis& inner = view[axis + 1];
    inner_size *= inner.length;
    const auto weight = static_cast<std::int32_t>(view[axis].stride - inner.length * inner.stride);
    if (weight == 0) continue;
    Muls(quotients.as<float>(), centres, 1.0F / static_cast<float>(inner_size), count);
    Cast(quotients.as<std::int32_t>(), quotients.as<float>(), RoundMode::CAST_FLOOR, count);
    Muls(quotients.as<std::int32_t>(), quotients.as<std::int32_t>(), weight, count);
    Add(offsets, offsets, quotients.as<std::int32_t>(), count);
  }
}

void repeat_offsets(const Local& table, std::int64_t entries, const Axis& axis) {
  const LocalTensor<std::int32_t> offsets = table.as<std::int32_t>();
  for (std::int64_t done = 1; done < axis.length; done *= 2) {
    Adds(offsets[done * entries], offsets, static_cast<std::int32_t>(done * axis.stride),
         std::min(done, axis.length - done) * entries);
  }
}

void gather(const Local& dst, const Local& src, const Local& table, std::int64_t count) {
  const auto lanes = static_cast<std::uint32_t>(bits_of(src.type) == 64 ? 2 * count : count);
  with_lane_bits(src.type,
                 [&]<class T>(T /*tag*/) { Gather(dst.as<T>(), src.as<T>(), table.as<std::uint32_t>(), 0, lanes); });
}

void transpose_rows(const Rows& dst, const Rows& src, std::int64_t rows, std::int64_t columns) {
  // A repeat turns 16 rows of one block into as many rows as a block has elements, each of 16 elements.
  const std::int64_t block = src.data.block();
  const std::int64_t blocks_per_row = blocks_of(transposed_rows, src.data.type);  // 1 or 2
  const std::int64_t bands = ceil_div(rows, transposed_rows);
  const std::int64_t strips = blocks_of(columns + block - 1, src.data.type);
  const Bytes src_step = src.pitch << size_shift(src.data.type);
  const Bytes dst_row = dst.pitch << size_shift(src.data.type);
  // To the address of an even block, and of an odd one.
  const std::array<Bytes, 2> dst_steps = {blocks_per_row == 1 ? dst_row : dst_row - block_bytes,
                                          blocks_per_row == 1 ? dst_row : block_bytes};
  const bool steps_bands = bands > strips;
  const std::int64_t steps = std::max(bands, strips);
  for (std::int64_t line = 0; line < std::min(bands, strips); ++line) {
    for (std::int64_t done = 0; done < steps; done += most_repeats) {
      const std::int64_t row = (steps_bands ? done : line) * transposed_rows;
      const std::int64_t column = (steps_bands ? line : done) * block;
      std::uint64_t from[transposed_rows];
      std::uint64_t to[transposed_rows];
      from[0] = src.data[row * src.pitch + column].bytes.GetPhyAddr();
      to[0] = dst.data[column * dst.pitch + row].bytes.GetPhyAddr();
#pragma unroll
      for (std::int64_t i = 1; i < transposed_rows; ++i) {
        from[i] = from[i - 1] + src_step;
        to[i] = to[i - 1] + dst_steps[i % 2];
      }
      TransDataTo5HDParams params;
      params.repeatTimes = static_cast<std::uint8_t>(std::min(most_repeats, steps - done));
      // A single repeat would take the strides as start offsets.
      if (params.repeatTimes > 1) {
        params.dstRepStride = static_cast<std::uint16_t>(steps_bands ? blocks_per_row : dst.pitch);
        params.srcRepStride =
            static_cast<std::uint16_t>(steps_bands ? blocks_of(transposed_rows * src.pitch, src.data.type) : 1);
      }
      with_lane_bits(src.data.type, [&]<class T>(T /*tag*/) { TransDataTo5HD<T>(to, from, params); });
    }
  }
}

}  // namespace npusim::aiv
