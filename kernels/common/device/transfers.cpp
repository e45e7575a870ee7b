#include "kernels/common/device/transfers.h"

#include <algorithm>
#include <limits>

namespace npusim::aiv {
namespace {

using namespace AscendC;

constexpr std::int64_t most_bursts = 4095;

// One instruction's worth of a box.
struct Bursts {
  std::int64_t gm_offset = 0;
  std::int64_t ub_offset = 0;
  std::uint16_t count = 1;
  std::uint32_t bytes = 0;
  std::uint32_t gm_gap_bytes = 0;
  std::uint32_t ub_gap_blocks = 0;
};

// Joins the axes that continue one another on both sides, and puts the longest last, where the engine walks it.
void simplify(Box& box) {
  std::erase_if(box.axes, [](const BoxAxis& axis) { return axis.length == 1; });
  std::ranges::sort(box.axes, {}, &BoxAxis::gm_stride);
  std::size_t kept = 0;
  BoxAxis burst{box.burst, 1, 1};
  for (const BoxAxis& axis : box.axes) {
    BoxAxis& inner = kept == 0 ? burst : box.axes[kept - 1];
    if (axis.gm_stride == inner.length * inner.gm_stride && axis.ub_stride == inner.length * inner.ub_stride) {
      inner.length *= axis.length;
    } else {
      box.axes[kept++] = axis;
    }
  }
  box.burst = burst.length;
  box.axes.resize(kept);
  if (kept > 1) std::iter_swap(std::ranges::max_element(box.axes, {}, &BoxAxis::length), box.axes.end() - 1);
}

template <class Issue>
void for_each_instruction(Box& box, DType type, Issue issue) {
  simplify(box);
  BoxAxis walked{1, box.burst, block_padded(box.burst, type)};
  if (!box.axes.empty()) {
    walked = box.axes.back();
    box.axes.pop_back();
  }
  const Bytes gm_gap = bytes_of(type, walked.gm_stride - box.burst);
  const Bytes ub_gap = bytes_of(type, walked.ub_stride - block_padded(box.burst, type));
  const std::int64_t step = gm_gap > std::numeric_limits<std::uint32_t>::max() ? 1 : most_bursts;
  std::int64_t loops = box.burst > 0 ? 1 : 0;
  for (const BoxAxis& axis : box.axes) loops *= axis.length;

  for (std::int64_t loop = 0; loop < loops; ++loop) {
    Bursts bursts{.bytes = static_cast<std::uint32_t>(bytes_of(type, box.burst)),
                  .gm_gap_bytes = static_cast<std::uint32_t>(step > 1 ? gm_gap : 0),
                  .ub_gap_blocks = static_cast<std::uint32_t>(ub_gap / block_bytes)};
    for (std::int64_t i = 0, rest = loop; rest > 0; ++i) {
      const BoxAxis& axis = box.axes[i];
      const std::int64_t further = rest < axis.length ? 0 : rest / axis.length;
      bursts.gm_offset += (rest - further * axis.length) * axis.gm_stride;
      bursts.ub_offset += (rest - further * axis.length) * axis.ub_stride;
      rest = further;
    }
    for (std::int64_t done = 0; done < walked.length; done += step) {
      bursts.count = static_cast<std::uint16_t>(std::min(step, walked.length - done));
      issue(bursts);
      bursts.gm_offset += step * walked.gm_stride;
      bursts.ub_offset += step * walked.ub_stride;
    }
  }
}

template <class T>
void load_bursts(const Local& dst, const Global& src, const Bursts& bursts, std::optional<std::uint32_t> filler) {
  const auto padding = static_cast<std::uint8_t>((round_up(bursts.bytes, block_bytes) - bursts.bytes) / sizeof(T));
  const DataCopyExtParams copy(bursts.count, bursts.bytes, bursts.gm_gap_bytes, bursts.ub_gap_blocks, 0);
  const DataCopyPadExtParams<T> pad(filler.has_value(), 0, filler ? padding : 0, static_cast<T>(filler.value_or(0)));
  DataCopyPad(dst[bursts.ub_offset].as<T>(), src[bursts.gm_offset].as<T>(), copy, pad);
}

void load_as_type(const Local& dst, const Global& src, const Bursts& bursts, std::optional<std::uint32_t> filler) {
  if (bits_of(src.type) == 8) return load_bursts<std::uint8_t>(dst, src, bursts, filler);
  with_lane_bits(src.type, [&]<class T>(T /*tag*/) { load_bursts<T>(dst, src, bursts, filler); });
}

void store_bursts(const Global& dst, const Local& src, const Bursts& bursts) {
  const DataCopyExtParams copy(bursts.count, bursts.bytes, bursts.ub_gap_blocks, bursts.gm_gap_bytes, 0);
  DataCopyPad(dst[bursts.gm_offset].as<std::uint8_t>(), src[bursts.ub_offset].bytes, copy);
}

Bursts one_burst(DType type, std::int64_t count) {
  return {.bytes = static_cast<std::uint32_t>(count << size_shift(type))};
}

}  // namespace

void load(const Local& dst, const Global& src, std::int64_t count) {
  if (count > 0) load_as_type(dst, src, one_burst(src.type, count), {});
}

void store(const Global& dst, const Local& src, std::int64_t count) {
  if (count > 0) store_bursts(dst, src, one_burst(dst.type, count));
}

void load(const Local& dst, const Global& src, Box box, std::optional<std::uint32_t> filler) {
  for_each_instruction(box, src.type, [&](const Bursts& bursts) { load_as_type(dst, src, bursts, filler); });
}

void store(const Global& dst, const Local& src, Box box) {
  for_each_instruction(box, dst.type, [&](const Bursts& bursts) { store_bursts(dst, src, bursts); });
}

}  // namespace npusim::aiv
