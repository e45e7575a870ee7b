#include "host/operators/folder.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "compiler/compile_errors.h"
#include "compiler/tokens.h"

namespace npusim::operators {
namespace fs = std::filesystem;
namespace {

using compiler::tokenize;
using Patterns = std::vector<std::string>;

// As deep as experimental/<family>/<operator> lies in a repository, and one to spare.
constexpr std::size_t most_ancestors = 4;
constexpr std::size_t most_sources = 2000;
constexpr const char* flat_root = "/npusim-flat-tree";
// Where "../" starts from. It cannot be op_kernel/ itself, which Clang would drop from the search as a duplicate.
// From a folder such as arch35/, "../../" starts one level below it.
constexpr const char* flat_start = "-";

// Folders and files for chips that npusim lacks, or for other parts of the vendor's stack.
const Patterns foreign = {"*arch38*",  "*arch31*", "*arch20*", "ascend310*", "op_api",     "aclnn*", "fallback*",
                          "framework", "op_graph", "config",   "tests",      "*_plugin.*", "*aicpu*"};

void append(Paths& paths, const Paths& more) {
  for (const fs::path& path : more) {
    if (std::ranges::find(paths, path) == paths.end()) paths.push_back(path);
  }
}

Paths joined_paths(std::initializer_list<Paths> lists) {
  Paths paths;
  for (const Paths& list : lists) append(paths, list);
  return paths;
}

std::set<fs::path> entries_of(const fs::path& folder) {
  std::error_code unreadable;
  return {fs::directory_iterator(folder, unreadable), {}};
}

std::string plain_name(std::string_view name) {
  std::string plain = lower_case(name);
  std::erase(plain, '_');
  return plain;
}

// The name as this file spells it, if it has such a kernel.
std::string entry_in(const fs::path& file, const std::string& name) {
  const std::string text = read_file(file, largest_source);
  const std::vector<std::string_view> tokens = tokenize(text);
  bool is_kernel = false;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    is_kernel = tokens[i] == "__global__" || (is_kernel && tokens[i] != "{" && tokens[i] != ";");
    if (is_kernel && tokens[i + 1] == "(" && plain_name(tokens[i]) == plain_name(name)) return std::string(tokens[i]);
  }
  return "";
}

uid_t owner_of(const fs::path& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 ? status.st_uid : -1;
}

}  // namespace

Folder::Folder(fs::path path, Paths more_includes, Generation generation)
    : path_(std::move(path)), more_includes_(std::move(more_includes)), generation_(generation) {
  for (const char* part : {"op_host", "op_kernel"}) {
    if (std::error_code absent; is_directory(path_ / part, absent)) continue;
    throw InputError(
        fmt::format("{} has no {}/; name the folder that has op_host/ and op_kernel/", path_.string(), part));
  }
  std::error_code absent;
  for (fs::path folder = path_; ancestors_.size() <= most_ancestors && folder != folder.root_path();
       folder = folder.parent_path()) {
    ancestors_.push_back(folder);
    if (exists(folder / ".git", absent)) break;
  }
}

// A later chip shares an earlier one's sources, unless it has a folder of its own beside them.
bool Folder::is_foreign(const fs::path& path) const {
  const std::string name = path.filename();
  const bool has_own_beside = std::ranges::any_of(names_of(generation_).folders, [&](std::string_view own) {
    std::error_code absent;
    return is_directory(path.parent_path() / own, absent);
  });
  for (const Architecture& other : architectures) {
    for (const std::string_view folder : names_of(other.generation).folders) {
      if (other.generation > generation_ && name.find(folder) != std::string::npos) return true;
      if (other.generation < generation_ && name == folder && has_own_beside) return true;
    }
  }
  return matches_any(foreign, name);
}

bool Folder::is_chips_own(const fs::path& source) const {
  return std::ranges::count(names_of(generation_).folders, source.parent_path().filename().string()) > 0;
}

void Folder::add_sources(const fs::path& folder, int depth, Paths& sources) const {
  for (const fs::path& path : entries_of(folder)) {
    std::error_code absent;
    if (is_foreign(path) || sources.size() >= most_sources) continue;
    if (is_directory(path, absent) && depth > 0) add_sources(path, depth - 1, sources);
    if (is_regular_file(path, absent) && matches_any({".cpp", ".cc"}, path.extension())) append(sources, {path});
  }
}

Paths Folder::sources_under(const Paths& folders, int depth) const {
  Paths sources;
  for (const fs::path& folder : folders) add_sources(folder, depth, sources);
  return sources;
}

// Anyone may have put a common/ into /tmp, and what is found here is compiled and run.
Paths Folder::existing(const Paths& roots, std::initializer_list<const char*> names) const {
  Paths found;
  for (const fs::path& root : roots) {
    const bool is_given = std::ranges::count(more_includes_, root) > 0;
    for (const char* name : names) {
      std::error_code absent;
      const fs::path path = fs::canonical(root / name, absent);
      if (absent || !is_directory(path, absent)) continue;
      if (is_given || owner_of(path) == owner_of(path_)) append(found, {path});
    }
  }
  return found;
}

// In the first checkout that is named, or that lies in or beside the repository.
Paths Folder::opbase(std::initializer_list<const char*> names) const {
  const Paths places = joined_paths({ancestors_, {ancestors_.back().parent_path()}});
  for (const fs::path& root : joined_paths({more_includes_, existing(more_includes_, {"..", "../.."}),
                                            existing(places, {"opbase", "ops-base", "third_party/opbase"})})) {
    if (std::error_code absent; !is_directory(root / "include/op_common", absent)) continue;
    Paths paths;
    for (const char* name : names) paths.push_back(root / name);
    return paths;
  }
  return {};
}

Paths Folder::host_includes() const {
  const Paths shared =
      existing(ancestors_, {"include", "inc", "common", "common/inc", "common/inc/op_host", "common/include",
                            "common/include/op_host", "common/op_host", "utils/inc", "common/stub/op_tiling"});
  Paths projects = existing(ancestors_, {"."});
  std::erase_if(projects,
                [](const fs::path& folder) { return !entries_of(folder).contains(folder / "CMakeLists.txt"); });
  return joined_paths({more_includes_, existing({path_}, {"op_host", "op_kernel", "."}), shared,
                       opbase({"include", "include/op_common", "include/op_common/op_host",
                               "include/op_common/op_host/util", "pkg_inc", "pkg_inc/op_common"}),
                       existing(dependencies(), {"op_host"}), projects});
}

Paths Folder::kernel_includes() const {
  // A project that keeps its operators in kernels/ copies all their sources into one folder.
  const Paths siblings = path_.parent_path().filename() == "kernels" ? existing(neighbours(), {"op_kernel"}) : Paths();
  return joined_paths({more_includes_,
                       existing({path_}, {"op_kernel"}),
                       {fs::path(flat_root) / flat_start},
                       existing(ancestors_, {"common/op_kernel", "common/inc", "common/inc/op_kernel",
                                             "common/include/kernel", "common/include/op_kernel", "common/include",
                                             "utils/inc/kernel", "utils/inc", "third_party/catlass/include"}),
                       opbase({"include", "include/op_common", "pkg_inc", "pkg_inc/op_common"}),
                       {fs::path(flat_root) / flat_start / "op_host"},
                       siblings});
}

// The other operators of its family, and then those of the repository's other families.
Paths Folder::neighbours() const {
  Paths folders;
  const auto add_children = [&](const fs::path& parent) {
    std::ranges::copy_if(entries_of(parent), std::back_inserter(folders), [&](const fs::path& child) {
      std::error_code absent;
      return is_directory(child / "op_kernel", absent) || is_directory(child / "op_host", absent);
    });
  };
  add_children(path_.parent_path());
  for (const fs::path& root : std::span(ancestors_).subspan(std::min<std::size_t>(2, ancestors_.size()))) {
    if (!entries_of(root).contains(root / "CMakeLists.txt")) break;
    std::ranges::for_each(entries_of(root), add_children);
  }
  std::erase_if(folders, [owner = owner_of(path_)](const fs::path& folder) { return owner_of(folder) != owner; });
  return folders;
}

std::string Folder::flat_tree() const {
  std::map<std::string, fs::path> targets = {{flat_start, path_}, {path_.filename(), path_ / "op_kernel"}};
  for (const fs::path& shared : existing(ancestors_, {"common/inc/op_kernel"})) targets.emplace("inc", shared);
  for (const fs::path& other : neighbours()) targets.emplace(other.filename(), other / "op_kernel");
  nlohmann::json roots = nlohmann::json::array();
  for (const auto& [name, target] : targets) {
    roots.push_back({{"type", "directory-remap"}, {"name", fs::path(flat_root) / name}, {"external-contents", target}});
  }
  return nlohmann::json{{"version", 0}, {"roots", roots}}.dump(-1, ' ', false,
                                                               nlohmann::json::error_handler_t::replace);
}

// The operators that its CMakeLists.txt names after DEPENDENCIES, or in <name>_depends.
Paths Folder::dependencies() const {
  std::set<std::string> names;
  for (const fs::path& list : {path_ / "CMakeLists.txt", path_ / "op_host/CMakeLists.txt"}) {
    if (std::error_code absent; !is_regular_file(list, absent)) continue;
    const std::string text = read_file(list, largest_source);
    const std::vector<std::string_view> words = tokenize(text);
    const auto first = std::ranges::find_if(
        words, [](std::string_view word) { return word == "DEPENDENCIES" || word.ends_with("_depends"); });
    for (auto word = first; word != words.end() && *word != ")"; ++word) names.emplace(*word);
  }
  Paths folders = names.empty() ? Paths() : neighbours();
  std::erase_if(folders, [&](const fs::path& folder) { return names.erase(folder.filename()) == 0; });
  return folders;
}

Paths Folder::host_sources(const std::string& type) const {
  Paths sources = sources_under({path_ / "op_host"});
  std::erase_if(sources, [&](const fs::path& source) {
    const std::string text = read_file(source, largest_source);
    const std::vector<std::string_view> tokens = tokenize(text);
    const auto has = [&](const auto& test) { return std::ranges::any_of(tokens, test); };
    if (has([](std::string_view token) { return token == "OP_ADD"; })) {
      return !type.empty() && !has([&](std::string_view token) { return token == type; });
    }
    return !source.stem().string().ends_with("_def") && !has([](std::string_view token) {
      return token.starts_with("IMPL_OP") || token.starts_with("REGISTER_") || token.starts_with("REG_");
    });
  });
  // Of two registrations the later one counts.
  std::ranges::stable_partition(sources, [&](const fs::path& source) { return !is_chips_own(source); });
  return sources;
}

Paths Folder::spare_sources(const Paths& headers) const {
  Paths beside_headers;
  for (const fs::path& header : headers) {
    if (header.string().find("op_kernel") == std::string::npos) append(beside_headers, {header.parent_path()});
  }
  return joined_paths({sources_under({path_ / "op_host"}), sources_under(existing(dependencies(), {"op_host"})),
                       sources_under(beside_headers, 0),
                       sources_under(existing(joined_paths({ancestors_, more_includes_}), {"common/src", "utils/src"})),
                       sources_under(existing(more_includes_, {"../src"})), sources_under(opbase({"src/op_common"})),
                       sources_under(existing(ancestors_, {"common/stub/op_tiling"}))});
}

KernelSource Folder::kernel(const std::string& file_name, const std::string& entry_name) const {
  Paths files = sources_under(existing(joined_paths({{path_}, dependencies()}), {"op_kernel"}), 1);
  std::ranges::stable_partition(files, [&](const fs::path& file) { return is_chips_own(file); });
  const auto others = std::ranges::stable_partition(
      files, [&](const fs::path& file) { return plain_name(file.stem().string()) == plain_name(file_name); });
  for (const fs::path& file : files) {
    if (std::string entry = entry_in(file, entry_name); !entry.empty()) return {file, std::move(entry)};
  }
  // A macro may spell the function.
  if (others.begin() != files.begin()) return {files.front(), files.front().stem()};
  throw InputError(fmt::format("no source in {} defines a kernel named like {}", (path_ / "op_kernel").string(),
                               in_quotes(entry_name)));
}

Paths Folder::build_files() const {
  Paths files = {path_ / "CMakeLists.txt", path_ / "op_host/CMakeLists.txt", path_ / "op_kernel/CMakeLists.txt"};
  for (const fs::path& folder : existing(ancestors_, {"scripts/kernel/binary_config"})) {
    files.push_back(folder / "ascendc_config.json");
  }
  std::erase_if(files, [](const fs::path& file) {
    std::error_code absent;
    return !is_regular_file(file, absent);
  });
  return files;
}

std::string origin_of_missing_header(std::string_view compiler_output) {
  const std::size_t end = compiler_output.find("' file not found");
  if (end == std::string_view::npos) return "";
  const std::size_t first = compiler_output.rfind('\'', end - 1) + 1;
  const std::string header(compiler_output.substr(first, end - first));
  if (compiler::is_left_out(header)) return "";
  const std::pair<Patterns, const char*> origins[] = {
      {{"log/log.h", "op_common/*", "util/*", "atvoss/*", "op_host/*_util.h", "op_host/util/*", "op_host/tiling_base_*",
        "op_kernel/*_util*.h", "infershape_*_util.h"},
       "opbase, which is at https://gitcode.com/cann/opbase; put a checkout beside the repository, or name it under "
       "'include'"},
      {{"nlohmann/*"}, "the library nlohmann-json; install it"},
      {{"catlass/*", "tla/*"}, "CATLASS; name its include/ under 'include'"},
      {{"graph/*", "register/*", "exe_graph/*", "platform/*", "hccl/*", "opdev/*", "aclnn*", "tiling/*", "lib/*"},
       "the vendor's toolkit, and npusim has no version of it"},
      {{"*"}, "the operator's repository, most likely; keep the operator in its place there, beside common/"}};
  const auto* origin = std::ranges::find_if(origins, [&](const auto& each) { return matches_any(each.first, header); });
  return fmt::format("\n  {} comes from {}", in_quotes(header), origin->second);
}

}  // namespace npusim::operators
