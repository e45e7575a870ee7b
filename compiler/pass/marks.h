#pragma once

// What the source's qualifiers leave on its functions. ascendc/source/qualifiers.h makes them annotations.

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>

#include <vector>

namespace npusim::pass {

inline constexpr llvm::StringLiteral kernel_mark = "npusim.kernel";
inline constexpr llvm::StringLiteral device_mark = "npusim.device";
inline constexpr llvm::StringLiteral cores_mark = "npusim.cores";  // its value is "cubes,vectors"
inline constexpr llvm::StringLiteral vector_function_mark = "npusim.vector_function";
inline constexpr llvm::StringLiteral uses_mark = "npusim.uses";
inline constexpr llvm::StringLiteral workspace_mark = "npusim.workspace";  // on a parameter
// A case file's own functions: the one that calls its kernel, and those whose parameter's type it wants to know.
inline constexpr llvm::StringLiteral case_mark = "npusim.case";
inline constexpr llvm::StringLiteral described_mark = "npusim.described";
// KERNEL_TASK_TYPE calls this with (cubes, vectors, priority).
inline constexpr llvm::StringLiteral declare_cores = "npusim_declare_cores";

// Turns the annotations into attributes, which keep nothing alive.
void take_marks(llvm::Module& module);
std::vector<llvm::Function*> defined_with(llvm::Module& module, llvm::StringRef mark);
void erase_core_declarations(llvm::Module& module);

// The functions, defined or not, that `root` may call, `root` first.
llvm::SetVector<llvm::Function*> reached_from(llvm::Function& root);

// Runs LLVM's dead code elimination on functions and globals.
void drop_unused(llvm::Module& module);
// The address of a new global that holds `value`.
llvm::GlobalVariable* constant(llvm::Module& module, llvm::Constant* value);
void make_internal(llvm::GlobalObject& object);

}  // namespace npusim::pass
