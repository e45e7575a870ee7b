// The formulas as Ascend 950 runs them: one loop, in which each step is an instruction and each temporary a register.

#include "ascendc/lib/in_registers/elementwise.h"

#include <array>

#include "ascendc/api/lanes.h"
#include "ascendc/api/vector_lanewise.h"
#include "ascendc/lib/formulas/table.h"

namespace npusim::api::library {
namespace {

using namespace lanes;

template <class T>
struct Variable {
  RegisterTag* tag;

  template <class U>
  Variable<U> ReinterpretCast() const {
    return {tag};
  }
  Variable operator[](int64_t index) const { return {tag + index}; }
  Register get() const { return {*tag, dtype_of<T>(), sizeof(T)}; }
  void set(Register value) const { *tag = value.tag; }
};

struct Instructions {
  template <class T>
  using Operand = Variable<T>;

  static Term term(double number) { return number; }
  template <class T>
  static Term term(Variable<T> variable) {
    return variable.get();
  }

#define NPUSIM_STEP(name, Name) \
  static void name(auto dst, auto a, auto... b) { dst.set(apply(Code::Name, a.get(), term(b)...)); }
  NPUSIM_STEP(add, Add)
  NPUSIM_STEP(sub, Sub)
  NPUSIM_STEP(mul, Mul)
  NPUSIM_STEP(div, Div)
  NPUSIM_STEP(adds, Add)
  NPUSIM_STEP(muls, Mul)
  NPUSIM_STEP(maxs, Max)
  NPUSIM_STEP(mins, Min)
  NPUSIM_STEP(shift_left, ShiftLeft)
  NPUSIM_STEP(shift_right, ShiftRight)
  NPUSIM_STEP(abs, Abs)
  NPUSIM_STEP(exp, Exp)
  NPUSIM_STEP(ln, Ln)
  NPUSIM_STEP(sqrt, Sqrt)
  NPUSIM_STEP(relu, Relu)
#undef NPUSIM_STEP

  static void axpy(auto dst, auto a, double factor) { dst.set(apply(Code::MulAdd, a.get(), factor, dst.get())); }
  template <class T>
  static void fill(Variable<T> dst, double number) {
    dst.set(constant(dtype_of<T>(), number));
  }
  template <class To, class From>
  static void cast(Variable<To> dst, Variable<From> src, AscendC::RoundMode mode = AscendC::RoundMode::CAST_RINT) {
    const auto rounding = static_cast<Rounding>(mode);
    dst.set(std::is_same_v<To, From> ? round_to_whole(src.get(), rounding)
                                     : convert(src.get(), dtype_of<To>(), rounding));
  }
};

// Exact. Each pass takes 23 bits off the quotient, by a multiple of the divisor that leaves the rest representable.
Register remainder_by_passes(Register x, Register y, int64_t passes) {
  constexpr int fraction_bits = 23;
  const auto exponent_of = [](Register value) { return value.as(DType::Int32) >> fraction_bits; };
  const Register divisor = apply(Code::Abs, y);
  const Register lowest = exponent_of(divisor) + fraction_bits;
  Register rest = apply(Code::Abs, x);
  for_passes(passes, [&](int64_t /*pass*/) {
    const Register raise = apply(Code::Max, exponent_of(rest) - lowest, 0) << fraction_bits;
    const Register multiple = (divisor.as(DType::Int32) + raise).as(DType::Fp32);
    const Register times = round_to_whole(rest / multiple, Rounding::Floor);
    const Register left = apply(Code::MulAdd, apply(Code::Neg, times), multiple, rest);
    rest = select(compare(rest, Comparison::Less, divisor), rest,
                  select(compare(left, Comparison::Less, 0), left + multiple, left));
  });
  return (rest.as(DType::Uint32) | (x.as(DType::Uint32) & 0x80000000)).as(DType::Fp32);
}

template <class Compute>
void map_inputs(const Elementwise& call, DType type, Compute compute) {
  const bool has_y = call.y.tensor.is_given || call.function == scratch::Function::Power;
  const lanes::Function function;
  for_pieces(call.count, lanes_in(type), [&](int64_t first, int64_t count) {
    const auto value_of = [&](const Input& input) {
      return input.tensor.is_given ? load_as(type, Place(input.tensor)[first]) : constant(type, input.number);
    };
    const Register x = value_of(call.x);
    store(Place(call.dst)[first], compute(x, has_y ? value_of(call.y) : x), count);
  });
}

template <class T>
using Steps = void (*)(const formulas::Piece<T, Instructions>&);

template <class T>
Register evaluate(Steps<T> formula, const Elementwise& call, Register x, Register y) {
  std::array<RegisterTag, 8> tags = {0, x.tag, y.tag};
  const Variable<T> out{tags.data()};
  formula({{}, out, out[1], out[2], out[3], 1, call});
  return out.get();
}

template <class T>
void map_formula(const Elementwise& call, Steps<T> formula) {
  map_inputs(call, dtype_of<T>(), [&](Register x, Register y) { return evaluate<T>(formula, call, x, y); });
}

void map_integers(const Elementwise& call, const char* name) {
  using enum scratch::Function;
  const auto source = [&](const Input& input) {
    return LaneSource{input.tensor, false, bits_of_number(call.dst.type, input.number), !input.tensor.is_given};
  };
  const Lanewise function =
      call.function == Xor ? Lanewise::Xor : (call.function == Sign ? Lanewise::Sign : Lanewise::IntegerPower);
  lanewise({name, function, call.dst, call.dst.type, source(call.x), source(call.y)}, Lanes::first(call.count));
}

}  // namespace

void elementwise_in_registers(const Elementwise& call, const char* name, InPlace in_place) {
  Call checked(name);
  checked.within("the count", call.count, 0).reads("the source", call.x.tensor, call.count);
  if (call.function != scratch::Function::Axpy) checked.reads("the second source", call.y.tensor, call.count);
  // Nothing is written before its own sources have been read.
  const bool widens = call.x.tensor.is_given && call.x.tensor.width() < call.dst.width();
  checked.writes("the destination", call.dst, call.count, widens ? InPlace::Breaks : std::min(in_place, InPlace::Works))
      .aligned("the destination", call.dst)
      .aligned("the source", call.x.tensor)
      .aligned("the second source", call.y.tensor);
  if (!checked) return;
  if (!is_floating(call.dst.type)) return map_integers(call, name);
  if (call.function == scratch::Function::Fmod && call.is_precise) {
    const auto passes = static_cast<int64_t>(call.parameter);
    return map_inputs(call, DType::Fp32, [&](Register x, Register y) { return remainder_by_passes(x, y, passes); });
  }
  const auto formula = formulas::formula_of<Instructions>(call);
  if (call.dst.type == DType::Fp16 && formula.in_half != nullptr) return map_formula<half>(call, formula.in_half);
  map_formula<float>(call, formula.in_float);
}

void sines_and_cosines(const Tensor& sines, const Tensor& cosines, const Tensor& src, int64_t count) {
  Call checked("SinCos");
  checked.within("the count", count, 0)
      .reads("the source", src, count)
      .writes("the tensor of sines", sines, count, InPlace::Works)
      .writes("the tensor of cosines", cosines, count, InPlace::Works);
  for (const Tensor& tensor : {sines, cosines, src}) checked.aligned("an operand", tensor);
  if (!checked) return;
  const lanes::Function function;
  for_pieces(count, lanes_in(DType::Fp32), [&](int64_t first, int64_t some) {
    const Register x = load_as(DType::Fp32, Place(src)[first]);
    store(Place(sines)[first], evaluate<float>(formulas::sine<false>, {}, x, x), some);
    store(Place(cosines)[first], evaluate<float>(formulas::sine<true>, {}, x, x), some);
  });
}

}  // namespace npusim::api::library
