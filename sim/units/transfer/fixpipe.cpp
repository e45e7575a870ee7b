#include <algorithm>
#include <vector>

#include "sim/isa/footprint.h"
#include "sim/units/numbers/arithmetic.h"
#include "sim/units/unit_effects.h"

namespace npusim::effects {
namespace {

constexpr Bytes source_row_bytes = fractal_rows * sizeof(float);

// Turns one row of L0C at a time into elements of the destination's type.
class RowConverter {
 public:
  RowConverter(const isa::Fixpipe& op, CoreMemory& memory)
      : op_(op), l0c_(memory.at(Space::L0c, 0)), raw_(round_up(op.n, fractal_rows) * sizeof(float)) {
    if (op.src_type == op.dst_type && !op.relu && op.scaling == isa::FixpipeScale::None) return;
    values_.resize(op.n);
    if (op.scaling == isa::FixpipeScale::None && is_floating(op.dst_type)) return;
    const auto quantization_of = [&](std::uint64_t word) {
      Quantization quantization = Quantization::of(word);
      if (memory.architecture().generation != Generation::A2) quantization.shift = 0;  // its bits went out of use
      return quantization;
    };
    quantizations_.resize(op.n, op.scaling == isa::FixpipeScale::Scalar ? quantization_of(op.scale) : Quantization{});
    integers_.resize(op.n);
    if (op.scaling != isa::FixpipeScale::PerChannel) return;
    const Byte* words = memory.at(Space::Fb, static_cast<Bytes>(op.scale));
    for (std::int64_t i = 0; i < op.n; ++i) quantizations_[i] = quantization_of(load<std::uint64_t>(words, i));
  }

  const Byte* convert(std::int64_t matrix, std::int64_t row) {
    const Byte* first = l0c_ + isa::source_offset(op_, matrix, row, 0);
    Byte* raw = raw_.data();
    const std::int64_t n = op_.n;
    for (std::int64_t strip = 0; strip < ceil_div(n, fractal_rows); ++strip) {
      std::memcpy(raw + strip * source_row_bytes, first + strip * op_.src_strip_pitch * source_row_bytes,
                  source_row_bytes);
    }
    if (op_.src_type == DType::Int32 && op_.relu) {
      for (std::int64_t i = 0; i < n; ++i) store(raw, i, std::max(load<std::int32_t>(raw, i), 0));
    }
    if (!values_.empty() && op_.dst_type != DType::Int32) convert_as_floats(raw, n);
    return raw;
  }

 private:
  void convert_as_floats(Byte* raw, std::int64_t n) {
    float* values = values_.data();
    if (op_.src_type == DType::Fp32) {
      read_floats(DType::Fp32, raw, values, n);
    } else {
      for (std::int64_t i = 0; i < n; ++i) {
        const auto sum = load<std::int32_t>(raw, i);
        const int shift = quantizations_[i].shift;
        values[i] = static_cast<float>(shift == 0 ? sum : std::clamp(sum >> shift, INT16_MIN, INT16_MAX));
      }
    }
    if (op_.relu) {
      for (std::int64_t i = 0; i < n; ++i) values[i] = larger(values[i], 0.0F);
    }
    for (std::size_t i = 0; i < quantizations_.size(); ++i) values[i] *= quantizations_[i].scale;
    if (op_.dst_type != DType::Int8 && op_.dst_type != DType::Uint8) {
      if (op_.saturates && op_.dst_type != DType::Fp32) saturate_floats(op_.dst_type, values, n);
      for (std::int64_t i = 0; op_.rounds_hybrid && i < n; ++i) values[i] = round_hybrid(values[i], DType::Fp32);
      return write_floats(op_.dst_type, values, raw, n);
    }
    for (std::int64_t i = 0; i < n; ++i) integers_[i] = quantizations_[i].to_8_bits(values[i]);
    write_integers(op_.dst_type, integers_.data(), raw, n);
  }

  const isa::Fixpipe& op_;
  const Byte* l0c_;
  std::vector<Byte> raw_;
  std::vector<float> values_;                // empty if the bits pass unchanged
  std::vector<Quantization> quantizations_;  // one for each column, or none
  std::vector<std::int64_t> integers_;
};

void store_part(const isa::Fixpipe& op, CoreMemory& memory) {
  RowConverter converter(op, memory);
  Byte* destination = memory.at(op.dst);
  const Bytes row_bytes = bytes_of(op.dst_type, op.n);
  const Bytes strip_row_bytes = bytes_of(op.dst_type, isa::strip_columns(op));
  for (std::int64_t matrix = 0; matrix < (op.row_major ? op.matrices : 1); ++matrix) {
    for (std::int64_t row = 0; row < op.m; ++row) {
      const Byte* converted = converter.convert(matrix, row);
      if (op.transposes) {
        const Bytes element = bytes_of(op.dst_type);
        Byte* to = destination + (matrix * op.dst_matrix_pitch + row) * element;
        for (std::int64_t column = 0; column < op.n; ++column) {
          store_run(to + column * op.dst_pitch * element, converted + column * element, element, op.dst.space,
                    op.atomic);
        }
        continue;
      }
      if (op.row_major) {
        Byte* to = destination + bytes_of(op.dst_type, matrix * op.dst_matrix_pitch + row * op.dst_pitch);
        store_run(to, converted, row_bytes, op.dst.space, op.atomic);
        continue;
      }
      for (std::int64_t strip = 0; strip * strip_row_bytes < row_bytes; ++strip) {
        const Bytes done = strip * strip_row_bytes;
        store_run(destination + strip * op.dst_pitch * block_bytes + row * strip_row_bytes, converted + done,
                  std::min(strip_row_bytes, row_bytes - done), op.dst.space, op.atomic);
      }
    }
  }
}

}  // namespace

void apply(const isa::Fixpipe& op, CoreMemory& memory) {
  for (int part = 0; part < isa::parts_of(op); ++part) store_part(isa::part_of(op, part), memory);
}

}  // namespace npusim::effects
