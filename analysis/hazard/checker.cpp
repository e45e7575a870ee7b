#include "analysis/hazard/checker.h"

#include "analysis/hazard/buffers.h"
#include "analysis/hazard/definedness.h"
#include "analysis/hazard/flag_ledger.h"
#include "analysis/hazard/races.h"
#include "analysis/hazard/vector_functions.h"

namespace npusim {

using namespace hazard;

struct HazardChecker::Parts {
  Parts(const GlobalMemory& memory, Scope scope)
      : scope(scope), buffers(memory), definedness(memory, buffers, findings) {}

  void check_work(const isa::Instruction& instruction, const isa::Footprint& footprint, const StepId& id) {
    const std::span<const std::uint8_t> ub = ubs[id.core];
    if (scope == Scope::All && std::holds_alternative<isa::VectorFunction>(instruction.operation))
      return functions.check(instruction.operation, *order.step_of(instruction, id), ub);
    list_touches(instruction.operation, footprint, ub, touches);
    const StepRef step = order.step_of(instruction, id);
    buffers.check_bounds(*step, touches, findings);
    races.check(instruction.operation, step, touches);
    if (scope == Scope::All) definedness.follow(instruction.operation, *step, touches, ub);
  }

  Scope scope;
  Findings findings;
  Buffers buffers;
  Order order;
  FlagLedger flags{order, findings};
  Races races{order, buffers, flags, findings};
  Definedness definedness;
  VectorFunctions functions{buffers, races, definedness, findings};
  PerCore<std::span<const std::uint8_t>> ubs;
  Touches touches;
};

HazardChecker::HazardChecker(const GlobalMemory& memory, Scope scope)
    : parts_(std::make_unique<Parts>(memory, scope)) {}

HazardChecker::~HazardChecker() = default;

void HazardChecker::tensor_allocated(TensorId tensor, bool is_defined) { parts_->definedness.add(tensor, is_defined); }

void HazardChecker::tensor_freed(TensorId tensor) {
  parts_->races.forget(tensor);
  parts_->definedness.forget(tensor);
}

void HazardChecker::host_wrote(const Address& address, Bytes bytes) {
  parts_->races.overwrite(address, bytes);
  parts_->definedness.overwrite(address, bytes);
}

void HazardChecker::host_copied(const Address& to, const Address& from, Bytes bytes) {
  parts_->races.check_result(from, bytes);
  parts_->races.overwrite(to, bytes);
  parts_->definedness.copy(to, from, bytes);
}

void HazardChecker::host_read(const Address& address, Bytes bytes) {
  parts_->races.check_result(address, bytes);
  if (parts_->scope == Scope::All) parts_->definedness.check_result(address, bytes);
}

std::vector<bool> HazardChecker::never_stored(const Address& address, Bytes bytes) {
  return parts_->definedness.never_stored(address, bytes);
}

std::vector<Diagnostic> HazardChecker::diagnostics() const { return parts_->findings.diagnostics(); }

std::vector<Diagnostic> HazardChecker::limits() const { return parts_->findings.limits(); }

void HazardChecker::launch_began(const LaunchBegan& event) {
  parts_->findings.state_limit("the checker sees only the paths that this run took; see docs/checker.md");
  parts_->order.begin_launch(event);
  parts_->races.begin_launch(event.machine);
  parts_->definedness.begin_launch(event.machine);
}

void HazardChecker::block_began(const BlockBegan& event) {
  parts_->ubs[event.core] = event.ub;
  parts_->buffers.begin_block(event.core);
  parts_->order.begin_block(event);
  parts_->flags.begin_block(event.core);
  parts_->races.begin_block(event.core);
  parts_->definedness.begin_block(event.core);
}

void HazardChecker::allocated(CoreId core, const isa::Allocation& allocation) {
  parts_->buffers.declare(core, allocation, parts_->findings);
}

void HazardChecker::allocations_released(CoreId core) { parts_->buffers.release(parts_->order.next_step(core)); }

void HazardChecker::exposed(CoreId core, Space space) {
  parts_->findings.state_limit("this kernel's raw pointers are not followed, nor undefined bytes in their memory");
  parts_->definedness.give_up(core, space);
}

void HazardChecker::issued(const Issued& event) {
  const isa::Operation& operation = event.instruction.operation;
  parts_->order.issue(event);
  parts_->flags.issue(event);
  if (std::holds_alternative<isa::ScalarAccess>(operation)) {
    parts_->check_work(event.instruction, isa::footprint_of(operation), event.id);
  } else if (const auto* flush = std::get_if<isa::CacheFlush>(&operation)) {
    parts_->races.flush(*flush, event.id);
  } else if (const auto* read = std::get_if<isa::ReadRegister>(&operation)) {
    parts_->definedness.read_register(*read, *parts_->order.step_of(event.instruction, event.id));
  }
}

void HazardChecker::executed(const Executed& event) {
  parts_->order.execute(event);
  parts_->flags.execute(event);
  if (!event.footprint.empty()) parts_->check_work(event.instruction, event.footprint, event.id);
}

void HazardChecker::rejected(CoreId core, const isa::Instruction& instruction) {
  if (const std::optional<Address> destination = destination_of(instruction.operation)) {
    parts_->findings.excuse(parts_->buffers.id_of(parts_->order.next_step(core), *destination));
  }
  parts_->flags.reject(core, instruction.operation);
}

void HazardChecker::block_ended(const BlockEnded& event) {
  parts_->flags.end_block(event.core);
  parts_->races.end_block(event.core);
}

}  // namespace npusim
