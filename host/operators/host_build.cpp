#include "host/operators/host_build.h"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <thread>

#include "base/files.h"
#include "base/text.h"
#include "compiler/compile_errors.h"
#include "compiler/rewrite.h"
#include "compiler/sdk.h"
#include "compiler/tokens.h"

namespace npusim::operators {
namespace fs = std::filesystem;
namespace {

using namespace compiler;

constexpr const char* standard = "gnu++17";
constexpr const char* object_file = "host.o";
constexpr int most_links = 8;
// In the pages that are never mapped, but above any field of a null pointer.
constexpr std::uint64_t first_missing_address = 0x8000;
constexpr std::uint64_t missing_spacing = 32;

// What the build of the ops repositories and their descendants defines for its log.
const Words project_macros = {R"(-DOPS_UTILS_LOG_SUB_MOD_NAME="OP_TILING")", R"(-DOPS_UTILS_LOG_PACKAGE_TYPE="")"};

// Operators count on the toolkit's headers to include these. Parsing them is most of a compile, so it is done once.
fs::path standard_headers() { return sdk_folder() / "toolkit/include/npusim/standard_headers.h"; }

// A value that was never set, or a sum that overflows, must give the same tiling every time.
Words code_options() {
  return compiling(standard) +
         split(
             "-gline-tables-only -ffunction-sections -fdata-sections -fwrapv -ftrivial-auto-var-init=zero "
             "-fno-strict-return -fno-delete-null-pointer-checks -fno-finite-loops -fno-pic",
             ' ');
}

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  return name ? name.get() : symbol;
}

// The names in "a::B::c<int>[abi:cxx11](int)" that a definition of it must spell, the last one last.
Words names_in(const std::string& symbol) {
  std::string name = demangled(symbol);
  name.erase(std::min(name.find_first_of("(<["), name.size()));
  Words names = split(name.substr(name.rfind(' ') + 1), ':');
  std::erase(names, "");
  return names;
}

bool seems_to_define(Tokens tokens, const Words& names) {
  if (names.empty() || !std::ranges::all_of(names, [&](const std::string& name) {
        return std::ranges::find(tokens, name) != tokens.end();
      })) {
    return false;
  }
  const std::string last = names.back().substr(names.back().starts_with('~') ? 1 : 0);
  for (std::size_t i = 1; i + 2 < tokens.size(); ++i) {
    if (tokens[i] != last) continue;
    const std::size_t after = tokens[i + 1] == "(" ? after_group(tokens, i + 1) : i + 1;
    if (after == tokens.size() || tokens[i - 1] == "(") continue;
    if (std::ranges::count(std::array{"{", "const", "noexcept", ":", "="}, tokens[after]) > 0) return true;
  }
  return false;
}

std::string complaint(const fs::path& source, const CompileError& error) {
  return fmt::format("{} does not compile{}{}", source.filename().string(), origin_of_missing_header(error.what()),
                     explain_errors(error.what(), Setting::Operator));
}

}  // namespace

HostBuild::HostBuild(const Folder& folder, const std::string& type, const Words& preprocessor_options)
    : folder_(folder), preprocessor_options_(project_macros + preprocessor_options) {
  for (const fs::path& include : folder.host_includes()) preprocessor_options_.push_back("-I" + include.string());
  // The vendor's build puts the second on the search path too.
  preprocessor_options_ = preprocessor_options_ + Words{"-DNPUSIM_OPERATOR_HOST", "-imacros", standard_headers(),
                                                        "-idirafter", sdk_folder() / "toolkit/include/exe_graph"};
  for (const auto& [source, message] : add(folder.host_sources(type))) {
    if (!matches_any({"*infershape*", "*infer_shape*", "*_infer.*", "*_proto.*"}, source.filename()))
      throw InputError(message);
    inference_errors_ = message;
  }
}

const fs::path& HostBuild::precompiled_header() {
  if (precompiled_header_) return *precompiled_header_;
  const std::string text = Clang({"-E", fmt::format("-std={}", standard), "-x", "c++", standard_headers()}).finish();
  const Words options =
      code_options() + Words{"-fpch-instantiate-templates", "-Xclang", "-fmodules-embed-all-files", "-x", "c++-header"};
  return precompiled_header_.emplace(
      cached(build_key(options, {text}), "standard.pch", [&] { return Clang(options, text).finish(); }).path);
}

void HostBuild::note_headers(const std::string& preprocessed) {
  // A line marker ends in 1 where a user's file begins.
  for (std::size_t end = 0; (end = preprocessed.find("\" 1\n", end + 1)) != std::string::npos;) {
    const std::size_t first = preprocessed.rfind('"', end - 1) + 1;
    const fs::path header = fs::path(preprocessed.substr(first, end - first)).lexically_normal();
    if (header.is_absolute() && header.filename() != "prelude.h" && header != standard_headers())
      headers_.insert(header);
  }
}

std::map<fs::path, std::string> HostBuild::add(const Paths& sources) {
  struct Job {
    fs::path source;
    std::optional<Clang> run;
    std::string text;
    std::string key;
  };
  std::map<fs::path, std::string> errors;
  const auto start = [&](Job& job) {
    protect_input(job.source);
    tried_.insert(job.source);
    job.run.emplace(preprocessing({job.source, preprocessor_options_, "", {}, standard}, Side::PlainHost));
  };
  const auto compile = [&](Job& job) {
    const Words header = {"-Xclang", "-include-pch", "-Xclang", precompiled_header(), "-Xclang", "-fno-validate-pch"};
    job.run.emplace(code_options() + header + Words{"-c"}, job.text);
  };
  const auto look_up = [&](Job& job) {
    job.text = as_standard_cpp(job.run->finish(), Side::PlainHost);
    job.run.reset();
    note_headers(job.text);
    job.key = build_key(code_options(), {job.text});
    if (!is_cached(job.key, object_file)) compile(job);
  };
  const auto finish = [&](Job& job) {
    objects_.push_back(cached(job.key, object_file, [&] {
      if (!job.run) compile(job);
      return job.run->finish();
    }));
  };
  const std::size_t width = std::max(1U, std::thread::hardware_concurrency());
  for (std::size_t first = 0; first < sources.size(); first += width) {
    std::list<Job> jobs;
    for (std::size_t i = first; i < std::min(first + width, sources.size()); ++i)
      jobs.emplace_back().source = sources[i];
    for (const std::function<void(Job&)>& stage : {std::function(start), {look_up}, {finish}}) {
      for (Job& job : jobs) {
        try {
          if (!errors.contains(job.source)) stage(job);
        } catch (const CompileError& error) {
          errors[job.source] = complaint(job.source, error);
        }
      }
    }
  }
  return errors;
}

Paths HostBuild::spare_sources() {
  Paths sources = folder_.spare_sources({headers_.begin(), headers_.end()});
  std::erase_if(sources, [&](const fs::path& source) { return tried_.contains(source); });
  return sources;
}

bool HostBuild::add_registration(const std::string& type, const std::set<std::string_view>& macros) {
  for (const fs::path& source : spare_sources()) {
    const std::string text = read_file(source, largest_source);
    const std::vector<std::string_view> tokens = tokenize(text);
    for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
      if (!macros.contains(tokens[i]) || tokens[i + 2] != type) continue;
      for (const auto& [failed, message] : add({source})) throw InputError(message);
      return true;
    }
  }
  return false;
}

std::string HostBuild::key() const {
  std::vector<std::string_view> objects(objects_.size());
  std::ranges::transform(objects_, objects.begin(), &Cached::bytes);
  return build_key({"operator"}, objects);
}

std::string HostBuild::run_linker(const Words& options) const {
  Words words = {"-no-pie", "-Wl,--gc-sections,--no-demangle,--allow-multiple-definition"};
  for (const Cached& object : objects_) words.push_back(object.path);
  return Clang(words + Words{sdk_folder() / operator_library_file} + options).finish();
}

Words HostBuild::undefined_symbols() const {
  const auto list = [&] {
    std::set<std::string> symbols;
    try {
      std::string program = run_linker({});
      cached(key(), "program", [&] { return program; });
    } catch (const CompileError& error) {
      for (const std::string& line : split(error.what(), '\n')) {
        const std::size_t at = std::min(line.find("undefined reference"), line.find("undefined symbol"));
        const std::size_t first = line.find_first_of("`:", at);
        if (first != std::string::npos) symbols.emplace(tokenize(std::string_view(line).substr(first + 1)).at(0));
      }
      if (symbols.empty()) throw;
    }
    return joined({symbols.begin(), symbols.end()}, "\n");
  };
  return split(cached(key(), "undefined", list).bytes, '\n');
}

HostProgram HostBuild::link() {
  try {
    Words undefined = undefined_symbols();
    std::map<std::string, std::string> reasons;
    for (int links = 1; links < most_links && !undefined.empty(); ++links) {
      std::map<std::string, fs::path> wanted;
      std::set<fs::path> sources;
      for (const fs::path& source : spare_sources()) {
        const std::string text = read_file(source, largest_source);
        const std::vector<std::string_view> tokens = tokenize(text);
        for (const std::string& symbol : undefined) {
          if (wanted.contains(symbol) || !seems_to_define(tokens, names_in(symbol))) continue;
          wanted[symbol] = source;
          sources.insert(source);
        }
      }
      if (sources.empty()) break;
      const std::map<fs::path, std::string> errors = add({sources.begin(), sources.end()});
      for (const auto& [symbol, source] : wanted) {
        if (errors.contains(source)) reasons[symbol] = errors.at(source);
      }
      undefined = undefined_symbols();
    }

    HostProgram program;
    Words stand_ins;
    for (const std::string& symbol : undefined) {
      const std::uint64_t address = first_missing_address + stand_ins.size() * missing_spacing;
      stand_ins.push_back(fmt::format("-Wl,--defsym={}={}", symbol, address));
      program.missing[address] =
          fmt::format("{}, {}", demangled(symbol),
                      reasons.contains(symbol) ? "but " + reasons[symbol]
                                               : "which neither its project's sources nor npusim define");
    }
    program.path = cached(key(), "program", [&] { return run_linker(stand_ins); }).path;
    fs::permissions(program.path, fs::perms::owner_exec, fs::perm_options::add);
    return program;
  } catch (const CompileError& error) {
    throw InputError("the operator's host code does not link" + explain_errors(error.what(), Setting::Operator));
  }
}

}  // namespace npusim::operators
