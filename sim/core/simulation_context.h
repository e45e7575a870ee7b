#pragma once

#include <memory>

namespace sc_core {
class sc_simcontext;
}

namespace npusim {

// A fresh SystemC kernel for as long as the object lives, so that one process can simulate many times.
// Modules must be created after it and destroyed before it.
class SimulationContext {
 public:
  SimulationContext();
  SimulationContext(const SimulationContext&) = delete;
  SimulationContext& operator=(const SimulationContext&) = delete;
  ~SimulationContext();

 private:
  sc_core::sc_simcontext* previous_;
  std::unique_ptr<sc_core::sc_simcontext> context_;
};

}  // namespace npusim
