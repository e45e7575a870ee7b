#include "compiler/clang.h"

#include <fmt/format.h>

#include <cstdlib>

#include "base/files.h"
#include "compiler/sdk.h"

namespace npusim::compiler {
namespace fs = std::filesystem;
namespace {

constexpr Bytes largest_output = gibibyte;

std::string program() {
  const char* chosen = std::getenv("NPUSIM_CLANG");
  return chosen != nullptr && *chosen != '\0' ? chosen : NPUSIM_CLANG;
}

// It changes whenever the compiler is replaced.
std::string identity() {
  std::error_code absent;
  const fs::path path = fs::canonical(program(), absent);
  return fmt::format("{} {} {}", path.string(), fs::file_size(path, absent),
                     fs::last_write_time(path, absent).time_since_epoch().count());
}

// The host's side has the chip's numbers too, as it must parse the kernels.
Words macros_of(const Architecture& chip, Side side) {
  Words macros = {fmt::format("-D__NPU_ARCH__={}", chip.number), fmt::format("-D__CCE_AICORE__={}", chip.core_number)};
  if (chip.generation != Generation::A2) macros.push_back(fmt::format("-D__DAV_C{}__", chip.core_number));
  if (side == Side::Host) return macros + Words{"-D__NPU_HOST__"};
  const char* kind = side == Side::Cube ? "CUBE" : "VEC";
  return macros + Words{fmt::format("-D__DAV_C{}_{}__", chip.core_number, kind), fmt::format("-D__DAV_{}__", kind)};
}

}  // namespace

Clang::Clang(Words options, std::optional<std::string_view> input) {
  options.insert(options.begin(), {program(), "-w", "-fno-color-diagnostics", "-fno-crash-diagnostics",
                                   "-fno-caret-diagnostics", "-fno-show-column"});
  if (input) {
    write_file(scratch_ / "source.ii", *input);
    options.push_back(scratch_ / "source.ii");
  }
  try {
    process_.emplace(options + Words{"-o", scratch_ / "output"});
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("cannot start the compiler: {}; install {}, or give its path in NPUSIM_CLANG",
                                 error.what(), fs::path(NPUSIM_CLANG).filename().string()));
  }
}

std::string Clang::finish() {
  const Process::Outcome outcome = process_->wait();
  if (!outcome.succeeded) throw CompileError(outcome.output);
  return read_file(scratch_ / "output", largest_output);
}

Words preprocessing(const Source& source, Side side) {
  const fs::path& sdk = sdk_folder();
  Words options = Words{"-E", "-std=" + source.standard} + source.preprocessor_options +
                  Words{"-isystem", sdk / "toolkit" / "include"};
  std::string prelude = source.prelude;
  if (side != Side::PlainHost) {
    options = options + macros_of(architecture_of(source.generation), side) +
              Words{"-iquote", sdk, "-isystem", sdk / "ascendc/source/libc"};
    prelude.insert(0, "#include \"ascendc/user_source.h\"\n");
  }
  options = options + Words{"-include", cached(digest({prelude}), "prelude.h", [&] { return prelude; }).path};
  for (const std::string& header : source.prelude_headers) options = options + Words{"-include", header};
  return options + Words{"-x", "c++", source.file};
}

Words compiling(const std::string& standard) {
  // Kernels are written for a lenient compiler.
  return {"-std=" + standard,
          "-fPIC",
          "-ffp-contract=off",
          "-fno-discard-value-names",
          "-gdwarf-4",
          "-fdebug-compilation-dir=.",
          "-Wno-c++11-narrowing",
          "-Wno-missing-template-arg-list-after-template-kw",
          "-Wno-non-pod-varargs",
          "-Wno-address-of-temporary",
          "-Wno-register",
          "-Wno-return-mismatch"};
}

Words with_pass(const Words& pass_options) {
  const std::string pass = sdk_folder() / pass_file;
  Words options = {"-fplugin=" + pass, "-fpass-plugin=" + pass};
  for (const std::string& option : pass_options + Words{"root=" + sdk_folder().string() + "/"}) {
    options = options + Words{"-mllvm", "-npusim-" + option};
  }
  return options;
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string build_key(const Words& options, std::vector<std::string_view> inputs) {
  const std::string compiler = identity();
  inputs.insert(inputs.end(), options.begin(), options.end());
  inputs.insert(inputs.end(), {compiler, sdk_digest()});
  return digest(inputs);
}

}  // namespace npusim::compiler
