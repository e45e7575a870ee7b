#include "compiler/cache.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/files.h"

namespace npusim::compiler {
namespace fs = std::filesystem;
namespace {

constexpr Bytes largest_file = gibibyte;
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

fs::path build_folder(const std::string& key) { return cache_folder() / fmt::format("{}build-{}", entry_prefix, key); }

[[noreturn]] void fail_to_keep(const std::string& reason) {
  throw InputError(fmt::format("cannot keep compiled kernels in {}: {}; set NPUSIM_CACHE_DIR to another folder",
                               cache_folder().string(), reason));
}

// Only what is named as this program names its own: "npusim-<kind>-<digest>", or a draft.
bool is_entry(const std::string& name) {
  const std::size_t dash = name.rfind('-');
  const bool has_digest = name.size() - dash > 16 && name.find_first_not_of("0123456789abcdef", dash + 1) == name.npos;
  return name.starts_with(entry_prefix) && (has_digest || name.starts_with("npusim-draft-"));
}

void remove_old_entries() {
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache_folder(), gone)) {
    const bool is_old = entry.last_write_time(gone) < fs::file_time_type::clock::now() - longest_unused && !gone;
    if (is_old && is_entry(entry.path().filename())) fs::remove_all(entry, gone);
  }
}

std::string checksum_of(std::string_view bytes) { return fmt::format("\n//{}\n", digest({bytes})); }

}  // namespace

std::string digest(const std::vector<std::string_view>& parts) {
  std::vector<XXH128_hash_t> hashes;
  for (const std::string_view part : parts) hashes.push_back(XXH3_128bits(part.data(), part.size()));
  const XXH128_hash_t hash = XXH3_128bits(hashes.data(), hashes.size() * sizeof(XXH128_hash_t));
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

Scratch::Scratch() {
  std::error_code error;
  fs::create_directories(cache_folder(), error);
  std::string name = cache_folder() / "npusim-draft-XXXXXX";
  if (error || mkdtemp(name.data()) == nullptr) fail_to_keep(error ? error.message() : std::strerror(errno));
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code gone;
  fs::remove_all(path_, gone);
}

fs::path cache_entry(const std::string& name) {
  fs::path entry = cache_folder() / (std::string(entry_prefix) + name);
  std::error_code error;
  fs::create_directories(entry, error);
  if (error) fail_to_keep(error.message());
  fs::last_write_time(entry, fs::file_time_type::clock::now(), error);
  return entry;
}

bool is_cached(const std::string& key, const std::string& file_name) {
  std::error_code absent;
  return fs::is_regular_file(build_folder(key) / file_name, absent);
}

Cached cached(const std::string& key, const std::string& file_name, const std::function<std::string()>& make) {
  const std::string name = "build-" + key;
  const fs::path path = build_folder(key) / file_name;
  if (is_cached(key, file_name)) {
    const std::string contents = read_file(path, largest_file);
    const std::string_view bytes(contents.data(), contents.size() - std::min(contents.size(), checksum_of("").size()));
    if (contents.ends_with(checksum_of(bytes))) return {cache_entry(name) / file_name, std::string(bytes)};
  }
  std::string bytes = make();
  write_file(cache_entry(name) / file_name, bytes + checksum_of(bytes));
  remove_old_entries();
  return {path, std::move(bytes)};
}

}  // namespace npusim::compiler
