#include "compiler/cache.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace npusim::source {
namespace fs = std::filesystem;
namespace {

constexpr Bytes largest_file = 256 * mebibyte;
constexpr std::chrono::days longest_unused{30};
constexpr std::string_view entry_prefix = "npusim-";

fs::path variable(const char* name) { return std::getenv(name) != nullptr ? std::getenv(name) : ""; }

fs::path chosen_folder() {
  if (!variable("NPUSIM_CACHE_DIR").empty()) return variable("NPUSIM_CACHE_DIR");
  if (!variable("XDG_CACHE_HOME").empty()) return variable("XDG_CACHE_HOME") / "npusim";
  const passwd* user = variable("HOME").empty() ? getpwuid(getuid()) : nullptr;
  return (user != nullptr ? user->pw_dir : variable("HOME")) / ".cache" / "npusim";
}

fs::path cache_folder() { return fs::absolute(chosen_folder()).lexically_normal(); }

fs::path list_of(const std::string& recipe) { return cache_entry("files-" + content_digest(recipe)); }

}  // namespace

std::string content_digest(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(bytes));
}

Draft::Draft() {
  std::error_code error;
  fs::create_directories(cache_folder(), error);
  std::string name = cache_entry("draft-XXXXXX");
  if (error || mkdtemp(name.data()) == nullptr) {
    throw InputError(fmt::format("cannot keep compiled kernels in {}: {}; set NPUSIM_CACHE_DIR to another folder",
                                 cache_folder().string(), error ? error.message() : std::strerror(errno)));
  }
  path_ = name;
}

Draft::~Draft() {
  std::error_code published;
  fs::remove_all(path_, published);
}

void Draft::publish(const fs::path& entry) const {
  std::error_code error;
  fs::rename(path_, entry, error);
  // Another process may have been quicker, with the same contents.
  if (error && !exists(entry)) throw InputError(fmt::format("cannot write {}: {}", entry.string(), error.message()));
}

fs::path cache_entry(const std::string& name) {
  fs::path entry = cache_folder() / (std::string(entry_prefix) + name);
  std::error_code absent;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), absent);
  return entry;
}

fs::path build_entry(const std::string& recipe, const std::set<std::string>& files) {
  std::string contents = recipe;
  for (const std::string& file : files) {
    std::error_code absent;
    contents += file + (fs::is_regular_file(file, absent) ? content_digest(read_file(file, largest_file)) : "") + '\n';
  }
  return cache_entry("build-" + content_digest(contents));
}

void remember_files(const std::string& recipe, const std::set<std::string>& files) {
  write_file(list_of(recipe), joined({files.begin(), files.end()}, "\n"));
}

std::optional<fs::path> find_build(const std::string& recipe) {
  std::error_code absent;
  if (!is_regular_file(list_of(recipe), absent)) return std::nullopt;
  const std::vector<std::string> files = split(read_file(list_of(recipe), largest_file), '\n');
  const fs::path entry = build_entry(recipe, {files.begin(), files.end()});
  return exists(entry) ? std::optional(entry) : std::nullopt;
}

void remove_old_entries() {
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache_folder(), gone)) {
    const bool is_old = entry.last_write_time(gone) < fs::file_time_type::clock::now() - longest_unused && !gone;
    if (is_old && entry.path().filename().string().starts_with(entry_prefix)) fs::remove_all(entry, gone);
  }
}

}  // namespace npusim::source
