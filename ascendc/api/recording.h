#pragma once

// The vector function that a core is in, as far as it has got. Kernels never see this header.

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "sim/isa/vector_program.h"

// The pass makes the loops of a vector function write this.
extern "C" npusim::isa::LoopEdge npusim_loop_edge;

namespace npusim::api {

// What a register object of the kernel's holds: the value last written to it, numbered over all of a core's functions.
using RegisterTag = std::uint32_t;

struct Recording {
  static constexpr std::int64_t max_ops = 1 << 22;

  int depth = 0;
  SourceLine source;
  std::vector<isa::RegisterOp> ops;
  RegisterTag first_tag = 0;  // tags up to this are of earlier functions
  RegisterTag last_tag = 0;
  std::int64_t full_trails = 0;
  std::string key;                              // by which the same call is known again; empty if it cannot be
  std::vector<std::function<void()>> printing;  // that has to wait until the function has run

  // The next instruction, to be filled in at once. Ends the launch outside a function, and past the limit.
  isa::RegisterOp& add(SourceLine line) {
    if (depth == 0 || std::ssize(ops) == max_ops) refuse(line);
    isa::RegisterOp& op = ops.emplace_back();
    op.edge = std::exchange(npusim_loop_edge, isa::LoopEdge::None);
    op.source = line;
    return op;
  }
  isa::Value value_of(RegisterTag tag) const { return tag > first_tag && tag <= last_tag ? tag - first_tag : 0; }
  // Gives the register a new value.
  isa::Value write(RegisterTag& tag) {
    tag = ++last_tag;
    return tag - first_tag;
  }

  [[noreturn, gnu::cold]] void refuse(SourceLine line) const;
};

// Where in UB the pointer leads, if `bytes` from there lie within reach of registers. Otherwise that is reported.
std::optional<std::int32_t> ub_offset(const void* pointer, Bytes bytes, SourceLine line);

// The function's scalar code is about to load or store there.
void reach_from_function(const Address& address, Bytes bytes, bool is_write, SourceLine line);

}  // namespace npusim::api
