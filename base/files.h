#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <string_view>

#include "base/units.h"

namespace npusim {

// Throws InputError if the file cannot be read or is larger than `limit`.
std::string read_file(const std::filesystem::path& path, Bytes limit);
// For a file that another process reads for this one.
void protect_input(const std::filesystem::path& path);
// By read_file in this process, or protected, under any name.
bool has_been_read(const std::filesystem::path& path);

// A file that appears whole on commit(), or not at all. Opening it early finds a bad path before a long run.
// Until then its contents have no name, so a run that is killed leaves nothing behind.
// Devices and pipes, which cannot be replaced, are written in place.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() = default;

  std::ostream& stream() { return stream_; }
  void commit();
  // For contents that come all at once, in place of stream() and commit(). It spares a copy.
  void commit(const std::function<void(std::ostream&)>& write);

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;  // empty when writing in place
  std::fstream stream_;
};

void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace npusim
