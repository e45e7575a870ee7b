#include "sim/isa/instruction.h"

#include <array>

#include "sim/isa/core.h"
#include "sim/isa/scalar_work.h"

namespace npusim::isa {
namespace {

constexpr std::array<std::string_view, std::variant_size_v<Operation>> operation_names = {"SetFlag",
                                                                                          "WaitFlag",
                                                                                          "PipeBarrier",
                                                                                          "CrossCoreSetFlag",
                                                                                          "CrossCoreWaitFlag",
                                                                                          "GetValue",
                                                                                          "scalar code",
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
constexpr std::array<std::string_view, 4> api_work_names = {"kernel start", "TPipe", "InitBuffer", "queue call"};
static_assert(operation_names.back() == "TransDataTo5HD" && vector_names.back() == "Transpose");

}  // namespace

Core* running_core = nullptr;
Trail npusim_trail;

std::string_view name_of(const Operation& operation) {
  if (const auto* op = std::get_if<VectorOp>(&operation)) return vector_names[index_of(op->code)];
  if (const auto* op = std::get_if<ScalarAccess>(&operation)) {
    if (op->is_raw) return op->is_write ? "pointer store" : "pointer load";
    if (op->is_write) return "SetValue";
  }
  if (const auto* op = std::get_if<ScalarWork>(&operation)) {
    const ScalarClass work = named_like(op->costliest);
    if (work == ScalarClass::Divide) return "scalar divide";
    if (work >= ScalarClass::Arguments) return api_work_names[index_of(work) - index_of(ScalarClass::Arguments)];
  }
  return operation_names[operation.index()];
}

}  // namespace npusim::isa
