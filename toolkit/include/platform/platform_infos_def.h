#pragma once

// The chip, as the graph engine describes it to an operator. The answers come from the run's config.

#include <tiling/platform/platform_ascendc.h>

#include <map>
#include <string>

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
 public:
  static PlatFormInfos& only() {
    static PlatFormInfos platform;
    return platform;
  }

  std::uint32_t GetCoreNum() const { return platform_ascendc::PlatformAscendC().GetCoreNum(); }
  std::uint32_t GetCoreNumByType(const std::string& type) const {
    return type == "VectorCore" ? GetCoreNum() : platform_ascendc::PlatformAscendC().GetCoreNumAic();
  }
  void GetLocalMemSize(const LocalMemType& memory, std::uint64_t& size) const {
    platform_ascendc::PlatformAscendC().GetCoreMemSize(static_cast<platform_ascendc::CoreMemType>(memory), size);
  }
  void GetLocalMemBw(const LocalMemType& memory, std::uint64_t& rate) const {
    platform_ascendc::PlatformAscendC().GetCoreMemBw(static_cast<platform_ascendc::CoreMemType>(memory), rate);
  }

  // By section and key of the vendor's platform files. False if the chip has no such entry.
  bool GetPlatformRes(const std::string& section, std::map<std::string, std::string>& entries) const;
  bool GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const;
  template <class... Arguments>
  bool GetPlatformResWithLock(Arguments&&... arguments) const {
    return GetPlatformRes(arguments...);
  }
};

}  // namespace fe
