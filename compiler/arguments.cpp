#include "compiler/arguments.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "compiler/tokens.h"

namespace npusim::compiler {
namespace fs = std::filesystem;
namespace {

using Names = std::initializer_list<std::string_view>;

// They choose among things that the simulator does not model.
constexpr Names ignored_prefixes = {"--cce-",      "-cce-",           "--asc-", "--npu-soc", "--run-mode",
                                    "--sanitizer", "--gcc-toolchain", "-W",     "-pedantic"};
constexpr Names ignored_words = {"-dc", "-w", "-MP", "-pipe", "-fPIC", "-fPIE", "-fpic", "-fpie"};

bool is_among(Names names, std::string_view word) { return std::ranges::find(names, word) != names.end(); }

bool starts_with_any(Names prefixes, std::string_view word) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return word.starts_with(prefix); });
}

bool is_switched_on(const std::string& option) {
  const std::size_t equals = option.find('=');
  const std::string value = equals == std::string::npos ? "on" : option.substr(equals + 1);
  if (is_among({"on", "off", "true", "false"}, value)) return value == "on" || value == "true";
  throw InputError(fmt::format("{} is {}; expected on or off", option.substr(0, equals), in_quotes(value)));
}

class Parser {
 public:
  explicit Parser(const Words& words) : words_(words) {}

  Invocation parse() {
    for (; next_ < words_.size(); ++next_) {
      if (!take_file(words_[next_]) && !take_preprocessor_option() && !take_linker_option() && !take_mode()) {
        take_compiler_option(words_[next_]);
      }
    }
    if (has_workspace_) result_.device.kernels.workspace_from_end = has_tiling_ ? 2 : 1;
    if (wants_dependencies_ && result_.dependency_file.empty()) {
      result_.dependency_file = fs::path(result_.output).replace_extension(".d");
    }
    return std::move(result_);
  }

 private:
  // The value of this option: joined to it, after "=" if it is a long one, or the next word.
  std::optional<std::string> value_of(std::string_view option) {
    const std::string& word = words_[next_];
    if (word == option) {
      if (++next_ == words_.size()) throw InputError(fmt::format("{} needs a value", option));
      return words_[next_];
    }
    const std::string prefix = std::string(option) + (option.starts_with("--") ? "=" : "");
    return word.starts_with(prefix) ? std::optional(word.substr(prefix.size())) : std::nullopt;
  }

  bool take_file(const std::string& word) {
    if (word.starts_with('-')) return false;
    const std::string extension = fs::path(word).extension();
    const bool is_object = is_among({".o", ".a", ".so"}, extension) || word.find(".so.") != std::string::npos;
    const bool is_source = is_source_name(word) || (language_ != Invocation::Language::ByExtension && !is_object);
    if (std::error_code absent; !fs::is_regular_file(word, absent)) {
      throw InputError(fmt::format("{}: no such file", word));
    }
    result_.inputs.push_back({word, is_source, language_});
    return true;
  }

  void define(const std::string& text, bool undefines) {
    const std::string name = text.substr(0, text.find('='));
    if (!is_identifier(name.substr(0, name.find('('))) || text.find_first_of("\r\n") != std::string::npos ||
        text.ends_with('\\')) {
      throw InputError(fmt::format("{} is not NAME or NAME=VALUE, on one line", in_quotes(text)));
    }
    has_workspace_ = has_workspace_ || (name == "HAVE_WORKSPACE" && !undefines);
    has_tiling_ = has_tiling_ || (name == "HAVE_TILING" && !undefines);
    if (name.starts_with('_') || name == "NDEBUG") {
      // These configure the standard library, which npusim's headers include.
      result_.preprocessor_options.push_back((undefines ? "-U" : "-D") + text);
    } else if (undefines) {
      result_.macros += fmt::format("#undef {}\n", name);
    } else {
      result_.macros += fmt::format("#define {} {}\n", name, name == text ? "1" : text.substr(name.size() + 1));
    }
  }

  bool take_preprocessor_option() {
    for (const std::string_view option : {"-D", "-U"}) {
      if (const auto text = value_of(option)) return define(*text, option == "-U"), true;
    }
    for (const char* option : {"-I", "-isystem", "-iquote", "-idirafter", "-include"}) {
      const std::optional<std::string> path = value_of(option);
      if (!path) continue;
      std::error_code absent;
      // Reports name files by the path that they were found at, which must not depend on the working folder.
      result_.preprocessor_options = result_.preprocessor_options +
                                     Words{option, fs::exists(*path, absent) ? fs::canonical(*path).string() : *path};
      return true;
    }
    if (const auto file = value_of("-MF")) return result_.dependency_file = *file, true;
    if (const auto target = value_of("-MT")) return result_.dependency_target = *target, true;
    const bool wants = is_among({"-MD", "-MMD"}, words_[next_]);
    wants_dependencies_ = wants_dependencies_ || wants;
    return wants;
  }

  bool take_linker_option() {
    for (const std::string option : {"-l", "-L"}) {
      const std::optional<std::string> value = value_of(option);
      if (!value) continue;
      // One library stands for all of the toolkit's.
      const std::vector<std::string> toolkit = split(NPUSIM_TOOLKIT_LIBRARIES, ' ');
      if (option == "-L" || std::ranges::count(toolkit, *value) == 0) result_.inputs.push_back({option + *value});
      return true;
    }
    if (const auto value = value_of("-Xlinker")) {
      result_.inputs.insert(result_.inputs.end(), {{"-Xlinker"}, {*value}});
      return true;
    }
    const std::string& word = words_[next_];
    if (!starts_with_any({"-Wl,", "-static", "-fuse-ld="}, word) &&
        !is_among({"-shared", "-rdynamic", "-pie", "-no-pie", "-s", "-pthread"}, word)) {
      return false;
    }
    result_.inputs.push_back({word});
    return true;
  }

  bool take_mode() {
    if (const auto file = value_of("-o")) return result_.output = *file, true;
    for (const char* option : {"--npu-arch", "--cce-aicore-arch"}) {
      if (const auto name = value_of(option))
        return result_.device.kernels.generation = parse_architecture(*name, option).generation, true;
    }
    if (const auto language = value_of("-x")) {
      if (!is_among({"asc", "cce", "c++", "none"}, *language)) {
        throw InputError(fmt::format("-x is {}; expected asc, cce, c++ or none", in_quotes(*language)));
      }
      using enum Invocation::Language;
      language_ = *language == "none" ? ByExtension : *language == "c++" ? Cpp : AscendC;
      return true;
    }
    if (words_[next_] == "-c") return result_.compiles_only = true;
    // It tunes the chip's code generator.
    return value_of("-mllvm").has_value();
  }

  void take_compiler_option(const std::string& word) {
    if (word.starts_with("--cce-auto-sync=") || word == "--cce-auto-sync") {
      result_.device.kernels.auto_sync = is_switched_on(word);
      return;
    }
    if (is_among(ignored_words, word) || starts_with_any(ignored_prefixes, word)) return;
    if (word.starts_with("-std=")) {
      result_.standard = word.substr(word.find('=') + 1);
      // npusim's headers need C++20.
      if (word.ends_with("23") || word.ends_with("26")) result_.device.standard = result_.standard;
    } else if (word.starts_with("-g")) {
      result_.device.has_debug_info = !is_among({"-g0", "-g1", "-gline-tables-only"}, word);
    } else if (starts_with_any({"-O", "-f", "-m"}, word)) {
      result_.host_options.push_back(word);
    } else {
      throw InputError(fmt::format("unknown option {}; see `npusim cc --help`", in_quotes(word)));
    }
  }

  const Words& words_;
  std::size_t next_ = 0;
  Invocation result_;
  Invocation::Language language_ = Invocation::Language::ByExtension;
  bool wants_dependencies_ = false;
  bool has_workspace_ = false;
  bool has_tiling_ = false;
};

}  // namespace

bool is_source_name(const fs::path& file) {
  return is_among({".asc", ".cce", ".cpp", ".cc", ".cxx"}, file.extension().string());
}

Invocation parse_arguments(const Words& words) { return Parser(words).parse(); }

}  // namespace npusim::compiler
