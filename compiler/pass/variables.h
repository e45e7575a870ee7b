#pragma once

#include <llvm/IR/DebugInfoMetadata.h>

#include <map>
#include <string>
#include <tuple>

#include "compiler/pass/lines.h"

namespace npusim::pass {

// What the kernel calls its buffers: the queue or TBuf that an InitBuffer is given, and the LocalTensor that a call
// makes. They are read from code that nothing has optimised yet, and are found again by the call's place.
class Variables {
 public:
  Variables() = default;
  Variables(llvm::Module& module, const Lines& lines);

  // Empty if the call there sets up no variable.
  llvm::StringRef at(const llvm::DILocation& place) const;

 private:
  using Place = std::tuple<llvm::StringRef, unsigned, unsigned>;

  static Place key_of(const llvm::DILocation& place);

  std::map<Place, std::string> names_;
};

}  // namespace npusim::pass
