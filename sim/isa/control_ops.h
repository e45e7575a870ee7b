#pragma once

// Synchronisation, and the instructions that the scalar unit runs itself.

#include <concepts>
#include <cstdint>

#include "sim/config/scalar_classes.h"
#include "sim/isa/places.h"

namespace npusim::isa {

inline constexpr int event_ids = 8;
inline constexpr int cross_core_ids = 16;
inline constexpr int cross_core_counter_limit = 15;

struct SetFlag {
  Pipe from = Pipe::Scalar;
  Pipe to = Pipe::Scalar;
  std::int32_t id = 0;

  bool operator==(const SetFlag&) const = default;
};

struct WaitFlag {
  Pipe from = Pipe::Scalar;
  Pipe to = Pipe::Scalar;
  std::int32_t id = 0;

  bool operator==(const WaitFlag&) const = default;
};

struct Barrier {
  Pipe pipe = Pipe::All;
  bool clears_unit_flags = false;  // on the fixpipe: all of L0C then counts as empty

  bool operator==(const Barrier&) const = default;
};

enum class CrossCoreMode : std::uint8_t {
  AllOfKind,    // every launched core of the sender's kind sets, and each is released
  VectorPair,   // the vector cores of one block
  CubeVectors,  // the cube core releases its vector cores, or they together release it
  Pair = 4,     // the cube core and one vector core. On the cube core, ids from 16 mean the second
};

struct CrossCoreSet {
  CrossCoreMode mode = CrossCoreMode::CubeVectors;
  Pipe pipe = Pipe::Mte3;
  std::int32_t id = 0;
  std::int32_t cores = 0;  // if not 0, AllOfKind means only the first so many

  bool operator==(const CrossCoreSet&) const = default;
};

// On the scalar unit it holds all later instructions.
struct CrossCoreWait {
  std::int32_t id = 0;
  Pipe pipe = Pipe::Scalar;
  bool is_paired = false;  // CrossCoreMode::Pair has counters of its own

  bool operator==(const CrossCoreWait&) const = default;
};

// A lock holds its pipe until the mutex is free, and an unlock frees it once the pipe's earlier work is done. Locks are
// granted in program order.
struct Mutex {
  Pipe pipe = Pipe::Scalar;
  std::int32_t id = 0;
  bool locks = true;

  bool operator==(const Mutex&) const = default;
};

// A load or store of UB or GM. The compiler orders GetValue and SetValue against the other pipes of the core.
struct ScalarAccess {
  Address address;
  std::uint32_t bytes = 0;  // at most 8
  bool is_write = false;
  std::uint64_t bits = 0;  // what SetValue stores
  bool is_raw = false;     // through a pointer: nothing orders it, and the kernel's own code moves the bytes
  bool bypasses_cache = false;
  bool is_atomic = false;  // a write that reads too, in one step

  bool operator==(const ScalarAccess&) const = default;
};

// A source line's plain C++ between two other instructions. The scalar unit makes these from the trail, and
// only a replay of a recorded launch issues them.
struct ScalarWork {
  ScalarClass costliest = ScalarClass::Alu;
  Cycles cycles = 0;

  bool operator==(const ScalarWork&) const = default;
};

// Reports tell only some classes apart.
constexpr ScalarClass named_like(ScalarClass work) {
  if (work == ScalarClass::Divide || work == ScalarClass::FloatDivide) return ScalarClass::Divide;
  return work < ScalarClass::Arguments ? ScalarClass::Alu : work;
}

// Writes back and drops the scalar cache's line at `address`, or all of its lines.
struct CacheFlush {
  Address address;
  bool entire_cache = false;

  bool operator==(const CacheFlush&) const = default;
};

// Writes to control registers, such as the mask or the atomic mode.
struct SetRegisters {
  std::uint32_t count = 1;

  bool operator==(const SetRegisters&) const = default;
};

enum class ResultRegister : std::uint8_t {
  Accumulator,    // the bits of the sum, over its repeats, of the last WholeSum
  KeptLanes,      // how many lanes the last GatherMask packed
  Extreme,        // of the last WholeMax or WholeMin, over its repeats: the value's bits, and from bit 32 its index
  AppendedBytes,  // AR: how many bytes Squeeze has kept, and unaligned stores have appended
  MergedPairs,    // how many pairs the last MergeSort took from each list, in 16 bits each
};
inline constexpr std::size_t result_register_count = 5;

// Waits for the vector pipe to drain.
struct ReadRegister {
  ResultRegister which = ResultRegister::Accumulator;

  bool operator==(const ReadRegister&) const = default;
};

// These touch no memory.
template <class Op>
concept Control = std::same_as<Op, SetFlag> || std::same_as<Op, WaitFlag> || std::same_as<Op, Barrier> ||
                  std::same_as<Op, CrossCoreSet> || std::same_as<Op, CrossCoreWait> || std::same_as<Op, Mutex> ||
                  std::same_as<Op, ScalarWork> || std::same_as<Op, CacheFlush> || std::same_as<Op, SetRegisters> ||
                  std::same_as<Op, ReadRegister>;

}  // namespace npusim::isa
