#include "sim/units/vector_function/schedule.h"

#include <algorithm>
#include <queue>
#include <span>
#include <utility>

namespace npusim {
namespace {

using isa::LoopEdge;
using isa::RegisterOp;

// What an instruction can hold in a cycle. Each has a second, in the next bit. Only UB's second port stores.
enum Resource : std::uint8_t { issue_port = 1, slow_unit = 4, ub_port = 16 };

// A store may start this long before the instruction that feeds it completes.
constexpr Cycles store_lead = 2;
// A resource bounds a function if it is busy for this share of the time between head and drain.
constexpr double bounding_share = 0.7;

bool uses_slow_unit(RegisterClass kind) {
  return kind == RegisterClass::Exp || kind == RegisterClass::Div || kind == RegisterClass::Ln;
}
bool reaches_ub(RegisterClass kind) { return is_load(kind) || is_store(kind); }
bool writes_masks(RegisterClass kind) {
  return kind == RegisterClass::Mask || kind == RegisterClass::Compare || is_store(kind);
}

// A bank serves one access a cycle, and a group two reads or one write.
Cycles bank_passes(const RegisterOp& op, const UbBanks& banks) {
  if (op.block_stride <= 1) return 1;
  std::array<Cycles, 64> queued{};
  for (Bytes block = 0; block < ceil_div(op.bytes, block_bytes); ++block) {
    const Bytes address = block * op.block_stride * block_bytes;
    const Bytes bank = is_load(op.timing) ? address / banks.bank_span_bytes % 2 : 0;
    ++queued[address / block_bytes % banks.groups * 2 + bank];
  }
  return std::ranges::max(queued);
}

// Cycles, by the source line that they are down to.
class Blame {
 public:
  void add(const RegisterOp& op, Cycles cycles) {
    total_ += cycles;
    auto known = std::ranges::find_if(lines_, [&](const Share& share) { return share.op->source == op.source; });
    if (known == lines_.end()) known = lines_.insert(known, {&op, 0});
    known->cycles += cycles;
  }
  Cycles total() const { return total_; }
  const RegisterOp* worst() const { return std::ranges::max(lines_, {}, &Share::cycles).op; }

 private:
  struct Share {
    const RegisterOp* op;
    Cycles cycles;
  };

  std::vector<Share> lines_;
  Cycles total_ = 0;
};

// Places the instructions in program order, each in the first cycle that has its operands and a port. An older one
// thus never waits for a younger, as when the hardware picks the oldest that is ready.
class Scheduler {
 public:
  Scheduler(const isa::VectorProgram& program, const Timing& timing)
      : ops_(program.ops),
        timing_(timing.function),
        banks_(timing.ub),
        steps_(ops_.size()),
        values_(program.values + 1) {
    for (int i = 0; i < std::ssize(ops_); ++i) {
      for (const isa::Value value : ops_[i].results) values_[value].last_reader = i;
      for (const isa::Value value : ops_[i].sources) values_[value].last_reader = i;
    }
  }

  FunctionSchedule run() {
    for (int i = 0; i < std::ssize(ops_); ++i) {
      if (ops_[i].steps == 0) {
        rename(i);
        continue;
      }
      dispatch(i);
      if (ops_[i].timing == RegisterClass::Barrier) {
        raise_barrier(i);
      } else {
        start(i);
      }
    }
    result_.cycles = timing_.head_cycles + end_.time + timing_.drain_cycles;
    find_bound();
    return result_;
  }

 private:
  // A time, and the instruction whose start it follows from.
  struct Limit {
    Cycles time = 0;
    int after = -1;
    FunctionBound reason = FunctionBound::Chain;
    int barrier = -1;

    void not_before(const Limit& other) {
      if (other.time > time) *this = other;
    }
    bool operator>(const Limit& other) const { return time > other.time; }
  };
  struct Step {
    Limit ready;
    Cycles start = 0;
  };
  struct ValueState {
    Limit usable;
    Limit last_read;
    int last_reader = -1;
    bool holds_register = false;
  };
  using Earliest = std::priority_queue<Limit, std::vector<Limit>, std::greater<>>;

  void dispatch(int index) {
    const RegisterOp& op = ops_[index];
    const Cycles before = dispatched_.time;
    if (width_used_ == timing_.dispatch_width) ++dispatched_.time;
    if (op.edge == LoopEdge::NextPass) dispatched_.time = std::max(dispatched_.time, pass_began_ + 1);
    if (op.edge == LoopEdge::NewLoop && has_looped_) dispatched_.time = before + timing_.loop_start_cycles;
    if (op.edge == LoopEdge::NextSoftwarePass) {
      dispatched_.not_before(
          {last_start_.time + timing_.software_loop_cycles, last_start_.after, FunctionBound::SoftwareLoop});
    }
    if (std::ssize(waiting_) >= timing_.window && !is_load(op.timing)) take(waiting_);
    for (const isa::Value value : op.results) {
      if (value == 0 || writes_masks(op.timing)) continue;
      values_[value].holds_register = true;
      result_.most_live_registers = std::max(result_.most_live_registers, ++live_);
      if (live_ + std::ssize(freed_) > timing_.physical_registers && !freed_.empty()) take(freed_);
    }
    width_used_ = dispatched_.time == before ? width_used_ + 1 : 1;
    if (op.edge == LoopEdge::None) return;
    pass_began_ = dispatched_.time;
    has_looped_ = true;
  }

  void rename(int index) {
    Limit usable;
    for (const isa::Value value : ops_[index].sources) {
      if (value != 0) usable.not_before(values_[value].usable);
    }
    for (const isa::Value value : ops_[index].results) values_[value].usable = usable;
    for (const isa::Value value : ops_[index].sources) read(value, index, usable);
  }

  void take(Earliest& places) {
    dispatched_.not_before({places.top().time + timing_.refill_cycles, places.top().after});
    places.pop();
  }

  void raise_barrier(int index) {
    const RegisterOp& op = ops_[index];
    Limit done;
    if ((op.mode & isa::barrier_loads) != 0) done.not_before(accesses_done_[0]);
    if ((op.mode & isa::barrier_stores) != 0) done.not_before(accesses_done_[1]);
    done = {done.time, done.after, FunctionBound::Barrier, index};
    if ((op.variant & isa::barrier_loads) != 0) barriers_[0].not_before(done);
    if ((op.variant & isa::barrier_stores) != 0) barriers_[1].not_before(done);
  }

  void start(int index) {
    const RegisterOp& op = ops_[index];
    const bool stores = is_store(op.timing);
    Limit ready = dispatched_;
    if (reaches_ub(op.timing)) ready.not_before(barriers_[stores ? 1 : 0]);
    for (const isa::Value value : op.sources) {
      if (value == 0) continue;
      Limit usable = values_[value].usable;
      // What a store leaves in a register is the tail for the next, which follows it down the same port.
      if (stores && usable.after >= 0)
        usable.time = is_store(ops_[usable.after].timing) ? steps_[usable.after].start + 1
                                                          : usable.time + timing_.completion_cycles - store_lead;
      ready.not_before(usable);
    }

    const RegisterRate& rate = timing_.rates[index_of(op.timing)];
    const bool is_wide = std::max(bits_of(op.type), bits_of(op.source_type)) > 16;
    const Cycles unhindered = is_wide ? rate.interval_32bit : rate.interval_16bit;
    const Cycles interval = reaches_ub(op.timing) ? std::max(unhindered, bank_passes(op, banks_)) : unhindered;
    const Cycles use = (is_wide ? rate.use_32bit : rate.use_16bit) + interval - unhindered;
    result_.bank_conflicts += interval - unhindered;
    const Cycles first = reserve(op, rate, ready.time, interval, use);
    Cycles last = first;
    if (!is_load(op.timing)) waiting_.push({first, index});
    for (int step = 1; step < op.steps; ++step) {
      if (std::ssize(waiting_) >= timing_.window) take(waiting_);
      last = reserve(op, rate, last + use, interval, use);
      waiting_.push({last, index});
    }
    steps_[index] = {ready, first};

    const Limit started{last, index};
    const Limit done{last + use + timing_.completion_cycles, index};
    last_start_.not_before(started);
    end_.not_before(done);
    if (reaches_ub(op.timing)) accesses_done_[stores ? 1 : 0].not_before(done);
    for (const isa::Value value : op.results) values_[value].usable = {last + use, index};
    for (const isa::Value value : op.sources) read(value, index, started);
    for (const isa::Value value : op.results) read(value, index, started);
  }

  void read(isa::Value value, int index, const Limit& started) {
    ValueState& state = values_[value];
    state.last_read.not_before(started);
    if (state.last_reader != index || !std::exchange(state.holds_register, false)) return;
    --live_;
    freed_.push({state.last_read.time + timing_.free_cycles, state.last_read.after});
  }

  bool is_free(Cycles time, Cycles cycles, unsigned resources) {
    if (std::ssize(held_) < time + cycles) held_.resize(2 * (time + cycles));
    return std::ranges::none_of(std::span(held_).subspan(time, cycles),
                                [&](std::uint8_t held) { return (held & resources) != 0; });
  }

  // Takes one of the port's places in flight, if one is free for that long.
  bool board(int side, Cycles time, Cycles cycles) {
    std::vector<std::uint8_t>& counts = in_flight_[side];
    if (std::ssize(counts) < time + cycles) counts.resize(2 * (time + cycles));
    const std::span during = std::span(counts).subspan(time, cycles);
    if (std::ranges::count(during, timing_.in_flight) > 0) return false;
    for (std::uint8_t& count : during) ++count;
    return true;
  }

  Cycles reserve(const RegisterOp& op, const RegisterRate& rate, Cycles time, Cycles interval, Cycles use) {
    const bool is_slow = uses_slow_unit(op.timing);
    const unsigned port = reaches_ub(op.timing) ? ub_port : issue_port;
    // Two results take both of a cycle's register writes, and two registers both of UB's reads.
    const bool takes_both =
        op.timing == RegisterClass::WideLoad || (op.timing == RegisterClass::Shuffle && op.results[1] != 0);
    const Cycles port_cycles = is_slow ? 1 : interval;
    // What can use either port tries first the one that the others cannot use.
    const int only = is_store(op.timing) ? 1 : 0;
    const int preferred = rate.ports == 1 ? only : (is_load(op.timing) ? 0 : 1);
    // One kind alone reaches its documented rate, however long it takes.
    const Cycles flight =
        port == ub_port ? 0 : std::min(use + timing_.completion_cycles - 1, timing_.in_flight * interval);
    for (;; ++time) {
      for (int attempt = 0; attempt < rate.ports; ++attempt) {
        const int side = preferred ^ attempt;
        const unsigned ports = takes_both ? 3 * port : port << side;
        if (!is_free(time, port_cycles, ports) || (is_slow && !is_free(time, interval, slow_unit << side))) continue;
        if (!board(side, time, flight)) continue;
        for (Cycles i = 0; i < interval; ++i)
          held_[time + i] |= (i < port_cycles ? ports : 0) | (is_slow ? slow_unit << side : 0);
        const FunctionBound bound = port == ub_port ? FunctionBound::Ub : FunctionBound::Port;
        blames_[index_of(bound)].add(op, port_cycles * (takes_both ? 2 : 1));
        flight_cycles_ += flight;
        if (is_slow) blames_[index_of(FunctionBound::SlowUnit)].add(op, interval);
        if (rate.ports == 1) single_port_cycles_[port == ub_port ? 1 + only : 0] += port_cycles;
        return time;
      }
    }
  }

  void find_bound() {
    std::array<Cycles, index_of(FunctionBound::Overhead)> cycles{};
    for (const FunctionBound bound : {FunctionBound::Port, FunctionBound::SlowUnit, FunctionBound::Ub}) {
      cycles[index_of(bound)] = blames_[index_of(bound)].total() / 2;
    }
    cycles[index_of(FunctionBound::Port)] = std::max(
        {cycles[index_of(FunctionBound::Port)], single_port_cycles_[0], flight_cycles_ / (2 * timing_.in_flight)});
    cycles[index_of(FunctionBound::Ub)] =
        std::max({cycles[index_of(FunctionBound::Ub)], single_port_cycles_[1], single_port_cycles_[2]});
    const auto* worst = std::ranges::max_element(cycles);
    result_.port_cycles = *worst;
    if (static_cast<double>(*worst) < bounding_share * static_cast<double>(end_.time)) {
      for (int index = end_.after; index >= 0 && steps_[index].ready.after >= 0; index = steps_[index].ready.after) {
        const Limit& ready = steps_[index].ready;
        const int blamed = ready.reason == FunctionBound::Barrier ? ready.barrier
                           : ready.reason == FunctionBound::Chain ? ready.after
                                                                  : index;
        blames_[index_of(ready.reason)].add(ops_[blamed], ready.time - steps_[ready.after].start);
      }
      // Chains are exposed by whatever keeps passes from overlapping.
      FunctionBound bound = FunctionBound::Chain;
      const Cycles chained = blames_[index_of(bound)].total();
      for (const FunctionBound stop : {FunctionBound::Barrier, FunctionBound::SoftwareLoop}) {
        if (blames_[index_of(stop)].total() * 10 > chained) bound = stop;
      }
      cycles[index_of(bound)] = chained + (bound == FunctionBound::Chain ? 0 : blames_[index_of(bound)].total());
      worst = std::ranges::max_element(cycles);
    }
    const Cycles overhead = timing_.head_cycles + timing_.drain_cycles;
    result_.bound_cycles = std::max(*worst, overhead);
    if (*worst <= overhead) return;
    result_.bound = static_cast<FunctionBound>(worst - cycles.begin());
    result_.culprit = static_cast<int>(blames_[index_of(result_.bound)].worst() - ops_.data());
  }

  const std::vector<RegisterOp>& ops_;
  const FunctionTiming& timing_;
  const UbBanks& banks_;
  std::vector<Step> steps_;
  std::vector<ValueState> values_;
  std::vector<std::uint8_t> held_;  // the resources, in each cycle
  std::array<std::vector<std::uint8_t>, 2> in_flight_;

  Limit dispatched_;
  std::int64_t width_used_ = 0;
  Cycles pass_began_ = 0;
  bool has_looped_ = false;
  Earliest waiting_;  // the latest starts, one for each place in the window
  Earliest freed_;
  std::int64_t live_ = 0;
  std::array<Limit, 2> accesses_done_;  // loads, and stores
  std::array<Limit, 2> barriers_;
  Limit last_start_;
  Limit end_;

  std::array<Blame, index_of(FunctionBound::Overhead)> blames_;
  std::array<Cycles, 3> single_port_cycles_{};  // computing, loading, storing
  Cycles flight_cycles_ = 0;
  FunctionSchedule result_;
};

}  // namespace

FunctionSchedule schedule(const isa::VectorProgram& program, const Timing& timing) {
  return Scheduler(program, timing).run();
}

}  // namespace npusim
