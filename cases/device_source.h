#pragma once

// A user's source after the preprocessor, and what the device's compiler would make of it.

#include <optional>

#include "cases/case_file.h"
#include "cases/outline.h"

namespace npusim::source {

// TILING_KEY_VAR when the case gives no key: a zero that can be recognised afterwards.
inline constexpr std::string_view absent_tiling_key = "0x00000uLL";

class DeviceSource {
 public:
  DeviceSource(std::string preprocessed, std::string_view own_folder, const CaseFile& file);
  DeviceSource(const DeviceSource&) = delete;
  DeviceSource& operator=(const DeviceSource&) = delete;

  const std::set<std::string>& files() const { return code_.files; }
  bool mentions(std::initializer_list<std::string_view> names) const;
  bool defines_struct(std::string_view name) const;
  bool has_entry() const { return entry_ != nullptr; }
  // Throws InputError unless the case's entry can be called as the case describes it.
  void require_entry() const;
  // From __vector__ and its like, or from KERNEL_TASK_TYPE.
  std::optional<BlockShape> declared_shape() const;

  // Standard C++: without host code, launches and qualifiers, and with the functions of ascendc/case_exports.h.
  std::string translation_unit() const;

 private:
  void require_tiling_key() const;
  std::vector<Tokens> host_functions() const;
  std::string exports() const;

  const CaseFile& file_;
  std::string text_;
  UserCode code_;
  std::vector<Declaration> declarations_;
  const Declaration* entry_;
};

}  // namespace npusim::source
