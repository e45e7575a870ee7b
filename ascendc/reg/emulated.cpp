// Calls on pairs of registers and on complex numbers, which the chip has no instructions for.

#include "ascendc/reg/writer.h"

namespace npusim::api::reg {
namespace {

// The result of each half's reduction is in its first lane.
Results combine_halves(Writer& writer, const Call& call, Results halves) {
  const Code code = call.code == Code::Sum ? Code::Add : call.code == Code::Largest ? Code::Max : Code::Min;
  const Value first = writer.run({.code = Code::MakeMask, .type = call.type, .mode = 1}, {}, 1)[0];
  return {writer.run({code, call.type}, {halves[0], halves[1], 0, first}, 0, true)[0], 0};
}

struct Parts {
  Value real = 0;
  Value imaginary = 0;
};

class ComplexWriter {
 public:
  ComplexWriter(Writer& writer, DType type, bool is_pair, RegisterTag mask)
      : writer_(writer), type_(type), is_pair_(is_pair), mask_(writer.use(mask)) {
    if (!is_pair) mask_ = writer.rename(Code::Deinterleave, type, {mask_}).results[0];
  }

  Parts parts_of(Tags tags) {
    if (is_pair_) return {writer_.use(tags.first), writer_.use(tags.second)};
    const Results both = writer_.add(Code::Deinterleave, type_, {writer_.use(tags.first)}, 2).results;
    return {both[0], both[1]};
  }

  Parts parts_of(uint64_t scalar) {
    const auto filled = [&](uint64_t bits) { return writer_.run({Code::Duplicate, type_}, {}, bits)[0]; };
    return {filled(scalar), filled(scalar >> bits_of(type_))};
  }

  Tags tags_of(Parts parts) {
    if (is_pair_) return {writer_.tag_of(parts.real), writer_.tag_of(parts.imaginary)};
    return {writer_.tag_of(writer_.add(Code::Interleave, type_, {parts.real, parts.imaginary}, 2).results[0])};
  }

  Parts compute(Code code, Parts a, Parts b) {
    if (code == Code::Mul) return product(a, b);
    if (code != Code::Div) return {run(code, a.real, b.real), run(code, a.imaginary, b.imaginary)};
    // Scaled, the divisor's square neither overflows nor vanishes.
    const Value scale = scale_of(b);
    const Parts unit = divided(b, scale);
    const Parts top = product(divided(a, scale), {unit.real, run(Code::Neg, unit.imaginary)});
    return divided(top, square_of(unit));
  }

  Value modulus(Parts a) { return run(Code::Sqrt, square_of(a)); }

  Parts merged(Parts fresh, Parts old) {
    return {run(Code::Select, fresh.real, old.real), run(Code::Select, fresh.imaginary, old.imaginary)};
  }

 private:
  Value run(Code code, Value a, Value b = 0) { return writer_.run({code, type_}, {a, b, 0, mask_}, 0)[0]; }
  Value sum_of_products(Code code, Sources factors) {
    const Value first = run(Code::Mul, factors[0], factors[1]);
    return run(code, first, run(Code::Mul, factors[2], factors[3]));
  }
  Parts product(Parts a, Parts b) {
    return {sum_of_products(Code::Sub, {a.real, b.real, a.imaginary, b.imaginary}),
            sum_of_products(Code::Add, {a.real, b.imaginary, a.imaginary, b.real})};
  }
  Value square_of(Parts a) { return sum_of_products(Code::Add, {a.real, a.real, a.imaginary, a.imaginary}); }
  Parts divided(Parts a, Value by) { return {run(Code::Div, a.real, by), run(Code::Div, a.imaginary, by)}; }
  Value scale_of(Parts a) {
    const Value real = run(Code::Abs, a.real);
    return run(Code::Max, real, run(Code::Abs, a.imaginary));
  }

  Writer& writer_;
  const DType type_;
  const bool is_pair_;
  Value mask_;
};

}  // namespace

Tags compute_pairs(Writer& writer, Call call, const std::array<Tags, 4>& sources, uint64_t scalar) {
  if (call.code == Code::Pack) return {sources[0].first};
  const DType word = isa::unsigned_type(std::max(bytes_of(call.type), bytes_of(call.source_type)) / 2);
  std::array<Results, 4> split{};
  for (std::size_t i = 0; i < sources.size(); ++i) split[i] = writer.halves(sources[i], word);
  if (call.code == Code::Unpack) split[0].fill(writer.use(sources[0].first));
  if (call.code == Code::Broadcast) split[0][1] = split[0][0];
  Results halves{};
  for (const uint8_t half : {0, 1}) {
    if (call.code == Code::Unpack) call.mode = half;
    const bool is_later = call.code == Code::Arange && half != call.mode;
    halves[half] = writer.run(call, {split[0][half], split[1][half], split[2][half], split[3][half]},
                              scalar + (is_later ? repeat_bytes / bytes_of(call.type) : 0), true)[0];
  }
  const bool reduces = call.code >= Code::Sum && call.code <= Code::Smallest;
  return writer.words(reduces ? combine_halves(writer, call, halves) : halves, word);
}

Tags compute_complex(Writer& writer, Call call, const std::array<Tags, 4>& sources, uint64_t scalar) {
  writer.state_estimate();
  ComplexWriter complex(writer, call.type, sources[0].second != absent, sources[isa::mask_source].first);
  const Parts a = complex.parts_of(sources[0]);
  if (call.code == Code::Abs) return {writer.tag_of(complex.modulus(a))};
  const Parts b = sources[1].first == absent ? complex.parts_of(scalar) : complex.parts_of(sources[1]);
  const Parts result = complex.compute(call.code, a, b);
  return complex.tags_of(call.merges ? complex.merged(result, complex.parts_of(sources[2])) : result);
}

}  // namespace npusim::api::reg
