#include "compiler/pass/ub_arrays.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include "compiler/pass/marks.h"
#include "sim/isa/places.h"

namespace npusim::pass {
using namespace llvm;
namespace {

// Of ascendc/api/pipe.h.
constexpr StringLiteral declare_array = "_ZN6npusim3api13declare_arrayEllPKcj";
constexpr StringLiteral array_at = "_ZN6npusim3api8array_atElNS0_4HomeE";

void point_into_ub(GlobalVariable& array, std::uint64_t offset, std::uint64_t bytes) {
  IRBuilder<> build(array.getContext());
  // An api::Home, as it is passed: its first block, and above that its end.
  Value* home = build.getInt32(bytes == 0 ? 0 : offset / block_bytes | divideCeil(offset + bytes, block_bytes) << 16);
  FunctionCallee address =
      array.getParent()->getOrInsertFunction(array_at, build.getInt64Ty(), build.getInt64Ty(), home->getType());
  auto& function = *cast<Function>(address.getCallee());
  function.setDoesNotAccessMemory();
  function.setWillReturn();
  function.setDoesNotThrow();
  for (Use& use : make_early_inc_range(array.uses())) {
    build.SetInsertPointPastAllocas(cast<Instruction>(use.getUser())->getFunction());
    use.set(build.CreateIntToPtr(build.CreateCall(address, {build.getInt64(offset), home}), build.getPtrTy()));
  }
  array.eraseFromParent();
}

}  // namespace

void place_ub_arrays(Module& module, ArrayRef<Function*> entries, Lines& lines) {
  SmallVector<GlobalVariable*> arrays;
  for (GlobalVariable& global : module.globals()) {
    if (global.getSection() == "npusim.ub") arrays.push_back(&global);
  }
  // Those that are extern have no size, and start where the others end.
  std::ranges::stable_partition(arrays, [](const GlobalVariable* array) { return !array->isDeclaration(); });
  DenseMap<Function*, std::uint64_t> used;
  for (GlobalVariable* array : arrays) {
    convertUsersOfConstantsToInstructions({array});
    SmallVector<Function*> users;
    std::uint64_t offset = 0;
    for (Function* entry : entries) {
      const SetVector<Function*> reached = reached_from(*entry);
      const auto is_reached = [&](User* user) {
        return llvm::isa<Instruction>(user) && reached.contains(cast<Instruction>(user)->getFunction());
      };
      if (none_of(array->users(), is_reached)) continue;
      users.push_back(entry);
      offset = std::max(offset, used[entry]);
    }
    if (users.empty() || !all_of(array->users(), IsaPred<Instruction>)) {
      return module.getContext().emitError("the __ubuf__ array '" + demangle(array->getName()) +
                                           "' may be used only in the functions of a kernel of the same source");
    }
    offset = alignTo(offset, std::max<std::uint64_t>(array->getAlign().valueOrOne().value(), block_bytes));
    const std::uint64_t bytes =
        array->isDeclaration() ? 0 : module.getDataLayout().getTypeAllocSize(array->getValueType()).getFixedValue();
    const Line line = lines.near(*cast<Instruction>(*array->user_begin()));
    for (Function* entry : users) {
      used[entry] = offset + bytes;
      IRBuilder<> build(&entry->getEntryBlock().front());
      const FunctionCallee declare =
          module.getOrInsertFunction(declare_array, build.getVoidTy(), build.getInt64Ty(), build.getInt64Ty(),
                                     build.getPtrTy(), build.getInt32Ty());
      build.CreateCall(
          declare, {build.getInt64(offset), build.getInt64(bytes), lines.text(line.file), build.getInt32(line.number)});
    }
    point_into_ub(*array, offset, bytes);
  }
}

}  // namespace npusim::pass
