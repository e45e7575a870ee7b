#include "compiler/pass/device_side.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/pass/call_sites.h"
#include "compiler/pass/counting.h"
#include "compiler/pass/debugging.h"
#include "compiler/pass/facts.h"
#include "compiler/pass/guards.h"
#include "compiler/pass/marks.h"
#include "compiler/pass/parameters.h"
#include "compiler/pass/ub_arrays.h"
#include "compiler/pass/unset_variables.h"
#include "compiler/pass/vector_functions.h"

namespace npusim::pass {
using namespace llvm;
namespace {

// The names of the globals that constructors write before main, which no device runs.
std::vector<std::string> initialised_at_start(Module& module) {
  std::vector<std::string> names;
  const auto note = [&](const Value* pointer) {
    const auto* global = dyn_cast<GlobalVariable>(getUnderlyingObject(pointer));
    if (global != nullptr && !global->isConstant() && !global->isDeclaration())
      names.push_back(global->getName().str());
  };
  for (Function& function : module) {
    if (!function.getName().starts_with("__cxx_global_var_init")) continue;
    for (const Instruction& instruction : instructions(function)) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (const auto* store = dyn_cast<StoreInst>(&instruction)) note(store->getPointerOperand());
      if (call != nullptr && call->arg_size() > 0 && call->getCalledOperand()->getName() != "__cxa_atexit") {
        note(call->getArgOperand(0));
      }
    }
  }
  return names;
}

Function* add_entry(Function& kernel) {
  Module& module = *kernel.getParent();
  IRBuilder<> build(module.getContext());
  Function* entry = Function::Create(FunctionType::get(build.getVoidTy(), {build.getPtrTy()}, false),
                                     GlobalValue::ExternalLinkage, "npusim_entry." + kernel.getName(), module);
  entry->setUWTableKind(UWTableKind::Default);
  build.SetInsertPoint(BasicBlock::Create(module.getContext(), "", entry));
  const ArgumentBlock block(kernel);
  std::vector<Value*> arguments;
  for (const Argument& argument : kernel.args()) {
    Value* place = build.CreateConstGEP1_32(build.getInt8Ty(), entry->getArg(0), block.offsets[argument.getArgNo()]);
    arguments.push_back(argument.hasByValAttr() ? place : build.CreateAlignedLoad(argument.getType(), place, Align(1)));
  }
  // The entry has no line for the kernel's code to be inlined at.
  kernel.removeFnAttr(Attribute::AlwaysInline);
  kernel.addFnAttr(Attribute::NoInline);
  build.CreateCall(&kernel, arguments)->setAttributes(kernel.getAttributes().removeFnAttributes(module.getContext()));
  build.CreateRetVoid();
  return entry;
}

void keep_only(Module& module, ArrayRef<Function*> kept) {
  const std::vector<std::string> initialised = initialised_at_start(module);
  for (const char* list : {"llvm.global_ctors", "llvm.global_dtors", "llvm.used", "llvm.compiler.used"}) {
    if (GlobalVariable* global = module.getNamedGlobal(list)) global->eraseFromParent();
  }
  module.setModuleInlineAsm("");
  for (GlobalObject& object : module.global_objects()) {
    if (!object.isDeclarationForLinker() && !is_contained(kept, &object)) make_internal(object);
  }
  for (GlobalAlias& alias : module.aliases()) {
    if (!is_contained(kept, alias.getAliaseeObject())) alias.setLinkage(GlobalValue::InternalLinkage);
  }
  drop_unused(module);
  for (const std::string& name : initialised) {
    if (module.getNamedGlobal(name) == nullptr) continue;
    module.getContext().emitError("device code uses the global '" + demangle(name) +
                                  "', whose initialiser would have to run; make it constexpr, or set it in the kernel");
  }
  // Nothing may unwind into the simulator, and so nothing needs a way to.
  for (Function& function : module) function.setDoesNotThrow();
}

}  // namespace

json::Object make_device_side(Module& module, Lines& lines, bool is_for_debugger) {
  const std::vector<Function*> described = defined_with(module, described_mark);
  std::vector<Function*> kernels = defined_with(module, case_mark);
  std::vector<Function*> exported;
  if (kernels.empty()) {
    kernels = defined_with(module, kernel_mark);
    copy_if(defined_with(module, device_mark), std::back_inserter(exported),
            [](const Function* each) { return each->hasExternalLinkage() && !each->hasFnAttribute(kernel_mark); });
  }
  json::Object types;
  for (const Function* function : described) types[function->getName().str()] = described_types(*function);
  std::vector<json::Object> facts;
  std::vector<Function*> entries;
  for (Function* kernel : kernels) {
    facts.push_back(declared_facts(*kernel));
    entries.push_back(add_entry(*kernel));
  }
  erase_core_declarations(module);
  keep_only(module, to_vector_of<Function*>(concat<Function* const>(entries, exported, described)));
  place_ub_arrays(module, entries, lines);
  const Variables variables(module, lines);
  if (!is_for_debugger) mark_unset_variables(module, lines);
  mark_vector_functions(module, lines);
  // What a kernel reaches shows only in optimised code, which a debugger has no use for.
  ValueToValueMapTy copies;
  const std::unique_ptr<Module> copy = is_for_debugger ? CloneModule(module, copies) : nullptr;
  const auto reached_by = [&](Function* root) { return reached_facts(copy ? *cast<Function>(copies[root]) : *root); };
  optimise(copy ? *copy : module);

  json::Array kernel_facts;
  for (auto [entry, declared] : zip(entries, facts)) {
    declared["reach"] = reached_by(entry);
    kernel_facts.push_back(std::move(declared));
  }
  json::Array exported_facts;
  for (Function* function : exported) exported_facts.push_back(reached_by(function));
  const bool has_globals = any_of(
      module.globals(), [](const GlobalVariable& global) { return !global.isConstant() && !global.isDeclaration(); });
  const Polls polls = find_polls(module);
  count_scalar_work(module, lines);
  check_unset_variables(module, lines);
  guard(module, lines);
  if (is_for_debugger) prepare_for_debugger(module, lines);
  track_calls(module, lines, polls, variables);
  return json::Object{{"kernels", std::move(kernel_facts)},
                      {"exported", std::move(exported_facts)},
                      {"has_globals", has_globals},
                      {"types", std::move(types)}};
}

void count_linked_code(Module& module, Lines& lines, bool tracks_calls) {
  // Otherwise the linker might take an uncounted copy from another file.
  for (Function& function : module) {
    if (function.hasLinkOnceLinkage()) make_internal(function);
  }
  mark_vector_functions(module, lines);
  optimise(module);
  const Polls polls = find_polls(module);
  count_scalar_work(module, lines);
  if (!tracks_calls) return;
  follow_pointers(module, lines);
  track_calls(module, lines, polls);
}

}  // namespace npusim::pass
