#pragma once

// The legality of the instructions that move data, and of the cube's.

#include <initializer_list>

#include "sim/isa/footprint.h"
#include "sim/isa/rules.h"

namespace npusim::isa {

void check_rules(const BlockCopy& op, const Architecture& architecture);
void check_rules(const PaddedCopy& op, const Architecture& architecture);
void check_rules(const NdCopy& op, const Architecture& architecture);
void check_rules(const Nd2NzCopy& op, const Architecture& architecture);
void check_rules(const Load2d& op, const Architecture& architecture);
void check_rules(const LoadMatrix& op, const Architecture& architecture);
void check_rules(const LoadTransposed& op, const Architecture& architecture);
void check_rules(const Load3d& op, const Architecture& architecture);
void check_rules(const FillLocal& op, const Architecture& architecture);
void check_rules(const Mmad& op, const Architecture& architecture);
void check_rules(const Fixpipe& op, const Architecture& architecture);

constexpr bool is_a2(const Architecture& architecture) { return architecture.generation == Generation::A2; }

// Refuses `feature` on Atlas A2, if the instruction uses it.
inline void require_950(const Architecture& architecture, bool is_used, const char* feature) {
  if (is_used && is_a2(architecture)) fail_chip(std::string("has no ") + feature);
}

constexpr Bytes alignment_of(Space space) {
  if (space == Space::L0a || space == Space::L0b) return fractal_bytes;
  if (space == Space::Fb) return 4 * block_bytes;
  return space == Space::L0c || space == Space::Bt ? 2 * block_bytes : block_bytes;
}

// One of the allowed paths joins the two, and both are aligned.
void require_path(const Address& dst, const Address& src, std::initializer_list<Path> allowed, Bytes gm_alignment);
void require_atomic(const Address& dst, Atomic atomic, Bytes run_bytes);

}  // namespace npusim::isa
