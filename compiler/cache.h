#pragma once

// The folder that keeps compiled kernels between runs. Any number of processes may share it.

#include <filesystem>
#include <optional>
#include <set>
#include <string>

namespace npusim::source {

std::string content_digest(std::string_view bytes);

// A folder in the cache that goes with this object, unless it has been published.
class Draft {
 public:
  Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  const std::filesystem::path& path() const { return path_; }
  void publish(const std::filesystem::path& entry) const;

 private:
  std::filesystem::path path_;
};

// Where the entry of this name is, or would be. One that is there counts as used.
std::filesystem::path cache_entry(const std::string& name);

// A build is known by its recipe and by the contents of its files, of which some may count by being absent.
std::filesystem::path build_entry(const std::string& recipe, const std::set<std::string>& files);
void remember_files(const std::string& recipe, const std::set<std::string>& files);
std::optional<std::filesystem::path> find_build(const std::string& recipe);

void remove_old_entries();

}  // namespace npusim::source
