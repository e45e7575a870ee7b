#pragma once

// The little that Matmul needs of the simulated core beyond Ascend C's calls.

#include "ascendc/api/copy.h"
#include "ascendc/lib/matmul/job.h"

namespace npusim::api::mm {

class Engine;

struct Span {
  int32_t offset = 0;
  int32_t bytes = 0;
};

// What the engines of a cube core have in common. It lasts until the TPipe is reset.
struct Shared {
  Engine* engine = nullptr;  // whose turn it is
  Span l1;
  Span l0c;
  bool has_used_unit_flag = false;
};

Shared& shared();
Bytes capacity_of(Space space);
// Of a block; 0 unless the launch is mixed.
int32_t vector_cores();

// Both take a printf format, and name the kernel's line.
[[noreturn, gnu::format(printf, 1, 2)]] void refuse(const char* format, ...);
void warn(const char* message);

// On the chip a core polls GM for another's message. Polling is a race by design, so here the sender rings once `pipe`
// has done its earlier work, and the receiver then takes the one look that succeeds.
void ring(pipe_t pipe, int32_t vector, int32_t bell);
void await_ring(int32_t vector, int32_t bell);
// Returns the vector core that rang first.
int32_t await_either_ring(int32_t bell);

L1Courier*& l1_courier();
// Where the cube core keeps what a vector core takes to be this place in L1: its buffers go from the top down.
int32_t place_in_cube_l1(Bytes offset);

}  // namespace npusim::api::mm
