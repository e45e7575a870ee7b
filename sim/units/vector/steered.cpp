#include "sim/units/vector/steered.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "sim/units/numbers/arithmetic.h"
#include "sim/units/unit_effects.h"
#include "sim/units/vector/repeat.h"

namespace npusim::effects {
namespace {

using Ub = std::span<const Byte>;
using isa::sorted_pair_bytes;
using isa::sorted_per_repeat;

constexpr Bytes word_bytes = sizeof(std::uint32_t);

Ub ub_of(CoreMemory& memory) { return {memory.at(Space::Ub, 0), static_cast<std::size_t>(memory.capacity(Space::Ub))}; }

// The reference gives a NaN no place in the order. Here it ranks with infinity.
float score_at(Ub ub, Bytes offset, DType type) {
  float score = 0;
  read_floats(type, &ub[offset], &score, 1);
  return std::isnan(score) ? HUGE_VALF : score;
}

// Equal scores keep their order.
std::vector<Move> sorting(const isa::VectorOp& op, Ub ub) {
  const Bytes element = bytes_of(op.src_type);
  std::vector<Move> moves;
  for (std::int64_t first = 0; first < op.repeats * sorted_per_repeat; first += sorted_per_repeat) {
    std::array<std::pair<float, std::int64_t>, sorted_per_repeat> ranks;
    for (std::int64_t i = 0; i < sorted_per_repeat; ++i) {
      ranks[i] = {-score_at(ub, op.src0.offset + (first + i) * element, op.src_type), first + i};
    }
    std::ranges::sort(ranks);
    for (std::int64_t i = 0; i < sorted_per_repeat; ++i) {
      const Bytes pair = op.dst.offset + (first + i) * sorted_pair_bytes;
      moves.push_back({pair, op.src0.offset + ranks[i].second * element, element, 1});
      moves.push_back({pair + word_bytes, op.src1.offset + ranks[i].second * word_bytes, word_bytes, 2});
    }
  }
  return moves;
}

// Of equal scores, the earlier list's comes first. `taken` is left as the last repeat's count from each list.
std::vector<Move> merging(const isa::MergeSort& op, Ub ub, std::array<std::uint32_t, 4>& taken) {
  std::array<std::uint8_t, 4> operands{};
  for (std::size_t i = 0, next = 1; i < operands.size(); ++i) operands[i] = op.lengths[i] != 0 ? next++ : 0;
  std::vector<Move> moves;
  for (std::int64_t repeat = 0; repeat < op.repeats; ++repeat) {
    taken = {};
    const auto head = [&](std::size_t list) {
      return op.lists[list] + (repeat * op.pairs() + taken[list]) * sorted_pair_bytes;
    };
    for (std::int64_t place = 0; place < op.pairs(); ++place) {
      std::size_t best = taken.size();
      float highest = 0;
      for (std::size_t list = 0; list < taken.size(); ++list) {
        if (taken[list] == op.lengths[list]) continue;
        const float score = score_at(ub, head(list), op.type);
        if (best == taken.size() || score > highest) std::tie(best, highest) = std::pair(list, score);
      }
      moves.push_back(
          {op.dst + (repeat * op.pairs() + place) * sorted_pair_bytes, head(best), sorted_pair_bytes, operands[best]});
      if (++taken[best] == op.lengths[best] && op.stops_when_exhausted) break;
    }
  }
  return moves;
}

Bytes gathered_block(const isa::VectorOp& op, Ub ub, std::int64_t block) {
  return op.src0.offset + Bytes{load<std::uint32_t>(&ub[op.src1.offset], block)};
}

std::vector<Move> gathering(const isa::VectorOp& op, Ub ub) {
  std::vector<Move> moves;
  for (std::int64_t block = 0; block < op.repeats * blocks_per_repeat; ++block) {
    const Bytes to = isa::operand_offset(op.dst, block / blocks_per_repeat, block % blocks_per_repeat * block_bytes);
    const Bytes from = gathered_block(op, ub, block);
    if (from + block_bytes <= std::ssize(ub)) moves.push_back({to, from, block_bytes, 1});
  }
  return moves;
}

std::vector<Move> halving(const isa::VectorOp& op) {
  constexpr Bytes half_block = block_bytes / 2;
  std::vector<Move> moves;
  Repeats(op, nullptr).for_each([&](const Repeat& repeat) {
    for (std::int64_t lane = 0; lane < repeat.span(); ++lane) {
      if (!repeat.is_active(lane)) continue;
      const Bytes block = isa::operand_offset(op.dst, repeat.index(), lane / half_block * block_bytes);
      moves.push_back({block + (op.mode & 1) * half_block + lane % half_block,
                       isa::operand_offset(op.src0, repeat.index(), 2 * lane), 1, 1});
    }
  });
  return moves;
}

// All are read before any is written.
std::vector<Byte> sources_of(const std::vector<Move>& moves, const Byte* ub) {
  std::vector<Byte> bytes;
  for (const Move& move : moves) bytes.insert(bytes.end(), ub + move.from, ub + move.from + move.bytes);
  return bytes;
}

void carry_out(const std::vector<Move>& moves, const std::vector<Byte>& sources, Byte* ub) {
  const Byte* from = sources.data();
  for (const Move& move : moves) {
    std::memcpy(ub + move.to, from, move.bytes);
    from += move.bytes;
  }
}

}  // namespace

bool is_steered(const isa::Operation& operation) {
  const auto* op = std::get_if<isa::VectorOp>(&operation);
  return op != nullptr ? isa::is_irregular(op->code) : std::holds_alternative<isa::MergeSort>(operation);
}

std::vector<Move> moves_of(const isa::Operation& operation, std::span<const std::uint8_t> ub) {
  if (const auto* merge = std::get_if<isa::MergeSort>(&operation)) {
    std::array<std::uint32_t, 4> taken{};
    return merging(*merge, ub, taken);
  }
  const auto& op = std::get<isa::VectorOp>(operation);
  if (op.code == isa::VectorCode::Sort32) return sorting(op, ub);
  if (op.code == isa::VectorCode::Gatherb) return gathering(op, ub);
  return op.code == isa::VectorCode::CastDequant ? halving(op) : std::vector<Move>();
}

void apply_sort(const isa::VectorOp& op, CoreMemory& memory) {
  Byte* ub = memory.at(Space::Ub, 0);
  const std::vector<Move> moves = sorting(op, ub_of(memory));
  const std::vector<Byte> sources = sources_of(moves, ub);
  // fp16 leaves a gap in each pair.
  std::memset(ub + op.dst.offset, 0, op.repeats * sorted_per_repeat * sorted_pair_bytes);
  carry_out(moves, sources, ub);
}

void apply(const isa::MergeSort& op, CoreMemory& memory) {
  Byte* ub = memory.at(Space::Ub, 0);
  std::array<std::uint32_t, 4> taken{};
  const std::vector<Move> moves = merging(op, ub_of(memory), taken);
  carry_out(moves, sources_of(moves, ub), ub);
  std::uint64_t& counts = memory.result(isa::ResultRegister::MergedPairs) = 0;
  for (std::size_t list = 0; list < taken.size(); ++list) counts |= std::uint64_t{taken[list]} << 16 * list;
}

std::optional<Diagnostic> apply_gather_blocks(const isa::VectorOp& op, CoreMemory& memory) {
  const Ub given = ub_of(memory);
  std::optional<Diagnostic> fault;
  for (std::int64_t block = 0; block < op.repeats * blocks_per_repeat && !fault; ++block) {
    const Bytes from = gathered_block(op, given, block);
    if (from % block_bytes != 0) {
      fault = {FaultKind::Alignment,
               fmt::format("Gatherb: offset {} of block {} is not a multiple of 32 B; offsets count bytes",
                           from - op.src0.offset, block)};
    } else if (from >= std::ssize(given)) {
      fault = {FaultKind::Bounds, fmt::format("Gatherb: offset {} of block {} reaches byte {} of UB, which has {} B",
                                              from - op.src0.offset, block, from, given.size())};
    }
  }
  Byte* ub = memory.at(Space::Ub, 0);
  const std::vector<Move> moves = gathering(op, given);
  std::vector<bool> is_written(given.size() / block_bytes);
  for (std::size_t i = 0; i < moves.size() && !fault; ++i) {
    if (is_written[moves[i].from / block_bytes]) fault = overwritten_source("Gatherb", moves[i].from);
    if ((i + 1) % blocks_per_repeat != 0) continue;
    for (std::size_t j = i + 1 - blocks_per_repeat; j <= i; ++j) is_written[moves[j].to / block_bytes] = true;
  }
  carry_out(moves, sources_of(moves, ub), ub);
  return fault;
}

void apply_dequant(const isa::VectorOp& op, CoreMemory& memory) {
  Byte* ub = memory.at(Space::Ub, 0);
  const std::vector<Move> moves = halving(op);
  std::vector<Byte> results;
  for (const Move& move : moves) {
    const std::uint64_t word = (op.mode & 2) != 0 ? load<std::uint64_t>(ub + op.bits, move.from % block_bytes / 2)
                                                  : isa::unpacked_quantization(op.scalar);
    const Quantization quantization = Quantization::of(word);
    results.push_back(
        quantization.to_8_bits(static_cast<float>(load<std::int16_t>(ub + move.from)) * quantization.scale));
  }
  carry_out(moves, results, ub);
}

}  // namespace npusim::effects
