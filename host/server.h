#pragma once

// Runs a session until its program ends. Both throw Interrupted on Ctrl-C.

#include "host/session.h"

namespace npusim::host {

// For a program that has started this process, and holds the other end of the socket.
void serve(int socket, Session& session);

// Starts the program, and returns its exit status, or 128 and the signal that ended it. It is stopped once it has used
// `timeout_seconds` of processor time without a request. Throws InputError if it cannot be started.
int run_served(const std::vector<std::string>& command, Session& session, double timeout_seconds);

}  // namespace npusim::host
