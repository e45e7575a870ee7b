#pragma once

#include <systemc>

#include "sim/core/auto_sync.h"
#include "sim/core/pipelines.h"
#include "sim/core/scalar_cache.h"

namespace npusim {

// Issues one core's instructions in program order, from within the core's thread. It keeps a clock of its own, and
// suspends the thread only when it needs a time that the pipes do not know yet.
class ScalarUnit {
 public:
  ScalarUnit(CoreId core, LaunchState& state, MemorySystem& memory, CrossCoreFlags& cross_core);

  void begin_block(Cycles time);
  // Returns what the instruction reads, if it reads anything.
  std::uint64_t issue(const isa::Instruction& instruction);
  void run_trail(SourceLine next);
  void spend(ScalarClass work, SourceLine source);
  // Waits for the pipes to drain.
  BlockEnded end_block();

  Cycles now() const { return now_; }
  DataPath& data() { return data_; }
  const Pipelines& pipes() const { return pipes_; }
  // The instruction that the thread is suspended in, if any.
  const isa::Instruction* stalled_at() const { return stalled_at_; }

  // Each suspends the calling thread; for ever, if the launch has stopped.
  void catch_up();  // until SystemC's time is the core's
  void settle();
  void halt_if_stopped();

 private:
  enum class Awaited : std::uint8_t { Pipes, OtherCores };

  template <class Condition>
  void stall_until(const isa::Instruction* instruction, Condition holds, Awaited awaited = Awaited::Pipes);
  void resume_if_able(Awaited moved);

  std::uint64_t check_and_issue(const isa::Instruction& instruction);
  bool is_in_bounds(const isa::Instruction& instruction, const isa::Footprint& footprint);
  void reject(const isa::Instruction& instruction, Diagnostic fault);
  Moment next_moment() const;
  std::int64_t take_step(const isa::Instruction& instruction, const Moment& start, Cycles cycles,
                         std::span<const StepId> signals = {});

  void work(const ScalarPrices::Share& share);
  [[gnu::cold]] void give_up(SourceLine source);
  void dispatch(Decoded& next);
  void set_flag(const isa::Instruction& instruction, const isa::SetFlag& op);
  void wait_flag(const isa::Instruction& instruction, const isa::WaitFlag& op);
  void barrier(const isa::Instruction& instruction, const isa::Barrier& op);
  void call_function(const isa::Instruction& instruction);
  void use_mutex(const isa::Instruction& instruction, const isa::Mutex& op);
  void set_cross_core(const isa::Instruction& instruction, const isa::CrossCoreSet& op);
  int first_bell(const isa::Instruction& instruction, int id);
  std::uint64_t wait_cross_core(const isa::Instruction& instruction, const isa::CrossCoreWait& op);
  std::uint64_t access(const isa::Instruction& instruction, const isa::ScalarAccess& op,
                       const isa::Footprint& footprint);
  Cycles access_cache(const isa::Instruction& instruction, const isa::ScalarAccess& op);
  void await_conflicts(const isa::Instruction& instruction, const isa::Footprint& footprint, PipeUnit& unit,
                       Moment& start);
  void flush(const isa::Instruction& instruction, const isa::CacheFlush& op);
  std::uint64_t read_register(const isa::Instruction& instruction, const isa::ReadRegister& op);

  const CoreId core_;
  LaunchState& state_;
  const ScalarTiming& timing_;
  MemorySystem& memory_;
  CrossCoreFlags& cross_core_;
  Decoder& decoder_;
  DataPath data_;
  Pipelines pipes_;
  VectorAutoSync auto_sync_;
  ScalarCache cache_;
  const bool has_vector_barriers_;

  Cycles now_ = 0;
  Cycles busy_ = 0;
  std::int64_t sequence_ = 0;
  std::int64_t block_first_sequence_ = 0;
  std::int64_t work_steps_ = 0;   // of this block; they are no instructions
  std::int64_t spare_ticks_ = 0;  // of scalar work, short of a cycle
  SourceLine last_gm_store_;

  sc_core::sc_event resume_;
  Awaited awaited_ = Awaited::Pipes;
  std::function<bool()> resume_condition_;
  const isa::Instruction* stalled_at_ = nullptr;
};

}  // namespace npusim
