#pragma once

// What vector cores ask of their cube core. Each has a part of the system's workspace: first a ring of 64 B lines for
// its messages, then room for the matrices that pass between UB and the cube core. With Ascend 950's direct
// paths, the ring is in SSBuffer.

#include "ascendc/api/copy.h"
#include "ascendc/lib/matmul/job.h"

namespace npusim::api::mm {

inline constexpr int32_t most_objects = 8;

// The cube core's bell; each object's at its vector core; and the one that answers Action::CatchUp.
inline constexpr int32_t request_bell = 0;
inline constexpr int32_t caught_up_bell = most_objects;

enum class Action : uint8_t {
  Init,  // a TCubeTiling follows
  Compute,
  Store,
  ComputeAll,
  ComputeBatches,  // Batches follow
  Pass,            // stands in for a ComputeAll
  End,
  CopyToL1,  // an L1Copy follows
  CatchUp,
  Quit,
};

enum class Reply : uint8_t { Never, AtEnd, AfterEach };

struct alignas(8) Message {
  Action action = Action::Quit;
  uint8_t object = 0;
  Reply reply = Reply::Never;
  bool accumulates = false;
  bool has_settings = false;  // they follow, after any OperandScales, and only when they have changed
  Output output;
  Operands operands;
};

struct alignas(8) L1Copy {
  Operand source;
  bool makes_nz = false;
  AscendC::DataCopyParams blocks;
  AscendC::Nd2NzParams rows;
};

// One end of a ring. In GM, lines go through the scalar cache, so both ends flush each one.
class Mailbox {
 public:
  static constexpr int32_t line_bytes = 64;
  static constexpr int32_t lines_in_gm = 256;
  static constexpr int32_t longest_message = 6;  // lines

  void open(GM_ADDR workspace, int32_t vector, bool is_on_chip);

  template <class T>
  void write(const T& value) {
    static_assert(sizeof(T) % sizeof(uint64_t) == 0);
    write_bytes(&value, sizeof(T));
  }
  template <class T>
  void read(T& value) {
    read_bytes(&value, sizeof(T));
  }
  void rewind() { line_ = 0; }
  bool is_nearly_full() const { return line_ + longest_message >= lines_; }

  Place spare_room() const { return start_ + Bytes{lines_in_gm} * line_bytes; }
  Bytes spare_bytes() const { return bytes_ - Bytes{lines_in_gm} * line_bytes; }

 private:
  void write_bytes(const void* data, int32_t bytes);
  void read_bytes(void* data, int32_t bytes);
  Address take_on_chip(int32_t bytes);

  Place start_;
  Bytes bytes_ = 0;
  int32_t line_ = 0;
  int32_t lines_ = lines_in_gm;
  int32_t on_chip_ = -1;  // where in SSBuffer the ring starts, if it is there
};

static_assert(sizeof(Message) <= Mailbox::line_bytes && sizeof(Settings) <= Mailbox::line_bytes);

}  // namespace npusim::api::mm
