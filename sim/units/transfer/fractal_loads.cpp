// Transfers that feed the cube: LoadData in two and three dimensions, and LoadDataWithTranspose.

#include <algorithm>
#include <array>
#include <vector>

#include "sim/isa/footprint.h"
#include "sim/units/unit_effects.h"

namespace npusim::effects {
namespace {

// The image-to-column matrix of a feature map. A row is one position of the filter. Its blocks run over the strips of
// channels, then the filter's rows, then its columns.
class ImageColumns {
 public:
  ImageColumns(const isa::Load3d& op, const Byte* l1)
      : op_(op),
        l1_(l1),
        c0_(isa::block_elements(op.type)),
        narrow_(isa::narrow_channels(op)),
        whole_strips_(narrow_ != 0 ? op.channels / c0_ : ceil_div(op.channels, c0_)),
        taps_(std::int64_t{op.filter_height} * op.filter_width),
        positions_across_(
            positions(op.width + op.padding[0] + op.padding[1], op.filter_width, op.dilation_width, op.stride_width)) {
    const std::uint32_t bits = op.type == DType::Int4 ? (op.padding_bits & 0xF) * 0x11 : op.padding_bits;
    fill_elements(padding_.data(), block_bytes, bits, bytes_of(op.type));
  }

  // Copies the instruction's rows of one column of blocks, then zeros up to `rows`. `place(row)` is where one goes.
  template <class Place>
  void copy_column(std::int64_t column, std::int64_t rows, Place place) const {
    const std::int64_t block = (op_.k_start + spread(column * c0_, op_.repeats_along_k)) / c0_;
    const std::int64_t beyond = block - whole_strips_ * taps_;
    if (beyond < 0 || narrow_ == 0) {
      copy_tap<true>(block / taps_, block % taps_, 0, place);
    } else {  // the block holds several taps of the narrow strip
      for (std::int64_t i = 0; i < c0_ / narrow_; ++i) {
        copy_tap<false>(whole_strips_, beyond * (c0_ / narrow_) + i, bytes_of(op_.type, i * narrow_), place);
      }
    }
    for (std::int64_t row = op_.m; row < rows; ++row) std::memset(place(row), 0, block_bytes);
  }

 private:
  static std::int64_t positions(std::int64_t extent, std::int64_t filter, std::int64_t dilation, std::int64_t stride) {
    return (extent - dilation * (filter - 1) - 1) / stride + 1;
  }

  // The distance in the matrix of a row or column that is `index` into the destination.
  std::int64_t spread(std::int64_t index, bool is_repeated_axis) const {
    return op_.run == 0 || !is_repeated_axis ? index : index / op_.run * op_.run_pitch + index % op_.run;
  }

  template <bool is_whole, class Place>
  void copy_tap(std::int64_t strip, std::int64_t tap, Bytes into_block, Place place) const {
    const Bytes bytes = is_whole ? block_bytes : bytes_of(op_.type, narrow_);
    const bool exists = is_whole ? strip < whole_strips_ : tap < taps_;
    const Bytes first = op_.src.offset + strip * op_.height * op_.width * block_bytes;
    const std::int64_t top = tap / op_.filter_width * op_.dilation_height - op_.padding[2];
    const std::int64_t left = tap % op_.filter_width * op_.dilation_width - op_.padding[0];
    std::int64_t down = 0;
    std::int64_t across = 0;
    for (std::int64_t row = 0; row < op_.m; ++row) {
      if (row == 0 || op_.run != 0) {
        const std::int64_t position = op_.m_start + spread(row, !op_.repeats_along_k);
        down = position / positions_across_;
        across = position % positions_across_;
      }
      const std::int64_t y = top + down * op_.stride_height;
      const std::int64_t x = left + across * op_.stride_width;
      const bool is_inside = exists && y >= 0 && y < op_.height && x >= 0 && x < op_.width;
      Bytes offset = first + (y * op_.width + x) * bytes;
      if (op_.boundary != 0) offset %= op_.boundary;
      std::memcpy(place(row) + into_block, is_inside ? l1_ + offset : padding_.data(), bytes);
      if (++across == positions_across_) {
        across = 0;
        ++down;
      }
    }
  }

  const isa::Load3d& op_;
  const Byte* l1_;
  std::int64_t c0_;
  std::int64_t narrow_;
  std::int64_t whole_strips_;
  std::int64_t taps_;
  std::int64_t positions_across_;
  std::array<Byte, block_bytes> padding_{};
};

// Each fractal holds 16 of the matrix's columns as its rows. ZZ orders fractals by those first, and the others last.
void load_transposed(const isa::Load3d& op, const ImageColumns& image, Byte* to) {
  const std::int64_t c0 = isa::block_elements(op.type);
  const std::int64_t row_groups = ceil_div(op.m, c0);
  const std::int64_t column_groups = ceil_div(op.k, fractal_rows);
  const Bytes pitch = round_up(bytes_of(op.type, column_groups * fractal_rows), block_bytes);
  const bool is_zz = op.dst.space == Space::L0a && !op.dst_strip_pitch;
  std::vector<Byte> matrix(row_groups * c0 * pitch);
  for (std::int64_t column = 0; column < ceil_div(op.k, c0); ++column) {
    image.copy_column(column, op.m, [&](std::int64_t row) { return &matrix[row * pitch + column * block_bytes]; });
  }
  for (std::int64_t i = 0; i < row_groups; ++i) {
    for (std::int64_t j = 0; j < column_groups; ++j) {
      const std::int64_t fractal = is_zz ? j * row_groups + i : i * op.dst_strip_pitch.value_or(column_groups) + j;
      transpose_elements(op.type, &matrix[i * c0 * pitch + bytes_of(op.type, j * fractal_rows)], pitch,
                         to + fractal * fractal_bytes, block_bytes, c0, fractal_rows);
    }
  }
}

}  // namespace

void apply(const isa::Load2d& op, CoreMemory& memory) {
  Byte* destination = memory.at(op.dst);
  const std::int64_t step = op.backwards ? -std::int64_t{op.src_pitch} : std::int64_t{op.src_pitch};
  const Byte* source = memory.at(op.src + op.start * fractal_bytes);
  for (std::int64_t repeat = 0; repeat < op.repeats; ++repeat) {
    const Byte* from = source + repeat * step * fractal_bytes;
    Byte* to = destination + repeat * (op.dst_gap + 1) * fractal_bytes;
    if (op.transpose) {
      transpose_elements(op.type, from, block_bytes, to, block_bytes, fractal_rows, fractal_rows);
    } else {
      std::memcpy(to, from, fractal_bytes);
    }
  }
  if (!op.indices || op.repeats == 0) return;
  constexpr Bytes index_bytes = fractal_bytes / 4;
  memory.sparse_indices.resize(memory.capacity(Space::L0b) / 4);
  std::memcpy(&memory.sparse_indices[op.dst.offset / 4], memory.at(Space::L1, *op.indices + op.start * index_bytes),
              op.repeats * index_bytes);
}

void apply(const isa::LoadMatrix& op, CoreMemory& memory) {
  const std::int64_t c0 = isa::block_elements(op.type);
  const Bytes dst_pitch = op.dst_pitch * op.unit();
  Byte* to = memory.at(op.dst);
  for (std::int64_t strip = 0; strip < op.strips; ++strip) {
    const Byte* from = memory.at(op.src + strip * op.src_pitch * op.unit());
    if (!op.transpose) {
      std::memcpy(to + strip * dst_pitch, from, op.fractals * op.unit());
      continue;
    }
    for (std::int64_t square = 0; square < op.fractals * fractal_rows / c0; ++square) {
      transpose_elements(op.type, from + square * c0 * block_bytes, block_bytes,
                         to + square * dst_pitch + strip * c0 * block_bytes, block_bytes, c0, c0);
    }
  }
}

// A square's fractals lie above one another, but those of 32-bit types side by side.
void apply(const isa::LoadTransposed& op, CoreMemory& memory) {
  const std::int64_t fractals = isa::square_fractals(op.type);
  const std::int64_t side = std::min(isa::block_elements(op.type), fractal_rows);
  const Bytes tile_pitch = bits_of(op.type) < 32 ? bytes_of(op.type, side) : side * block_bytes;
  const std::int64_t step = op.backwards ? -std::int64_t{op.src_pitch} : std::int64_t{op.src_pitch};
  for (std::int64_t repeat = 0; repeat < op.repeats; ++repeat) {
    const Byte* square = memory.at(op.src + (op.start + repeat * step) * isa::source_unit(op));
    for (std::int64_t f = 0; f < fractals; ++f) {
      Byte* to = memory.at(op.dst + (repeat * (op.dst_gap + 1) + f * (op.dst_fractal_gap + 1)) * fractal_bytes);
      for (std::int64_t from = 0; from < fractals; ++from) {
        transpose_elements(op.type, square + from * (op.src_fractal_gap + 1) * fractal_bytes + f * tile_pitch,
                           block_bytes, to + from * tile_pitch, block_bytes, side, side);
      }
    }
  }
}

void apply(const isa::Load3d& op, CoreMemory& memory) {
  if (op.m == 0 || op.k == 0) return;
  const ImageColumns image(op, memory.at(Space::L1, 0));
  Byte* to = memory.at(op.dst);
  if (op.transpose || op.dst.space == Space::L0b) return load_transposed(op, image, to);
  const std::int64_t columns = ceil_div(op.k, isa::block_elements(op.type));
  for (std::int64_t column = 0; column < columns; ++column) {
    image.copy_column(column, round_up(op.m, fractal_rows), [&](std::int64_t row) {
      if (op.dst_strip_pitch) return to + column * *op.dst_strip_pitch * fractal_bytes + row * block_bytes;
      return to + (row / fractal_rows * columns + column) * fractal_bytes + row % fractal_rows * block_bytes;
    });
  }
}

}  // namespace npusim::effects
