#include "sim/isa/instruction.h"

#include <array>

#include "sim/isa/core.h"
#include "sim/isa/scalar_work.h"
#include "sim/isa/vector_table.h"

namespace npusim::isa {
namespace {

constexpr std::array<std::string_view, std::variant_size_v<Operation>> operation_names = {
    "SetFlag",
    "WaitFlag",
    "PipeBarrier",
    "CrossCoreSetFlag",
    "CrossCoreWaitFlag",
    "Mutex::Lock",
    "GetValue",
    "scalar code",
    "DataCacheCleanAndInvalid",
    "SetRegister",
    "ReadRegister",
    "DataCopy",
    "DataCopyPad",
    "DataCopyNdDma",
    "DataCopyNd2Nz",
    "LoadData",
    "LoadData",
    "LoadDataWithTranspose",
    "LoadData3D",
    "InitConstValue",
    "Mmad",
    "Fixpipe",
    "",
    "TransDataTo5HD",
    "vector function",
    "MrgSort",
};

constexpr std::array<std::string_view, 4> api_work_names = {"kernel start", "TPipe", "InitBuffer", "queue call"};
static_assert(operation_names.back() == "MrgSort");

}  // namespace

Core* running_core = nullptr;
Trail npusim_trail;

std::string_view name_of(const Operation& operation) {
  if (const auto* op = std::get_if<VectorOp>(&operation)) return row_of(op->code).name;
  if (const auto* op = std::get_if<Mutex>(&operation); op != nullptr && !op->locks) return "Mutex::Unlock";
  if (const auto* op = std::get_if<Mmad>(&operation); op != nullptr && op->is_sparse) return "MmadWithSparse";
  if (const auto* op = std::get_if<Mmad>(&operation); op != nullptr && op->is_mx) return "MmadMx";
  if (const auto* op = std::get_if<Nd2NzCopy>(&operation); op != nullptr && op->is_column_major) return "DataCopyDn2Nz";
  if (const auto* op = std::get_if<Load2d>(&operation); op != nullptr && op->indices) return "LoadDataWithSparse";
  if (const auto* op = std::get_if<ScalarAccess>(&operation)) {
    if (op->is_atomic) return "scalar atomic";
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
