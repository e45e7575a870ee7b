#pragma once

#include <stdexcept>

namespace npusim {

// Thrown where a long job notices Ctrl-C, so that unwinding removes unfinished files.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

// From now on SIGINT and SIGTERM set the request. If nothing notices it within 0.4 s, the process ends where it is, so
// only work with something to put in order need look.
void catch_interrupts();
void throw_if_interrupted();
// The one file that such an end would leave half written; null for none.
void remove_if_interrupted(const char* path);

}  // namespace npusim
