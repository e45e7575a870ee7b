#pragma once

#include <cstdint>
#include <memory>

#include "sim/config/architecture.h"
#include "sim/isa/fault.h"
#include "sim/isa/instruction.h"

namespace npusim::isa {

// Far more than the device gives a kernel, as observers and the data's effects run on it too. Untouched pages are free.
inline constexpr std::size_t core_stack_bytes = mebibyte;

// Which part of a launch a core is running.
struct BlockPlace {
  CoreKind kind = CoreKind::Vector;
  std::int64_t block = 0;
  std::int64_t blocks = 1;
  std::int64_t sub_block = 0;         // which vector core of a mixed block
  std::int64_t vectors_per_cube = 0;  // 0 unless the launch is mixed
};

// A named region of an on-chip memory, for the buffer map and the checker's messages.
struct Allocation {
  Space space = Space::Ub;
  Bytes offset = 0;
  Bytes bytes = 0;
  const char* label = "";  // static text, such as "VECIN queue"
  SourceLine source;
};

// A TQue hands one of its buffers on.
struct QueueCall {
  enum class Kind : std::uint8_t { Alloc, Enqueue, Free };

  Kind kind = Kind::Alloc;
  bool has_flag = false;  // the core's next instruction is then its wait or set
  Address buffer;
  // Alloc only: where the queue's first buffer lies, and how many it has.
  Bytes first = 0;
  std::int32_t buffers = 0;
};

// A core's own copy of something that all cores find at one address of the host, such as a kernel's globals.
class Resident {
 public:
  virtual ~Resident() = default;
  virtual void move_in() = 0;
};

// What a kernel sees of the core that runs it. Instructions are its only way to spend cycles.
class Core {
 public:
  virtual void issue(const Instruction& instruction) = 0;
  // Issues a ScalarAccess or a ReadRegister, and returns the bits read; for a raw access, whether it was legal.
  virtual std::uint64_t fetch(const Instruction& instruction) = 0;
  // Runs and empties the trail of scalar work, as every instruction does first. The library's counts for `next`.
  virtual void run_trail(SourceLine next) = 0;
  virtual void spend(ScalarClass work, SourceLine source) = 0;
  // For a debugger: lets time pass until the pipes have done all that they can.
  virtual void settle() {}

  // The place in GM that a kernel argument, or a pointer derived from one, stands for.
  virtual Address locate(const void* pointer) const = 0;
  // The host's copy of these bytes; null for a tensor that has none in this run.
  virtual std::uint8_t* data(const Address& address) = 0;
  // Code whose loads and stores are not followed has taken a pointer into this memory.
  virtual void expose(Space space) = 0;
  virtual Bytes capacity(Space space) const = 0;
  virtual Bytes tensor_bytes(TensorId tensor) const = 0;  // 0 if there is no such tensor
  virtual Cycles now() const = 0;
  virtual double clock_mhz() const = 0;

  virtual void declare(const Allocation& allocation) = 0;
  // Forgets the declared allocations, as TPipe::Reset does.
  virtual void release_allocations() = 0;
  virtual void note_queue_call(const QueueCall& /*call*/) {}  // only worth calling if `is_watched`
  // A fault that the kernel can run on from. It returns only if the run keeps going after faults.
  virtual void report(FaultKind kind, const char* message, SourceLine source) = 0;
  // A broken rule that changes nothing in this run.
  virtual void warn(FaultKind kind, const char* message, SourceLine source) = 0;
  // A fault that ends the launch. The kernel's stack is abandoned, not unwound.
  [[noreturn]] virtual void abort(FaultKind kind, const char* message, SourceLine source) = 0;
  virtual void print(const char* text) = 0;

  const Architecture* architecture = architectures.data();
  BlockPlace place;
  bool is_checked = false;  // the run looks for what does not show in its own data
  bool is_watched = false;  // some observer follows the kernel's own code
  // Cores share one host thread, so the API keeps its per-core state behind this. It is null when a block starts.
  void* api_state = nullptr;
  // What the API keeps for all cores, for as long as the launch lasts.
  std::shared_ptr<void>* launch_state = nullptr;
  // It lasts as long as the launch, and moves in whenever the core resumes.
  std::unique_ptr<Resident> resident;

 protected:
  ~Core() = default;
};

// The core whose kernel code is running. The simulator restores it whenever a core's thread resumes.
extern Core* running_core;

}  // namespace npusim::isa
