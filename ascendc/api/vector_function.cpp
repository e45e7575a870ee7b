#include "ascendc/api/vector_function.h"

#include <algorithm>
#include <unordered_map>

#include "ascendc/api/core_state.h"
#include "ascendc/hooks.h"
#include "sim/isa/scalar_work.h"

npusim::isa::LoopEdge npusim_loop_edge = npusim::isa::LoopEdge::None;

namespace npusim::api {
namespace {

// A function's instructions follow from its arguments, and kernels call it with the same few again and again.
struct KnownCalls {
  static constexpr std::size_t max_ops = 1 << 21;

  std::unordered_map<std::string, std::shared_ptr<const isa::VectorProgram>> programs;
  std::size_t ops = 0;
};

KnownCalls& known_calls(const CoreState& core) {
  std::shared_ptr<void>& kept = *core.core.launch_state;
  if (!kept) kept = std::make_shared<KnownCalls>();
  return *static_cast<KnownCalls*>(kept.get());
}

// A small number is an address as the chip has it.
std::optional<Bytes> offset_in_ub(const CoreState& core, std::uintptr_t pointer, Bytes bytes) {
  const std::uintptr_t reach = core.addressable(Space::Ub) + repeat_bytes;
  const std::uintptr_t offset =
      pointer - (pointer < reach ? 0 : reinterpret_cast<std::uintptr_t>(core.pointed_into[index_of(Space::Ub)]));
  return offset <= reach && std::cmp_less_equal(bytes, reach - offset) ? std::optional<Bytes>(offset) : std::nullopt;
}

bool make_key(CoreState& core, const void* function, std::span<const std::uint64_t> arguments, std::uint64_t pointers) {
  std::string& key = core.function.key;
  const auto append = [&](std::uint64_t word) { key.append(reinterpret_cast<const char*>(&word), sizeof(word)); };
  for (const std::uint64_t word :
       {reinterpret_cast<std::uint64_t>(function), core.control, core.mask.low, core.mask.high})
    append(word);
  for (const std::uint64_t argument : arguments) {
    const std::optional<Bytes> word = (pointers & 1) != 0 ? offset_in_ub(core, argument, 0) : argument;
    if (!word) return key.clear(), false;
    append(*word);
    pointers >>= 1;
  }
  return true;
}

// The function's own scalar code runs beside its instructions, on a unit of its own.
void leave(CoreState& core, const isa::VectorProgram* program) {
  core.function.depth = 0;
  core.function.key.clear();
  isa::npusim_trail.size = 0;
  if (program != nullptr && !core.skips(CoreKind::Vector))
    core.issue(isa::VectorFunction{program}, core.function.source);
  for (const std::function<void()>& print : std::exchange(core.function.printing, {})) print();
}

}  // namespace

void Recording::refuse(SourceLine line) const {
  if (depth == 0) {
    state().abort(
        FaultKind::Range, line,
        "a register call is outside any vector function; put it in a __simd_vf__ function or a __VEC_SCOPE__");
  }
  state().abort(FaultKind::Crash, line,
                "a vector function has gone on for {} steps, so it seems to be in an endless loop", max_ops);
}

std::optional<std::int32_t> ub_offset(const void* pointer, Bytes bytes, SourceLine line) {
  CoreState& core = state();
  if (const std::optional<Bytes> offset = offset_in_ub(core, reinterpret_cast<std::uintptr_t>(pointer), bytes))
    return *offset;
  core.function.key.clear();
  if (core.skips(CoreKind::Vector)) return std::nullopt;
  core.report(FaultKind::Bounds, line,
              "a register is loaded or stored through a pointer whose {} B do not lie in UB, which has {} B", bytes,
              core.core.capacity(Space::Ub));
  return std::nullopt;
}

// The access is made at once, when earlier functions have finished, and so before any of this one's instructions.
void reach_from_function(const Address& address, Bytes bytes, bool is_write, SourceLine line) {
  CoreState& core = state();
  core.function.key.clear();
  state_limit(
      "a vector function's scalar accesses to UB wait for all earlier functions, and their barriers go unchecked",
      line);
  const bool depends = std::ranges::any_of(core.function.ops, [&](const isa::RegisterOp& op) {
    return (is_store(op.timing) || (is_write && is_load(op.timing))) && op.address < address.offset + bytes &&
           address.offset < op.address + op.bytes;
  });
  if (depends) {
    core.report(FaultKind::Range, line,
                "npusim does not model a vector function's scalar access to bytes that its registers have just used; "
                "split the function there");
  }
  isa::npusim_trail.size = 0;
  core.fetch(isa::ReadRegister{isa::ResultRegister::AppendedBytes}, line);
}

namespace reg {

void begin_function(Line line) noexcept {
  CoreState& core = state();
  Recording& function = core.function;
  if (function.depth > 0) return void(++function.depth);
  state_limit(
      "vector functions run as they are written, without the hoisting, splitting and fusing of a chip's compiler, and "
      "their scalar code takes no time",
      line);
  core.settle();
  core.core.run_trail(line);
  function.depth = 1;
  function.source = isa::with_calls(line);
  function.first_tag = function.last_tag;
  function.full_trails = 0;
  npusim_loop_edge = isa::LoopEdge::None;
}

void end_function() noexcept {
  CoreState& core = state();
  Recording& function = core.function;
  if (function.depth > 1) return void(--function.depth);
  if (function.ops.empty()) return leave(core, nullptr);
  const auto program = std::make_shared<isa::VectorProgram>();
  program->ops.assign(function.ops.begin(), function.ops.end());
  function.ops.clear();
  program->values = function.last_tag - function.first_tag;
  program->finish();
  if (!function.key.empty()) {
    KnownCalls& known = known_calls(core);
    if (known.ops > KnownCalls::max_ops) known = {};
    known.ops += program->ops.size();
    known.programs[function.key] = program;
  }
  leave(core, program.get());
}

}  // namespace reg
}  // namespace npusim::api

bool npusim_enter_function(const void* function, const std::uint64_t* arguments, std::uint32_t count,
                           std::uint64_t pointers, const char* file, std::uint32_t line) {
  using namespace npusim::api;
  reg::begin_function({file, line});
  CoreState& core = state();
  if (function == nullptr || core.function.depth > 1 || !make_key(core, function, {arguments, count}, pointers))
    return true;
  const auto& programs = known_calls(core).programs;
  const auto known = programs.find(core.function.key);
  if (known == programs.end()) return true;
  // Another core may empty the table while this one waits for room in its queue.
  const std::shared_ptr<const npusim::isa::VectorProgram> program = known->second;
  leave(core, program.get());
  return false;
}

void npusim_leave_function() { npusim::api::reg::end_function(); }
