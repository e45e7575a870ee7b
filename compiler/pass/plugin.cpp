// npusim's LLVM pass, which Clang loads. It runs first, on code that nothing has optimised yet.

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/MemoryBuffer.h>

#include "compiler/pass/device_side.h"
#include "compiler/pass/host_side.h"
#include "compiler/pass/marks.h"

namespace npusim::pass {
using namespace llvm;
namespace {

// With neither of the first two, the source is device code that will be linked with the simulator.
cl::opt<std::string> facts_file("npusim-facts", cl::desc("Compile a device's side, and write what it holds here"));
cl::opt<std::string> unit_file("npusim-unit", cl::desc("Compile the host's side, with the device's from this file"));
cl::opt<std::string> simulator("npusim-simulator", cl::desc("The program that the host's side starts"));
cl::opt<std::string> config("npusim-config", cl::desc("The chip that it is started for"));
cl::opt<bool> counts_only("npusim-counts-only", cl::desc("Do not keep track of the linked code's calls"));
cl::opt<bool> is_for_debugger("npusim-debug", cl::desc("Leave the kernel's own code as it is written"));
cl::opt<std::string> header_root("npusim-root", cl::desc("What the paths of npusim's headers start with"));

struct AscendPass : PassInfoMixin<AscendPass> {
  static bool isRequired() { return true; }

  static PreservedAnalyses run(Module& module, ModuleAnalysisManager& /*analyses*/) {
    take_marks(module);
    Lines lines(module, header_root);
    std::error_code error;
    if (!facts_file.empty()) {
      raw_fd_ostream file(facts_file, error);
      if (!error) file << json::Value(make_device_side(module, lines, is_for_debugger));
    } else if (!unit_file.empty()) {
      const auto unit = MemoryBuffer::getFile(unit_file);
      error = unit.getError();
      if (!error) make_host_side(module, (*unit)->getBuffer(), simulator, config);
    } else {
      count_linked_code(module, lines, !counts_only);
    }
    if (error) module.getContext().emitError(facts_file + unit_file + ": " + error.message());
    return PreservedAnalyses::none();
  }
};

}  // namespace
}  // namespace npusim::pass

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "npusim", "1", [](llvm::PassBuilder& builder) {
            builder.registerPipelineStartEPCallback([](llvm::ModulePassManager& passes, llvm::OptimizationLevel) {
              passes.addPass(npusim::pass::AscendPass());
            });
          }};
}
