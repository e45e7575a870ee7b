#include "cases/build.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "cases/entry_template.h"
#include "cases/host_code.h"
#include "cases/kernel_notes.h"
#include "cases/prelude.h"
#include "cases/tiling_header.h"
#include "compiler/compile_errors.h"
#include "compiler/device_build.h"
#include "compiler/tokens.h"
#include "host/operators/folder.h"

namespace npusim::cases {
namespace fs = std::filesystem;
namespace {

using namespace compiler;

constexpr std::string_view added_file = "<the case's entry and structs>";
// Erasing a host function makes its callers fail in turn.
constexpr int most_erasures = 8;

// Every name that the text declares outside the standard library, qualified. The compiler lists them despite errors.
Words declared_names(const std::string& text) {
  const Words options =
      compiling(DeviceOptions().standard) + Words{"-fsyntax-only", "-ferror-limit=0", "-Xclang", "-ast-list"};
  const auto list = [&] {
    std::set<std::string> names;
    for (const std::string& line : split(Clang(options, text).output(), '\n')) {
      if (!line.starts_with("std::") && !line.starts_with("__") && line.find(": ") == std::string::npos)
        names.insert(line);
    }
    // Whatever else failed, the compiler has not run to the end.
    if (!names.contains("AscendC")) throw CompileError(joined({names.begin(), names.end()}, "\n"));
    return joined({names.begin(), names.end()}, "\n");
  };
  return split(cached(build_key(options, {text}), "names", list).bytes, '\n');
}

// The least qualified of the names that end in `name`, which need not give its namespace. Empty if there is none.
std::string qualified(const Words& names, const std::string& name) {
  std::string best;
  for (std::string known : names) {
    constexpr std::string_view anonymous = "(anonymous namespace)::";
    for (std::size_t at = 0; (at = known.find(anonymous)) != std::string::npos;) known.erase(at, anonymous.size());
    const bool matches = (known == name || known.ends_with("::" + name)) && !known.starts_with("npusim::");
    if (matches && (best.empty() || known.size() < best.size())) best = known;
  }
  return best;
}

class Builder {
 public:
  explicit Builder(const CaseFile& file) : file_(file), tiling_headers_(file.tiling_headers) {}

  BuiltCase build() {
    preprocess();
    const std::string read_struct = file_.host ? apply_tiling_key() : "";
    names_ = declared_names(main_text());
    if (find_missing_structs()) preprocess();
    const std::vector<std::string_view> tokens = users_tokens(main_text());
    const Alternatives alternatives{apply_template_arguments(tokens), tested_tiling_keys(tokens)};
    if (file_.host) name_tiling_struct(read_struct);
    const std::string added = added_code();
    for (std::string& text : texts_) text += text.empty() ? "" : added;
    const Cached unit = cached(build_key(options_.words(), {texts_[0], texts_[1]}), "unit", [&] { return compile(); });
    return {decode_unit(unit.bytes), file_.core, file_.host ? file_.arguments.back().struct_name : "", alternatives};
  }

 private:
  const std::string& main_text() const { return texts_[texts_[index_of(CoreKind::Vector)].empty() ? 0 : 1]; }

  void preprocess() {
    protect_input(file_.source);
    Source source{.file = file_.source, .prelude = definitions(file_), .generation = file_.generation};
    for (const fs::path& header : tiling_headers_) {
      const std::string structs = tiling_structs_of(header);
      source.prelude += structs;
      if (structs.empty()) source.prelude_headers.push_back(header);
    }
    for (const fs::path& folder : file_.include_folders) source.preprocessor_options.push_back("-I" + folder.string());
    source.preprocessor_options.push_back("-I" + file_.source.parent_path().string());
    const Scratch scratch;
    if (file_.host) {
      write_file(scratch / "tree", file_.host->flat_tree);
      source.preprocessor_options = source.preprocessor_options + Words{"-ivfsoverlay", scratch / "tree"};
    }
    texts_ = preprocess_for_device(source);

    std::set<std::string> kernels;
    for (const CoreKind kind : {CoreKind::Cube, CoreKind::Vector}) {
      const std::set<std::string> own = kernels_in(texts_[index_of(kind)]);
      kernels.insert(own.begin(), own.end());
      if (!own.contains(file_.entry_name()) || (file_.core && !file_.core->has(kind))) texts_[index_of(kind)].clear();
    }
    if (!main_text().empty()) return;
    file_.node_of("entry").fail(fmt::format("{} defines no function {}{}; {}", file_.source.filename().string(),
                                            in_quotes(file_.entry_name()), file_.core ? " for this core" : "",
                                            kernels.empty()
                                                ? "it has no __global__ function at all"
                                                : suggestion(file_.entry_name(), {kernels.begin(), kernels.end()})));
  }

  // The names of the __global__ functions, and the entry's if the text calls or defines anything of that name.
  std::set<std::string> kernels_in(const std::string& text) const {
    const std::vector<std::string_view> tokens = users_tokens(text);
    const std::string entry = file_.entry_name();
    std::set<std::string> names;
    bool is_marked = false;
    for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
      is_marked = is_marked || tokens[i] == "\"npusim.kernel\"";
      if (tokens[i + 1] != "(" || !is_identifier(tokens[i]) || tokens[i] == "annotate" || tokens[i].starts_with("__"))
        continue;
      if (std::exchange(is_marked, false) || tokens[i] == entry) names.emplace(tokens[i]);
    }
    return names;
  }

  // Looks where an operator's project keeps its host code. Returns whether that added a header.
  bool find_missing_structs() {
    const fs::path folder = file_.source.parent_path();
    const std::size_t before = tiling_headers_.size();
    for (const CaseArgument& argument : file_.arguments) {
      if (argument.struct_name.empty() || !qualified(names_, argument.struct_name).empty()) continue;
      const auto header = find_tiling_header(argument.struct_name, {folder, folder / ".." / "op_host", file_.folder});
      if (header && std::ranges::count(tiling_headers_, *header) == 0) tiling_headers_.push_back(*header);
    }
    return tiling_headers_.size() > before;
  }

  // Completes an operator's entry point and cores. Returns the struct that its kernel names for this key, if any.
  std::string apply_tiling_key() {
    const KernelChoice choice = choose_by_key(file_, main_text());
    file_.entry += choice.template_arguments;
    if (file_.core || !choice.core) return choice.tiling_struct;
    file_.core = choice.core;
    for (const CoreKind kind : {CoreKind::Cube, CoreKind::Vector}) {
      if (!file_.core->has(kind)) texts_[index_of(kind)].clear();
    }
    return choice.tiling_struct;
  }

  // The data is shown as the struct that the host wrote, if the kernel knows that one too.
  void name_tiling_struct(std::string read) {
    const std::string& hosts = file_.host->written_struct;
    std::string written = qualified(names_, hosts);
    if (written.empty()) written = qualified(names_, hosts.substr(hosts.rfind(':') + 1));
    if (read.empty()) read = written;
    CaseArgument& tiling = file_.arguments.back();
    tiling.struct_name = written.empty() ? read : written;
    if (tiling.struct_name.empty()) tiling.kind = CaseArgument::Kind::Tensor;
    for (std::string& text : texts_) {
      const std::string name = read.empty() ? "" : spelt(read);
      for (std::size_t at = 0; !name.empty() && (at = text.find(tiling_placeholder, at)) != std::string::npos;) {
        text.replace(at, tiling_placeholder.size(), name);
        at += name.size();
      }
    }
  }

  // The entry is added after preprocessing, so a macro among its arguments is expanded here.
  Assignments apply_template_arguments(Tokens tokens) {
    const std::size_t open = file_.entry.find('<');
    if (open == std::string::npos) return {};
    std::vector<std::string> arguments = template_arguments_in(file_.entry);
    Assignments named = named_template_arguments(tokens, file_.entry_name(), arguments);
    for (std::size_t i = 0; i < named.size(); ++i) {
      const auto given = std::ranges::find(file_.template_arguments, named[i].first, &Assignments::value_type::first);
      if (given == file_.template_arguments.end()) continue;
      while (arguments.size() <= i) arguments.push_back(named[arguments.size()].second);
      arguments[i] = named[i].second = given->second;
    }
    for (std::string& argument : arguments) {
      const auto macro = std::ranges::find(file_.defines, argument, &Assignments::value_type::first);
      if (macro != file_.defines.end()) argument = macro->second;
    }
    file_.entry = fmt::format("{}<{}>", file_.entry.substr(0, open), joined(arguments, ", "));
    return named;
  }

  // Without its key such a kernel does nothing, and seems very fast.
  std::set<std::uint64_t> tested_tiling_keys(Tokens tokens) const {
    const std::string key = tiling_key_text(file_);
    std::set<std::uint64_t> tested;
    bool tests_any = false;
    for (Tokens rest = tokens; rest.size() > 5; rest = rest.subspan(1)) {
      if (!starts_with(rest, {"(", key, "=", "=", "("})) continue;
      tests_any = true;
      if (!is_identifier(rest[5])) tested.insert(std::strtoull(std::string(rest[5]).c_str(), nullptr, 0));
    }
    if (file_.tiling_key || !tests_any || tested.contains(0)) return tested;
    file_.root.fail(fmt::format("the source chooses its path with TILING_KEY_IS, so the case needs 'tiling_key'{}{}",
                                tested.empty() ? "" : ": one of ", fmt::join(tested, ", ")));
  }

  std::string spelt(const std::string& name) const {
    const std::string known = qualified(names_, name);
    return known.empty() ? name : "::" + known;
  }

  std::string added_code() const {
    const std::size_t arguments = std::min(file_.entry.find('<'), file_.entry.size());
    const std::string entry =
        spelt(std::string(trimmed(file_.entry.substr(0, arguments)))) + file_.entry.substr(arguments);
    constexpr std::string_view described =
        R"(extern "C" [[gnu::visibility("default"), clang::annotate("npusim.described")]])";
    std::string code = fmt::format(R"(
# 1 "{0}"
using NpusimEntry = decltype(&{1});
{2} void {3}(NpusimEntry) {{}}
extern "C" [[clang::annotate("npusim.case")]] void {4}(::npusim::api::CaseArguments<NpusimEntry> arguments) {{ arguments.pass_to(NpusimEntry{{&{1}}}); }}
)",
                                   added_file, entry, described, parameters_symbol, case_symbol);
    for (const CaseArgument& argument : file_.arguments) {
      if (argument.kind != CaseArgument::Kind::Struct) continue;
      code += fmt::format("{0} void {1}({2}* value) {{ new (value) {2}{{}}; }}\n", described, struct_symbol(argument),
                          spelt(argument.struct_name));
    }
    return code;
  }

  std::string compile() {
    std::string first_errors;
    for (int erasures = 0; erasures <= most_erasures; ++erasures) {
      try {
        return compile_unit(texts_, options_);
      } catch (const CompileError& error) {
        const std::string errors = error.what();
        if (errors.starts_with(fmt::format("{}:1:", added_file))) {
          if (!file_.host || !spell_out_entry_type()) refuse_entry(errors);
          continue;
        }
        // An error of the device's code is the one to show, unless it only misses what was erased.
        if (first_errors.empty() || errors.find("undeclared identifier") == std::string::npos) first_errors = errors;
        const bool erased = erase_failing_host_code(texts_[0], errors);
        if (!erase_failing_host_code(texts_[1], errors) && !erased) break;
      }
    }
    throw CompileError(first_errors);
  }

  // An operator may be named like a function of C's, such as abs. Returns false if this was done before.
  bool spell_out_entry_type() {
    const std::string type = fmt::format("void (*)({})", joined(Words(file_.arguments.size(), "uint8_t*"), ", "));
    constexpr std::string_view alias = "using NpusimEntry = ";
    bool has_changed = false;
    for (std::string& text : texts_) {
      const std::size_t at = text.rfind(std::string(alias) + "decltype");
      if (at == std::string::npos) continue;
      text.replace(at, text.find(";\n", at) - at, std::string(alias) + type);
      has_changed = true;
    }
    return has_changed;
  }

  [[noreturn]] void refuse_entry(const std::string& errors) const {
    file_.node_of("entry").fail(
        fmt::format("{} names no one function; if it is a template, write {}<...> with all its arguments{}",
                    in_quotes(file_.entry), file_.entry_name(), explain_errors(errors, Setting::Case)));
  }

  CaseFile file_;
  const DeviceOptions options_{.has_debug_info = true, .kernels = {.generation = file_.generation}};
  std::vector<fs::path> tiling_headers_;
  DeviceTexts texts_;
  Words names_;
};

}  // namespace

std::string struct_symbol(const CaseArgument& argument) { return "npusim_struct_" + argument.name; }

BuiltCase build_case(const CaseFile& file) {
  try {
    return Builder(file).build();
  } catch (const CompileError& error) {
    file.node_of("source").fail(
        fmt::format("{} does not compile{}{}", file.source.filename().string(),
                    file.host ? operators::origin_of_missing_header(error.what()) : "",
                    explain_errors(error.what(), file.host ? Setting::Operator : Setting::Case)));
  }
}

}  // namespace npusim::cases
