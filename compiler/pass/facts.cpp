#include "compiler/pass/facts.h"

#include <llvm/IR/InstIterator.h>

#include <set>

#include "ascendc/api/language.h"
#include "compiler/pass/counting.h"
#include "compiler/pass/marks.h"
#include "compiler/pass/parameters.h"

namespace npusim::pass {
using namespace llvm;
namespace {

std::int64_t number_at(const CallBase& call, unsigned position) {
  const auto* number = dyn_cast<ConstantInt>(call.getArgOperand(position));
  return number != nullptr ? number->getSExtValue() : -1;
}

// A qualifier counts as much as KERNEL_TASK_TYPE_DEFAULT, and the first that is met stands.
json::Value declared_cores(const SetVector<Function*>& functions) {
  json::Value cores = nullptr;
  std::int64_t highest = 0;
  const auto offer = [&](std::int64_t cubes, std::int64_t vectors, std::int64_t priority) {
    if (priority <= highest) return;
    highest = priority;
    cores = json::Array{cubes, vectors};
  };
  for (Function* function : functions) {
    if (function->hasFnAttribute(cores_mark)) {
      const auto [cubes, vectors] = function->getFnAttribute(cores_mark).getValueAsString().split(',');
      offer(std::stoll(cubes.str()), std::stoll(vectors.str()), 1);
    }
    for (const Instruction& instruction : instructions(*function)) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (call == nullptr || call->getCalledOperand()->getName() != declare_cores) continue;
      offer(number_at(*call, 0), number_at(*call, 1), number_at(*call, 2));
    }
  }
  return cores;
}

std::string place_of(const Instruction& instruction) {
  std::string text;
  for (const DILocation* place = instruction.getDebugLoc(); place != nullptr; place = place->getInlinedAt()) {
    text += (place->getFilename().rsplit('/').second + ":" + Twine(place->getLine()) + ":" + Twine(place->getColumn()) +
             " ")
                .str();
  }
  return text;
}

// Empty if it tells nothing.
StringRef use_of(const Instruction& instruction) {
  if (const auto* store = dyn_cast<StoreInst>(&instruction)) {
    return variable_behind(store->getPointerOperand()) == nullptr ? "effect" : "";
  }
  const auto* call = dyn_cast<CallBase>(&instruction);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr) return "";
  if (callee->isDeclaration() && callee->hasFnAttribute(device_mark)) return "extern";
  const StringRef use = callee->getFnAttribute(uses_mark).getValueAsString();
  if (use != "position") return use;
  const std::int64_t position = number_at(*call, call->hasStructRetAttr() ? 1 : 0);
  if (position < 0) return "";
  return api::space_of(static_cast<AscendC::TPosition>(position)) == Space::Ub ? "ub" : "cube_memory";
}

}  // namespace

json::Object declared_facts(Function& kernel) {
  const SetVector<Function*> functions = reached_from(kernel);
  // A case file's entry stands for the kernel that it calls.
  const auto named = find_if(functions, [](const Function* each) { return each->hasFnAttribute(kernel_mark); });
  const Function& source = named != functions.end() ? **named : kernel;
  json::Array parameters;
  for (const Parameter& each : ArgumentBlock(kernel).parameters) {
    parameters.push_back(json::Object{{"name", each.name},
                                      {"offset", each.place.offset},
                                      {"is_pointer", each.place.kind == NpusimKind::Pointer},
                                      {"is_workspace", each.is_workspace}});
  }
  const DISubprogram* place = source.getSubprogram();
  return json::Object{{"symbol", kernel.getName().str()},
                      {"name", source_name(source)},
                      {"file", place != nullptr ? json::fixUTF8(place->getFilename()) : ""},
                      {"line", place != nullptr ? place->getLine() : 0},
                      {"cores", declared_cores(functions)},
                      {"parameters", std::move(parameters)}};
}

json::Object reached_facts(Function& root) {
  std::set<std::string> uses;
  std::set<std::string> effects;
  for (Function* function : reached_from(root)) {
    for (const Instruction& instruction : instructions(*function)) {
      const StringRef use = use_of(instruction);
      if (!use.empty()) uses.insert(use.str());
      // A function that is not inlined stores to its caller's variables too.
      const bool is_effect =
          use == "effect" && (!llvm::isa<StoreInst>(instruction) || function->hasFnAttribute(kernel_mark) ||
                              function->hasFnAttribute(case_mark));
      if (use == "copy" || is_effect) effects.insert(json::fixUTF8(place_of(instruction)));
    }
  }
  return json::Object{{"uses", json::Array(uses)}, {"effects", json::Array(effects)}};
}

}  // namespace npusim::pass
