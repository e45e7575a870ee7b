#pragma once

// Writes the instructions of one register call. Kernels never see this header.

#include "ascendc/api/core_state.h"
#include "ascendc/reg/recorders.h"
#include "sim/isa/register_table.h"

namespace npusim::api::reg {

using isa::Value;
using Sources = std::array<Value, 4>;
using Results = std::array<Value, 2>;

class Writer {
 public:
  explicit Writer(Line line) : core_(state()), function_(core_.function), line_(line) {}

  CoreState& core() const { return core_; }

  // The same call is then recorded anew each time, so that it is reported each time.
  template <class... Args>
  [[gnu::cold]] void report(FaultKind kind, fmt::format_string<Args...> format, Args&&... args) {
    function_.key.clear();
    if (!core_.skips(CoreKind::Vector)) core_.report(kind, line_, format, std::forward<Args>(args)...);
  }

  [[gnu::always_inline]] Value use(RegisterTag tag) {
    if (tag == absent) return 0;
    const Value value = function_.value_of(tag);
    return value != 0 ? value : rename(Code::Unwritten, DType::Uint8, {}).results[0];
  }
  RegisterTag tag_of(Value value) const { return value + function_.first_tag; }

  // It is to be filled in before the next is added.
  [[gnu::always_inline]] isa::RegisterOp& add(Code code, DType type, const Sources& sources, int results = 1) {
    isa::RegisterOp& op = function_.add(line_);
    const isa::RegisterInfo& info = isa::info_of(code);
    op.code = code;
    op.timing = is_floating(type) ? info.on_floats : info.on_integers;
    op.type = op.source_type = type;
    op.sources = sources;
    RegisterTag tag = 0;
    for (int i = 0; i < results; ++i) op.results[i] = function_.write(tag);
    return op;
  }

  // One that the chip does not run, and that takes no time: it only puts values into the form that another needs.
  isa::RegisterOp& rename(Code code, DType type, const Sources& sources, int results = 1) {
    return make_free(add(code, type, sources, results));
  }
  static isa::RegisterOp& make_free(isa::RegisterOp& op) {
    op.steps = 0;
    npusim_loop_edge = std::exchange(op.edge, isa::LoopEdge::None);
    return op;
  }

  // A pair has the low words in one register and the high words in the other. Its lanes are computed whole, half of
  // them at a time. A single register or a mask that goes with a pair has a word for each lane.
  Results halves(Tags words, DType word) {
    if (words.first == absent) return {};
    const Value low = use(words.first);
    return rename(Code::Interleave, word, {low, words.second == absent ? low : use(words.second)}, 2).results;
  }
  Tags words(Results halves, DType word) {
    const Results both = rename(Code::Deinterleave, word, {halves[0], halves[1]}, 2).results;
    return {tag_of(both[0]), tag_of(both[1])};
  }

  void state_estimate() const;

  // Of any call on single registers of real numbers.
  Results run(Call call, Sources sources, uint64_t scalar, bool is_half_of_pair = false);

 private:
  CoreState& core_;
  Recording& function_;
  const Line line_;
};

Tags compute_pairs(Writer& writer, Call call, const std::array<Tags, 4>& sources, uint64_t scalar);
Tags compute_complex(Writer& writer, Call call, const std::array<Tags, 4>& sources, uint64_t scalar);

}  // namespace npusim::api::reg
