#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace npusim::cli {

// The folder of --csv. It is made at once, so that a bad path is found before the run, and goes again if it stays
// empty.
class TableFolder {
 public:
  explicit TableFolder(std::filesystem::path path);
  TableFolder(const TableFolder&) = delete;
  TableFolder& operator=(const TableFolder&) = delete;
  ~TableFolder();

  // `tables` are texts by relative path. They replace an earlier run's; any other file in their way is an InputError.
  void write(const std::map<std::string, std::string>& tables) const;

 private:
  void require_own(const std::string& name) const;
  bool is_own(const std::string& name) const;

  std::filesystem::path path_;
  std::map<std::string, std::string> digests_;  // of the tables that an earlier run wrote
  bool is_new_;
};

}  // namespace npusim::cli
