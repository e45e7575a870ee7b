#include "sim/core/simulation_context.h"

#include <cstdlib>
#include <systemc>

// The SystemC library refers to this even though npusim has its own main. Weak, so that a program may define it.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char* /*argv*/[]) { return EXIT_FAILURE; }

namespace npusim {

SimulationContext::SimulationContext() : previous_(sc_core::sc_curr_simcontext) {
  setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 0);
  context_ = std::make_unique<sc_core::sc_simcontext>();
  sc_core::sc_curr_simcontext = context_.get();
}

SimulationContext::~SimulationContext() {
  context_.reset();
  sc_core::sc_curr_simcontext = previous_;
}

}  // namespace npusim
