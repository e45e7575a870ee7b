#include "sim/units/vector_function/memory_calls.h"

#include <bit>
#include <utility>

#include "sim/isa/register_table.h"
#include "sim/isa/vector_lanes.h"

namespace npusim {
namespace {

using isa::Value;
using isa::VectorCode;
using isa::VectorOp;

using Code = isa::RegisterCode;

// Between the loads and the store, each on the result of the one before.
// NOLINTNEXTLINE(readability-function-size): a table, in which the compiler finds a missing row
std::vector<Code> work_of(VectorCode code) {
  using enum VectorCode;
  switch (code) {
    case Add:
    case Sub:
    case Adds:
      return {Code::Add};
    case Mul:
    case Muls:
      return {Code::Mul};
    case LeakyRelu:
      return {Code::Prelu};
    case Max:
    case Min:
    case Maxs:
    case Mins:
    case Relu:
      return {Code::Max};
    case And:
    case Or:
    case Not:
    case Select:
    case SelectScalar:
      return {Code::Select};
    case ShiftLeft:
    case ShiftRight:
      return {Code::ShiftLeft};
    case AddRelu:
    case SubRelu:
      return {Code::Add, Code::Max};
    case AddReluCast:
    case SubReluCast:
      return {Code::Add, Code::Max, Code::Cast};
    case MulCast:
      return {Code::Mul, Code::Cast};
    case MulAddRelu:
      return {Code::MulAdd, Code::Max};
    case MulAddDst:
    case FusedMulAdd:
    case Axpy:
      return {Code::MulAdd};
    case Div:
    case Reciprocal:
      return {Code::Div};
    case Sqrt:
      return {Code::Sqrt};
    case Rsqrt:
      return {Code::Sqrt, Code::Div};
    case Exp:
      return {Code::Exp};
    case Ln:
      return {Code::Ln};
    case Abs:
      return {Code::Abs};
    case Cast:
      return {Code::Cast};
    case CastDequant:
      return {Code::Cast, Code::Mul, Code::Add, Code::Cast};
    case Compare:
    case CompareScalar:
    case CompareToMask:
      return {Code::Compare};
    case WholeSum:
    case BlockSum:
    case PairSum:
      return {Code::Sum};
    case WholeMax:
    case WholeMin:
    case BlockMax:
    case BlockMin:
      return {Code::Largest};
    case Gather:  // its offsets count bytes, and the instruction's count elements
      return {Code::ShiftRight, Code::Gather};
    case Gatherb:
      return {Code::GatherBlocks};
    case GatherMask:
      return {Code::Squeeze};
    case Copy:
    case Duplicate:
    case Brcb:
    case SetCmpMask:
    case GetCmpMask:
    case Sort32:
    case Transpose:
      break;
  }
  return {};
}

// The form with repeats has block strides, so it moves blocks even if they are 1. Reductions have only that form.
bool moves_blocks(const VectorOp& call) {
  if (isa::takes_no_mask(call.code) || call.code == VectorCode::Gather) return false;
  return !call.mask.is_counter || !call.sets_mask || isa::is_reduction(call.code) || call.dst.block_stride != 1 ||
         call.src0.block_stride != 1 || call.src1.block_stride != 1;
}

// A register holds two repeats of single bytes.
std::int64_t passes_of(const VectorOp& call) {
  const Bytes repeat = bytes_of(call.src_type, isa::lanes_per_repeat(call));
  return ceil_div(isa::repeats_of(call), call.dst_type == call.src_type && repeat < repeat_bytes ? 2 : 1);
}

class Writer {
 public:
  explicit Writer(const VectorOp& call) : call_(call), work_(work_of(call.code)) {}

  isa::VectorProgram write() {
    const Value fixed_mask = add(RegisterClass::Mask);
    const Value fixed = call_.code == VectorCode::Duplicate ? add(RegisterClass::Duplicate) : 0;
    for (std::int64_t pass = 0; pass < passes_of(call_); ++pass) {
      edge_ = pass == 0 ? isa::LoopEdge::NewLoop : isa::LoopEdge::NextPass;
      write_pass(call_.mask.is_counter ? add(RegisterClass::Mask) : fixed_mask, fixed);
    }
    return std::move(program_);
  }

 private:
  using Sources = std::array<Value, 4>;

  Value add(RegisterClass kind, Sources sources = {}, std::uint32_t block_stride = 1, std::uint8_t steps = 1) {
    program_.ops.push_back({.timing = kind,
                            .type = call_.dst_type,
                            .source_type = call_.src_type,
                            .steps = steps,
                            .edge = std::exchange(edge_, isa::LoopEdge::None),
                            .results = {is_store(kind) ? 0 : ++program_.values},
                            .sources = sources,
                            .bytes = repeat_bytes,
                            .block_stride = static_cast<std::uint16_t>(block_stride)});
    return program_.values;
  }

  Value load(const isa::VectorOperand& operand) {
    return add(moves_blocks(call_) ? RegisterClass::IrregularLoad : RegisterClass::Load, {}, operand.block_stride);
  }

  RegisterClass class_of(Code code) const {
    if (code == Code::Cast && is_floating(call_.src_type) && is_floating(call_.dst_type)) return RegisterClass::Cast;
    if (isa::is_reduction(call_.code) && call_.code >= VectorCode::BlockSum) return RegisterClass::BlockReduce;
    return is_floating(call_.src_type) ? isa::info_of(code).on_floats : isa::info_of(code).on_integers;
  }

  // 64-bit lanes go two registers at a time.
  Value compute(Code code, const Sources& sources) {
    const int steps = bits_of(call_.src_type) == 64 ? std::max(isa::info_of(code).steps_64bit / 2, 1) : 1;
    const Value result = add(class_of(code), sources, 1, steps);
    const std::uint8_t more = isa::extra_steps(code, call_.src_type, call_.mode == 1, false);
    return more == 0 ? result : add(RegisterClass::Logic, {result}, 1, more);
  }

  void write_pass(Value mask, Value fixed) {
    const VectorCode code = call_.code;
    Sources operands = {fixed, 0, 0, mask};
    if (isa::reads_src0(code)) operands[0] = load(call_.src0);
    if (isa::reads_src1(code)) operands[1] = load(call_.src1);
    if (isa::reads_dst(code)) operands[2] = load(call_.dst);
    if (isa::is_selection(code)) operands[2] = add(RegisterClass::Load);
    for (const Code step : work_) operands = {compute(step, operands), 0, 0, mask};
    const bool is_packed = isa::is_reduction(code) || isa::is_comparison(code) || code == VectorCode::GatherMask;
    const bool is_irregular = (moves_blocks(call_) || code == VectorCode::Brcb) && !is_packed;
    // Only plain loads and stores change the lanes' width on the way.
    if (is_irregular && bits_of(call_.src_type) != bits_of(call_.dst_type))
      operands[0] = add(RegisterClass::Shuffle, operands);
    add(is_irregular ? RegisterClass::IrregularStore : RegisterClass::Store, operands,
        is_irregular ? call_.dst.block_stride : 1);
  }

  const VectorOp& call_;
  const std::vector<Code> work_;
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
  for (const std::uint64_t field : std::initializer_list<std::uint64_t>{
           index_of(call.code), index_of(call.dst_type), index_of(call.src_type), call.mask.is_counter,
           moves_blocks(call), call.mode, static_cast<std::uint64_t>(isa::repeats_of(call)), call.dst.block_stride,
           call.src0.block_stride, call.src1.block_stride}) {
    shape = (std::rotl(shape, 23) ^ field) * 0x9E3779B97F4A7C15 + 1;
  }
  return shape;
}

}  // namespace npusim
