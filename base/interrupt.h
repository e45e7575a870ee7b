#pragma once

#include <stdexcept>

namespace npusim {

// Thrown where a long job notices Ctrl-C, so that unwinding removes unfinished files.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

// From now on the first SIGINT or SIGTERM only sets the request; a second one ends the process.
void catch_interrupts();
bool interrupt_requested();
void throw_if_interrupted();

}  // namespace npusim
