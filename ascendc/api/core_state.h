#pragma once

// What the API remembers about the running core. Kernels never see this header.

#include <fmt/format.h>

#include <array>
#include <span>
#include <utility>
#include <vector>

#include "ascendc/api/copy.h"
#include "ascendc/api/pipe.h"
#include "ascendc/api/recording.h"
#include "ascendc/api/registers.h"
#include "ascendc/api/tensor.h"
#include "sim/isa/calls.h"
#include "sim/isa/core.h"

namespace npusim::api {

inline constexpr int64_t max_bursts = 4095;  // of one copy

struct PendingEvent {
  Handover pipes;
  int id = -1;  // none
};

struct Buffer {
  Region region;
  const char* label = "";
  Line declared;
  bool is_held = false;
  bool is_released = false;  // by its pool
  bool is_shared = false;    // see share_buffers
  std::int32_t user_tag = 0;
  Line allocated;  // in a checked run
  PendingEvent ready;
  PendingEvent reuse;
};

// A queue's buffers are consecutive among the TPipe's.
struct QueueState {
  std::int16_t first = 0;
  std::int16_t count = 0;
  std::int16_t next = 0;  // where the search for a free buffer starts
  std::int16_t head = 0;
  std::int16_t queued = 0;
  std::array<std::int16_t, max_buffers> order{};
};

// What a library keeps for as long as the TPipe's buffers last.
struct Tenant {
  void (*leave)() = nullptr;
  alignas(void*) std::array<std::byte, 32> memory{};
};

struct PipeState {
  Tenant tenant;
  std::uint32_t pipes_made = 0;
  std::uint32_t current = 0;                                                       // numbered from 1
  alignas(AscendC::TPipe) std::array<std::byte, sizeof(AscendC::TPipe)> handle{};  // what GetTPipePtr points at
  std::vector<QueueState> queues;
  bool is_open = false;
  Line opened;
  std::vector<Buffer> buffers;  // its own, and room for each pool's
  int own_buffers = 0;
  std::uint16_t resets = 0;
  Region spill_buffer;
  std::vector<isa::Allocation> arrays;  // they outlast a reset
  Bytes arrays_end = 0;
  std::array<Bytes, space_count> used{};
  std::array<Bytes, space_count> placed_end{};  // how far the tensors reach that belong to no buffer
  std::array<std::uint64_t, 61> placed{};       // some of those, which have been declared
  std::array<std::array<std::uint8_t, pipe_count + 1>, pipe_count + 1> taken_ids{};  // a bit for each id
};

struct CoreState {
  isa::Core& core;
  const PendingRead* pending_read = nullptr;
  isa::VectorMask mask;
  isa::Atomic atomic;
  Line atomic_line;
  VectorRegisters modes;
  std::optional<std::uint64_t> copy_padding_bits;
  std::array<isa::CopyLoops, 2> copy_loops;  // of stores, and of loads
  std::uint8_t* system_workspace = nullptr;
  L1Courier* l1_courier = nullptr;
  CubeRegisters cube;
  std::uint64_t control = std::uint64_t{1} << 60 | std::uint64_t{1} << 48;  // CTRL: the runtime keeps infinities
  std::uint32_t taken_mutexes = 0;
  Recording function;
  PipeState pipe;
  bool follows_pointers = false;
  // The constants and globals of code that was compiled at run time. Linked code may reach all of the host's memory.
  std::span<const std::byte> followed_image;
  TensorId (*image_in_gm)(std::span<const std::byte> image) = nullptr;  // a copy of that, made at the first call
  std::vector<const char*> stated_limits;
  std::vector<std::uint8_t> unset_bytes;  // 1 for each byte of the stack that is, by its distance below this state
  std::array<const std::uint8_t*, space_count> pointed_into{};  // the on-chip memories that it has pointers into
  std::optional<std::pair<Operand, Line>> stray;

  void settle() const {
    if (pending_read != nullptr) pending_read->bits();
  }

  void issue(isa::Instruction& instruction) {
    prepare(instruction);
    core.issue(instruction);
  }

  template <class Op>
  void issue(const Op& op, Line line) {
    isa::Instruction instruction{op, line};
    issue(instruction);
  }

  template <class Op>
  std::uint64_t fetch(const Op& op, Line line) {
    isa::Instruction instruction{op, line};
    prepare(instruction);
    return core.fetch(instruction);
  }

  // Its capacity, and the reserved part of UB.
  Bytes addressable(Space space) const {
    return space == Space::Ub ? core.architecture->addressable_ub(core.capacity(space)) : core.capacity(space);
  }

  // Both kinds of core run a mixed kernel's source, and the compiler drops the calls that belong to the other kind.
  bool skips(CoreKind owner) const { return core.place.kind != owner && core.place.vectors_per_cube != 0; }
  bool skips(Space space) const {
    return space != Space::Gm && space != Space::Ssb && skips(space == Space::Ub ? CoreKind::Vector : CoreKind::Cube);
  }
  bool skips(Pipe unit) const {
    if (unit == Pipe::Vector) return skips(CoreKind::Vector);
    return (unit == Pipe::Mte1 || unit == Pipe::Cube || unit == Pipe::Fixpipe) && skips(CoreKind::Cube);
  }

  template <class... Args>
  [[gnu::cold]] void report(FaultKind kind, Line line, fmt::format_string<Args...> format, Args&&... args) {
    core.report(kind, fmt::format(format, std::forward<Args>(args)...).c_str(), line);
  }

  template <class... Args>
  [[gnu::cold]] void warn(FaultKind kind, Line line, fmt::format_string<Args...> format, Args&&... args) {
    core.warn(kind, fmt::format(format, std::forward<Args>(args)...).c_str(), line);
  }

  // The stack is abandoned, so the message must own no memory.
  template <class... Args>
  [[noreturn, gnu::cold]] void abort(FaultKind kind, Line line, fmt::format_string<Args...> format, Args&&... args) {
    std::array<char, 8192> message{};
    fmt::format_to_n(message.data(), message.size() - 1, format, std::forward<Args>(args)...);
    core.abort(kind, message.data(), line);
    __builtin_unreachable();
  }

  // Each reports what is wrong, and returns whether the call can go ahead.
  bool is_bound(const Address& address, Line line) { return address.tensor != unbound || report_unbound(line); }
  [[gnu::always_inline]] bool is_bound(const Operand& operand, Line line) {
    if (core.is_checked) note_if_stray(operand, line);
    return is_bound(operand.address, line);
  }
  [[gnu::always_inline]] bool lies_in(const Operand& operand, Space space, const char* role, Line line) {
    return is_bound(operand, line) &&
           (operand.address.space == space || report_misplaced(operand.address.space, space, role, line));
  }
  bool fits(const char* field, std::int64_t value, std::int64_t limit, Line line) {
    return (value >= 0 && value <= limit) || report_range(field, value, limit, line);
  }

 private:
  void prepare(isa::Instruction& instruction) {
    settle();
    instruction.source = isa::with_calls(instruction.source);
    if (stray) judge_stray(instruction);
  }
  // An operand that starts outside its own buffer is at fault only if the call goes on to touch something.
  [[gnu::noinline]] void note_if_stray(const Operand& operand, Line line);
  [[gnu::cold]] void judge_stray(const isa::Instruction& instruction);

  [[gnu::cold]] bool report_unbound(Line line);
  [[gnu::cold]] bool report_misplaced(Space actual, Space wanted, const char* role, Line line);
  [[gnu::cold]] bool report_range(const char* field, std::int64_t value, std::int64_t limit, Line line);
};

inline CoreState& state() { return *static_cast<CoreState*>(isa::running_core->api_state); }

}  // namespace npusim::api
