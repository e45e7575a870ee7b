#pragma once

// What a host program and its simulator say to each other, over a socket. Each request has one reply.
//
// They are two processes, so nothing that the program does can damage the simulator or its results, and a device
// pointer is as useless to the program as it is on a real host.

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>

namespace npusim::host {

// It names the program's end of the socket.
inline constexpr const char* channel_variable = "NPUSIM_CHANNEL";
// A longer copy goes in pieces.
inline constexpr std::uint64_t piece_bytes = 1 << 20;
inline constexpr std::uint64_t largest_payload = 1 << 30;
inline constexpr std::uint32_t protocol_version = 3;

enum class Call : std::uint32_t {
  Platform,   // replies with an NpusimPlatform
  Allocate,   // (bytes), replies with the pointer
  Free,       // (pointer)
  Write,      // (pointer, bytes in all, where this piece starts) and the piece
  Read,       // the same, and replies with the piece
  Copy,       // (to, bytes, from)
  Fill,       // (pointer, bytes, value)
  Register,   // a unit, replies with its number
  Launch,     // (unit, blocks, length of the symbol), the symbol and the arguments; replies with its fault and what it
              // printed
  Waited,     // (a stream or an event for which the host has waited, or 0 for all)
  Record,     // (event), on the request's stream
  Await,      // the same
  Ended,      // (stream), replies with the number of the last of its work that the host has seen end
  Clock,      // replies with the simulated nanoseconds
  Complain,   // (whether it is an error), and a message about the call
  Signalled,  // (signal, address)
  Exiting,    // (status)
  Limit,      // the text of one that the host's code has met
};

// The name of the ACL function and the program's call stack follow, a line each, and then the payload.
struct Request {
  std::uint32_t version = protocol_version;
  Call call = Call::Clock;
  std::uint64_t values[3] = {};
  std::uint64_t stream = 0;  // 0 if the call is done when it returns
  std::uint64_t work = 0;    // numbers what the program has given its streams
  std::uint64_t stack_bytes = 0;
  std::uint64_t payload_bytes = 0;
};

// The value of the reply to a Write whose bytes the device does not keep.
inline constexpr std::uint64_t rest_unwanted = 1;

struct Reply {
  std::int64_t status = 0;  // an aclError
  std::uint64_t value = 0;
  std::uint64_t payload_bytes = 0;
};

// Each returns false if the other end has gone.
inline bool send_all(int socket, const void* data, std::size_t bytes) {
  for (const auto* rest = static_cast<const char*>(data); bytes > 0;) {
    const ssize_t sent = send(socket, rest, bytes, MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent < 0) return false;
    rest += sent;
    bytes -= sent;
  }
  return true;
}

inline bool receive_all(int socket, void* data, std::size_t bytes) {
  for (auto* rest = static_cast<char*>(data); bytes > 0;) {
    const ssize_t received = read(socket, rest, bytes);
    if (received < 0 && errno == EINTR) continue;
    if (received <= 0) return false;
    rest += received;
    bytes -= received;
  }
  return true;
}

}  // namespace npusim::host
