#include "cases/build.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <list>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/version.h"
#include "cases/device_source.h"
#include "cases/tiling_header.h"
#include "compiler/cache.h"
#include "compiler/compile_errors.h"
#include "compiler/headers.h"
#include "compiler/process.h"

namespace npusim::source {
namespace fs = std::filesystem;
namespace {

using Words = std::vector<std::string>;

constexpr Bytes largest_output = 256 * mebibyte;
constexpr const char* vectors_file = "vectors";  // holds how many a block has

// In the order of DType: the C++ type, and its number in the vendor's graph engine.
constexpr std::array<std::pair<const char*, const char*>, 12> type_spellings = {{
    {"half", "DT_FLOAT16"},
    {"bfloat16_t", "DT_BF16"},
    {"float", "DT_FLOAT"},
    {"bool", "DT_BOOL"},
    {"int8_t", "DT_INT8"},
    {"uint8_t", "DT_UINT8"},
    {"int16_t", "DT_INT16"},
    {"uint16_t", "DT_UINT16"},
    {"int32_t", "DT_INT32"},
    {"uint32_t", "DT_UINT32"},
    {"int64_t", "DT_INT64"},
    {"uint64_t", "DT_UINT64"},
}};

std::string compiler() {
  const char* chosen = std::getenv("NPUSIM_CXX");
  return chosen != nullptr && *chosen != '\0' ? chosen : "g++";
}

Words compile_flags() {
  // Kernels are written for a lenient compiler, and a slip in one must give the same message every time.
  Words flags = split(
      "-Og -g1 -shared -fPIC -fvisibility=hidden -pipe -fno-strict-aliasing -fwrapv -ffp-contract=off "
      "-ftrivial-auto-var-init=zero -fstack-protector-strong -fstack-clash-protection -fsanitize=return "
      "-fsanitize-undefined-trap-on-error -ffunction-sections -Wl,--gc-sections -Wl,--wrap=exit -Wno-narrowing",
      ' ');
  if (fs::path(compiler()).filename().string().find("clang") == std::string::npos) {
    flags.insert(flags.end(), {"-fpermissive", "-fwhole-program", "-fno-lifetime-dse", "-fmax-errors=50"});
  }
  return flags;
}

// What the vendor's build would define for this case.
std::string definitions(const CaseFile& file) {
  std::string text = fmt::format("#define TILING_KEY_VAR {}\n", file.tiling_key ? fmt::format("{}UL", *file.tiling_key)
                                                                                : std::string(absent_tiling_key));
  if (const CaseArgument* tiling = file.tiling_argument()) {
    text += fmt::format("#define NPUSIM_CASE_TILING {}\n", tiling->struct_name);
  }
  text += "#include \"ascendc/user_source.h\"\n";
  std::map<std::string, std::string> macros(file.defines.begin(), file.defines.end());
  for (const CaseArgument& argument : file.arguments) {
    if (!argument.dtype) continue;
    std::string name = argument.name;
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
    const auto [type, number] = type_spellings.at(index_of(*argument.dtype));
    // An alias rather than a macro, as some kernels name their template parameters so.
    if (macros.emplace("DTYPE_" + name, "DTYPE_" + name).second)
      text += fmt::format("using DTYPE_{} = {};\n", name, type);
    macros.emplace("ORIG_DTYPE_" + name, number);
    macros.emplace("FORMAT_" + name, "FORMAT_ND");
  }
  for (const auto& [name, value] : macros) text += fmt::format("#define {} {}\n", name, value);
  return text;
}

// Everything that decides the result, apart from the contents of the user's files.
std::string recipe_of(const CaseFile& file) {
  Words parts = {std::string(version()),
                 headers_digest(),
                 compiler(),
                 joined(compile_flags(), " "),
                 file.folder,
                 file.source,
                 definitions(file),
                 file.entry,
                 file.core ? file.core->name() : ""};
  parts.insert(parts.end(), file.include_folders.begin(), file.include_folders.end());
  parts.insert(parts.end(), file.tiling_headers.begin(), file.tiling_headers.end());
  for (const CaseArgument& argument : file.arguments) {
    if (argument.kind == CaseArgument::Kind::Struct) parts.push_back(argument.struct_name);
    for (const FieldValue& field : argument.fields) parts.push_back(field.path);
  }
  return joined(parts, "\n");
}

class Builder {
 public:
  explicit Builder(const CaseFile& file) : file_(file), tiling_headers_(file.tiling_headers) {}

  fs::path build(const std::string& recipe) {
    if (find_missing_structs()) sources_.clear();
    const std::optional<BlockShape> declared = declared_shape();
    const BlockShape tried = declared.value_or(BlockShape{may_use_cube()});
    std::vector<CoreKind> kinds;
    if (tried.has_cube && (declared || source(CoreKind::Cube).has_entry())) kinds.push_back(CoreKind::Cube);
    if (tried.vectors > 0 && (declared || kinds.empty() || source(CoreKind::Vector).has_entry())) {
      kinds.push_back(CoreKind::Vector);
    }
    for (const CoreKind kind : kinds) source(kind).require_entry();
    const std::set<std::string> files = dependencies();
    fs::path entry = build_entry(recipe, files);
    compile(kinds);
    const BlockShape shape = declared ? *declared : inferred_shape();
    if (!shape.has_cube) fs::remove(built_.library(CoreKind::Cube));
    if (shape.vectors == 0) fs::remove(built_.library(CoreKind::Vector));
    write_file(built_.folder / vectors_file, std::to_string(shape.vectors));
    result_.publish(entry);
    remember_files(recipe, files);
    return entry;
  }

 private:
  fs::path scratch_file(CoreKind kind) const {
    return scratch_.path() / (kind == CoreKind::Cube ? "cube.ii" : "vector.ii");
  }

  Words command(Words flags) const {
    flags.insert(flags.begin(), {compiler(), "-std=gnu++20", "-w", "-fdiagnostics-color=never"});
    return flags;
  }

  void finish(Process& process) const {
    const Process::Outcome outcome = process.wait();
    if (outcome.succeeded) return;
    file_.root.at("source").fail(
        fmt::format("{} does not compile{}", file_.source.filename().string(), explain_errors(outcome.output)));
  }

  std::string preprocess(CoreKind kind) const {
    std::string prelude = definitions(file_);
    Words plain_headers;
    for (const fs::path& header : tiling_headers_) {
      const std::string structs = tiling_structs_of(header);
      prelude += structs;
      if (structs.empty()) plain_headers.insert(plain_headers.end(), {"-include", header});
    }
    write_file(scratch_.path() / "prelude.h", prelude);
    Words flags = {"-E",       kind == CoreKind::Cube ? "-D__DAV_C220_CUBE__" : "-D__DAV_C220_VEC__",
                   "-iquote",  headers_,
                   "-include", scratch_.path() / "prelude.h"};
    flags.insert(flags.end(), plain_headers.begin(), plain_headers.end());
    for (const fs::path& folder : search_path()) flags.insert(flags.end(), {"-I", folder});
    flags.insert(flags.end(), {"-x", "c++", file_.source, "-o", scratch_file(kind)});
    Process process(command(flags));
    finish(process);
    return read_file(scratch_file(kind), largest_output);
  }

  std::vector<fs::path> search_path() const {
    std::vector<fs::path> folders = file_.include_folders;
    folders.insert(folders.end(), {file_.source.parent_path(), headers_ / "toolkit"});
    return folders;
  }

  const DeviceSource& source(CoreKind kind) {
    if (sources_.contains(kind)) return sources_.at(kind);
    return sources_.try_emplace(kind, preprocess(kind), cache_entry("").string(), file_).first->second;
  }

  // Looks where an operator's project keeps its host code. Returns whether that added a header.
  bool find_missing_structs() {
    const fs::path folder = file_.source.parent_path();
    const std::size_t before = tiling_headers_.size();
    for (const CaseArgument& argument : file_.arguments) {
      if (argument.struct_name.empty() || source(CoreKind::Vector).defines_struct(argument.struct_name)) continue;
      const auto header = find_tiling_header(argument.struct_name, {folder, folder / ".." / "op_host", file_.folder});
      if (header && std::ranges::count(tiling_headers_, *header) == 0) tiling_headers_.push_back(*header);
    }
    return tiling_headers_.size() > before;
  }

  std::optional<BlockShape> declared_shape() {
    if (file_.core) return file_.core;
    if (const auto shape = source(CoreKind::Vector).declared_shape()) return shape;
    return source(CoreKind::Cube).declared_shape();
  }

  bool may_use_cube() {
    return source(CoreKind::Cube).mentions({"Mmad", "LoadData", "Fixpipe", "Nd2NzParams", "CrossCoreSetFlag"});
  }

  // Whether the code that the entry reaches calls one of these functions of ascendc/api.
  bool calls(CoreKind kind, std::initializer_list<std::string_view> functions) const {
    if (!exists(built_.library(kind))) return false;
    const std::string library = read_file(built_.library(kind), largest_output);
    return std::ranges::any_of(functions, [&](std::string_view name) {
      return library.find(fmt::format("_ZN6npusim3api{}{}E", name.size(), name)) != std::string::npos;
    });
  }

  // As the device's compiler does it, from the instructions that the kernel uses.
  BlockShape inferred_shape() const {
    const bool has_cube = calls(CoreKind::Cube, {"mmad", "load_2d", "load_3d", "fixpipe", "copy_to_nz"});
    if (!has_cube && exists(built_.library(CoreKind::Vector))) return {};
    const bool has_vectors = calls(CoreKind::Vector, {"vector", "vector_unmasked", "reduce_all", "math_call",
                                                      "cross_core_wait", "cross_core_set"});
    // Both kinds of core copy, so a copy counts only if the cube's side lacks it.
    const auto copies_alone = [&](std::string_view copy) {
      return calls(CoreKind::Vector, {copy}) && !calls(CoreKind::Cube, {copy});
    };
    const bool moves_data = copies_alone("copy_bytes") || copies_alone("copy_blocks") ||
                            calls(CoreKind::Vector, {"copy_padded", "fill_global", "transpose_blocks"});
    return {true, has_vectors || moves_data ? 2 : 0};
  }

  void compile(const std::vector<CoreKind>& kinds) {
    std::list<Process> processes;
    for (const CoreKind kind : kinds) {
      write_file(scratch_file(kind), source(kind).translation_unit());
      Words flags = compile_flags();
      flags.insert(flags.end(), {scratch_file(kind), "-o", built_.library(kind)});
      processes.emplace_back(command(flags));
    }
    for (Process& process : processes) finish(process);
  }

  // The user's files, and the places where a new file would hide one of them.
  std::set<std::string> dependencies() const {
    std::set<std::string> files(tiling_headers_.begin(), tiling_headers_.end());
    for (const auto& [kind, code] : sources_) files.insert(code.files().begin(), code.files().end());
    std::vector<fs::path> folders = file_.include_folders;
    folders.push_back(file_.source.parent_path());
    for (const std::string& file : std::set(files)) {
      for (const fs::path& found_in : folders) {
        if (!file.starts_with(found_in.string() + '/')) continue;
        for (const fs::path& folder : folders) files.insert(folder.string() + file.substr(found_in.string().size()));
      }
    }
    return files;
  }

  const CaseFile& file_;
  std::vector<fs::path> tiling_headers_;
  fs::path headers_ = unpacked_headers();
  Draft scratch_;
  Draft result_;
  Build built_{result_.path()};
  std::map<CoreKind, DeviceSource> sources_;
};

fs::path build_anew(const CaseFile& file, const std::string& recipe) {
  try {
    fs::path entry = Builder(file).build(recipe);
    remove_old_entries();
    return entry;
  } catch (const fs::filesystem_error&) {
    throw;
  } catch (const std::system_error& error) {
    throw InputError(fmt::format(
        "cannot start the compiler: {}; install g++ 12 or later, or name a compiler in NPUSIM_CXX", error.what()));
  }
}

}  // namespace

fs::path Build::library(CoreKind kind) const { return folder / (kind == CoreKind::Cube ? "cube.so" : "vector.so"); }

Build build_case(const CaseFile& file) {
  const std::string recipe = recipe_of(file);
  const std::optional<fs::path> cached = find_build(recipe);
  Build build{cached ? *cached : build_anew(file, recipe)};
  build.shape = {exists(build.library(CoreKind::Cube)),
                 parse_integer(read_file(build.folder / vectors_file, kibibyte)).value_or(1)};
  return build;
}

}  // namespace npusim::source
