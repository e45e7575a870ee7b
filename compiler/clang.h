#pragma once

// Runs Clang, without a shell, on one source or some objects.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/process.h"
#include "compiler/cache.h"
#include "sim/config/architecture.h"

namespace npusim::compiler {

using Words = std::vector<std::string>;

// Its text is the compiler's.
class CompileError : public InputError {
 public:
  using InputError::InputError;
};

// The first two are in the order of CoreKind.
enum class Side : std::uint8_t { Cube, Vector, Host, PlainHost };

struct Source {
  std::filesystem::path file;
  Words preprocessor_options;
  // Comes after npusim's headers, so that a macro named T or line does not change them.
  std::string prelude;
  Words prelude_headers;
  std::string standard = "gnu++20";
  Generation generation = Generation::A2;
};

// One run, which writes one file. It starts at once, so that several can be under way.
class Clang {
 public:
  // `input` is preprocessed C++.
  explicit Clang(Words options, std::optional<std::string_view> input = std::nullopt);

  // Returns the file. Throws CompileError.
  std::string finish();
  // What it printed, whether or not it succeeded.
  std::string output() { return process_->wait().output; }

 private:
  Scratch scratch_;
  std::optional<Process> process_;
};

Words preprocessing(const Source& source, Side side);
// What all compiles of preprocessed code share.
Words compiling(const std::string& standard);
// Loads npusim's pass, with these of its options.
Words with_pass(const Words& pass_options);

Words operator+(Words first, const Words& second);

// A key for the cache: these, with the compiler and npusim's headers.
std::string build_key(const Words& options, std::vector<std::string_view> inputs);

}  // namespace npusim::compiler
