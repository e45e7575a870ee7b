#include "base/files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <set>

#include "base/error.h"
#include "base/interrupt.h"

namespace npusim {
namespace fs = std::filesystem;
namespace {

[[noreturn]] void fail(const fs::path& path, std::string_view action, std::string_view reason) {
  throw InputError(fmt::format("{}: cannot {}: {}", path.string(), action, reason));
}

std::set<fs::path>& files_read() {
  static std::set<fs::path> paths;
  return paths;
}

}  // namespace

void protect_input(const fs::path& path) { files_read().insert(fs::canonical(path)); }

bool has_been_read(const fs::path& path) {
  return fs::is_regular_file(path) && files_read().contains(fs::canonical(path));
}

std::string read_file(const fs::path& path, Bytes limit) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail(path, "read", std::strerror(errno));
  const auto refuse_past_limit = [&](std::uintmax_t size) {
    if (size > static_cast<std::uintmax_t>(limit))
      fail(path, "read", fmt::format("larger than the limit of {} B", limit));
  };
  if (fs::is_regular_file(path)) {
    refuse_past_limit(fs::file_size(path));
    protect_input(path);
  }
  // A pipe has no size, so the limit is also applied as it arrives.
  std::string contents;
  std::array<char, 64 * kibibyte> piece{};
  while (file.read(piece.data(), piece.size()) || file.gcount() > 0) {
    contents.append(piece.data(), static_cast<std::size_t>(file.gcount()));
    refuse_past_limit(contents.size());
  }
  if (file.bad()) fail(path, "read", std::strerror(errno));
  return contents;
}

OutputFile::OutputFile(const fs::path& path) : path_(path) {
  std::error_code absent;
  const fs::file_status status = fs::status(path, absent);
  if (fs::is_regular_file(status)) path_ = fs::canonical(path);  // replace a link's target, not the link
  if (fs::is_regular_file(status) || !fs::exists(status)) draft_ = fmt::format("{}.{}.part", path_.string(), getpid());
  if (draft_.empty()) {
    stream_.open(path_, std::ios::binary | std::ios::out);
  } else {
    stream_.open(draft_, std::ios::binary | std::ios::in | std::ios::out | std::ios::trunc);
  }
  if (!stream_) fail(path, "write", std::strerror(errno));
  if (!draft_.empty()) fs::remove(draft_);
}

void OutputFile::commit() {
  if (!stream_.flush()) fail(path_, "write", std::strerror(errno));
  if (draft_.empty()) return stream_.close();
  commit([&](std::ostream& draft) {
    const std::streampos size = stream_.tellp();
    if (size > 0) draft << stream_.seekg(0).rdbuf();
    if (draft.tellp() != size) draft.setstate(std::ios::badbit);
  });
}

void OutputFile::commit(const std::function<void(std::ostream&)>& write) {
  if (draft_.empty()) {
    write(stream_);
    return commit();
  }
  remove_if_interrupted(draft_.c_str());
  const auto discard = [](const fs::path* draft) {
    std::error_code renamed;
    fs::remove(*draft, renamed);
    remove_if_interrupted(nullptr);
  };
  const std::unique_ptr<const fs::path, decltype(discard)> guard(&draft_, discard);
  std::error_code error;
  std::ofstream draft(draft_, std::ios::binary);
  if (const fs::file_status old = fs::status(path_, error); fs::is_regular_file(old))
    fs::permissions(draft_, old.permissions(), error);
  write(draft);
  draft.close();
  error.assign(errno, std::generic_category());
  if (draft) fs::rename(draft_, path_, error);
  stream_.close();
  if (!draft || error) fail(path_, "write", error.message());
}

void write_file(const fs::path& path, std::string_view contents) {
  OutputFile file(path);
  file.stream() << contents;
  file.commit();
}

}  // namespace npusim
