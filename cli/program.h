#pragma once

namespace npusim::cli {

// The whole command line; returns the exit status. A program with kernels of its own registers them, then calls this.
int run_program(int argc, const char* const* argv);

}  // namespace npusim::cli
