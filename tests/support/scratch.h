#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace npusim::testing {

// A folder that lasts as long as the object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::string write(std::string_view name, std::string_view contents) const;  // returns the file's path

 private:
  std::filesystem::path path_;
};

// The message of the InputError that `action` throws, or "no error".
std::string input_error_of(const std::function<void()>& action);

}  // namespace npusim::testing
