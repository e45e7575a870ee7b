#include "sim/units/vector_function/memory_calls.h"

#include <bit>
#include <utility>

#include "sim/isa/vector_lanes.h"

namespace npusim {
namespace {

using isa::Value;
using isa::VectorCode;
using isa::VectorOp;

std::vector<RegisterClass> work_of(const VectorOp& call) {
  using enum VectorCode;
  using Class = RegisterClass;
  const bool is_float = is_floating(call.src_type);
  const Class add = is_float ? Class::Add : Class::Integer;
  const Class mul = is_float ? Class::Mul : Class::Integer;
  const Class cast = is_float && is_floating(call.dst_type) ? Class::Cast : Class::SlowCast;
  switch (call.code) {
    case Add:
    case Sub:
    case Adds:
      return {add};
    case Mul:
    case Muls:
    case LeakyRelu:
      return {mul};
    case AddRelu:
    case SubRelu:
      return {add, Class::Logic};
    case AddReluCast:
    case SubReluCast:
      return {add, Class::Logic, cast};
    case MulCast:
      return {mul, cast};
    case MulAddRelu:
      return {Class::MulAdd, Class::Logic};
    case MulAddDst:
    case FusedMulAdd:
    case Axpy:
      return {Class::MulAdd};
    case Div:
    case Sqrt:
    case Reciprocal:
      return {Class::Div};
    case Rsqrt:
      return {Class::Div, Class::Div};
    case Exp:
      return {Class::Exp};
    case Ln:
      return {Class::Ln};
    case Abs:
      return {is_float ? Class::Logic : Class::Integer};
    case Cast:
      return {cast};
    case CastDequant:
      return {Class::SlowCast, Class::Mul, Class::Add, Class::SlowCast};
    case Compare:
    case CompareScalar:
    case CompareToMask:
      return {Class::Compare};
    case WholeSum:
      return {Class::Sum};
    case WholeMax:
    case WholeMin:
      return {Class::Extreme};
    case BlockSum:
    case BlockMax:
    case BlockMin:
    case PairSum:
      return {Class::BlockReduce};
    case Gather:
    case Gatherb:
      return {Class::IrregularLoad};
    case GatherMask:
      return {Class::Squeeze};
    case Copy:
    case Duplicate:
    case Brcb:
    case SetCmpMask:
    case GetCmpMask:
      return {};
    default:
      return {Class::Logic};
  }
}

class Writer {
 public:
  explicit Writer(const VectorOp& call) : call_(call), work_(work_of(call)) {}

  isa::VectorProgram write() {
    const Value fixed_mask = add(RegisterClass::Mask);
    const Value fixed = call_.code == VectorCode::Duplicate ? add(RegisterClass::Duplicate) : 0;
    for (std::int64_t repeat = 0; repeat < isa::repeats_of(call_); ++repeat) {
      edge_ = repeat == 0 ? isa::LoopEdge::NewLoop : isa::LoopEdge::NextPass;
      write_pass(call_.mask.is_counter ? add(RegisterClass::Mask) : fixed_mask, fixed);
    }
    return std::move(program_);
  }

 private:
  Value add(RegisterClass kind, std::array<Value, 4> sources = {}, std::uint32_t block_stride = 1) {
    program_.ops.push_back({.timing = kind,
                            .type = call_.dst_type,
                            .source_type = call_.src_type,
                            .edge = std::exchange(edge_, isa::LoopEdge::None),
                            .results = {is_store(kind) ? 0 : ++program_.values},
                            .sources = sources,
                            .bytes = repeat_bytes,
                            .block_stride = static_cast<std::uint16_t>(block_stride)});
    return program_.values;
  }

  // The repeat form has block strides, so it moves blocks even if they are 1.
  bool moves_blocks() const {
    return !call_.mask.is_counter && !isa::takes_no_mask(call_.code) && call_.code != VectorCode::Gather;
  }

  Value load(const isa::VectorOperand& operand) {
    return add(moves_blocks() ? RegisterClass::IrregularLoad : RegisterClass::Load, {}, operand.block_stride);
  }

  void write_pass(Value mask, Value fixed) {
    const VectorCode code = call_.code;
    std::array<Value, 4> operands = {fixed, 0, 0, mask};
    if (isa::reads_src0(code)) operands[0] = load(call_.src0);
    if (isa::reads_src1(code) && code != VectorCode::Gather && code != VectorCode::Gatherb)
      operands[1] = load(call_.src1);
    if (isa::reads_dst(code)) operands[2] = load(call_.dst);
    if (isa::is_selection(code)) operands[2] = add(RegisterClass::Load);
    for (const RegisterClass kind : work_) operands = {add(kind, operands), 0, 0, mask};
    const bool is_packed = isa::is_reduction(code) || isa::is_comparison(code) || code == VectorCode::GatherMask;
    const bool is_irregular = moves_blocks() && !is_packed;
    add(is_irregular ? RegisterClass::IrregularStore : RegisterClass::Store, operands,
        is_irregular ? call_.dst.block_stride : 1);
  }

  const VectorOp& call_;
  const std::vector<RegisterClass> work_;
  isa::VectorProgram program_;
  isa::LoopEdge edge_ = isa::LoopEdge::None;
};

}  // namespace

bool is_register_code(const VectorOp& call) {
  return call.code != VectorCode::Sort32 && call.code != VectorCode::Transpose;
}

isa::VectorProgram program_of(const VectorOp& call) { return Writer(call).write(); }

std::uint64_t shape_of(const VectorOp& call) {
  std::uint64_t shape = 0;
  for (const std::uint64_t field :
       std::initializer_list<std::uint64_t>{index_of(call.code), index_of(call.dst_type), index_of(call.src_type),
                                            call.mask.is_counter, static_cast<std::uint64_t>(isa::repeats_of(call)),
                                            call.dst.block_stride, call.src0.block_stride, call.src1.block_stride}) {
    shape = (std::rotl(shape, 23) ^ field) * 0x9E3779B97F4A7C15 + 1;
  }
  return shape;
}

}  // namespace npusim
