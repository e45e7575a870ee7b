#include "sim/isa/legality.h"

#include <fmt/format.h>

#include "sim/isa/bells.h"
#include "sim/isa/transfer_rules.h"

namespace npusim::isa {
namespace {

std::string_view name_of(CoreKind kind) { return kind == CoreKind::Cube ? "cube" : "vector"; }

void require_pipe(CoreKind kind, Pipe pipe, FaultKind fault) {
  if (!has_pipe(kind, pipe)) fail(fault, fmt::format("a {} core has no {} pipe", name_of(kind), name_of(pipe)));
}

void require_id(std::int32_t id, int count) {
  if (id < 0 || id >= count) fail(FaultKind::Flag, fmt::format("id {} is outside its range of 0 to {}", id, count - 1));
}

void require_reachable(CoreKind kind, Space space) {
  if (space != Space::Gm && (space == Space::Ub) != (kind == CoreKind::Vector)) {
    fail(FaultKind::Range, fmt::format("a {} core has no {}", name_of(kind), name_of(space)));
  }
}

struct Check {
  CoreKind kind;
  const Architecture& architecture;

  template <class Op>
    requires std::same_as<Op, SetFlag> || std::same_as<Op, WaitFlag>
  void operator()(const Op& op) const {
    require_pipe(kind, op.from, FaultKind::Flag);
    require_pipe(kind, op.to, FaultKind::Flag);
    require_id(op.id, event_ids);
  }

  // A barrier on a pipe that the core lacks is common in code shared by both kinds, and has nothing to wait for.
  void operator()(const Barrier& op) const {
    if (op.pipe == Pipe::Scalar) fail(FaultKind::Range, "PIPE_S takes no barrier");
  }

  void require_cross_core_id(std::int32_t id, bool is_paired) const {
    if (is_paired && !architecture.has_pair_flags) fail_chip("has no cross-core mode 4");
    if (!is_bell(id)) require_id(id, (is_paired && kind == CoreKind::Cube ? 2 : 1) * cross_core_ids);
  }

  void operator()(const CrossCoreSet& op) const {
    const bool is_paired = op.mode == CrossCoreMode::Pair;
    if (op.pipe == Pipe::Scalar && !is_paired) fail(FaultKind::Flag, "PIPE_S cannot set a cross-core flag");
    require_pipe(kind, op.pipe, FaultKind::Flag);
    if (!is_paired)
      require_range("the mode", static_cast<int>(op.mode), 0, static_cast<int>(CrossCoreMode::CubeVectors));
    require_cross_core_id(op.id, is_paired);
  }

  void operator()(const CrossCoreWait& op) const {
    require_pipe(kind, op.pipe, FaultKind::Flag);
    require_cross_core_id(op.id, op.is_paired);
  }

  void operator()(const Mutex& op) const {
    if (architecture.mutexes == 0) fail_chip("has no mutexes");
    require_pipe(kind, op.pipe, FaultKind::Flag);
    require_id(op.id, architecture.mutexes);
  }

  template <class Op>
    requires std::same_as<Op, ScalarWork> || std::same_as<Op, CacheFlush> || std::same_as<Op, SetRegisters> ||
             std::same_as<Op, ReadRegister>
  void operator()(const Op& /*op*/) const {}

  void operator()(const ScalarAccess& op) const {
    const Space space = op.address.space;
    if (space != Space::Gm && space != Space::Ub && space != Space::Ssb) {
      fail(FaultKind::Range, fmt::format("the scalar unit cannot reach {}", name_of(space)));
    }
    if (space != Space::Ssb) require_reachable(kind, space);
    require_range("the element's size", op.bytes, 1, sizeof(op.bits));
    if (op.is_atomic && architecture.generation == Generation::A2) fail_chip("has no scalar atomics");
  }

  template <class Op>
    requires std::same_as<Op, VectorOp> || std::same_as<Op, TransposeBlocks> || std::same_as<Op, MergeSort>
  void operator()(const Op& op) const {
    require_pipe(kind, Pipe::Vector, FaultKind::Range);
    check_rules(op, architecture);
  }

  void operator()(const VectorFunction& /*op*/) const {
    if (!architecture.has_vector_functions) fail_chip("has no vector functions");
    require_pipe(kind, Pipe::Vector, FaultKind::Range);
  }

  void operator()(const Mmad& op) const {
    require_pipe(kind, Pipe::Cube, FaultKind::Range);
    check_rules(op, architecture);
  }

  void operator()(const Fixpipe& op) const {
    require_pipe(kind, Pipe::Cube, FaultKind::Range);
    require_wire(Space::L0c, op.dst.space);
    check_rules(op, architecture);
  }

  void operator()(const FillLocal& op) const {
    require_reachable(kind, op.dst.space);
    check_rules(op, architecture);
  }

  template <class Op>
    requires requires(Op op) { op.src.space; }
  void operator()(const Op& op) const {
    require_wire(op.src.space, op.dst.space);
    check_rules(op, architecture);
  }

  // If no chip has the path, the instruction's own rules say so.
  void require_wire(Space from, Space to) const {
    const std::optional<Path> path = path_between(from, to);
    if (path && !architecture.has(*path))
      fail_chip(fmt::format("has no path from {} to {}", name_of(from), name_of(to)));
    if (path && row_of(*path).core == kind) return;
    require_reachable(kind, to);
    require_reachable(kind, from);
  }
};

std::optional<Violation> violation_of(const Operation& operation, CoreKind kind, const Architecture& architecture) {
  try {
    std::visit(Check{kind, architecture}, operation);
    return std::nullopt;
  } catch (const Violation& violation) {
    return violation;
  }
}

}  // namespace

std::optional<Diagnostic> check_fields(const Operation& operation, CoreKind kind, const Architecture& architecture) {
  const std::optional<Violation> violation = violation_of(operation, kind, architecture);
  if (!violation) return std::nullopt;
  std::string message = violation->message;
  if (violation->is_about_chip) {
    message = fmt::format("{} {}", architecture.chip, message);
    for (const Architecture& other : architectures) {
      if (violation_of(operation, kind, other)) continue;
      message += fmt::format("; if the source is for {}, use --config {}", other.chip, other.default_config);
    }
  }
  return Diagnostic{violation->kind, fmt::format("{}: {}", name_of(operation), message)};
}

Diagnostic bounds_fault(const Operation& operation, const Access& access, std::string_view name, Bytes capacity) {
  const Pattern& pattern = access.pattern;
  return {FaultKind::Bounds,
          fmt::format("{} {} bytes {} to {} of {}, which has {} B", name_of(operation),
                      access.writes ? "writes" : "reads", pattern.begin(), pattern.end() - 1, name, capacity)};
}

}  // namespace npusim::isa
