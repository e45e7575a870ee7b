// The rules of check_use.

#include <fmt/format.h>

#include <cmath>

#include "sim/isa/legality.h"
#include "sim/isa/overlap.h"
#include "sim/isa/vector_lanes.h"
#include "sim/isa/vector_table.h"

namespace npusim::isa {
namespace {

using enum DType;
using enum Severity;

struct Breaches {
  template <class... Args>
  [[gnu::cold]] void add(Severity severity, FaultKind kind, fmt::format_string<Args...> format, Args&&... args) {
    found.push_back({kind, fmt::format(format, std::forward<Args>(args)...), {}, severity});
  }

  // For an instruction that only moves bits, whose page names some types of a width and not others.
  void expect_listed(DType type, TypeSet listed) {
    if (listed.contains(type)) return;
    add(Warning, FaultKind::Range, "the reference does not list {} for {}, only {}; reinterpret it as one of those",
        name_of(type), architecture.chip, listed.text());
  }

  const Architecture& architecture;
  std::vector<Diagnostic> found;
};

template <class Op>
void check(const Op& /*op*/, Breaches& /*breaches*/) {}

void check(const VectorOp& op, Breaches& breaches) {
  const VectorRow& row = row_of(op.code);
  if (row.unlisted.contains(op.src_type)) breaches.expect_listed(op.src_type, row.types_on(breaches.architecture));
  if (op.dst.block_stride == 0 && !is_comparison(op.code)) {
    const bool spans_blocks =
        takes_no_mask(op.code) || bytes_of(op.dst_type, lane_span(lanes_in_repeat(op, 0))) > block_bytes;
    if (spans_blocks) {
      breaches.add(op.code == VectorCode::Copy ? Warning : Error, FaultKind::Range,
                   "the destination's block stride is 0, so the result is undefined");
    }
  }
  if ((op.code == VectorCode::Reciprocal || op.code == VectorCode::Rsqrt) && !op.in_registers) {
    breaches.add(Warning, FaultKind::Mismatch,
                 "npusim gives the exact result, but the chip an estimate that may be off by more than 1e-3; use {} "
                 "where that matters",
                 op.code == VectorCode::Rsqrt ? "Sqrt and Div" : "Div");
  }
}

void check(const TransposeBlocks& op, Breaches& breaches) {
  if (op.type == Bf16 && breaches.architecture.generation != Generation::A2) return;
  breaches.expect_listed(op.type, {Int8, Uint8, Int16, Uint16, Fp16, Int32, Uint32, Fp32});
}

void check(const BlockCopy& op, Breaches& breaches) {
  if (op.dst.space == Space::Bt && !op.widens) breaches.expect_listed(op.type, {Int32, Fp32});
}

void check(const Load2d& op, Breaches& breaches) {
  if (op.backwards && op.dst.space != Space::L1) {
    breaches.add(Warning, FaultKind::Range, "the reference offers addrMode only from GM to L1");
  }
}

void check(const LoadTransposed& op, Breaches& breaches) {
  breaches.expect_listed(op.type, {Int4, Int8, Uint8, Fp16, Bf16, Int32, Uint32, Fp32});
}

void check(const Load3d& op, Breaches& breaches) {
  if (!is_narrow_float(op.type)) breaches.expect_listed(op.type, {Int4, Int8, Uint8, Fp16, Bf16, Int32, Uint32, Fp32});
  const std::int64_t c0 = block_elements(op.type);
  if (op.channels % c0 != 0 && narrow_channels(op) == 0) {
    breaches.add(Warning, FaultKind::Alignment,
                 "channelSize is {}, which the reference does not offer; npusim takes it as {}, so round it up to that",
                 op.channels, round_up(op.channels, c0));
  }
  const std::int64_t columns = std::int64_t{op.channels} * op.filter_height * op.filter_width;
  if (op.k % c0 != 0 && round_up(op.k_start + op.k, c0) < columns) {
    breaches.add(Warning, FaultKind::Alignment,
                 "kExtension is {}, but short of the last fractal it must be a multiple of {}", op.k, c0);
  }
  const std::int64_t rows = std::int64_t{op.height} * op.width;
  if (is_plain(op) && bits_of(op.type) < 32 && op.m % fractal_rows != 0 &&
      op.m_start + round_up(op.m, fractal_rows) < rows) {
    breaches.add(Warning, FaultKind::Alignment,
                 "mExtension is {}, but short of the last fractal it must be a multiple of 16", op.m);
  }
}

void check(const Fixpipe& op, Breaches& breaches) {
  const std::int64_t columns = op.channel_split ? 8 : fractal_rows;
  if (!op.row_major && op.n % columns != 0) {
    breaches.add(Error, FaultKind::Range, "nSize is {}, but for NZ it must be a multiple of {}", op.n, columns);
  }
  if (!op.row_major && op.dst.offset % block_bytes != 0) {
    breaches.add(Error, FaultKind::Alignment,
                 "the destination starts at byte {} of its tensor, but NZ needs a multiple of 32 B", op.dst.offset);
  }
  const auto scale = std::bit_cast<float>(static_cast<std::uint32_t>(op.scale));
  if (op.scaling == FixpipeScale::Scalar && scale != 0 && !std::isnormal(scale)) {
    breaches.add(Error, FaultKind::Range,
                 "the scale is {}, but must be a normal number; deqScalar holds the bits of a float", scale);
  }
}

}  // namespace

std::vector<Diagnostic> check_use(const Operation& operation, const Footprint& footprint,
                                  const Architecture& architecture) {
  if (footprint.empty()) return {};
  Breaches breaches{architecture};
  std::visit([&](const auto& op) { check(op, breaches); }, operation);
  if (std::optional<Diagnostic> overlap = check_overlap(operation, footprint))
    breaches.found.push_back(std::move(*overlap));
  for (Diagnostic& breach : breaches.found) breach.message = fmt::format("{}: {}", name_of(operation), breach.message);
  return std::move(breaches.found);
}

}  // namespace npusim::isa
