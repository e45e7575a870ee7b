// Transfers that move runs of bytes: DataCopy, DataCopyPad, N-dimensional copies, ND to NZ and fills.

#include <algorithm>
#include <array>
#include <vector>

#include "sim/units/numbers/arithmetic.h"
#include "sim/units/unit_effects.h"

namespace npusim::effects {
namespace {

// Stands for the stale bytes that the chip leaves: a NaN in every floating type, so that using them shows.
constexpr std::uint64_t undefined_filler = ~std::uint64_t{0};

template <class Number>
void combine(isa::AtomicOp op, Number* held, const Number* given, std::int64_t count) {
  if (op == isa::AtomicOp::Add) {
    for (std::int64_t i = 0; i < count; ++i) held[i] += given[i];
  } else if (op == isa::AtomicOp::Max) {
    for (std::int64_t i = 0; i < count; ++i) held[i] = larger(held[i], given[i]);
  } else {
    for (std::int64_t i = 0; i < count; ++i) held[i] = smaller(held[i], given[i]);
  }
}

template <class Number, auto read, auto write>
void store_atomically(Byte* to, const Byte* from, Bytes bytes, isa::Atomic atomic) {
  constexpr std::int64_t step = 256;
  std::array<Number, step> held;
  std::array<Number, step> given;
  const Bytes element = bytes_of(atomic.type);
  for (Bytes done = 0; done < bytes; done += step * element) {
    const std::int64_t count = std::min(step, (bytes - done) / element);
    read(atomic.type, to + done, held.data(), count);
    read(atomic.type, from + done, given.data(), count);
    combine(atomic.op, held.data(), given.data(), count);
    if constexpr (std::is_same_v<Number, float>) {
      if (atomic.saturates && atomic.type != DType::Fp32) saturate_floats(atomic.type, held.data(), count);
    }
    write(atomic.type, held.data(), to + done, count);
  }
}

void load_padded(const isa::PaddedCopy& op, Byte* to, const Byte* from) {
  const Bytes element = bytes_of(op.type);
  const Bytes left = bytes_of(op.type, op.left_padding);
  const Bytes end = left + op.burst_bytes;
  const Bytes filled = round_up(end + bytes_of(op.type, op.right_padding), block_bytes);
  const Bytes pitch = op.is_compact ? op.burst_bytes : filled + op.ub_gap_blocks * block_bytes;
  // A compact copy fills up only its last burst.
  const Bytes tail = op.is_compact ? round_up(op.bursts * pitch, block_bytes) - op.bursts * pitch : filled - end;
  for (std::int64_t burst = 0; burst < op.bursts; ++burst, to += pitch, from += op.burst_bytes + op.gm_gap_bytes) {
    std::memcpy(to + left, from, op.burst_bytes);
    if (left + tail == 0 || (op.is_compact && burst + 1 < op.bursts)) continue;
    std::uint64_t filler = op.filler == isa::Filler::Value ? op.padding_bits : undefined_filler;
    if (op.filler == isa::Filler::FirstElement) std::memcpy(&filler, from, element);
    fill_elements(to, left, filler, element);
    fill_elements(to + end, tail, filler, element);
  }
}

void store_padded(const isa::PaddedCopy& op, Byte* to, const Byte* from) {
  const Bytes gm_pitch = op.burst_bytes + op.gm_gap_bytes;
  const Bytes ub_pitch =
      op.is_compact ? op.burst_bytes : round_up(op.burst_bytes, block_bytes) + op.ub_gap_blocks * block_bytes;
  for (std::int64_t burst = 0; burst < op.bursts; ++burst) {
    store_run(to + burst * gm_pitch, from + burst * ub_pitch, op.burst_bytes, Space::Gm, op.atomic);
  }
}

// Copies one axis and all within it. A null `from` stands for the constant.
void copy_axis(const isa::NdCopy& op, std::size_t axis, Byte* to, const Byte* from) {
  const Bytes element = bytes_of(op.type);
  const std::int64_t left = op.left_padding[axis];
  const std::int64_t size = op.size[axis];
  const bool is_run = axis == 0 && from != nullptr && op.src_pitch[0] == 1 && op.dst_pitch[0] == 1;
  if (is_run) std::memcpy(to + left * element, from, size * element);
  for (std::int64_t i = 0; i < op.padded_size(axis); ++i) {
    if (is_run && i == left) {
      i += size - 1;
      continue;
    }
    const std::int64_t nearest = std::clamp<std::int64_t>(i - left, 0, size - 1);
    const bool has_source = from != nullptr && (nearest == i - left || op.pads_with_nearest);
    const Byte* source = has_source ? from + nearest * op.src_pitch[axis] * element : nullptr;
    Byte* place = to + i * op.dst_pitch[axis] * element;
    if (axis > 0) {
      copy_axis(op, axis - 1, place, source);
    } else {
      std::memcpy(place, has_source ? static_cast<const void*>(source) : &op.padding_bits, element);
    }
  }
}

void rows_to_nz(const isa::Nd2NzCopy& op, Byte* destination, const Byte* source, Bytes src_pitch) {
  const Bytes row_bytes = bytes_of(op.type, op.columns);
  const std::int64_t whole_blocks = row_bytes / block_bytes;
  const Bytes tail = row_bytes % block_bytes;
  const Bytes strip_pitch = op.dst_strip_pitch_blocks * block_bytes;
  const Bytes row_pitch = op.has_small_rows ? bytes_of(op.type, isa::small_row) : op.dst_row_pitch_blocks * block_bytes;
  if (op.has_small_rows) std::memset(destination, 0, round_up(op.rows * row_pitch, block_bytes));
  for (std::int64_t row = 0; row < op.rows; ++row) {
    const Byte* from = source + row * src_pitch;
    Byte* to = destination + row * row_pitch;
    for (std::int64_t strip = 0; strip < whole_blocks; ++strip) {
      std::memcpy(to + strip * strip_pitch, from + strip * block_bytes, block_bytes);
    }
    if (tail == 0) continue;
    if (!op.has_small_rows) std::memset(to + whole_blocks * strip_pitch, 0, block_bytes);
    std::memcpy(to + whole_blocks * strip_pitch, from + whole_blocks * block_bytes, tail);
  }
}

// The checker runs it on tags as another type, whose bytes are just repeated.
void widen(const isa::BlockCopy& op, Byte* to, const Byte* from) {
  const Bytes run = op.burst_blocks * block_bytes;
  for (std::int64_t burst = 0; burst < op.bursts; ++burst) {
    for (std::int64_t i = 0; i < run / 2; ++i) {
      auto value = std::bit_cast<float>(load<std::uint16_t>(from, i) * 0x10001U);
      if (is_floating(op.type)) read_floats(op.type, from + 2 * i, &value, 1);
      store(to, i, value);
    }
    from += run + op.src_gap_blocks * block_bytes;
    to += 2 * run + op.dst_gap_blocks * block_bytes;
  }
}

}  // namespace

void store_run(Byte* to, const Byte* from, Bytes bytes, Space space, isa::Atomic atomic) {
  if (space != Space::Gm || atomic.op == isa::AtomicOp::None) {
    std::memmove(to, from, bytes);
  } else if (is_floating(atomic.type)) {
    store_atomically<float, read_floats, write_floats>(to, from, bytes, atomic);
  } else {
    store_atomically<std::int64_t, read_integers, write_integers>(to, from, bytes, atomic);
  }
}

void apply(const isa::BlockCopy& op, CoreMemory& memory) {
  const Bytes run = op.burst_blocks * block_bytes;
  Byte* to = memory.at(op.dst);
  const Byte* from = memory.at(op.src);
  if (op.widens) return widen(op, to, from);
  for (std::int64_t burst = 0; burst < op.bursts; ++burst) {
    store_run(to + burst * (run + op.dst_gap_blocks * block_bytes),
              from + burst * (run + op.src_gap_blocks * block_bytes), run, op.dst.space, op.atomic);
  }
}

void apply(const isa::PaddedCopy& op, CoreMemory& memory) {
  if (op.burst_bytes == 0) return;
  const bool loads = op.src.space == Space::Gm;
  const auto& [inner, outer] = op.loops;
  for (std::int64_t i = 0; i < outer.passes; ++i) {
    for (std::int64_t j = 0; j < inner.passes; ++j) {
      const Bytes in_gm = i * outer.gm_pitch + j * inner.gm_pitch;
      const Bytes in_ub = i * outer.ub_pitch + j * inner.ub_pitch;
      if (loads) {
        load_padded(op, memory.at(op.dst + in_ub), memory.at(op.src + in_gm));
      } else {
        store_padded(op, memory.at(op.dst + in_gm), memory.at(op.src + in_ub));
      }
    }
  }
}

void apply(const isa::NdCopy& op, CoreMemory& memory) {
  copy_axis(op, isa::max_copy_axes - 1, memory.at(op.dst), memory.at(op.src));
}

void apply(const isa::Nd2NzCopy& op, CoreMemory& memory) {
  const Bytes src_pitch = bytes_of(op.type, op.src_row_pitch);
  const Bytes row_bytes = bytes_of(op.type, op.columns);
  std::vector<Byte> rows(op.is_column_major ? op.rows * row_bytes : 0);
  for (std::int64_t matrix = 0; matrix < op.matrices; ++matrix) {
    const Byte* source = memory.at(op.src) + matrix * bytes_of(op.type, op.src_matrix_pitch);
    Byte* destination = memory.at(op.dst) + matrix * bytes_of(op.type, op.dst_matrix_pitch);
    if (op.is_column_major) {
      transpose_elements(op.type, source, src_pitch, rows.data(), row_bytes, op.columns, op.rows);
      rows_to_nz(op, destination, rows.data(), row_bytes);
    } else {
      rows_to_nz(op, destination, source, src_pitch);
    }
  }
}

void apply(const isa::FillLocal& op, CoreMemory& memory) {
  const Bytes unit = op.dst.space == Space::L1 ? block_bytes : fractal_bytes;
  const Bytes pitch = (Bytes{op.units} + op.gap_units) * unit;
  for (std::int64_t repeat = 0; repeat < op.repeats; ++repeat) {
    fill_elements(memory.at(op.dst + repeat * pitch), op.units * unit, op.pattern, sizeof(op.pattern));
  }
}

}  // namespace npusim::effects
