#include "ascendc/lib/matmul/server.h"

#include <new>

#include "ascendc/lib/matmul/core_link.h"
#include "ascendc/lib/matmul/messages.h"

namespace npusim::api::mm {
namespace {

using AscendC::HardEvent;

constexpr int32_t most_vectors = 2;
constexpr int32_t anyone = -1;

// The argument is the object's number, doubled, plus the vector core's.
void reply_to(int32_t asker) { ring(PIPE_FIX, asker & 1, asker >> 1); }

class Server {
 public:
  Server(GM_ADDR workspace, const Served* objects, int32_t count) : objects_(objects), vectors_(vector_cores()) {
    for (int32_t vector = 0; vector < vectors_; ++vector)
      mailboxes_[vector].open(workspace, vector, objects->spec->has_direct_paths);
    for (int32_t object = 0; object < count; ++object) {
      for (Customer& customer : customers_[object])
        new (&customer) Customer{.tiling = &objects[object].engine->tiling()};
      loaders_[object] = anyone;
    }
  }

  void run() {
    for (int32_t running = vectors_; running > 0;) {
      const int32_t awaited = holder_ != anyone ? holder_ : waiting_ != anyone ? waiting_ ^ 1 : anyone;
      if (awaited != anyone) await_ring(awaited, request_bell);
      const int32_t vector = awaited != anyone ? awaited : await_either_ring(request_bell);
      Message message;
      mailboxes_[vector].read(message);
      if (message.action == Action::Quit) {
        if (waiting_ != anyone)
          refuse("Matmul: with IBSHARE on A and B, both vector cores must call IterateAll equally often");
        holder_ = anyone;
        --running;
      } else {
        handle(vector, message);
      }
    }
  }

 private:
  // What one vector core has told one object.
  struct Customer {
    Task task;
    const TCubeTiling* tiling = nullptr;
    TCubeTiling own_tiling;
  };

  void handle(int32_t vector, const Message& message) {
    Mailbox& mailbox = mailboxes_[vector];
    Customer& customer = customers_[message.object][vector];
    const Spec& spec = *objects_[message.object].spec;
    if (spec.a.is_mx && message.action >= Action::Compute && message.action <= Action::Pass)
      mailbox.read(customer.task.job.scales);
    if (message.has_settings) mailbox.read(customer.task.job.settings);
    switch (message.action) {
      case Action::Init:
        return init(vector, message.object);
      case Action::Compute:
        // Both vector cores ask for a block that they split, as the first describes it.
        if (spec.split != Split::None && vector != 0) return;
        customer.task.job.operands = message.operands;
        engine_for(vector, message.object).compute_block(customer.task, message.accumulates);
        holder_ = vector;
        return;
      case Action::Store:
        if (spec.split != Split::None) return store_halves(vector, message);
        objects_[message.object].engine->store_block(customer.task, message.output);
        holder_ = anyone;
        return reply(vector, message);
      case Action::ComputeAll:
      case Action::Pass:
        customer.task.job.operands = message.operands;
        return spec.is_joint() && vectors_ > 1 ? join(vector, message) : compute_all(vector, message);
      case Action::ComputeBatches: {
        Batches batches;
        mailbox.read(batches);
        customer.task.job.operands = message.operands;
        engine_for(vector, message.object)
            .compute_batches(customer.task.job, batches, message.output, progress(vector, message));
        return reply(vector, message);
      }
      case Action::CopyToL1:
        return copy_to_l1(vector, message.output.place);
      case Action::CatchUp:
        mailbox.rewind();
        // The vector core may write to L1 next.
        if (spec.has_direct_paths) hand_over<HardEvent::MTE1_MTE2>();
        return ring(PIPE_MTE2, vector, caught_up_bell);
      case Action::End:
      case Action::Quit:
        holder_ = anyone;
    }
  }

  void init(int32_t vector, int32_t object) {
    // The engine's tiling is about to change under the other vector core.
    for (Customer& customer : customers_[object]) {
      customer.own_tiling = *customer.tiling;
      customer.tiling = &customer.own_tiling;
    }
    mailboxes_[vector].read(customers_[object][vector].own_tiling);
    configured_for_[object] = nullptr;
  }

  Engine& engine_for(int32_t vector, int32_t object) {
    const Served& served = objects_[object];
    const TCubeTiling* tiling = customers_[object][vector].tiling;
    if (tiling != configured_for_[object] && tiling != &served.engine->tiling() &&
        __builtin_memcmp(tiling, &served.engine->tiling(), sizeof(*tiling)) != 0) {
      served.engine->configure(*served.spec, *tiling);
      require_l1_apart();
    }
    configured_for_[object] = tiling;
    return *served.engine;
  }

  static Progress progress(int32_t vector, const Message& message) {
    return {message.reply == Reply::AfterEach ? reply_to : nullptr, message.object * 2 + vector};
  }

  static void reply(int32_t vector, const Message& message) {
    if (message.reply == Reply::AtEnd) reply_to(message.object * 2 + vector);
  }

  void compute_all(int32_t vector, const Message& message) {
    // Of each pair of products, the first loads what the vector cores share.
    int32_t& loader = loaders_[message.object];
    const bool is_second = loader != anyone && loader != vector;
    loader = is_second || message.action == Action::Pass ? anyone : vector;
    if (message.action == Action::ComputeAll) {
      Engine& engine = engine_for(vector, message.object);
      if (is_second) engine.trust_shared_operands();
      engine.compute_all(customers_[message.object][vector].task, message.output, progress(vector, message));
    }
    reply(vector, message);
  }

  bool have_both_asked(int32_t vector, const Message& message) {
    asked_[vector] = message;
    waiting_ = waiting_ == anyone ? vector : anyone;
    return waiting_ == anyone;
  }

  void store_halves(int32_t vector, const Message& message) {
    holder_ = anyone;
    if (!have_both_asked(vector, message)) return;
    if (asked_[0].output.place != asked_[1].output.place)
      refuse("Matmul: with a split policy, both vector cores must give GetTensorC the same place in their UB");
    objects_[message.object].engine->store_block(customers_[message.object][0].task, asked_[0].output);
    for (int32_t each = 0; each < most_vectors; ++each) reply(each, asked_[each]);
  }

  // The product is computed once, when both have asked, and as the first vector core describes it.
  void join(int32_t vector, const Message& message) {
    if (!have_both_asked(vector, message)) return;
    const int32_t leader = asked_[0].action == Action::Pass ? 1 : 0;
    loaders_[asked_[leader].object] = anyone;
    compute_all(leader, asked_[leader]);
    reply(leader ^ 1, asked_[leader ^ 1]);
  }

  void require_l1_apart() const {
    const Span& own = shared().l1;
    if (lowest_copy_ >= own.offset + own.bytes) return;
    refuse(
        "Matmul: its tiling takes L1 up to byte %d, but the vector cores' TSCM queues reach down to byte %d; shrink "
        "either",
        own.offset + own.bytes, lowest_copy_);
  }

  void copy_to_l1(int32_t vector, const Place& dst) {
    L1Copy copy;
    mailboxes_[vector].read(copy);
    lowest_copy_ = least(lowest_copy_, static_cast<int32_t>(dst.address));
    require_l1_apart();
    hand_over<HardEvent::MTE1_MTE2>();
    const Operand target{{.offset = static_cast<Bytes>(dst.address), .space = Space::L1}, copy.source.type};
    if (copy.makes_nz) {
      copy_to_nz(target, copy.source, copy.rows, Line::here());
    } else {
      copy_blocks(target, copy.source, copy.blocks, Line::here());
    }
    hand_over<HardEvent::MTE2_MTE1>();
  }

  const Served* objects_;
  int32_t vectors_;
  Mailbox mailboxes_[most_vectors];
  union {  // only those of the objects that there are get made
    Customer customers_[most_objects][most_vectors];
  };
  const TCubeTiling* configured_for_[most_objects] = {};
  int32_t loaders_[most_objects] = {};
  int32_t holder_ = anyone;   // has a block in L0C
  int32_t waiting_ = anyone;  // for the other to ask for a joint product
  Message asked_[most_vectors];
  int32_t lowest_copy_ = INT32_MAX;
};

}  // namespace

bool serve(GM_ADDR workspace, const Served* objects, int32_t count) {
  if (vector_cores() == 0) return false;
  Server(workspace, objects, count).run();
  return true;
}

}  // namespace npusim::api::mm
