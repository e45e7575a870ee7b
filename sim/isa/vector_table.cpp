#include "sim/isa/vector_table.h"

#include <algorithm>

namespace npusim::isa {
namespace {

using enum DType;
using enum VectorCode;
using Class = VectorClass;

constexpr TypeSet floats = {Fp16, Fp32};
constexpr TypeSet floats_and_int16 = {Fp16, Fp32, Int16};
constexpr TypeSet floats_and_int32 = {Fp16, Fp32, Int32};
constexpr TypeSet arithmetic = {Fp16, Fp32, Int16, Int32};
constexpr TypeSet bitwise = {Int16, Uint16};
constexpr TypeSet shiftable = {Int16, Uint16, Int32, Uint32};
constexpr TypeSet movable = {Fp16, Bf16, Fp32, Int16, Uint16, Int32, Uint32};
constexpr TypeSet bytes = {Int8, Uint8};
constexpr TypeSet longs = {Int64, Uint64};
constexpr TypeSet integers = bytes | shiftable | longs;
constexpr TypeSet multipliable = shiftable | longs | TypeSet{Bf16};
constexpr TypeSet numbers = multipliable | bytes;
constexpr TypeSet storable = numbers | TypeSet{Bool, Fp8E4m3, Fp8E5m2, Fp8E8m0, HiFloat8};

constexpr std::array<VectorRow, index_of(GetCmpMask) + 1> rows = {{
    {Add, "Add", Class::Add, arithmetic, numbers, {}, true},
    {Sub, "Sub", Class::Add, arithmetic, numbers, {}, true},
    {Mul, "Mul", Class::Mul, arithmetic, multipliable, {}, true},
    {Div, "Div", Class::Div, floats, shiftable | longs},
    {Max, "Max", Class::Max, arithmetic, numbers, {}, true},
    {Min, "Min", Class::Max, arithmetic, numbers, {}, true},
    {And, "And", Class::Logic, bitwise, integers},
    {Or, "Or", Class::Logic, bitwise, integers},
    {AddRelu, "AddRelu", Class::Add, floats_and_int16, longs, {}, true},
    {SubRelu, "SubRelu", Class::Add, floats_and_int16, longs, {}, true},
    {AddReluCast, "AddReluCast", Class::Add, floats_and_int16, {Int64}},
    {SubReluCast, "SubReluCast", Class::Add, floats_and_int16, {Int64}},
    {MulCast, "MulCast", Class::Mul, {Fp16}, {Int64}},
    {MulAddRelu, "MulAddRelu", Class::Mul, floats, longs},
    {MulAddDst, "MulAddDst", Class::MulAddDst, floats, longs},
    {FusedMulAdd, "FusedMulAdd", Class::Mul, floats, longs | TypeSet{Bf16}},
    {Adds, "Adds", Class::Add, arithmetic, numbers},
    {Muls, "Muls", Class::Mul, arithmetic, multipliable},
    {Maxs, "Maxs", Class::Max, arithmetic, numbers},
    {Mins, "Mins", Class::Max, arithmetic, numbers},
    {Axpy, "Axpy", Class::Mul, floats, longs | TypeSet{Bf16}},
    {LeakyRelu, "LeakyRelu", Class::Mul, floats},
    {ShiftLeft, "ShiftLeft", Class::Logic, shiftable, integers},
    {ShiftRight, "ShiftRight", Class::Logic, shiftable, integers},
    {Not, "Not", Class::Logic, bitwise, integers | floats},
    {Abs, "Abs", Class::Max, floats, {Int8, Int16, Int32, Int64}},
    {Relu, "Relu", Class::Max, floats_and_int32, {Int64}},
    {Exp, "Exp", Class::Exp, floats},
    {Ln, "Ln", Class::Exp, floats},
    {Sqrt, "Sqrt", Class::Sqrt, floats},
    {Reciprocal, "Reciprocal", Class::Reciprocal, floats, longs},
    {Rsqrt, "Rsqrt", Class::Reciprocal, floats},
    {Copy, "Copy", Class::Copy, movable, storable},
    {Cast, "Cast", Class::Cast},
    {Duplicate, "Duplicate", Class::Duplicate, movable, storable},
    {Compare, "Compare", Class::Compare, floats_and_int32, numbers},
    {CompareScalar, "CompareScalar", Class::Compare, floats_and_int32, numbers},
    {Select, "Select", Class::Select, floats, numbers},
    {SelectScalar, "Select", Class::Select, floats, numbers},
    {WholeSum, "WholeReduceSum", Class::WholeSum, floats, shiftable},
    {WholeMax, "WholeReduceMax", Class::WholeMax, floats, shiftable},
    {WholeMin, "WholeReduceMin", Class::WholeMax, floats, shiftable},
    {BlockSum, "BlockReduceSum", Class::BlockReduce, floats},
    {BlockMax, "BlockReduceMax", Class::BlockReduce, floats},
    {BlockMin, "BlockReduceMin", Class::BlockReduce, floats},
    {PairSum, "PairReduceSum", Class::PairSum, floats},
    {Brcb, "Brcb", Class::Copy, movable, numbers},
    {Gather, "Gather", Class::Gather, movable, numbers},
    {GatherMask, "GatherMask", Class::GatherMask, movable, bytes},
    {Transpose, "Transpose", Class::Transpose, {Fp16, Int16, Uint16}, {}, {Bf16}},
    {Gatherb, "Gatherb", Class::GatherBlocks, {Uint16, Uint32}, numbers | floats, {Fp16, Bf16, Fp32, Int16, Int32}},
    {Sort32, "Sort32", Class::Sort, floats},
    {CastDequant, "CastDequant", Class::Cast, {Int16}},
    {CompareToMask, "Compare", Class::Compare, floats},
    {SetCmpMask, "SetCmpMask", Class::Copy, {Uint16}},
    {GetCmpMask, "GetCmpMask", Class::Copy, {Uint16}},
}};
static_assert(std::ranges::all_of(rows, [](const VectorRow& row) { return &row == &rows[index_of(row.code)]; }));

}  // namespace

const VectorRow& row_of(VectorCode code) { return rows[index_of(code)]; }

}  // namespace npusim::isa
