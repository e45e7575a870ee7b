#include "cli/table_folder.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/files.h"
#include "study/digest.h"

namespace npusim::cli {
namespace {

namespace fs = std::filesystem;

// A line for each table that npusim wrote: its digest, a space and its path.
constexpr const char* record_name = ".npusim-tables";
constexpr Bytes largest_table = gibibyte;

// True if it is new.
bool make_folder(const fs::path& path) {
  std::error_code error;
  const bool is_new = fs::create_directories(path, error);
  if (error) throw InputError(fmt::format("{}: cannot make the folder: {}", path.string(), error.message()));
  return is_new;
}

void remove_if_empty(const fs::path& folder) {
  std::error_code not_empty;
  fs::remove(folder, not_empty);
}

}  // namespace

TableFolder::TableFolder(fs::path path) : path_(std::move(path)), is_new_(make_folder(path_)) {
  const OutputFile proof_of_access(path_ / record_name);
  std::ifstream record(path_ / record_name);
  for (std::string digest, name; record >> digest >> name;) {
    if (fs::path(name).is_relative() && name.find("..") == std::string::npos) digests_[name] = digest;
  }
  require_own("OpBasicInfo.csv");
}

bool TableFolder::is_own(const std::string& name) const {
  return digests_.contains(name) && fs::is_regular_file(path_ / name) &&
         digest_of(read_file(path_ / name, largest_table)) == digests_.at(name);
}

void TableFolder::require_own(const std::string& name) const {
  if (!fs::exists(path_ / name) || is_own(name)) return;
  throw InputError(
      fmt::format("--csv would replace {}, which is not as npusim wrote it; remove it, or name another folder",
                  (path_ / name).string()));
}

TableFolder::~TableFolder() {
  if (is_new_) remove_if_empty(path_);
}

void TableFolder::write(const std::map<std::string, std::string>& tables) const {
  for (const auto& [name, text] : tables) require_own(name);
  for (const auto& [name, digest] : digests_) {
    if (!is_own(name)) continue;
    fs::remove(path_ / name);
    if (const fs::path core = fs::path(name).parent_path(); !core.empty() && !fs::is_symlink(path_ / core))
      remove_if_empty(path_ / core);
  }
  // The record comes first, so that a run that is stopped here leaves no table without one.
  std::string record;
  for (const auto& [name, text] : tables) record += fmt::format("{} {}\n", digest_of(text), name);
  write_file(path_ / record_name, record);
  for (const auto& [name, text] : tables) {
    make_folder((path_ / name).parent_path());
    write_file(path_ / name, text);
  }
}

}  // namespace npusim::cli
