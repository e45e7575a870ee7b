#include "sim/isa/register_table.h"

#include <algorithm>
#include <array>

namespace npusim::isa {
namespace {

using enum DType;
using Code = RegisterCode;
using Class = RegisterClass;

constexpr TypeSet reals = {Fp16, Fp32};
constexpr TypeSet floats = {Fp16, Bf16, Fp32};
constexpr TypeSet words = {Int32, Uint32};
constexpr TypeSet integers = {Int8, Uint8, Int16, Uint16, Int32, Uint32, Int64, Uint64};
constexpr TypeSet bits = {Bool, Int8, Uint8, Int16, Uint16, Int32, Uint32, Int64, Uint64};
constexpr TypeSet numbers = {Fp16, Bf16, Fp32, Int8, Uint8, Int16, Uint16, Int32, Uint32, Int64, Uint64};
constexpr TypeSet factors = {Fp16, Bf16, Fp32, Int16, Uint16, Int32, Uint32, Int64, Uint64};
constexpr TypeSet reducible = {Fp16, Fp32, Int16, Uint16, Int32, Uint32, Int64, Uint64};
constexpr TypeSet with_sign = {Fp16, Fp32, Int8, Int16, Int32, Int64};
constexpr TypeSet any = {Fp16,  Bf16,   Fp32, Bool,    Int8,    Uint8,   Int16,    Uint16,  Int32,  Uint32,
                         Int64, Uint64, Int4, Fp8E4m3, Fp8E5m2, Fp8E8m0, HiFloat8, Fp4E2m1, Fp4E1m2};

constexpr RegisterInfo row(Code code, std::string_view name, Class timing, TypeSet types = any,
                           std::uint8_t steps_64bit = 0) {
  return {code, name, timing, timing, types, steps_64bit};
}

constexpr std::array table = {
    RegisterInfo{Code::Add, "Add", Class::Add, Class::Integer, numbers, 2},
    RegisterInfo{Code::Sub, "Sub", Class::Add, Class::Integer, numbers, 2},
    RegisterInfo{Code::Mul, "Mul", Class::Mul, Class::Integer, factors, 4},
    RegisterInfo{Code::Div, "Div", Class::Div, Class::Integer, reducible, 120},
    row(Code::Max, "Max", Class::Logic, numbers, 6),
    row(Code::Min, "Min", Class::Logic, numbers, 6),
    RegisterInfo{Code::Abs, "Abs", Class::Logic, Class::Integer, with_sign, 6},
    RegisterInfo{Code::Neg, "Neg", Class::Logic, Class::Integer, with_sign, 4},
    row(Code::Relu, "Relu", Class::Logic, {Fp16, Fp32, Int32, Int64}, 6),
    row(Code::Prelu, "Prelu", Class::Mul, reals),
    RegisterInfo{Code::AbsSub, "AbsSub", Class::Add, Class::Integer, {Fp16, Fp32, Int64}, 8},
    RegisterInfo{Code::MulAdd, "a multiply-add", Class::MulAdd, Class::Integer, factors, 6},
    row(Code::Exp, "Exp", Class::Exp, reals),
    row(Code::ExpSub, "ExpSub", Class::Exp, reals),
    row(Code::Ln, "Ln", Class::Ln, reals),
    row(Code::Log2, "Log2", Class::Ln, reals),
    row(Code::Log10, "Log10", Class::Ln, reals),
    row(Code::Sqrt, "Sqrt", Class::Div, reals),
    row(Code::Truncate, "Truncate", Class::SlowCast, floats),
    row(Code::ShiftLeft, "ShiftLeft", Class::Logic, integers, 6),
    row(Code::ShiftRight, "ShiftRight", Class::Logic, integers, 6),
    row(Code::Compare, "Compare", Class::Compare, numbers, 4),
    row(Code::AddCarry, "Add with a carry", Class::Integer, words),
    row(Code::SubCarry, "Sub with a carry", Class::Integer, words),
    row(Code::MulWide, "Mull", Class::Integer, words),
    row(Code::And, "And", Class::Logic, bits, 2),
    row(Code::Or, "Or", Class::Logic, bits, 2),
    row(Code::Xor, "Xor", Class::Logic, bits, 2),
    row(Code::Not, "Not", Class::Logic, numbers, 2),
    row(Code::Cast, "Cast", Class::SlowCast),

    row(Code::Unwritten, "", Class::Logic),
    row(Code::Duplicate, "Duplicate", Class::Duplicate, any, 2),
    row(Code::Arange, "Arange", Class::Integer, with_sign, 4),
    row(Code::MakeMask, "CreateMask", Class::Mask),

    row(Code::Sum, "a sum", Class::Sum, reducible, 4),
    row(Code::Largest, "a maximum", Class::Extreme, reducible, 4),
    row(Code::Smallest, "a minimum", Class::Extreme, reducible, 4),
    row(Code::Histogram, "Histograms", Class::Histogram, {Uint8}),
    row(Code::CountBefore, "Unsqueeze", Class::Permute, integers),

    row(Code::Select, "Select", Class::Logic, any, 2),
    row(Code::Broadcast, "Duplicate", Class::MaskedDuplicate, any, 2),
    row(Code::Interleave, "Interleave", Class::Shuffle),
    row(Code::Deinterleave, "DeInterleave", Class::Shuffle),
    row(Code::Pack, "Pack", Class::Shuffle, {Int16, Uint16, Int32, Uint32, Int64, Uint64}),
    row(Code::Unpack, "UnPack", Class::Shuffle, {Int8, Uint8, Int16, Uint16, Int32, Uint32}),
    row(Code::Squeeze, "Squeeze", Class::Squeeze, {Fp16, Fp32, Int8, Uint8, Int16, Uint16, Int32, Uint32}),
    row(Code::Permute, "Gather", Class::Permute),
    row(Code::BitsToMask, "MaskGenWithRegTensor", Class::Mask),
    row(Code::MaskToBits, "", Class::Mask),

    row(Code::Load, "a register load", Class::Load),
    row(Code::LoadHead, "LoadUnAlignPre", Class::Load),
    row(Code::LoadBlocks, "a block-strided load", Class::IrregularLoad),
    row(Code::Gather, "Gather", Class::IrregularLoad),
    row(Code::GatherBlocks, "GatherB", Class::IrregularLoad),
    row(Code::Store, "a register store", Class::Store),
    row(Code::StoreBlocks, "a block-strided store", Class::IrregularStore),
    row(Code::Scatter, "Scatter", Class::IrregularStore),
    row(Code::StoreUnaligned, "StoreUnAlign", Class::Store),
    row(Code::StoreTail, "StoreUnAlignPost", Class::Store),
    row(Code::Barrier, "LocalMemBar", Class::Barrier),
    row(Code::ClearAppended, "ClearSpr", Class::Mask),
};
static_assert(table.back().code == Code::ClearAppended && std::ranges::all_of(table, [](const RegisterInfo& info) {
                return &info == &table[index_of(info.code)];
              }));

}  // namespace

const RegisterInfo& info_of(RegisterCode code) { return table[index_of(code)]; }

std::uint8_t extra_steps(RegisterCode code, DType type, bool keeps_subnormals, bool is_precise) {
  switch (code) {
    case Code::Div:
      if (!is_floating(type)) return bits_of(type) < 64 ? 16 : 0;
      return keeps_subnormals ? 96 : is_precise ? 36 : 0;
    case Code::Sqrt:
      return is_precise ? 24 : keeps_subnormals ? 6 : 0;
    case Code::Exp:
    case Code::Ln:
      return keeps_subnormals ? 6 : 0;
    case Code::Log2:
    case Code::Log10:
      return (type == Fp16 ? 6 : 1) + (keeps_subnormals ? 6 : 0);
    default:
      return 0;
  }
}

TypeSet register_casts_from(DType source) {
  switch (source) {
    case Int4:
      return {Int16, Fp16, Bf16};
    case Int8:
      return {Int16, Fp16, Int32};
    case Uint8:
      return {Uint16, Fp16, Uint32};
    case Fp4E2m1:
    case Fp4E1m2:
    case Fp8E8m0:
      return {Bf16};
    case HiFloat8:
      return {Fp16, Fp32};
    case Fp8E4m3:
    case Fp8E5m2:
      return {Fp32};
    case Int16:
      return {Int4, Uint8, Fp16, Int32, Uint32, Fp32};
    case Uint16:
      return {Uint8, Uint32};
    case Fp16:
      return {Int4, Int8, Uint8, HiFloat8, Int16, Bf16, Int32, Fp32};
    case Bf16:
      return {Fp4E2m1, Fp4E1m2, Fp8E8m0, Fp16, Int32, Fp32};
    case Int32:
      return {Uint8, Int16, Uint16, Fp32, Int64};
    case Uint32:
      return {Uint8, Int16, Uint16};
    case Fp32:
      return {HiFloat8, Fp8E5m2, Fp8E4m3, Int16, Fp16, Bf16, Int32, Int64};
    case Int64:
      return {Int32, Fp32};
    case Bool:
    case Uint64:
      break;
  }
  return {};
}

}  // namespace npusim::isa
