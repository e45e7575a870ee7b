#pragma once

#include "sim/core/block_scheduler.h"
#include "sim/core/scalar_unit.h"

namespace npusim {

// A cube core or a vector core. Its thread runs the kernel's C++, block after block.
class AiCore final : public sc_core::sc_module, public isa::Core {
 public:
  struct Wiring {
    LaunchState& state;
    const Launch& launch;
    KernelArguments arguments;
    MemorySystem& memory;
    CrossCoreFlags& cross_core;
    BlockScheduler& scheduler;
  };

  SC_HAS_PROCESS(AiCore);
  AiCore(const sc_core::sc_module_name& name, CoreId id, std::size_t seat, const Wiring& wiring);

  CoreId id() const { return id_; }
  bool is_finished() const { return is_finished_; }
  const ScalarUnit& scalar() const { return scalar_; }

  void issue(const isa::Instruction& instruction) override { fetch(instruction); }
  std::uint64_t fetch(const isa::Instruction& instruction) override;
  void run_trail(SourceLine next) override;
  void spend(ScalarClass work, SourceLine source) override;
  void settle() override { scalar_.settle(); }
  Address locate(const void* pointer) const override;
  std::uint8_t* data(const Address& address) override;
  void expose(Space space) override;
  Bytes capacity(Space space) const override;
  Bytes tensor_bytes(TensorId tensor) const override;
  Cycles now() const override { return scalar_.now(); }
  double clock_mhz() const override { return state_.machine.clock_mhz; }
  void declare(const isa::Allocation& allocation) override;
  void release_allocations() override;
  void note_queue_call(const isa::QueueCall& call) override;
  void report(FaultKind kind, const char* message, SourceLine source) override;
  void warn(FaultKind kind, const char* message, SourceLine source) override;
  [[noreturn]] void abort(FaultKind kind, const char* message, SourceLine source) override;
  using sc_module::print;
  void print(const char* text) override;

 private:
  void run();
  void run_kernel();
  void note(FaultKind kind, const char* message, SourceLine source, Severity severity);
  template <class Action>
  void act(Action action);
  template <class Tell>
  void tell_observers(Tell tell);

  const CoreId id_;
  const std::size_t seat_;
  const Wiring wiring_;
  LaunchState& state_;
  ScalarUnit scalar_;
  bool is_finished_ = false;
};

}  // namespace npusim
