#pragma once

// What the compiler's pass makes device code call.

#include <cstdint>

extern "C" {

void npusim_trail_full();

// Comes before each load and store that may leave the stack, and gives the address that it is to use. One into GM or UB
// is timed and checked; if it is illegal, or its tensor has no bytes in this run, it is sent elsewhere.
// `home` has the bits of the api::Home of the tensor that the pointer came from.
void* npusim_reach(void* pointer, std::uint64_t bytes, bool is_write, std::uint32_t home, const char* file,
                   std::uint32_t line);

// These bracket a __simd_vf__ function, whose body runs only if the first returns true. `function` is null unless what
// it does follows from these arguments alone; `pointers` has a bit for each that is one.
bool npusim_enter_function(const void* function, const std::uint64_t* arguments, std::uint32_t count,
                           std::uint64_t pointers, const char* file, std::uint32_t line);
void npusim_leave_function();

// A value that nothing has set steers the kernel.
void npusim_unset(const char* file, std::uint32_t line);
// One decides a branch that only sets other variables.
void npusim_unset_choice(const char* file, std::uint32_t line);
// In a checked run, these keep track of the stack's bytes that hold such a value. The first returns whether one is
// stored outside the kernel's variables.
bool npusim_mark_unset(const void* pointer, std::uint64_t bytes, bool is_unset);
bool npusim_is_unset(const void* pointer, std::uint64_t bytes);
void npusim_copy_unset(const void* to, const void* from, std::uint64_t bytes);
// The bytes go to code that is not followed, which may read or set them.
void npusim_lend_unset(const void* pointer, std::uint64_t bytes);

[[noreturn]] void npusim_crash(const char* reason, const char* file, std::uint32_t line);
void npusim_warn(const char* message, const char* file, std::uint32_t line);
}
