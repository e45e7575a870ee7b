#include "compiler/pass/marks.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>

namespace npusim::pass {
using namespace llvm;
namespace {

std::string text_of(const Value* value) {
  if (const auto* number = dyn_cast<ConstantInt>(value)) return std::to_string(number->getSExtValue());
  StringRef text;
  getConstantStringInfo(value, text);
  return text.str();
}

std::string arguments_of(const Value* list) {
  const auto* global = dyn_cast<GlobalVariable>(list);
  if (global == nullptr) return "";
  std::vector<std::string> texts;
  for (unsigned i = 0; const Constant* each = global->getInitializer()->getAggregateElement(i); ++i) {
    texts.push_back(text_of(each));
  }
  return join(texts, ",");
}

// An annotated parameter is known by the variable that the function first stores it in.
void take_parameter_marks(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    const auto* call = dyn_cast<IntrinsicInst>(&instruction);
    if (call == nullptr || call->getIntrinsicID() != Intrinsic::var_annotation) continue;
    const Value* variable = call->getArgOperand(0);
    for (Argument& parameter : function.args()) {
      const auto stores_there = [&](const User* user) { return getLoadStorePointerOperand(user) == variable; };
      if (any_of(parameter.users(), stores_there)) {
        parameter.addAttr(Attribute::get(function.getContext(), text_of(call->getArgOperand(1))));
      }
    }
    instruction.eraseFromParent();
  }
}

}  // namespace

void take_marks(Module& module) {
  GlobalVariable* annotations = module.getGlobalVariable("llvm.global.annotations");
  if (annotations == nullptr) return;
  for (const Use& use : annotations->getInitializer()->operands()) {
    const auto* entry = cast<ConstantStruct>(use.get());
    if (auto* function = dyn_cast<Function>(entry->getOperand(0))) {
      function->addFnAttr(text_of(entry->getOperand(1)), arguments_of(entry->getOperand(4)));
    }
  }
  annotations->eraseFromParent();
  for (Function* kernel : defined_with(module, kernel_mark)) take_parameter_marks(*kernel);
}

std::vector<Function*> defined_with(Module& module, StringRef mark) {
  std::vector<Function*> functions;
  for (Function& function : module) {
    if (!function.isDeclaration() && function.hasFnAttribute(mark)) functions.push_back(&function);
  }
  return functions;
}

void erase_core_declarations(Module& module) {
  Function* declare = module.getFunction(declare_cores);
  if (declare == nullptr) return;
  for (User* user : make_early_inc_range(declare->users())) {
    auto* call = cast<Instruction>(user);
    call->replaceAllUsesWith(Constant::getNullValue(call->getType()));
    call->eraseFromParent();
  }
}

SetVector<Function*> reached_from(Function& root) {
  SetVector<Function*> functions;
  SetVector<Constant*> met;
  met.insert(&root);
  const auto meet_operands = [&](User& user) {
    for (Value* operand : user.operands()) {
      if (auto* constant = dyn_cast_or_null<Constant>(operand);
          constant != nullptr && !llvm::isa<ConstantData>(constant)) {
        met.insert(constant);
      }
    }
  };
  for (std::size_t i = 0; i < met.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    auto* function = dyn_cast<Function>(met[i]);
    if (function == nullptr) {
      meet_operands(*met[i]);
      continue;
    }
    functions.insert(function);
    for (Instruction& instruction : instructions(*function)) meet_operands(instruction);
  }
  return functions;
}

void drop_unused(Module& module) {
  ModuleAnalysisManager unused;
  GlobalDCEPass().run(module, unused);
}

GlobalVariable* constant(Module& module, Constant* value) {
  return new GlobalVariable(module, value->getType(), true, GlobalValue::PrivateLinkage, value);
}

void make_internal(GlobalObject& object) {
  object.setComdat(nullptr);
  object.setVisibility(GlobalValue::DefaultVisibility);
  object.setLinkage(GlobalValue::InternalLinkage);
}

}  // namespace npusim::pass
