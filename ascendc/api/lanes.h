#pragma once

// How npusim's own vector functions are written: register instructions on values whose types are known at run time, so
// that a call's body is compiled once for all types. Kernels never see this header.
//
// The compiler's pass leaves such code alone. Only for_passes is a loop on the chip; any other is one that the chip's
// compiler writes out.

#include <algorithm>
#include <utility>

#include "ascendc/api/library_call.h"
#include "ascendc/api/recording.h"
#include "sim/isa/register_codes.h"
#include "sim/isa/vector_ops.h"

namespace npusim::api::lanes {

using Code = isa::RegisterCode;
using isa::Comparison;
using isa::Rounding;
using library::Tensor;

// Between its making and its end, the instructions below are recorded as one vector function.
class Function {
 public:
  explicit Function(Line line = Line::here());
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;
  ~Function();
};

struct Register {
  RegisterTag tag = 0;
  DType type = DType::Uint8;
  Bytes width = 1;  // of a lane; a narrower element lies at its start

  Register as(DType other) const { return {tag, other, std::max(width, bytes_of(other))}; }
  int64_t lanes() const { return repeat_bytes / width; }
};

struct Predicate {
  RegisterTag tag = 0;  // all lanes, if 0
  Bytes width = 1;
};

// Elements in UB. They need not start at a block, though that is quicker.
struct Place {
  Place(Bytes offset, DType type) : offset(offset), type(type) {}
  Place(const Tensor& tensor) : offset(tensor.bytes.operand().address.offset), type(tensor.type) {}

  Place operator[](int64_t elements) const { return {offset + bytes_of(type, elements), type}; }
  Place as(DType other) const { return {offset, other}; }

  Bytes offset;
  DType type;
};

// A second operand: a register, or a number that takes the first one's type.
struct Term {
  Term() = default;
  Term(Register value) : value(value) {}
  Term(double number) : number(number), is_number(true) {}

  Register value;
  double number = 0;
  bool is_number = false;
};

constexpr int64_t lanes_in(DType type) { return repeat_bytes / bytes_of(type); }

template <class Body>
void for_passes(int64_t passes, Body body) {
  for (int64_t pass = 0; pass < passes; ++pass) {
    npusim_loop_edge = std::max(npusim_loop_edge, pass == 0 ? isa::LoopEdge::NewLoop : isa::LoopEdge::NextPass);
    body(pass);
  }
}

// Calls `body(first, count)` for each `step` of so many elements.
template <class Body>
void for_pieces(int64_t elements, int64_t step, Body body) {
  if (elements > 0 && elements <= step) return body(0, elements);
  for_passes(ceil_div(elements, step),
             [&](int64_t pass) { body(pass * step, std::min(step, elements - pass * step)); });
}

uint64_t bits_of_number(DType type, double number);

// Each of these is made once in a function, however often it is asked for.
Register filled(DType type, uint64_t bits);
Register constant(DType type, double number);
Register lane_numbers(DType type);
Predicate first_lanes(Bytes width, int64_t count);
Predicate chosen_lanes(Bytes width);  // by the mask register

// Lane by lane.
Register apply(Code code, Register a, Term b = {}, Register c = {});
inline Register operator+(Register a, Term b) { return apply(Code::Add, a, b); }
inline Register operator-(Register a, Term b) { return b.is_number ? a + -b.number : apply(Code::Sub, a, b); }
inline Register operator*(Register a, Term b) { return apply(Code::Mul, a, b); }
inline Register operator/(Register a, Term b) { return apply(Code::Div, a, b); }
inline Register operator&(Register a, Term b) { return apply(Code::And, a, b); }
inline Register operator|(Register a, Term b) { return apply(Code::Or, a, b); }
inline Register operator^(Register a, Term b) { return apply(Code::Xor, a, b); }
inline Register operator<<(Register a, Term b) { return apply(Code::ShiftLeft, a, b); }
inline Register operator>>(Register a, Term b) { return apply(Code::ShiftRight, a, b); }
// The low words of the products, and the high.
std::pair<Register, Register> multiply_wide(Register a, Register b);
Register round_to_whole(Register a, Rounding rounding);
// By way of other types, if no instruction does it. The lanes must be wide enough for all of them.
Register convert(Register a, DType to, Rounding rounding = Rounding::NearestEven);

Predicate compare(Register a, Comparison comparison, Term b);
Predicate combine(Code logic, Predicate a, Predicate b = {});
Register select(Predicate where, Register a, Register otherwise);

// Across lanes. `code` is Sum, Largest or Smallest, and the results of the groups lie side by side.
Register reduce(Code code, Register a, Predicate among = {}, Bytes group = repeat_bytes);
Register spread_first(Register a);
Register permute(Register a, Register indices);
// `code` is Interleave or Deinterleave.
std::pair<Register, Register> shuffle(Code code, Register a, Register b);
// The first lanes, `width` bytes apart.
Register respace(Register a, Bytes width);

Register load(Place from, Bytes width);
inline Register load(Place from) { return load(from, bytes_of(from.type)); }
inline Register load_as(DType type, Place from) {
  return convert(load(from, std::max(bytes_of(type), bytes_of(from.type))), type);
}
// One element, in every lane.
Register load_one(Place from);
inline Register load_one_as(DType type, Place from) {
  const Register given = load_one(from);
  return convert({given.tag, given.type, bytes_of(type)}, type);
}
Register load_blocks(Place from, int64_t block_stride, Predicate mask);
// The lanes are as wide as the indices, which count elements.
Register gather(Place from, Register indices, Predicate mask);
// From a bit for each lane.
Predicate load_bits(Bytes offset, Bytes width);

// These convert to the place's type.
void store(Place to, Register a, int64_t count, Rounding rounding = Rounding::NearestEven);
void store_blocks(Place to, Register a, int64_t block_stride, Predicate mask);
void store_bits(Bytes offset, Predicate bits);
void scatter(Place to, Register a, Register indices, Predicate mask);
// Later loads see what earlier stores wrote.
void await_stores();

}  // namespace npusim::api::lanes
