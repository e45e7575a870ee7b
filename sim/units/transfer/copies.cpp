// Transfers that move runs of bytes: DataCopy, DataCopyPad, ND to NZ and fills.

#include <algorithm>
#include <array>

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

void load_padded(const isa::PaddedCopy& op, Byte* ub, const Byte* gm) {
  const Bytes element = bytes_of(op.type);
  const Bytes left = bytes_of(op.type, op.left_padding);
  const Bytes end = left + op.burst_bytes;
  const Bytes filled = round_up(end + bytes_of(op.type, op.right_padding), block_bytes);
  for (std::int64_t burst = 0; burst < op.bursts; ++burst) {
    const Byte* from = gm + burst * (Bytes{op.burst_bytes} + op.gm_gap_bytes);
    Byte* to = ub + burst * (filled + op.ub_gap_blocks * block_bytes);
    std::memcpy(to + left, from, op.burst_bytes);
    if (filled == op.burst_bytes) continue;
    std::uint64_t filler = op.filler == isa::Filler::Value ? op.padding_bits : undefined_filler;
    if (op.filler == isa::Filler::FirstElement) std::memcpy(&filler, from, element);
    fill_elements(to, left, filler, element);
    fill_elements(to + end, filled - end, filler, element);
  }
}

// The checker runs it on tags as another type, whose bytes are just repeated.
void widen(const isa::BlockCopy& op, Byte* to, const Byte* from) {
  const Bytes run = op.burst_blocks * block_bytes;
  for (std::int64_t burst = 0; burst < op.bursts; ++burst) {
    for (std::int64_t i = 0; i < run / 2; ++i) {
      auto value = std::bit_cast<float>(load<std::uint16_t>(from, i) * 0x10001U);
      if (op.type == DType::Fp16) read_floats(op.type, from + 2 * i, &value, 1);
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
  Byte* to = memory.at(op.dst);
  const Byte* from = memory.at(op.src);
  if (op.src.space == Space::Gm) return load_padded(op, to, from);
  const Bytes gm_pitch = Bytes{op.burst_bytes} + op.gm_gap_bytes;
  const Bytes ub_pitch = round_up(op.burst_bytes, block_bytes) + op.ub_gap_blocks * block_bytes;
  for (std::int64_t burst = 0; burst < op.bursts; ++burst) {
    store_run(to + burst * gm_pitch, from + burst * ub_pitch, op.burst_bytes, Space::Gm, op.atomic);
  }
}

void apply(const isa::Nd2NzCopy& op, CoreMemory& memory) {
  const Bytes row_bytes = bytes_of(op.type, op.columns);
  const std::int64_t whole_blocks = row_bytes / block_bytes;
  const Bytes tail = row_bytes % block_bytes;
  const Bytes strip_pitch = op.dst_strip_pitch_blocks * block_bytes;
  for (std::int64_t matrix = 0; matrix < op.matrices; ++matrix) {
    const Byte* source = memory.at(op.src) + matrix * bytes_of(op.type, op.src_matrix_pitch);
    Byte* destination = memory.at(op.dst) + matrix * bytes_of(op.type, op.dst_matrix_pitch);
    for (std::int64_t row = 0; row < op.rows; ++row) {
      const Byte* from = source + row * bytes_of(op.type, op.src_row_pitch);
      Byte* to = destination + row * op.dst_row_pitch_blocks * block_bytes;
      for (std::int64_t strip = 0; strip < whole_blocks; ++strip) {
        std::memcpy(to + strip * strip_pitch, from + strip * block_bytes, block_bytes);
      }
      if (tail == 0) continue;
      std::memset(to + whole_blocks * strip_pitch, 0, block_bytes);
      std::memcpy(to + whole_blocks * strip_pitch, from + whole_blocks * block_bytes, tail);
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
