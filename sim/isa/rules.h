#pragma once

// What the legality checks of the instruction families share.

#include "sim/config/architecture.h"
#include "sim/isa/diagnostic.h"
#include "sim/isa/instruction.h"
#include "sim/isa/type_set.h"

namespace npusim::isa {

// A broken rule. Checks throw it, which keeps the legal path to a few comparisons.
struct Violation {
  FaultKind kind;
  std::string message;
  bool is_about_chip = false;  // the message goes on from the chip's name
};

[[noreturn]] void fail(FaultKind kind, std::string message);
// For what this architecture lacks: "has no ...", "cannot ...".
[[noreturn]] void fail_chip(std::string predicate);
[[noreturn]] void fail_range(const char* field, std::int64_t value, std::int64_t min, std::int64_t max);
[[noreturn]] void fail_alignment(const char* operand, Space space, Bytes offset, Bytes alignment);
[[noreturn]] void fail_type(DType type, TypeSet allowed);

inline void require_range(const char* field, std::int64_t value, std::int64_t min, std::int64_t max) {
  if (value < min || value > max) fail_range(field, value, min, max);
}

// `alignment` is a power of two.
inline void require_aligned(const char* operand, Space space, Bytes offset, Bytes alignment) {
  if ((offset & (alignment - 1)) != 0) fail_alignment(operand, space, offset, alignment);
}

inline void require_type(DType type, TypeSet allowed) {
  if (!allowed.contains(type)) fail_type(type, allowed);
}

inline constexpr std::int64_t max_u8 = 255;
inline constexpr std::int64_t max_u12 = 4095;
inline constexpr std::int64_t max_u16 = 65535;

void check_rules(const VectorOp& op, const Architecture& architecture);
void check_rules(const TransposeBlocks& op, const Architecture& architecture);
void check_rules(const MergeSort& op, const Architecture& architecture);

}  // namespace npusim::isa
