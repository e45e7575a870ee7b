#pragma once

// Turns a crash or an endless loop in a user's kernel into a diagnostic that names its line.

#include "cases/library.h"

namespace npusim::source {

// From now on a fatal signal outside any kernel, as when one has damaged the heap, gives a message and exit status 1.
void catch_fatal_signals();

// Runs one block on the running core. The launch may take `timeout_seconds` of the host's processor, and the kernel
// a sixth of that between two instructions.
void run_guarded(const Library& library, const void* const* values, double timeout_seconds);

}  // namespace npusim::source
