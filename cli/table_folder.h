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

  // `tables` are texts by relative path. An earlier run's tables of other cores are removed.
  void write(const std::map<std::string, std::string>& tables) const;

 private:
  std::filesystem::path path_;
  bool is_new_;
};

}  // namespace npusim::cli
