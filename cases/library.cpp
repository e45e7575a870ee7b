#include "cases/library.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "compiler/cache.h"
#include "compiler/process.h"

namespace npusim::source {
namespace {

class LayoutRecorder final : public api::LayoutListener {
 public:
  void parameter(api::Layout layout) override { entry.parameters.push_back(layout); }
  void begin_struct(const void* value, Bytes bytes) override {
    entry.structs.push_back({std::string(static_cast<const char*>(value), bytes)});
  }
  void field(const char* path, Bytes offset, api::Layout layout) override {
    entry.structs.back().fields.push_back({path, offset, layout});
  }

  EntryLayout entry;
};

[[noreturn]] void fail_to_load(const std::filesystem::path& path, const std::string& reason) {
  constexpr std::string_view label = "undefined symbol: ";
  if (const std::size_t at = reason.find(label); at != std::string::npos) {
    const char* symbol = reason.c_str() + at + label.size();
    const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr),
                                                      std::free);
    throw InputError(fmt::format("the kernel uses {}, which is declared but defined nowhere; include its source file",
                                 in_quotes(name ? name.get() : symbol)));
  }
  std::error_code ignored;
  std::filesystem::remove_all(path.parent_path(), ignored);
  throw InputError(fmt::format("cannot load the compiled kernel: {}; the next run compiles it again", reason));
}

}  // namespace

Library::Library(std::filesystem::path path) : path_(std::move(path)) {
  void* handle = dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) fail_to_load(path_, dlerror());
  enter_ = reinterpret_cast<decltype(enter_)>(dlsym(handle, "npusim_enter"));
  describe_ = reinterpret_cast<decltype(describe_)>(dlsym(handle, "npusim_describe"));
  if (enter_ == nullptr || describe_ == nullptr) fail_to_load(path_, "it has no entry point");
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* self) {
        Library& library = *static_cast<Library*>(self);
        if (library.path_ != module->dlpi_name) return 0;
        library.begin_ = module->dlpi_addr;
        for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
          library.end_ = std::max<std::uintptr_t>(library.end_, library.begin_ + segment.p_vaddr + segment.p_memsz);
        }
        return 1;
      },
      this);
}

EntryLayout Library::layout() const {
  LayoutRecorder recorder;
  describe_(recorder);
  return std::move(recorder.entry);
}

bool Library::holds(const void* address) const {
  return reinterpret_cast<std::uintptr_t>(address) - begin_ < end_ - begin_;
}

Location Library::locate(std::span<void* const> addresses) const {
  std::vector<std::string> command = {"addr2line", "--inlines", "--exe", path_};
  for (void* address : addresses) {
    if (holds(address)) command.push_back(fmt::format("{:#x}", reinterpret_cast<std::uintptr_t>(address) - begin_));
  }
  std::string output;
  try {
    output = Process(command).wait().output;
  } catch (const std::system_error&) {
    return {};  // the message is still worth giving without its line
  }
  for (const std::string& line : split(output, '\n')) {
    const std::string file = line.substr(0, line.rfind(':'));
    const std::uint32_t number = std::strtoul(line.c_str() + std::min(file.size() + 1, line.size()), nullptr, 10);
    const bool is_users =
        !file.starts_with(cache_entry("").string()) && !file.starts_with("/usr/include/") && !file.ends_with('>');
    if (number > 0 && is_users) return {file, number};
  }
  return {};
}

}  // namespace npusim::source
