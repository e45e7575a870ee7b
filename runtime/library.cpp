#include "runtime/library.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace npusim {
namespace {

std::map<std::filesystem::path, Library>& libraries() {
  static std::map<std::filesystem::path, Library> all;
  return all;
}

[[noreturn]] void fail_to_load(const std::string& reason) {
  constexpr std::string_view label = "undefined symbol: ";
  const std::size_t at = reason.find(label);
  if (at == std::string::npos) throw InputError("cannot load the compiled kernel: " + reason);
  const char* symbol = reason.c_str() + at + label.size();
  const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  throw InputError(fmt::format("the kernel uses {}, which is declared but defined nowhere in the device's code",
                               in_quotes(name ? name.get() : symbol)));
}

}  // namespace

// All cores find their globals at one address, as on the chip, so they take turns there.
class Library::Globals final : public isa::Resident {
 public:
  explicit Globals(Library& library) : library_(library), values_(library.initial_globals_) {}
  Globals(const Globals&) = delete;
  Globals& operator=(const Globals&) = delete;
  ~Globals() override {
    if (library_.tenant_ == this) library_.tenant_ = nullptr;
  }

  void move_in() override {
    Globals* const last = std::exchange(library_.tenant_, this);
    if (last == this) return;
    if (last != nullptr) std::ranges::copy(library_.globals_, last->values_.begin());
    std::ranges::copy(values_, library_.globals_.begin());
  }

 private:
  Library& library_;
  std::vector<std::byte> values_;
};

Library& Library::load(const std::filesystem::path& path, bool has_globals) {
  return libraries().try_emplace(path, path, has_globals).first->second;
}

const Library* Library::holding(const void* address) {
  for (const auto& [path, library] : libraries()) {
    if (address >= library.image_.data() && address < library.image_.data() + library.image_.size()) return &library;
  }
  return nullptr;
}

Library::Library(std::filesystem::path path, bool has_globals)
    : path_(std::move(path)), handle_(dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) fail_to_load(dlerror());
  find_segments();
  if (!has_globals) globals_ = {};
  initial_globals_.assign(globals_.begin(), globals_.end());
}

void Library::find_segments() {
  const auto visit = [](dl_phdr_info* module, std::size_t /*size*/, void* self) {
    Library& library = *static_cast<Library*>(self);
    if (library.path_ != module->dlpi_name) return 0;
    std::size_t end = 0;
    std::size_t first_writable = 0;
    for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      const std::size_t segment_end = segment.p_vaddr + segment.p_memsz;
      end = std::max(end, segment_end);
      if (segment.p_type == PT_GNU_RELRO) first_writable = std::max(first_writable, segment_end);
      if (segment.p_type == PT_LOAD) first_writable = std::max<std::size_t>(first_writable, segment.p_vaddr);
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives a number
    const std::span image(reinterpret_cast<std::byte*>(module->dlpi_addr), end);
    library.image_ = image;
    library.globals_ = image.subspan(first_writable);
    return 1;
  };
  dl_iterate_phdr(visit, this);
}

void* Library::symbol(const std::string& name) const {
  void* address = dlsym(handle_, name.c_str());
  if (address == nullptr) fail_to_load(dlerror());
  return address;
}

void Library::give_globals(isa::Core& core) {
  if (globals_.empty()) return;
  if (!core.resident) core.resident = std::make_unique<Globals>(*this);
  core.resident->move_in();
}

}  // namespace npusim
