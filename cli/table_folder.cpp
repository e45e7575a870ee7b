#include "cli/table_folder.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include "base/error.h"
#include "base/files.h"

namespace npusim::cli {
namespace {

namespace fs = std::filesystem;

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
  const OutputFile proof_of_access(path_ / "OpBasicInfo.csv");
}

TableFolder::~TableFolder() {
  if (is_new_) remove_if_empty(path_);
}

void TableFolder::write(const std::map<std::string, std::string>& tables) const {
  for (const auto& [name, text] : tables) {
    make_folder((path_ / name).parent_path());
    write_file(path_ / name, text);
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const std::string core = entry.path().filename();
    if (entry.is_symlink() || !entry.is_directory() || fnmatch("core[0-9]*.*core[01]", core.c_str(), 0) != 0) continue;
    for (const char* kind : {"instr", "code"}) {
      const std::string name = fmt::format("{0}/{0}_{1}_exe.csv", core, kind);
      if (!tables.contains(name)) fs::remove(path_ / name);
    }
    remove_if_empty(entry.path());
  }
}

}  // namespace npusim::cli
