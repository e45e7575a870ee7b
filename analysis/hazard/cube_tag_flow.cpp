#include <algorithm>
#include <cstring>
#include <vector>

#include "analysis/hazard/tag_flow.h"
#include "sim/isa/footprint.h"

namespace npusim::hazard {
namespace {

constexpr Bytes result_bytes = 4;
constexpr Bytes result_row_bytes = fractal_rows * result_bytes;

// Over the first `bytes` of a row whose blocks are `pitch` apart.
Tag highest_along_k(const Tag* row, Bytes bytes, Bytes pitch) {
  std::array<Tag, block_bytes> highest{};
  const std::int64_t blocks = bytes / block_bytes;
  for (std::int64_t block = 0; block < blocks; ++block) {
    for (Bytes i = 0; i < block_bytes; ++i) highest[i] = std::max(highest[i], row[block * pitch + i]);
  }
  const Tag tail = bytes % block_bytes == 0 ? defined : highest_tag(row + blocks * pitch, bytes % block_bytes);
  return std::max(highest_tag(highest.data(), block_bytes), tail);
}

}  // namespace

// A zero does not cancel an undefined factor, which may be a NaN.
void flow_tags(const isa::Mmad& op, const ReadTags& read, CoreMemory& tags) {
  const Bytes k_bytes = bytes_of(op.type, op.k);
  const bool has_even_pitch = op.k_aligned_to_16 && op.type == DType::Fp32;
  const Bytes band_bytes = round_up(ceil_div(k_bytes, block_bytes), has_even_pitch ? 2 : 1) * fractal_bytes;
  const std::int64_t strips = ceil_div(op.n, fractal_rows);
  std::vector<Tag> rows(op.m);
  for (std::int64_t row = 0; row < op.m; ++row) {
    const Tag* a = tags.at(Space::L0a, op.a + row / fractal_rows * band_bytes + row % fractal_rows * block_bytes);
    rows[row] = read(1, highest_along_k(a, k_bytes, op.m == 1 ? block_bytes : fractal_bytes));
  }
  const Tag kept = op.start == isa::MmadStart::Accumulate ? 0xFF : 0;
  for (std::int64_t strip = 0; strip < strips; ++strip) {
    std::array<Tag, result_row_bytes> columns{};
    for (std::int64_t i = 0; i < fractal_rows; ++i) {
      const std::int64_t column = strip * fractal_rows + i;
      Tag tag = read(2, highest_along_k(tags.at(Space::L0b, op.b + column * block_bytes),
                                        bytes_of(op.type, isa::stored_depth(op)), strips * fractal_bytes));
      if (op.start == isa::MmadStart::Bias) {
        tag = std::max(tag, read(3, highest_tag(tags.at(Space::Bt, op.bias + column * result_bytes), result_bytes)));
      }
      std::fill_n(&columns[i * result_bytes], result_bytes, tag);
    }
    Tag* c = tags.at(Space::L0c, op.c + strip * round_up(op.m, fractal_rows) * result_row_bytes);
    const Tag unwritten_sum = read(0, unwritten);
    for (const Tag row : rows) {
      for (Bytes i = 0; i < result_row_bytes; ++i) {
        const Tag held = (c[i] == unwritten ? unwritten_sum : c[i]) & kept;
        c[i] = std::max(held, std::max(row, columns[i]));
      }
      c += result_row_bytes;
    }
  }
}

void flow_tags(const isa::Fixpipe& op, const ReadTags& read, CoreMemory& tags) {
  const Bytes element = bytes_of(op.dst_type);
  const std::int64_t width = isa::strip_columns(op);
  const bool is_atomic = op.dst.space == Space::Gm && op.atomic.op != isa::AtomicOp::None;
  for (std::int64_t matrix = 0; matrix < (op.row_major ? op.matrices : 1); ++matrix) {
    for (std::int64_t column = 0; column < op.n; ++column) {
      const Bytes word = static_cast<Bytes>(op.scale) + bytes_of(DType::Uint64, column);
      const bool has_word = op.scaling == isa::FixpipeScale::PerChannel;
      const Tag scale = has_word ? read(2, highest_tag(tags.at(Space::Fb, word), result_bytes)) : defined;
      const std::int64_t first_row =
          matrix * op.src_matrix_pitch * fractal_rows + column / fractal_rows * op.src_strip_pitch;
      const Tag* from =
          tags.at(Space::L0c, op.src + first_row * result_row_bytes + column % fractal_rows * result_bytes);
      Tag* to =
          tags.at(op.dst + (op.row_major ? (matrix * op.dst_matrix_pitch + column) * element
                                         : column / width * op.dst_pitch * block_bytes + column % width * element));
      const Bytes pitch = (op.row_major ? op.dst_pitch : width) * element;
      for (std::int64_t row = 0; row < op.m; ++row) {
        const Tag tag = std::max(scale, read(1, from[row * result_row_bytes]));
        std::memset(to + row * pitch, is_atomic ? std::max(tag, read(0, to[row * pitch])) : tag, element);
      }
    }
  }
}

}  // namespace npusim::hazard
