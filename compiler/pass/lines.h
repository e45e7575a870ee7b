#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>

#include <map>
#include <optional>
#include <vector>

namespace npusim::pass {

struct Line {
  llvm::StringRef file;
  unsigned number = 0;

  bool operator==(const Line&) const = default;
};

struct Call {
  Line line;
  std::string api_call;  // empty if the line calls more of the kernel's own
  const llvm::DILocation* place = nullptr;
};

// Tells the kernel's code from the API's, which has been inlined into it. The API's is npusim's bookkeeping, and not
// what a chip would run.
class Lines {
 public:
  // `root` is what the paths of npusim's own headers start with.
  Lines(llvm::Module& module, std::string root) : module_(module), root_(std::move(root)) {}

  // Nothing if it is the API's, or has no place. Helpers such as DivCeil and std::min count at their caller's line.
  // So does the library, but where it was not inlined its line is 0.
  std::optional<Line> of_own(const llvm::Instruction& instruction) const;
  // The kernel's line that it serves, as nearly as that is known.
  Line near(const llvm::Instruction& instruction) const;
  bool is_librarys(const llvm::Instruction& instruction) const;
  bool is_kernels(const llvm::Function& function) const;
  // The kernel's own lines that it was inlined through, the innermost first.
  std::vector<Call> calls_to(const llvm::CallBase& call) const;

  llvm::Constant* text(llvm::StringRef words);

 private:
  enum class Owner : std::uint8_t { Kernel, Api, Library, Helper };

  Owner owner_of(llvm::StringRef file) const;

  llvm::Module& module_;
  std::string root_;
  std::map<std::string, llvm::Constant*, std::less<>> texts_;
};

}  // namespace npusim::pass
