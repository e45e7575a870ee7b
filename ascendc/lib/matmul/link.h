#pragma once

// A vector core's line to its cube core, which all of its Matmul objects use.

#include "ascendc/lib/matmul/messages.h"

namespace npusim::api::mm {

// Room in the system's workspace for one matrix.
struct Parking {
  Place place;
  Bytes bytes = 0;
};

class Link final : public L1Courier {
 public:
  Link();
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  // Tells the cube core to stop serving.
  ~Link();

  NPUSIM_USES("messages") void open(GM_ADDR workspace, bool has_direct_paths);
  static Link& current();

  // A message is its `Message`, then whatever follows it, and then `post` with the number of replies that it will get.
  void begin(const Message& message);
  template <class T>
  void add(const T& more) {
    mailbox_.write(more);
  }
  void post(int32_t object, int32_t replies);

  // False if none is due.
  bool await_reply(int32_t object);
  // Waits for the last message's reply. Earlier ones are kept for await_reply.
  void await_last_reply(int32_t object);
  void drop_replies(int32_t object);

  Place reserve(Parking& parking, Bytes bytes);
  // Copies from UB to where the cube core can read it.
  Place park(Parking& parking, Bytes ub_offset, Bytes bytes);
  void copy_to_ub(Bytes ub_offset, const Place& source, Bytes bytes);

  void copy(const Operand& dst, const Operand& src, const AscendC::DataCopyParams& params) override;
  void copy(const Operand& dst, const Operand& src, const AscendC::Nd2NzParams& params) override;

 private:
  void catch_up();
  void send_copy(const Operand& dst, const Operand& src, Bytes span, L1Copy copy);
  void take_reply(int32_t object);

  Mailbox mailbox_;
  bool is_open_ = false;
  bool has_direct_paths_ = false;
  int32_t vector_ = 0;
  Bytes parked_bytes_ = 0;
  Parking for_l1_;
  bool is_behind_ = false;        // the cube core may yet have to read what is parked
  bool is_reading_back_ = false;  // MTE2 may still be reading results
  int32_t last_object_ = -1;      // that of the last message, if it gets a reply
  int32_t replies_due_[most_objects] = {};
  int32_t replies_kept_[most_objects] = {};
};

}  // namespace npusim::api::mm
