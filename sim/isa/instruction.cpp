#include "sim/isa/instruction.h"

#include <array>

#include "sim/isa/core.h"

namespace npusim::isa {
namespace {

constexpr std::array<std::string_view, std::variant_size_v<Operation>> operation_names = {"SetFlag",
                                                                                          "WaitFlag",
                                                                                          "PipeBarrier",
                                                                                          "CrossCoreSetFlag",
                                                                                          "CrossCoreWaitFlag",
                                                                                          "GetValue",
                                                                                          "DataCacheCleanAndInvalid",
                                                                                          "SetRegister",
                                                                                          "ReadRegister",
                                                                                          "DataCopy",
                                                                                          "DataCopyPad",
                                                                                          "DataCopyNd2Nz",
                                                                                          "LoadData",
                                                                                          "LoadDataWithTranspose",
                                                                                          "LoadData3D",
                                                                                          "InitConstValue",
                                                                                          "Mmad",
                                                                                          "Fixpipe",
                                                                                          "",
                                                                                          "TransDataTo5HD"};

constexpr std::array<std::string_view, index_of(VectorCode::Transpose) + 1> vector_names = {"Add",
                                                                                            "Sub",
                                                                                            "Mul",
                                                                                            "Div",
                                                                                            "Max",
                                                                                            "Min",
                                                                                            "And",
                                                                                            "Or",
                                                                                            "MulAddDst",
                                                                                            "FusedMulAdd",
                                                                                            "Adds",
                                                                                            "Muls",
                                                                                            "Maxs",
                                                                                            "Mins",
                                                                                            "Axpy",
                                                                                            "LeakyRelu",
                                                                                            "ShiftLeft",
                                                                                            "ShiftRight",
                                                                                            "Not",
                                                                                            "Abs",
                                                                                            "Relu",
                                                                                            "Exp",
                                                                                            "Ln",
                                                                                            "Sqrt",
                                                                                            "Reciprocal",
                                                                                            "Rsqrt",
                                                                                            "Copy",
                                                                                            "Cast",
                                                                                            "Duplicate",
                                                                                            "Compare",
                                                                                            "CompareScalar",
                                                                                            "Select",
                                                                                            "Select",
                                                                                            "WholeReduceSum",
                                                                                            "WholeReduceMax",
                                                                                            "WholeReduceMin",
                                                                                            "BlockReduceSum",
                                                                                            "BlockReduceMax",
                                                                                            "BlockReduceMin",
                                                                                            "PairReduceSum",
                                                                                            "Brcb",
                                                                                            "Gather",
                                                                                            "GatherMask",
                                                                                            "Transpose"};
static_assert(operation_names.back() == "TransDataTo5HD" && vector_names.back() == "Transpose");

}  // namespace

Core* running_core = nullptr;

std::string_view name_of(const Operation& operation) {
  if (const auto* op = std::get_if<VectorOp>(&operation)) return vector_names[index_of(op->code)];
  if (const auto* op = std::get_if<ScalarAccess>(&operation); op != nullptr && op->is_write) return "SetValue";
  return operation_names[operation.index()];
}

}  // namespace npusim::isa
