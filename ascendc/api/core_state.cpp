#include "ascendc/api/core_state.h"

#include "ascendc/device_entry.h"
#include "sim/isa/legality.h"

namespace npusim::api {

void CoreState::note_if_stray(const Operand& operand, Line line) {
  const Home home = operand.home;
  const Bytes offset = operand.address.offset;
  if (home.begin == home.end || (offset >= home.begin * block_bytes && offset < home.end * block_bytes)) return;
  // Outside the memory, the instruction is refused anyway.
  if (offset >= 0 && offset < core.capacity(operand.address.space)) stray = {operand, isa::with_calls(line)};
}

void CoreState::judge_stray(const isa::Instruction& instruction) {
  const auto [operand, line] = *stray;
  const isa::Operation& operation = instruction.operation;
  const bool is_same_call = line == instruction.source;
  if (is_same_call &&
      (isa::check_fields(operation, core.place.kind, *core.architecture) || isa::footprint_of(operation).empty()))
    return;
  stray.reset();
  if (!is_same_call) return;
  const Bytes begin = operand.home.begin * block_bytes;
  report(FaultKind::Bounds, line,
         "{} is given a tensor that starts at byte {} of the buffer that it came from, which has {} B at {} offset {}; "
         "enlarge the buffer, or mend the index",
         isa::name_of(operation), operand.address.offset - begin, operand.home.end * block_bytes - begin,
         name_of(operand.address.space), begin);
}

bool CoreState::report_unbound(Line line) {
  core.report(FaultKind::Bounds,
              "a tensor is used that has no memory; call SetGlobalBuffer, or take it from an initialised queue or TBuf",
              line);
  return false;
}

bool CoreState::report_misplaced(Space actual, Space wanted, const char* role, Line line) {
  report(FaultKind::Range, line, "the {} lies in {}, but must be in {}", role, name_of(actual), name_of(wanted));
  return false;
}

bool CoreState::report_range(const char* field, std::int64_t value, std::int64_t limit, Line line) {
  report(FaultKind::Range, line, "{} is {}, outside its range of 0 to {}", field, value, limit);
  return false;
}

}  // namespace npusim::api

namespace npusim {
namespace {

// The next kernel on this core finds these modes as this one leaves them.
void check_exit(api::CoreState& state, SourceLine entry) {
  if (state.atomic.op != isa::AtomicOp::None) {
    state.report(FaultKind::State, state.atomic_line,
                 "the atomic mode is still on at exit, so the next kernel's stores would be atomic too; call "
                 "SetAtomicNone() after the last atomic store");
  }
  if (state.mask.is_counter)
    state.warn(FaultKind::State, entry, "the mask is left in counter mode at exit; call SetMaskNorm()");
  if (state.copy_loops != decltype(state.copy_loops)())
    state.warn(FaultKind::State, entry, "the loop mode of copies is left on at exit; call ResetLoopModePara");
  if (state.cube.hf32)
    state.warn(FaultKind::State, entry, "the HF32 mode is left on at exit; turn it off with SetHF32Mode");
}

}  // namespace

KernelEntry device_entry(KernelEntry body, SourceLine line, DeviceCode code) {
  return [body = std::move(body), line, code](KernelArguments arguments) {
    api::CoreState state{*isa::running_core};
    state.core.api_state = &state;
    state.follows_pointers = code == DeviceCode::Followed;
    if (code == DeviceCode::Plain) {
      api::state_limit(
          "this kernel was built without npusim::device, so its plain C++ takes no time, and its raw pointers are "
          "neither timed nor checked",
          line);
    }
    state.core.spend(ScalarClass::Arguments, line);
    body(arguments);
    if (state.core.is_checked) check_exit(state, line);
    state.core.api_state = nullptr;
  };
}

}  // namespace npusim
