#pragma once

// What host code may ask about the chip. The answers come from the run's config.

#include <npusim/platform.h>

enum class NpuArch : std::uint32_t {
  DAV_1001 = 1001,
  DAV_2002 = 2002,
  DAV_2102 = 2102,
  DAV_2201 = 2201,
  DAV_3002 = 3002,
  DAV_3003 = 3003,
  DAV_3004 = 3004,
  DAV_3102 = 3102,
  DAV_3113 = 3113,
  DAV_3505 = 3505,
  DAV_3510 = 3510,
  DAV_5102 = 5102,
  DAV_RESV = 0xFFFF,
};

namespace fe {
class PlatFormInfos;
}

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };
enum class SocVersion {
  ASCEND910,
  ASCEND910B,
  ASCEND310P,
  ASCEND310B,
  ASCEND950,
  ASCEND910_95 = ASCEND950,
  ASCEND910_55,
  AS31XM1,
  ASCEND031,
  ASCEND035,
  ASCEND310,
  ASCEND610,
  ASCEND610Lite,
  ASCEND910_93,
  BS9SX1A,
  BS9SX2A,
  HI3796CV300CS,
  HI3796CV300ES,
  MC61AM21A,
  MC62,
  MC62CM12A,
  SD3403,
  KIRINX90,
  KIRIN9030,
  MC32DM11A,
  ASCEND350,
  RESERVED_VERSION = 99999
};

class PlatformAscendC {
 public:
  PlatformAscendC() = default;
  explicit PlatformAscendC(fe::PlatFormInfos* /*the_only_chip*/) {}

  std::uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
  std::uint32_t GetCoreNumAic() const { return static_cast<std::uint32_t>(chip_.cube_cores); }
  std::uint32_t GetCoreNumAiv() const { return static_cast<std::uint32_t>(chip_.vector_cores); }
  std::uint32_t GetCoreNumVector() const { return 0; }  // those outside the AI cores
  SocVersion GetSocVersion() const { return chip_.is_ascend950() ? SocVersion::ASCEND950 : SocVersion::ASCEND910B; }
  NpuArch GetCurNpuArch() const { return static_cast<NpuArch>(chip_.architecture); }
  std::uint32_t GetVecRegLen() const { return chip_.is_ascend950() ? 256 : 0; }
  std::uint32_t GetLibApiWorkSpaceSize() const { return 16 << 20; }
  std::uint32_t GetResCubeGroupWorkSpaceSize() const { return 1 << 20; }
  std::uint32_t GetResGroupBarrierWorkSpaceSize() const { return 1 << 20; }

  void GetCoreMemSize(const CoreMemType& memory, std::uint64_t& size) const {
    size = memory < CoreMemType::RESERVED ? chip_.memory_bytes[static_cast<int>(memory)] : 0;
    if ((memory == CoreMemType::UB || memory == CoreMemType::L1) && !chip_.is_ascend950()) size -= message_bytes;
    if (memory == CoreMemType::UB) size -= reserved_ub_bytes_;
  }
  // In bytes a cycle.
  void GetCoreMemBw(const CoreMemType& memory, std::uint64_t& rate) const {
    rate = memory == CoreMemType::L2    ? chip_.l2_bytes_per_cycle
           : memory == CoreMemType::HBM ? chip_.hbm_bytes_per_cycle
                                        : 0;
  }
  void ReserveLocalMemory(ReservedSize size) { reserved_ub_bytes_ = 8192 << static_cast<int>(size); }

  // The blocks that a kernel needs for this many slices of work, one for each vector core.
  std::uint32_t CalcTschNumBlocks(std::uint32_t slices, std::uint32_t cubes, std::uint32_t vectors) const {
    const std::uint32_t ratio = cubes == 0 || vectors < cubes ? 1 : vectors / cubes;
    return (slices + ratio - 1) / ratio;
  }
  std::uint32_t CalcTschBlockDim(std::uint32_t slices, std::uint32_t cubes, std::uint32_t vectors) const {
    return CalcTschNumBlocks(slices, cubes, vectors);
  }

 private:
  // As the vendor's does, on Atlas A2 it keeps the end of UB and of L1 for messages between cores.
  static constexpr std::uint64_t message_bytes = 256;

  NpusimPlatform chip_ = npusim_platform();
  std::uint64_t reserved_ub_bytes_ = 0;
};

class PlatformAscendCManager {
 public:
  // The config decides which chip it is, whatever version is named here.
  static PlatformAscendC* GetInstance(const char* /*soc_version*/ = nullptr) {
    static PlatformAscendC platform;
    return &platform;
  }
};

}  // namespace platform_ascendc
