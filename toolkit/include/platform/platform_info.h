#pragma once

// How host code that has no context asks which chip it runs for.

#include <platform/platform_infos_def.h>

namespace fe {

struct PlatformInfo {
  struct {
    std::string short_soc_version;
  } str_info;
};

struct OptionalInfo {
  std::string soc_version;
};

class PlatformInfoManager {
 public:
  static PlatformInfoManager& Instance() {
    static PlatformInfoManager manager;
    return manager;
  }

  std::uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& platform, OptionalInfo& more) const {
    PlatFormInfos::only().GetPlatformRes("version", "Short_SoC_version", platform.str_info.short_soc_version);
    PlatFormInfos::only().GetPlatformRes("version", "SoC_version", more.soc_version);
    return 0;
  }
};

}  // namespace fe
