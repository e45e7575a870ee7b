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

// Over the MX scales of a row of A, or a column of B.
Tag highest_scale(const isa::Mmad& op, bool is_a, std::int64_t line, const ReadTags& read, CoreMemory& tags) {
  if (!op.is_mx) return defined;
  const isa::MmadLayout layout(op);
  const Tag* scales = tags.at(is_a ? Space::L0aMx : Space::L0bMx, (is_a ? op.a : op.b) / isa::bytes_per_mx_byte);
  Tag highest = defined;
  for (std::int64_t group = 0; group < op.k / isa::mx_group; ++group) {
    highest = std::max(highest, scales[layout.scale_offset(line, group, is_a && op.is_gemv())]);
  }
  const std::size_t first_operand = op.start == isa::MmadStart::Bias ? 4 : 3;
  return read(first_operand + (is_a ? 0 : 1), highest);
}

// In elements: where a column of the result starts, and how far apart its rows are.
std::pair<std::int64_t, std::int64_t> column_of(const isa::Fixpipe& op, std::int64_t column) {
  if (op.transposes) return {column * op.dst_pitch, 1};
  if (op.row_major) return {column, op.dst_pitch};
  const std::int64_t width = isa::strip_columns(op);
  return {column / width * op.dst_pitch * isa::block_elements(op.dst_type) + column % width, width};
}

void flow_part(const isa::Fixpipe& op, const ReadTags& read, CoreMemory& tags) {
  const Bytes element = bytes_of(op.dst_type);
  const bool is_atomic = op.dst.space == Space::Gm && op.atomic.op != isa::AtomicOp::None;
  for (std::int64_t matrix = 0; matrix < (op.row_major ? op.matrices : 1); ++matrix) {
    for (std::int64_t column = 0; column < op.n; ++column) {
      const Bytes word = static_cast<Bytes>(op.scale) + bytes_of(DType::Uint64, column);
      const bool has_word = op.scaling == isa::FixpipeScale::PerChannel;
      const Tag scale = has_word ? read(2, highest_tag(tags.at(Space::Fb, word), result_bytes)) : defined;
      const Tag* from = tags.at(Space::L0c, isa::source_offset(op, matrix, 0, column));
      const auto [first, pitch] = column_of(op, column);
      Tag* to = tags.at(op.dst + (matrix * op.dst_matrix_pitch + first) * element);
      for (std::int64_t row = 0; row < op.m; ++row, to += pitch * element) {
        const Tag tag = std::max(scale, read(1, from[row * op.src_row_pitch * result_row_bytes]));
        std::memset(to, is_atomic ? std::max(tag, read(0, *to)) : tag, element);
      }
    }
  }
}

}  // namespace

// A zero does not cancel an undefined factor, which may be a NaN.
void flow_tags(const isa::Mmad& op, const ReadTags& read, CoreMemory& tags) {
  const Bytes k_bytes = bytes_of(op.type, op.k);
  const isa::MmadLayout layout(op);
  const std::int64_t strips = ceil_div(op.n, fractal_rows);
  std::vector<Tag> rows(op.m);
  for (std::int64_t row = 0; row < op.m; ++row) {
    const Tag* a = tags.at(Space::L0a, op.a + layout.row_offset(row));
    rows[row] =
        std::max(read(1, highest_along_k(a, k_bytes, layout.block_pitch)), highest_scale(op, true, row, read, tags));
  }
  const Tag kept = op.start == isa::MmadStart::Accumulate ? 0xFF : 0;
  for (std::int64_t strip = 0; strip < strips; ++strip) {
    std::array<Tag, result_row_bytes> columns{};
    for (std::int64_t i = 0; i < fractal_rows; ++i) {
      const std::int64_t column = strip * fractal_rows + i;
      Tag tag = read(2, highest_along_k(tags.at(Space::L0b, op.b + column * block_bytes),
                                        bytes_of(op.type, isa::stored_depth(op)), strips * fractal_bytes));
      tag = std::max(tag, highest_scale(op, false, column, read, tags));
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
  for (int part = 0; part < isa::parts_of(op); ++part) flow_part(isa::part_of(op, part), read, tags);
}

}  // namespace npusim::hazard
