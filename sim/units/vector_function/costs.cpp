#include "sim/units/vector_function/costs.h"

#include "sim/units/vector_function/memory_calls.h"

namespace npusim {

const FunctionSchedule* FunctionCosts::of(const isa::Operation& operation) {
  const auto remembered = [&](std::uint64_t shape, const auto& program) {
    const auto [known, is_new] = by_shape_.try_emplace(shape);
    if (is_new) known->second = schedule(program(), *machine_.timing);
    return &known->second;
  };
  if (const auto* function = std::get_if<isa::VectorFunction>(&operation)) {
    return remembered(function->program->shape, [&]() -> const isa::VectorProgram& { return *function->program; });
  }
  const auto* call = std::get_if<isa::VectorOp>(&operation);
  if (call == nullptr || !machine_.architecture().has_vector_functions || !is_register_code(*call)) return nullptr;
  return remembered(shape_of(*call), [&] { return program_of(*call); });
}

}  // namespace npusim
