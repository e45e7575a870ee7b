#include "ascendc/lib/shapes.h"

#include "ascendc/lib/grids.h"

namespace npusim::api::library {
namespace {

// The scalar unit writes the first block. Adding to it gives the first repeat, and adding to that the others.
template <class T>
void count_up(const LocalTensor<T>& dst, double first, double step, int64_t count) {
  using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, float>;
  const auto times = [&](int64_t steps) { return static_cast<Wide>(steps) * static_cast<Wide>(step); };
  vector_to_scalar();
  for (int64_t i = 0; i < std::min(count, per_block<T>); ++i)
    dst.SetValue(i, static_cast<T>(static_cast<Wide>(first) + times(i)));
  scalar_to_vector();
  for (const int64_t known : {per_block<T>, lanes_of<T>}) {
    const int64_t end = known == lanes_of<T> ? count : std::min(count, lanes_of<T>);
    for (int64_t done = known; done < end; done += known) {
      AscendC::Adds(dst[done], dst, static_cast<T>(times(done)), static_cast<int32_t>(std::min(known, end - done)));
    }
    drain();
  }
}

// Fills dense rows from those of `src`, which may be spread.
template <class T>
void copy_to_dense(Extent extent, const LocalTensor<T>& dst, const Grid<T>& src) {
  if (extent.rows == 1 || extent.columns % per_block<T> == 0) return convert(extent, Grid<T>{dst, extent.columns}, src);
  pack(Keep::All, extent, dst, src);
}

template <class T>
void broadcast_elements(const LocalTensor<T>& dst, const LocalTensor<T>& src, Extent to, Extent from, Scratch scratch) {
  const bool is_in_place = dst.region().address.offset == src.region().address.offset;
  if (from.elements() == to.elements()) {
    if (!is_in_place) convert({1, to.elements()}, Grid<T>{dst, 0}, Grid<T>{src, 0});
    return;
  }
  if (from.columns > 1)
    return copy_to_dense({to.rows - is_in_place, to.columns}, dst[is_in_place ? to.columns : 0], {src, 0});
  if (from.rows == 1) to = {1, to.elements()};
  const int64_t batch = per_block<T> * scratch::spread_column(to.rows, sizeof(T)).batch(scratch.bytes());
  const auto blocks = scratch.take<T>(0);
  // From the end, so that a call in place overwrites only what it has read.
  for (int64_t first = round_down(to.rows - 1, batch); first >= 0; first -= batch) {
    const int64_t rows = std::min(batch, to.rows - first);
    give_blocks(blocks, src[first], rows);
    copy_to_dense({rows, to.columns}, dst[first * to.columns], spread(blocks));
  }
}

// Sets the columns from `begin` to `end`, which lie in one block of each row.
template <class T>
void fill_columns(const Grid<T>& dst, int64_t rows, int64_t begin, int64_t end, T value) {
  if (begin >= end) return;
  const int64_t block = round_down(begin, per_block<T>);
  uint64_t lanes[2] = {(uint64_t{1} << (end - block)) - (uint64_t{1} << (begin - block)), 0};
  const bool fits = dst.pitch / per_block<T> <= UINT8_MAX;
  for_batches(rows, fits ? most_repeats : 1, [&](int64_t row, uint8_t repeats) {
    AscendC::Duplicate(dst.at(row, block), value, lanes, repeats, 1, static_cast<uint8_t>(dst.pitch / per_block<T>));
  });
  drain();
}

}  // namespace

void arithmetic_progression(const Tensor& dst, double first, double step, int64_t count) {
  Call checked("Arange");
  checked.within("the count", count, 0)
      .prefer(step >= 0, "the reference allows no negative step")
      .writes("the destination", dst, count);
  if (!checked || count == 0) return;
  if (dst.type == DType::Int16) return count_up(dst.as<int16_t>(), first, step, count);
  if (dst.type == DType::Int32) return count_up(dst.as<int32_t>(), first, step, count);
  with_real_type(dst, [&]<class T>(T) { count_up(dst.as<T>(), first, step, count); });
}

void broadcast(const Tensor& dst, const Tensor& src, const Tensor& tmp, Extent to, Extent from, int32_t axis) {
  const int64_t width = src.width();
  const bool grows = from.elements() != to.elements();
  Call checked("Broadcast");
  if (to.elements() == 0) return;
  if (grows && from.elements() != 1) {
    checked.within(axis == 0 ? "srcShape[0]" : "the last of srcShape", axis == 0 ? from.rows : from.columns, 1, 1);
    if (axis == 0)
      checked.within("srcShape[1]", from.columns, to.columns, to.columns)
          .multiple("srcShape[1]", from.columns, block_bytes / width);
    if (axis == 1) checked.within("srcShape[0]", from.rows, to.rows, to.rows);
  }
  checked.reads("the source", src, from.elements()).writes("the destination", dst, to.elements(), InPlace::Works);
  Scratch scratch(checked.scratch(
      tmp, scratch::broadcast(from.elements(), to.rows, to.columns, width, grows && from.columns == 1)));
  if (!checked) return;

  const MaskScope mask;
  if (width > 1)
    return with_bits_type(src, [&]<class T>(T) { broadcast_elements(dst.as<T>(), src.as<T>(), to, from, scratch); });
  const Halves narrow = scratch.take<half>(from.elements());
  const Halves wide = scratch.take<half>(to.elements());
  Run(from.elements()).cast(narrow, src.as<int8_t>());
  broadcast_elements(wide.ReinterpretCast<uint16_t>(), narrow.ReinterpretCast<uint16_t>(), to, from, scratch);
  Run(to.elements()).cast(dst.as<int8_t>(), wide);
}

void pad(const Tensor& dst, const Tensor& src, const Tensor& tmp, const AscendC::PadParams& params, uint64_t value_bits,
         const PadTiling& tiling) {
  const Extent from{tiling.srcHeight, tiling.srcWidth};
  const int64_t pitch = round_up(from.columns, block_bytes / src.width());
  const bool is_aligned = pitch == from.columns;
  const int64_t columns = is_aligned ? tiling.srcOriWidth : from.columns;
  const int64_t left = params.leftPad;
  Call checked("Pad");
  checked.within("the height in its tiling", from.rows, 1)
      .within("the width without padding", columns, pitch - block_bytes / src.width() + 1, pitch - 1)
      .within("leftPad", left, 0, is_aligned ? 0 : pitch - columns)
      .within("rightPad", params.rightPad, 0, pitch - columns - left)
      .reads("the source", src, from.elements())
      .writes("the destination", dst, from.rows * pitch, is_aligned ? InPlace::Allowed : InPlace::Breaks);
  Scratch scratch(checked.scratch(tmp, scratch::pad(from.columns, src.width())));
  if (!checked) return;
  if (!is_aligned)
    state_limit("Pad of unaligned rows takes other instructions here than on a chip, so its time is rough",
                Line::here());

  const MaskScope mask;
  with_bits_type(src, [&]<class T>(T) {
    const Grid<T> rows{dst.as<T>(), pitch};
    if (is_aligned) {
      convert(from, rows, Grid<T>{src.as<T>(), pitch});
    } else {
      // Only Gather reads from the middle of a block. The left padding repeats the row's first element at first.
      const auto offsets = scratch.take<int32_t>(pitch);
      count_up(offsets, static_cast<double>(-left * src.width()), sizeof(T), left + columns);
      Run(left + columns).maxs(offsets, offsets, 0);
      for (int64_t row = 0; row < from.rows; ++row) {
        AscendC::Gather(rows.at(row, 0), src.as<T>(), offsets.template ReinterpretCast<uint32_t>(),
                        static_cast<uint32_t>(row * columns * sizeof(T)), static_cast<uint32_t>(left + columns));
      }
      drain();
    }
    fill_columns(rows, from.rows, 0, left, static_cast<T>(value_bits));
    fill_columns(rows, from.rows, left + columns, left + columns + params.rightPad, static_cast<T>(value_bits));
  });
}

void unpad(const Tensor& dst, const Tensor& src, const AscendC::UnPadParams& params, const UnPadTiling& tiling) {
  const int64_t block = block_bytes / src.width();
  const Extent kept{tiling.srcHeight, int64_t{tiling.srcWidth} - params.rightPad};
  Call checked("UnPad");
  checked.within("the height in its tiling", kept.rows, 1)
      .within("the width in its tiling", tiling.srcWidth, 1)
      .multiple("the width in its tiling", tiling.srcWidth, block)
      .within("rightPad", params.rightPad, 0, block - 1)
      .reads("the source", src, kept.rows * tiling.srcWidth)
      .writes("the destination", dst, kept.elements(), InPlace::Allowed);
  if (!checked) return;
  const MaskScope mask;
  with_bits_type(src, [&]<class T>(T) { pack(Keep::All, kept, dst.as<T>(), {src.as<T>(), tiling.srcWidth}); });
}

}  // namespace npusim::api::library
