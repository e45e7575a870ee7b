// Sequences, broadcasts and transposes, each one vector function.

#include "ascendc/lib/shapes.h"

#include <array>
#include <span>
#include <vector>

#include "ascendc/api/lanes.h"
#include "ascendc/lib/transpose.h"

namespace npusim::api::library {
namespace {

using namespace lanes;

constexpr int64_t highest_rank = 9;

struct Axis {
  int64_t size;
  int64_t stride;  // in the source; 0 if the axis is broadcast
};

// The innermost first. Neighbours of one kind become one.
std::vector<Axis> axes_of(const uint32_t* to, const uint32_t* from, int64_t rank, int64_t words_in_element) {
  std::vector<Axis> axes{{words_in_element, 1}};
  for (int64_t axis = rank - 1, stride = words_in_element; axis >= 0; stride *= from[axis--]) {
    if (to[axis] == 1) continue;
    const Axis next{to[axis], from[axis] == 1 ? 0 : stride};
    if (axes.back().size == 1) {
      axes.back() = next;
    } else if ((axes.back().stride == 0) == (next.stride == 0)) {
      axes.back().size *= next.size;
    } else {
      axes.push_back(next);
    }
  }
  return axes;
}

// Which of a source register's lanes each lane of the result takes. The last axis need not fit.
Register source_lanes(std::span<const Axis> axes, Bytes width) {
  const DType type = width == 4 ? DType::Uint32 : DType::Uint16;
  Register rest = lane_numbers(type);
  Register indices = constant(type, 0);
  for (const Axis& axis : axes.first(axes.size() - 1)) {
    const Register outer = rest / static_cast<double>(axis.size);
    if (axis.stride != 0)
      indices = indices + (rest - outer * static_cast<double>(axis.size)) * static_cast<double>(axis.stride);
    rest = outer;
  }
  return respace(indices + rest * static_cast<double>(axes.back().stride), width);
}

// A register takes the innermost axes whole, and as much of the next as fits.
void broadcast_axes(Place dst, Place src, std::span<const Axis> axes) {
  const Bytes width = bytes_of(src.type);
  const int64_t lanes = lanes_in(width == 1 && axes[0].size < lanes_in(DType::Uint16) ? DType::Uint16 : src.type);
  std::size_t split = 0;
  int64_t inner = 1;
  while (split + 1 < axes.size() && 2 * inner * axes[split].size <= lanes) inner *= axes[split++].size;
  const Axis& divided = axes[split];
  const Register indices = split == 0 ? Register{} : source_lanes(axes.first(split + 1), width);
  int64_t outer = 1;
  for (const Axis& axis : axes.subspan(split + 1)) outer *= axis.size;
  for_passes(outer, [&](int64_t pass) {
    Place from = src;
    int64_t rest = pass;
    for (const Axis& axis : axes.subspan(split + 1))
      from = from[std::exchange(rest, rest / axis.size) % axis.size * axis.stride];
    const auto values_at = [&](int64_t first) {
      if (split > 0) return permute(load(from[first * divided.stride]), {indices.tag, indices.type, width});
      return divided.stride == 0 ? load_one(from) : load(from[first]);
    };
    const Register same = divided.stride == 0 ? values_at(0) : Register{};
    for_pieces(divided.size, lanes / inner, [&](int64_t first, int64_t count) {
      store(dst[(pass * divided.size + first) * inner], divided.stride == 0 ? same : values_at(first), count * inner);
    });
  });
}

// The result's axes, the outermost first. Each of its rows is loaded, or gathered.
void copy_axes(Place dst, Place src, const std::array<Axis, 3>& axes) {
  const Axis& row = axes[2];
  const DType index = bytes_of(src.type) == 4 ? DType::Uint32 : DType::Uint16;
  const int64_t reach = (int64_t{1} << bits_of(index)) / row.stride;
  const Register indices = row.stride == 1 ? Register{} : lane_numbers(index) * static_cast<double>(row.stride);
  for_passes(axes[0].size * axes[1].size, [&](int64_t pass) {
    const Place from = src[pass / axes[1].size * axes[0].stride + pass % axes[1].size * axes[1].stride];
    for_pieces(row.size, row.stride == 1 ? lanes_in(src.type) : std::clamp<int64_t>(reach, 1, lanes_in(index)),
               [&](int64_t first, int64_t count) {
                 const Place start = from[first * row.stride];
                 store(dst[pass * row.size + first],
                       row.stride == 1 ? load(start) : gather(start, indices, first_lanes(indices.width, count)),
                       count);
               });
  });
}

}  // namespace

void transpose_heads_in_registers(const Tensor& dst, const Tensor& src, const Tensor& tmp, AscendC::TransposeType type,
                                  const ConfusionTransposeTiling& tiling) {
  using enum AscendC::TransposeType;
  Call checked("Transpose");
  if (type < TRANSPOSE_ND2ND_021) {
    if (!checked.require(src.width() > 1, "only the modes from TRANSPOSE_ND2ND_021 on take 8-bit types")) return;
    state_limit("this mode of Transpose runs as Atlas A2's series of memory calls here, so a chip is likely faster",
                Line::here());
    return transpose_heads(dst, src, tmp, type, tiling);
  }
  const bool is_flat = tiling.param2 == 0;
  const Axis columns{is_flat ? tiling.param1 : tiling.param2, 1};
  const Axis rows{is_flat ? tiling.param0 : tiling.param1, columns.size};
  checked.within("the height in its tiling", rows.size, 1, UINT16_MAX * 4)
      .within("the width in its tiling", columns.size, 1, UINT16_MAX * 4);
  if (!checked.within("the first side in its tiling", tiling.param0, 1, UINT16_MAX * 4)) return;
  const Axis planes{is_flat ? 1 : tiling.param0, rows.size * rows.stride};
  checked.reads("the source", src, planes.size * planes.stride)
      .writes("the destination", dst, planes.size * planes.stride);
  if (!checked.aligned("the source", src).aligned("the destination", dst)) return;
  const lanes::Function function;
  copy_axes(dst, src,
            type == TRANSPOSE_ND2ND_021   ? std::array{planes, columns, rows}
            : type == TRANSPOSE_ND2ND_102 ? std::array{rows, planes, columns}
                                          : std::array{columns, rows, planes});
}

void count_in_registers(const Tensor& dst, uint64_t first, uint64_t step, int64_t count) {
  Call checked("Arange");
  if (!checked.within("the count", count, 0).writes("the destination", dst, count).aligned("the destination", dst) ||
      count == 0)
    return;
  const DType type = is_floating(dst.type) ? DType::Fp32 : (dst.type == DType::Int8 ? DType::Int16 : dst.type);
  const lanes::Function function;
  const auto number = [&](uint64_t bits) {
    return filled(type, dst.type == DType::Fp16 ? to_bits(float{from_bits<half>(bits)}) : bits);
  };
  for_pieces(count, lanes_in(type), [&](int64_t done, int64_t some) {
    const Register values = (lane_numbers(type) + static_cast<double>(done)) * number(step) + number(first);
    store(Place(dst)[done], is_floating(type) ? values : values.as(dst.type), some);
  });
}

void broadcast_in_registers(const Tensor& dst, const Tensor& src, const uint32_t* to, const uint32_t* from,
                            int64_t rank) {
  Call checked("Broadcast");
  int64_t results = 1;
  int64_t given = 1;
  if (!checked.within("the rank", rank, 1, highest_rank)) return;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (to[axis] == 0) return;
    if (from[axis] != 1) checked.within("a side of srcShape that is not 1", from[axis], to[axis], to[axis]);
    results = std::min<int64_t>(results * to[axis], INT32_MAX);
    given = std::min<int64_t>(given * from[axis], INT32_MAX);
  }
  checked.reads("the source", src, given)
      .writes("the destination", dst, results, given == results ? InPlace::Works : InPlace::Breaks)
      .aligned("the source", src)
      .aligned("the destination", dst);
  if (!checked) return;
  // A 64-bit element is moved as two words.
  const DType word = src.width() == 1 ? DType::Uint8 : (src.width() == 2 ? DType::Uint16 : DType::Uint32);
  const lanes::Function function;
  broadcast_axes(Place(dst).as(word), Place(src).as(word), axes_of(to, from, rank, src.width() / bytes_of(word)));
}

}  // namespace npusim::api::library
