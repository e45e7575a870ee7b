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

constexpr std::array<VectorRow, index_of(GetCmpMask) + 1> rows = {{
    {Add, "Add", Class::Add, arithmetic, {}, true},
    {Sub, "Sub", Class::Add, arithmetic, {}, true},
    {Mul, "Mul", Class::Mul, arithmetic, {}, true},
    {Div, "Div", Class::Div, floats},
    {Max, "Max", Class::Max, arithmetic, {}, true},
    {Min, "Min", Class::Max, arithmetic, {}, true},
    {And, "And", Class::Logic, bitwise},
    {Or, "Or", Class::Logic, bitwise},
    {AddRelu, "AddRelu", Class::Add, floats_and_int16, {}, true},
    {SubRelu, "SubRelu", Class::Add, floats_and_int16, {}, true},
    {AddReluCast, "AddReluCast", Class::Add, floats_and_int16},
    {SubReluCast, "SubReluCast", Class::Add, floats_and_int16},
    {MulCast, "MulCast", Class::Mul, {Fp16}},
    {MulAddRelu, "MulAddRelu", Class::Mul, floats},
    {MulAddDst, "MulAddDst", Class::MulAddDst, floats},
    {FusedMulAdd, "FusedMulAdd", Class::Mul, floats},
    {Adds, "Adds", Class::Add, arithmetic},
    {Muls, "Muls", Class::Mul, arithmetic},
    {Maxs, "Maxs", Class::Max, arithmetic},
    {Mins, "Mins", Class::Max, arithmetic},
    {Axpy, "Axpy", Class::Mul, floats},
    {LeakyRelu, "LeakyRelu", Class::Mul, floats},
    {ShiftLeft, "ShiftLeft", Class::Logic, shiftable},
    {ShiftRight, "ShiftRight", Class::Logic, shiftable},
    {Not, "Not", Class::Logic, bitwise},
    {Abs, "Abs", Class::Max, floats},
    {Relu, "Relu", Class::Max, floats_and_int32},
    {Exp, "Exp", Class::Exp, floats},
    {Ln, "Ln", Class::Exp, floats},
    {Sqrt, "Sqrt", Class::Sqrt, floats},
    {Reciprocal, "Reciprocal", Class::Reciprocal, floats},
    {Rsqrt, "Rsqrt", Class::Reciprocal, floats},
    {Copy, "Copy", Class::Copy, movable},
    {Cast, "Cast", Class::Cast},
    {Duplicate, "Duplicate", Class::Duplicate, movable},
    {Compare, "Compare", Class::Compare, floats_and_int32},
    {CompareScalar, "CompareScalar", Class::Compare, floats_and_int32},
    {Select, "Select", Class::Select, floats},
    {SelectScalar, "Select", Class::Select, floats},
    {WholeSum, "WholeReduceSum", Class::WholeSum, floats},
    {WholeMax, "WholeReduceMax", Class::WholeMax, floats},
    {WholeMin, "WholeReduceMin", Class::WholeMax, floats},
    {BlockSum, "BlockReduceSum", Class::BlockReduce, floats},
    {BlockMax, "BlockReduceMax", Class::BlockReduce, floats},
    {BlockMin, "BlockReduceMin", Class::BlockReduce, floats},
    {PairSum, "PairReduceSum", Class::PairSum, floats},
    {Brcb, "Brcb", Class::Copy, movable},
    {Gather, "Gather", Class::Gather, movable},
    {GatherMask, "GatherMask", Class::GatherMask, movable},
    {Transpose, "Transpose", Class::Transpose, {Fp16, Int16, Uint16}, {Bf16}},
    {Gatherb, "Gatherb", Class::GatherBlocks, {Uint16, Uint32}, {Fp16, Bf16, Fp32, Int16, Int32}},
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
