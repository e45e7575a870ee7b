#include "compiler/pass/host_side.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/pass/marks.h"
#include "compiler/pass/parameters.h"

namespace npusim::pass {
using namespace llvm;
namespace {

// Before the program's own constructors, which may launch.
constexpr int registration_priority = 200;

Constant* text(Module& module, StringRef bytes) {
  return constant(module, ConstantDataArray::getString(module.getContext(), bytes));
}

// An NpusimKernel.
GlobalVariable* describe(Function& kernel, const ArgumentBlock& block, Constant* unit) {
  Module& module = *kernel.getParent();
  IRBuilder<> build(module.getContext());
  std::vector<std::uint32_t> words;
  for (const Parameter& each : block.parameters) {
    words.insert(words.end(), {each.place.offset, each.place.bytes, static_cast<std::uint32_t>(each.place.kind)});
  }
  Constant* fields = ConstantStruct::getAnon({unit, text(module, kernel.getName()),
                                              constant(module, ConstantDataArray::get(module.getContext(), words)),
                                              build.getInt32(block.parameters.size()), build.getInt32(block.bytes)});
  const std::string name = source_name(kernel);
  if (kernel.hasLocalLinkage() || StringRef(name).contains('<')) return constant(module, fields);
  // ACLRT_LAUNCH_KERNEL finds it by this name, perhaps declared in this very source.
  auto* description = cast<GlobalVariable>(module.getOrInsertGlobal("npusim_kernel_" + name, fields->getType()));
  if (description->hasInitializer()) return constant(module, fields);
  description->replaceInitializer(fields);
  description->setLinkage(GlobalValue::WeakAnyLinkage);
  return description;
}

void make_stub(Function& kernel, Constant* unit) {
  Module& module = *kernel.getParent();
  const ArgumentBlock block(kernel);
  Constant* description = describe(kernel, block, unit);
  const GlobalValue::LinkageTypes linkage = kernel.getLinkage();
  kernel.deleteBody();
  kernel.setLinkage(linkage);
  IRBuilder<> build(BasicBlock::Create(module.getContext(), "", &kernel));
  Value* bytes = build.CreateAlloca(ArrayType::get(build.getInt8Ty(), block.bytes));
  build.CreateMemSet(bytes, build.getInt8(0), block.bytes, Align(1));
  for (Argument& argument : kernel.args()) {
    Value* place = build.CreateConstGEP1_32(build.getInt8Ty(), bytes, block.offsets[argument.getArgNo()]);
    if (Type* type = argument.getParamByValType()) {
      build.CreateMemCpy(place, Align(1), &argument, Align(1), module.getDataLayout().getTypeStoreSize(type));
    } else {
      build.CreateAlignedStore(&argument, place, Align(1));
    }
  }
  build.CreateCall(module.getOrInsertFunction("npusim_stage", build.getVoidTy(), build.getPtrTy(), build.getPtrTy()),
                   {description, bytes});
  build.CreateRetVoid();
}

void register_at_start(Module& module, Constant* unit) {
  IRBuilder<> build(module.getContext());
  Function* start = Function::Create(FunctionType::get(build.getVoidTy(), false), GlobalValue::InternalLinkage,
                                     "npusim.register", module);
  build.SetInsertPoint(BasicBlock::Create(module.getContext(), "", start));
  build.CreateCall(module.getOrInsertFunction("npusim_register", build.getVoidTy(), build.getPtrTy()), {unit});
  build.CreateRetVoid();
  appendToGlobalCtors(module, start, registration_priority);
}

}  // namespace

void make_host_side(Module& module, StringRef unit, StringRef simulator, StringRef config) {
  // An NpusimUnit.
  Constant* description = constant(
      module,
      ConstantStruct::getAnon({text(module, unit), ConstantInt::get(Type::getInt64Ty(module.getContext()), unit.size()),
                               text(module, simulator), text(module, config)}));
  for (Function* kernel : defined_with(module, kernel_mark)) {
    if (kernel->getReturnType()->isVoidTy()) {
      make_stub(*kernel, description);
    } else {
      module.getContext().emitError("the kernel " + source_name(*kernel) + " must return void");
    }
  }
  for (Function* function : defined_with(module, device_mark)) {
    if (!function->hasFnAttribute(kernel_mark)) make_internal(*function);
  }
  erase_core_declarations(module);
  register_at_start(module, description);
  drop_unused(module);
}

}  // namespace npusim::pass
