#include <cmath>

#include "sim/units/numbers/arithmetic.h"
#include "sim/units/registers/execute.h"

namespace npusim::effects {
namespace {

using isa::RegisterOp;
using isa::Rounding;
namespace flags = isa::register_flags;

constexpr std::int64_t most_elements = repeat_bytes / 2;
using Floats = std::array<float, most_elements>;
using Wholes = std::array<std::int64_t, most_elements>;

bool saturates(const RegisterOp& op) { return (op.variant & flags::saturates) != 0; }

// With its last bit set a number is never a tie, and otherwise rounds as it did.
void break_ties_away(Floats& values, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    const auto bits = std::bit_cast<std::uint32_t>(values[i]);
    const std::uint32_t magnitude = bits & 0x7FFFFFFF;
    values[i] = std::bit_cast<float>(bits | (magnitude != 0 && magnitude < 0x7F800000 ? 1 : 0));
  }
}

void floats_to_floats(const RegisterOp& op, Floats& values, Byte* to, std::int64_t count) {
  const auto rounding = static_cast<Rounding>(op.mode);
  // The code becomes the exponent's field, so the least one gives 0.
  if (op.source_type == DType::Fp8E8m0) std::ranges::replace(values, 0x1p-127F, 0.0F);
  for (std::int64_t i = 0; i < count && (op.variant & flags::keeps_nan) != 0; ++i) {
    if (!std::isnan(values[i])) saturate_floats(op.type, &values[i], 1);
  }
  if (saturates(op) && (op.variant & flags::keeps_nan) == 0) saturate_floats(op.type, values.data(), count);
  const bool is_plain = op.type == DType::Fp32 || op.type == DType::Fp8E8m0 || rounding == Rounding::None ||
                        (rounding == Rounding::NearestEven && op.type != DType::HiFloat8);
  if (!is_plain && rounding == Rounding::NearestAway) {
    break_ties_away(values, count);
  } else if (!is_plain) {
    for (std::int64_t i = 0; i < count; ++i) {
      values[i] = rounding == Rounding::Hybrid ? round_hybrid(values[i], op.source_type)
                                               : round_to_type(values[i], op.type, rounding);
    }
  }
  write_floats(op.type, values.data(), to, count);
}

void floats_to_integers(const RegisterOp& op, const Floats& values, Byte* to, std::int64_t count) {
  const IntegerRange range = range_of(op.type);
  Wholes wholes;
  for (std::int64_t i = 0; i < count; ++i)
    wholes[i] = to_integer(round_to_whole(values[i], static_cast<Rounding>(op.mode)), range, saturates(op));
  write_integers(op.type, wholes.data(), to, count);
}

void convert(const RegisterOp& op, const Byte* from, Byte* to, std::int64_t count) {
  Floats floats{};
  if (holds_floats(op.source_type)) {
    read_floats(op.source_type, from, floats.data(), count);
    if ((op.variant & flags::has_scalar) != 0) {
      for (float& value : floats) value *= std::bit_cast<float>(static_cast<std::uint32_t>(op.scalar));
    }
    return holds_floats(op.type) ? floats_to_floats(op, floats, to, count) : floats_to_integers(op, floats, to, count);
  }
  Wholes wholes;
  read_integers(op.source_type, from, wholes.data(), count);
  if (holds_floats(op.type)) {
    for (std::int64_t i = 0; i < count; ++i)
      floats[i] = round_to_type(to_sticky_double(wholes[i]), op.type, static_cast<Rounding>(op.mode));
    return write_floats(op.type, floats.data(), to, count);
  }
  if (saturates(op)) saturate_integers(op.type, wholes.data(), count, true);
  write_integers(op.type, wholes.data(), to, count);
}

}  // namespace

CastGroups::CastGroups(const RegisterOp& op) {
  const std::int64_t elements = std::min(bits_of(op.type), bits_of(op.source_type)) == 4 ? 2 : 1;
  source_bytes = bytes_of(op.source_type, elements);
  result_bytes = bytes_of(op.type, elements);
  bytes = std::max(source_bytes, result_bytes);
  const Bytes layout = op.variant >> flags::layout_shift;
  source_offset = source_bytes < bytes ? layout * source_bytes : 0;
  result_offset = result_bytes < bytes ? layout * result_bytes : 0;
}

void cast_lanes(const RegisterOp& op, const Operands& operands) {
  const CastGroups groups(op);
  with_width(groups.bytes, [&]<class Group>(Group) {
    Register source;
    Register converted;
    with_width(groups.source_bytes, [&]<class Part>(Part) {
      for (std::int64_t i = 0; i < lanes_of<Group>; ++i)
        store(source.data(), i, static_cast<Part>(load<Group>(operands.a, i) >> 8 * groups.source_offset));
    });
    convert(op, source.data(), converted.data(), lanes_of<Group> * groups.source_bytes * 8 / bits_of(op.source_type));
    with_width(groups.result_bytes, [&]<class Part>(Part) {
      Register result;
      for (std::int64_t i = 0; i < lanes_of<Group>; ++i) {
        const bool is_on = (load<Group>(operands.mask, i) >> 8 * groups.source_offset & 1) != 0;
        const auto part = static_cast<Group>(load<Part>(converted.data(), i));
        store(result.data(), i, static_cast<Group>(is_on ? part << 8 * groups.result_offset : 0));
      }
      std::memcpy(operands.result, result.data(), repeat_bytes);
    });
  });
}

}  // namespace npusim::effects
