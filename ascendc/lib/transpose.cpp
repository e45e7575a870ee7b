#include "ascendc/lib/transpose.h"

#include "ascendc/lib/grids.h"

namespace npusim::api::library {
namespace {

using AscendC::DataFormat;
using AscendC::TransposeType;

constexpr int64_t tile_side = 16;

// Writes the 16 rows of `columns` as the columns of `count` rows of `dst`. What lies past those goes to `waste`.
template <class T, class Row>
void turn_to_rows(const Grid<T>& dst, int64_t count, Row columns, const LocalTensor<T>& waste) {
  const int64_t whole = round_down(count, tile_side);
  transpose_tiles<T>(whole / tile_side, [&](int i) { return dst.at(i, 0); }, tile_side * dst.pitch, columns, tile_side);
  transpose_tiles<T>(
      count > whole, [&](int i) { return whole + i < count ? dst.at(whole + i, 0) : waste; }, 0,
      [&](int i) { return columns(i)[whole]; }, 0);
  drain();
}

// The other way: `count` rows of 16 elements become the 16 rows of `columns`, padded with copies of the last.
template <class T, class Row>
void turn_to_columns(Row columns, const Grid<T>& src, int64_t count) {
  const int64_t whole = round_down(count, tile_side);
  transpose_tiles<T>(whole / tile_side, columns, tile_side, [&](int i) { return src.at(i, 0); }, tile_side * src.pitch);
  transpose_tiles<T>(
      count > whole, [&](int i) { return columns(i)[whole]; }, 0,
      [&](int i) { return src.at(std::min(whole + i, count - 1), 0); }, 0);
  drain();
}

// B sequences of S tokens, each with N heads. Either side keeps a token's heads apart, or merged into one row of H.
struct Heads {
  TransposeType type;
  int64_t batch;
  int64_t heads;
  int64_t tokens;
  int64_t size;

  int64_t padded_tokens() const { return round_up(tokens, tile_side); }
  bool src_is_merged() const {
    return type == TransposeType::TRANSPOSE_NZ2NZ_012_WITH_N || type == TransposeType::TRANSPOSE_NZ2ND_012_WITH_N;
  }
  bool dst_is_merged() const { return type >= TransposeType::TRANSPOSE_NZ2ND_012_WITHOUT_N; }
  bool dst_is_strips() const {
    return type == TransposeType::TRANSPOSE_NZ2NZ_012_WITH_N || type == TransposeType::TRANSPOSE_NZ2NZ_012_WITHOUT_N;
  }
  // Of a sequence, counting each head's padding if they are apart.
  int64_t columns(bool is_merged) const {
    return is_merged ? round_up(heads * size, tile_side) : heads * round_up(size, tile_side);
  }

  // Where a column of H lies among the source's.
  int64_t src_column(int64_t feature) const {
    return src_is_merged() ? feature : feature / size * round_up(size, tile_side) + feature % size;
  }

  int64_t dst_sequence() const {
    if (type == TransposeType::TRANSPOSE_NZ2NZ_0213)
      return tokens * round_up(heads, tile_side) * round_up(size, tile_side);
    return columns(dst_is_merged()) * (dst_is_strips() ? padded_tokens() : tokens);
  }

  // The rows of the destination's strip that starts at `column`.
  template <class T>
  Grid<T> dst_strip(const LocalTensor<T>& sequence, int64_t column) const {
    const int64_t padded_size = round_up(size, tile_side);
    const int64_t head = column / padded_size;
    const int64_t within = column % padded_size;
    if (dst_is_strips()) return {sequence[column * padded_tokens()], tile_side};
    if (type == TransposeType::TRANSPOSE_NZ2ND_012_WITH_N)
      return {sequence[head * tokens * padded_size + within], padded_size};
    if (type != TransposeType::TRANSPOSE_NZ2NZ_0213) return {sequence[column], columns(dst_is_merged())};
    const int64_t padded_heads = round_up(heads, tile_side);
    return {sequence[within * padded_heads + head * tile_side], padded_heads * padded_size};
  }
};

// Each strip of the destination is put together as 16 rows over the tokens, in which its columns can come from
// anywhere.
template <class T>
void move_heads(const Heads& shape, const LocalTensor<T>& dst, const LocalTensor<T>& src,
                const LocalTensor<T>& scratch) {
  const Grid<T> turned{scratch, shape.padded_tokens()};
  const LocalTensor<T> waste = turned.at(tile_side, 0);
  const int64_t padded_size = round_up(shape.size, tile_side);
  for (int64_t column = 0; column < shape.columns(shape.dst_is_merged()); column += tile_side) {
    const int64_t feature = shape.dst_is_merged() ? column : column / padded_size * shape.size + column % padded_size;
    const int64_t left = shape.dst_is_merged() ? shape.heads * shape.size - column : shape.size - column % padded_size;
    const int64_t wanted = std::min(tile_side, left);
    if (wanted < tile_side) Run((tile_side - wanted) * turned.pitch).fill(turned.at(wanted, 0), 0);
    for (int64_t done = 0; done < wanted;) {
      const int64_t from = shape.src_column(feature + done);
      const int64_t skipped = from % tile_side;
      int64_t count = 1;
      while (done + count < wanted && skipped + count < tile_side &&
             shape.src_column(feature + done + count) == from + count)
        ++count;
      turn_to_columns(
          [&](int i) { return i >= skipped && i < skipped + count ? turned.at(done + i - skipped, 0) : waste; },
          Grid<T>{src[(from - skipped) * turned.pitch], tile_side}, turned.pitch);
      done += count;
    }
    turn_to_rows(
        shape.dst_strip(dst, column), shape.dst_is_strips() ? turned.pitch : shape.tokens,
        [&](int i) { return turned.at(i, 0); }, waste);
  }
}

void transpose_plain(const Tensor& dst, const Tensor& src, Extent extent) {
  Call checked("Transpose");
  checked.multiple("H", extent.rows, tile_side)
      .multiple("W", extent.columns, tile_side)
      .reads("the source", src, extent.elements())
      .writes("the destination", dst, extent.elements());
  if (!checked) return;
  with_bits_type(
      src, [&]<class T>(T) { transpose_matrix<T>(extent, {dst.as<T>(), extent.rows}, {src.as<T>(), extent.columns}); });
}

}  // namespace

void transpose_heads(const Tensor& dst, const Tensor& src, const Tensor& tmp, TransposeType type,
                     const ConfusionTransposeTiling& tiling) {
  if (!Call("Transpose")
           .require(tiling.param4 == 0 && tiling.param5 == 0,
                    "its tiling is the toolkit's, which npusim cannot read; let GetTransposeTilingInfo make it here"))
    return;
  if (type == TransposeType::TRANSPOSE_ND2ND_ONLY) return transpose_plain(dst, src, {tiling.param0, tiling.param1});
  const Heads shape{type, tiling.param0, tiling.param1, tiling.param2, tiling.param3};
  const int64_t src_sequence = shape.columns(shape.src_is_merged()) * shape.padded_tokens();
  Call checked("Transpose");
  checked.within("the number of its TransposeType", index_of(type), 1, index_of(TransposeType::TRANSPOSE_ND2ND_ONLY))
      .require(shape.batch > 0 && src_sequence > 0,
               "its tiling is empty; GetTransposeTilingInfo fills it from {B, N, S, H / N}")
      .reads("the source", src, shape.batch * src_sequence)
      .writes("the destination", dst, shape.batch * shape.dst_sequence());
  const auto space = checked.scratch(tmp, scratch::transpose(shape.tokens, shape.size, src.width()));
  if (!checked) return;
  with_bits_type(src, [&]<class T>(T) {
    for (int64_t i = 0; i < shape.batch; ++i) {
      move_heads(shape, dst.as<T>()[i * shape.dst_sequence()], src.as<T>()[i * src_sequence],
                 space.ReinterpretCast<T>());
    }
  });
}

void change_format(const Tensor& dst, const Tensor& src, const Tensor& tmp, const AscendC::TransDataConfig& config,
                   const Volume& volume) {
  using T = uint16_t;
  const bool from_plain = config.srcFormat == DataFormat::NCDHW;
  const DataFormat blocked_format = from_plain ? config.dstFormat : config.srcFormat;
  const bool is_fractal = blocked_format == DataFormat::FRACTAL_Z_3D;
  const int64_t padded_pixels = round_up(volume.pixels, tile_side);
  const int64_t strips = ceil_div(volume.channels, tile_side);
  const int64_t samples = is_fractal ? round_up(volume.samples, tile_side) : volume.samples;
  const int64_t plain_size = volume.samples * volume.channels * volume.depth * padded_pixels;
  const int64_t blocked_size = samples * strips * tile_side * volume.depth * volume.pixels;
  Call checked("TransData");
  checked
      .require((from_plain || config.dstFormat == DataFormat::NCDHW) &&
                   (is_fractal || blocked_format == DataFormat::NDC1HWC0),
               "it converts only between NCDHW and either NDC1HWC0 or FRACTAL_Z_3D")
      .within("the size of its shape", plain_size, 1)
      .reads("the source", src, from_plain ? plain_size : blocked_size)
      .writes("the destination", dst, from_plain ? blocked_size : plain_size);
  Scratch scratch(checked.scratch(tmp, scratch::trans_data(volume.pixels)));
  if (!checked) return;
  state_limit("TransData takes other instructions here than on a chip, so its time is rough", Line::here());

  const auto zeros = scratch.take<T>(padded_pixels);
  const auto waste = scratch.take<T>(padded_pixels);
  const auto plain = (from_plain ? src : dst).as<T>();
  const auto blocked = (from_plain ? dst : src).as<T>();
  if (from_plain) Run(padded_pixels).fill(zeros, 0);
  if (from_plain && samples > volume.samples) Run(blocked_size).fill(blocked, 0);
  for (int64_t sample = 0; sample < volume.samples; ++sample) {
    for (int64_t slab = 0; slab < volume.depth * strips; ++slab) {
      const auto channel = [&](int i) {
        const int64_t c = slab % strips * tile_side + i;
        if (c >= volume.channels) return from_plain ? zeros : waste;
        return plain[((sample * volume.channels + c) * volume.depth + slab / strips) * padded_pixels];
      };
      const Grid<T> pixels =
          is_fractal ? Grid<T>{blocked[(slab * volume.pixels * samples + sample) * tile_side], samples * tile_side}
                     : Grid<T>{blocked[(sample * volume.depth * strips + slab) * volume.pixels * tile_side], tile_side};
      from_plain ? turn_to_rows(pixels, volume.pixels, channel, waste)
                 : turn_to_columns(channel, pixels, volume.pixels);
    }
  }
}

}  // namespace npusim::api::library
