#pragma once

// How host code launches a kernel. The compiler's pass lays these structs out by itself, and calls the first two
// functions.

#include <cstdint>

enum class NpusimKind : std::uint32_t { Pointer, Integer, Real, Struct };

// The device's side of one source file.
struct NpusimUnit {
  const char* bytes;
  std::uint64_t size;
  const char* simulator;  // the npusim that compiled it
  const char* config;     // the default chip of its architecture; empty if it has no device code
};

struct NpusimParameter {
  std::uint32_t offset;  // among the argument bytes
  std::uint32_t bytes;
  NpusimKind kind;
};

struct NpusimKernel {
  const NpusimUnit* unit;
  const char* symbol;
  const NpusimParameter* parameters;
  std::uint32_t parameter_count;
  std::uint32_t argument_bytes;
};

// An argument of ACLRT_LAUNCH_KERNEL, which does not know the parameter's type.
struct NpusimArgument {
  NpusimKind kind;
  const void* pointer;   // or the struct's address
  std::int64_t integer;  // or the struct's size
  double real;
};

extern "C" {

void npusim_register(const NpusimUnit* unit);
// `kernel<<<blocks, l2, stream>>>(arguments)` becomes a call of the kernel, which stages, and then of npusim_launch.
void npusim_stage(const NpusimKernel* kernel, const void* arguments) noexcept;
void npusim_launch(std::int64_t blocks, const void* l2 = nullptr, void* stream = nullptr) noexcept;
int npusim_launch_with(const NpusimKernel* kernel, std::int64_t blocks, void* stream, const NpusimArgument* arguments,
                       std::uint32_t count) noexcept;
}
