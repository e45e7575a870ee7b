#include <platform/platform_infos_def.h>

#include "host/operators/library/library.h"

namespace {

using Sections = std::map<std::string, std::map<std::string, std::string>>;

Sections sections() {
  using platform_ascendc::CoreMemType;
  const NpusimPlatform chip = npusim_platform();
  const auto bytes = [&](CoreMemType memory) { return std::to_string(chip.memory_bytes[static_cast<int>(memory)]); };
  const std::string cubes = std::to_string(chip.cube_cores);
  Sections all = {
      {"version",
       {{"SoC_version", chip.soc_name},
        {"Short_SoC_version", chip.is_ascend950() ? "Ascend950" : "Ascend910B"},
        {"NpuArch", std::to_string(chip.architecture)}}},
      {"SoCInfo",
       {{"ai_core_cnt", cubes},
        {"cube_core_cnt", cubes},
        {"vector_core_cnt", std::to_string(chip.vector_cores)},
        {"core_type_list", "CubeCore,VectorCore"},
        {"cube_vector_combine", "split"},
        {"l2_size", bytes(CoreMemType::L2)},
        {"memory_size", bytes(CoreMemType::HBM)}}},
      {"AICoreSpec",
       {{"ub_size", bytes(CoreMemType::UB)},
        {"ubblock_size", "32"},
        {"cube_freq", std::to_string(chip.clock_mhz)},
        {"fb0_size", bytes(CoreMemType::FB)},
        {"l1_size", bytes(CoreMemType::L1)},
        {"l0_a_size", bytes(CoreMemType::L0_A)},
        {"l0_b_size", bytes(CoreMemType::L0_B)},
        {"l0_c_size", bytes(CoreMemType::L0_C)},
        {"bt_size", bytes(CoreMemType::BT)}}},
      {"AICoreMemoryRates",
       {{"l2_rate", std::to_string(chip.l2_bytes_per_cycle)}, {"ddr_rate", std::to_string(chip.hbm_bytes_per_cycle)}}},
      // Operators tell the generations apart by these.
      {"AICoreintrinsicDtypeMap",
       {{"Intrinsic_fix_pipe_l0c2out", "f32,s32,f16"},
        {"Intrinsic_data_move_l12bt", "f16,f32,s32"},
        {"Intrinsic_data_move_out2l1_nd2nz", "u8,s8,f16,u16,s16,f32,s32,u32"},
        {"Intrinsic_mmad", "s32s8s8,f32f16f16,f32f32f32,s32s4s4"}}},
  };
  if (!chip.is_ascend950()) return all;
  all["AICoreSpec"]["vector_reg_width"] = std::to_string(platform_ascendc::PlatformAscendC().GetVecRegLen());
  std::map<std::string, std::string>& intrinsics = all["AICoreintrinsicDtypeMap"];
  intrinsics["Intrinsic_data_move_l12bt"] += ",bf16";
  intrinsics["Intrinsic_fix_pipe_l0c2ub"] = intrinsics["Intrinsic_fix_pipe_l0c2out"];
  intrinsics["Intrinsic_data_move_l12ub"] = intrinsics["Intrinsic_data_move_out2l1_nd2nz"];
  intrinsics["Intrinsic_data_move_out2l1_dn2nz"] = intrinsics["Intrinsic_data_move_out2l1_nd2nz"];
  intrinsics["Intrinsic_mmad"] = "s32s8s8,f32f16f16,f32f32f32";
  return all;
}

}  // namespace

NpusimPlatform& npusim::operators::platform() {
  static NpusimPlatform chip{};
  return chip;
}

NpusimPlatform npusim_platform() noexcept { return npusim::operators::platform(); }

bool fe::PlatFormInfos::GetPlatformRes(const std::string& section, std::map<std::string, std::string>& entries) const {
  entries = sections()[section];
  return !entries.empty();
}

bool fe::PlatFormInfos::GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const {
  const std::string known = sections()[section][key];
  if (!known.empty()) value = known;
  return !known.empty();
}
