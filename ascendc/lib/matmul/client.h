#pragma once

// A Matmul object on a vector core. It computes nothing: it asks the cube core to.

#include "ascendc/lib/matmul/link.h"
#include "ascendc/lib/matmul/walk.h"

namespace npusim::api::mm {

enum class Role : uint8_t { A, B, Bias, Scales, C, ScalesOfA, ScalesOfB };

// When the caller means to wait for what it asks.
enum class Wait : uint8_t { Now, Later, Never };

class Client {
 public:
  // The cube core has been given the same tiling.
  NPUSIM_USES("vector") void attach(const Spec& spec, int32_t object, const TCubeTiling& tiling);
  void configure(const TCubeTiling& tiling);
  void set_workspace(const Place& place) { workspace_ = place; }

  // Where the cube core will find this tensor of UB or L1.
  Place share(Role role, const Place& place, Bytes bytes);

  bool compute_block(Job& job, bool accumulates, bool is_synchronous);
  // With `copy` in UB, the block goes there too.
  void store_block(Job& job, const Output& output, bool is_synchronous, const Place& copy = {});
  // The next block that an asynchronous Iterate has put in the workspace.
  Place await_block(const Job& job);
  void compute_all(Job& job, const Output& output, Wait wait, bool only_pretends);
  void compute_batches(Job& job, const Batches& batches, const Output& output, Wait wait);
  void compute_rounds(Job& job, const Batches& batches, bool is_packed, Wait wait);
  // The next round of an asynchronous IterateNBatch, which also goes to `copy` if that is in UB.
  Place await_round(const Job& job, const Place& copy);
  void await(const char* call);
  static void await_ub();
  void end();

  const Walk& walk() const { return walk_; }

 private:
  Link& link() const;
  void begin(Job& job, Message message);
  void finish(Wait wait);
  // Whether the fixpipe writes this output straight into UB. If so, the request is made to follow UB's earlier users.
  bool prepare_direct(const Output& output) const;
  Output reachable(const Output& output, Bytes bytes);
  Bytes share_bytes(const Job& job, const Output& output) const;
  Bytes batch_bytes(const Job& job, const Batches& batches, bool is_packed) const;
  void start_ahead(Job& job);

  const Spec* spec_ = nullptr;
  int32_t object_ = 0;
  TCubeTiling tiling_;
  Settings sent_;
  bool has_sent_ = false;
  Parking parking_[7];  // by Role
  Place workspace_;
  Walk walk_;
  bool holds_block_ = false;  // in L0C, so the cube core serves nobody else

  // An asynchronous Iterate into UB computes all blocks, and IterateNBatch all rounds, ahead of their use.
  bool runs_ahead_ = false;
  Walk taken_;
  int32_t results_taken_ = 0;
  Batches batches_;
  bool packs_batches_ = false;
};

}  // namespace npusim::api::mm
