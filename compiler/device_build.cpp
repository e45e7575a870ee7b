#include "compiler/device_build.h"

#include <algorithm>
#include <cstdlib>

#include "base/files.h"
#include "base/text.h"
#include "compiler/rewrite.h"

namespace npusim::compiler {
namespace {

constexpr Bytes largest_facts = 256 * mebibyte;

bool never_runs_on(CoreKind kind, const Unit& unit) {
  const std::vector<KernelFacts>& kernels =
      unit.side(kind == CoreKind::Cube ? CoreKind::Vector : CoreKind::Cube).kernels;
  return !kernels.empty() && std::ranges::all_of(kernels, [&](const KernelFacts& kernel) {
    return kernel.declared_shape && !kernel.declared_shape->has(kind);
  });
}

}  // namespace

// The pass does the optimising that counts, and -O1 only tidies up after it. A slip in a kernel must give the same
// message every time, so nothing that is undefined may be exploited.
Words DeviceOptions::words() const {
  Words debug_info = has_debug_info ? Words{"-g", "-fstandalone-debug"} : Words{"-gline-tables-only"};
  // With key instructions, a line's breakpoint may fall on code that seldom runs.
  if (std::getenv(debug_variable) != nullptr)
    debug_info = {"-g", "-fstandalone-debug", "-gno-key-instructions", "-mllvm", "-npusim-debug"};
  return compiling(standard) +
         split(
             "-c -O1 -funroll-loops -fvisibility=hidden -fwrapv -fno-strict-aliasing -fno-finite-loops "
             "-fno-threadsafe-statics "
             "-fno-delete-null-pointer-checks -fno-math-errno -ftrivial-auto-var-init=zero -fsanitize=return "
             "-fsanitize-trap=return -fstack-clash-protection -ferror-limit=50 -Xclang -ffloat16-excess-precision=none",
             ' ') +
         debug_info;
}

DeviceTexts preprocess_for_device(const Source& source) {
  Clang cube(preprocessing(source, Side::Cube));
  Clang vector(preprocessing(source, Side::Vector));
  return {as_standard_cpp(cube.finish(), Side::Cube), as_standard_cpp(vector.finish(), Side::Vector)};
}

std::string compile_unit(const DeviceTexts& texts, const DeviceOptions& options) {
  const Scratch scratch;
  std::array<std::optional<Clang>, 2> runs;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (texts[i].empty()) continue;
    runs[i].emplace(options.words() + with_pass({"facts=" + (scratch / std::to_string(i)).string()}), texts[i]);
  }
  std::array<CompiledSide, 2> sides;
  std::array<std::optional<std::string>, 2> errors;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    try {
      if (runs[i]) sides[i].object = runs[i]->finish();
      if (runs[i]) sides[i].facts = read_file(scratch / std::to_string(i), largest_facts);
    } catch (const CompileError& error) {
      errors[i] = error.what();
    }
  }
  std::string unit = encode_unit(sides, options.kernels);
  for (const CoreKind kind : {CoreKind::Vector, CoreKind::Cube}) {
    if (errors[index_of(kind)] && !never_runs_on(kind, decode_unit(unit))) throw CompileError(*errors[index_of(kind)]);
  }
  return unit;
}

std::filesystem::path link_device_code(const std::vector<std::string_view>& objects) {
  // With every symbol bound at once, all that stays writable is the kernel's globals.
  const Words options = {"-shared", "-nostartfiles", "-Wl,-z,now,-z,relro,-Bsymbolic,--allow-multiple-definition"};
  const auto link = [&] {
    const Scratch scratch;
    Words files;
    for (const std::string_view object : objects) {
      write_file(files.emplace_back(scratch / (std::to_string(files.size()) + ".o")), object);
    }
    return Clang(options + files).finish();
  };
  return cached(build_key(options, objects), "kernel.so", link).path;
}

}  // namespace npusim::compiler
