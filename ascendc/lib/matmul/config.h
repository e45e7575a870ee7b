#pragma once

// MatmulConfig, and the functions that make one. Fields keep the vendor's order, as kernels fill them in by position.

#include <cstdint>
#include <type_traits>

enum class CubeFormat : std::uint8_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class LayoutMode : std::uint8_t { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode : std::uint8_t { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum BatchOutMode : std::uint8_t { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder : std::uint8_t { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType : std::uint8_t { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode : std::uint8_t { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };

enum IterateMode : std::uint8_t {
  ITERATE_MODE_NORMAL = 1,
  ITERATE_MODE_ALL = 2,
  ITERATE_MODE_BATCH = 4,
  ITERATE_MODE_N_BATCH = 8,
  ITERATE_MODE_DEFAULT = 255,
};

struct MatmulConfig {
  bool doNorm = false;
  bool doBasicBlock = false;
  bool doMultiDataLoad = false;
  std::uint32_t basicM = 0;
  std::uint32_t basicN = 0;
  std::uint32_t basicK = 0;
  bool intrinsicsCheck = false;
  bool isNBatch = false;
  bool enVecND2NZ = false;
  bool doSpecialBasicBlock = false;
  std::uint32_t doMTE2Preload = 0;
  std::uint32_t singleCoreM = 0;
  std::uint32_t singleCoreN = 0;
  std::uint32_t singleCoreK = 0;
  std::uint32_t stepM = 0;
  std::uint32_t stepN = 0;
  std::uint32_t baseMN = 0;
  std::uint32_t singleCoreMN = 0;
  bool enUnitFlag = true;
  bool isPerTensor = false;
  bool hasAntiQuantOffset = false;
  bool doIBShareNorm = false;
  bool doSpecialMDL = false;
  bool enableInit = true;
  BatchMode batchMode = BatchMode::NONE;
  bool enableEnd = true;
  bool enableGetTensorC = true;
  bool enableSetOrgShape = true;
  bool enableSetBias = true;
  bool enableSetTail = true;
  bool enableQuantVector = true;
  bool enableSetDefineData = true;
  std::uint8_t iterateMode = ITERATE_MODE_DEFAULT;
  bool enableReuse = true;
  bool enableUBReuse = false;
  bool enableL1CacheUB = false;
  bool intraBlockPartSum = false;
  IterateOrder iterateOrder = IterateOrder::UNDEF;
  ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
  bool enableDoubleCache = false;
  bool isBiasBatch = true;
  bool enableStaticPadZeros = false;
  bool isPartialOutput = false;
  bool enableMixDualMaster = false;
  bool isA2B2Shared = false;
  bool isEnableChannelSplit = false;
  bool enableKdimReorderLoad = false;
  bool isCO1Shared = false;
  std::uint32_t sharedCO1BufferSize = 64 * 1024;
  BatchOutMode bmmOutMode = SINGLE_BATCH;
  bool enableL1BankConflictOptimise = false;
  bool enableRelu = false;
};

struct MatmulShapeParams {
  std::uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;

  constexpr void apply_to(MatmulConfig& config) const {
    config.singleCoreM = singleCoreM;
    config.singleCoreN = singleCoreN;
    config.singleCoreK = singleCoreK;
    config.basicM = basicM;
    config.basicN = basicN;
    config.basicK = basicK;
  }
};

struct MatmulQuantParams {
  bool isPerTensor, hasAntiQuantOffset;

  constexpr void apply_to(MatmulConfig& config) const {
    config.isPerTensor = isPerTensor;
    config.hasAntiQuantOffset = hasAntiQuantOffset;
  }
};

struct MatmulBatchParams {
  bool isNBatch;
  BatchMode batchMode;
  bool isBiasBatch = true;
  BatchOutMode bmmOutMode = SINGLE_BATCH;

  constexpr void apply_to(MatmulConfig& config) const {
    config.isNBatch = isNBatch;
    config.batchMode = batchMode;
    config.isBiasBatch = isBiasBatch;
    config.bmmOutMode = bmmOutMode;
  }
};

struct MatmulFuncParams {
  bool intrinsicsCheck, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
  std::uint32_t doMTE2Preload;
  IterateOrder iterateOrder;
  ScheduleType scheduleType;
  bool enableReuse = true;
  bool enableUBReuse = false;
  bool isPartialOutput = false;
  bool isA2B2Shared = false;
  bool isEnableChannelSplit = false;
  bool enableKdimReorderLoad = false;
  bool enableL1BankConflictOptimise = false;
  bool enableRelu = false;

  constexpr void apply_to(MatmulConfig& config) const {
    config.intrinsicsCheck = intrinsicsCheck;
    config.enVecND2NZ = enVecND2NZ;
    config.enableDoubleCache = enableDoubleCache;
    config.enableL1CacheUB = enableL1CacheUB;
    config.doMTE2Preload = doMTE2Preload;
    config.iterateOrder = iterateOrder;
    config.scheduleType = scheduleType;
    config.enableReuse = enableReuse;
    config.enableUBReuse = enableUBReuse;
    config.isPartialOutput = isPartialOutput;
    config.isA2B2Shared = isA2B2Shared;
    config.isEnableChannelSplit = isEnableChannelSplit;
    config.enableKdimReorderLoad = enableKdimReorderLoad;
    config.enableL1BankConflictOptimise = enableL1BankConflictOptimise;
    config.enableRelu = enableRelu;
  }
};

struct MatmulBiasParams {
  bool enableSetBias = true;

  constexpr void apply_to(MatmulConfig& config) const { config.enableSetBias = enableSetBias; }
};

constexpr MatmulConfig GetNormalConfig(bool intrinsicsLimit = false, bool batchLoop = false, bool isVecND2NZ = false,
                                       BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1, bool isMsgReuse = true,
                                       IterateOrder iterateOrder = IterateOrder::UNDEF,
                                       ScheduleType scheduleType = ScheduleType::INNER_PRODUCT, bool enUnitFlag = true,
                                       bool enableMixDualMaster = false, BatchOutMode bmmOutMode = SINGLE_BATCH) {
  return {.doNorm = true,
          .intrinsicsCheck = intrinsicsLimit,
          .isNBatch = batchLoop,
          .enVecND2NZ = isVecND2NZ,
          .enUnitFlag = enUnitFlag,
          .batchMode = bmmMode,
          .enableReuse = isMsgReuse,
          .iterateOrder = iterateOrder,
          .scheduleType = scheduleType,
          .enableMixDualMaster = enableMixDualMaster,
          .bmmOutMode = bmmOutMode};
}

constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                    std::uint32_t doMTE2Preload = 0, bool isVecND2NZ = false, bool isPerTensor = false,
                                    bool hasAntiQuantOffset = false, bool enUnitFlag = false, bool isMsgReuse = true,
                                    bool enableUBReuse = true, bool enableL1CacheUB = false,
                                    bool enableMixDualMaster = false, bool enableKdimReorderLoad = false) {
  return {.doMultiDataLoad = true,
          .intrinsicsCheck = intrinsicsLimit,
          .isNBatch = batchLoop,
          .enVecND2NZ = isVecND2NZ,
          .doMTE2Preload = doMTE2Preload,
          .enUnitFlag = enUnitFlag,
          .isPerTensor = isPerTensor,
          .hasAntiQuantOffset = hasAntiQuantOffset,
          .enableReuse = isMsgReuse,
          .enableUBReuse = enableUBReuse,
          .enableL1CacheUB = enableL1CacheUB,
          .enableMixDualMaster = enableMixDualMaster,
          .enableKdimReorderLoad = enableKdimReorderLoad};
}

constexpr MatmulConfig GetSpecialMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                           std::uint32_t doMTE2Preload = 0, bool isVecND2NZ = false,
                                           bool isPerTensor = false, bool hasAntiQuantOffset = false) {
  MatmulConfig config =
      GetMDLConfig(intrinsicsLimit, batchLoop, doMTE2Preload, isVecND2NZ, isPerTensor, hasAntiQuantOffset);
  config.doMultiDataLoad = false;
  config.doSpecialMDL = true;
  return config;
}

constexpr MatmulConfig GetIBShareNormConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                            bool isVecND2NZ = false, BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1,
                                            bool isDoubleCache = false, bool enUnitFlag = true) {
  return {.intrinsicsCheck = intrinsicsLimit,
          .isNBatch = batchLoop,
          .enVecND2NZ = isVecND2NZ,
          .enUnitFlag = enUnitFlag,
          .doIBShareNorm = true,
          .batchMode = bmmMode,
          .enableDoubleCache = isDoubleCache};
}

constexpr MatmulConfig GetBasicConfig(std::uint32_t basicM, std::uint32_t basicN, std::uint32_t basicK,
                                      bool intrinsicsLimit = false, bool batchLoop = false,
                                      BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1) {
  return {.doBasicBlock = true,
          .basicM = basicM,
          .basicN = basicN,
          .basicK = basicK,
          .intrinsicsCheck = intrinsicsLimit,
          .isNBatch = batchLoop,
          .enUnitFlag = false,
          .batchMode = bmmMode};
}

constexpr MatmulConfig GetSpecialBasicConfig(std::uint32_t basicM, std::uint32_t basicN, std::uint32_t basicK,
                                             std::uint32_t singleCoreM, std::uint32_t singleCoreN,
                                             std::uint32_t singleCoreK, std::uint32_t stepM, std::uint32_t stepN,
                                             bool intrinsicsLimit = false, bool batchLoop = false,
                                             BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1) {
  return {.basicM = basicM,
          .basicN = basicN,
          .basicK = basicK,
          .intrinsicsCheck = intrinsicsLimit,
          .isNBatch = batchLoop,
          .doSpecialBasicBlock = true,
          .singleCoreM = singleCoreM,
          .singleCoreN = singleCoreN,
          .singleCoreK = singleCoreK,
          .stepM = stepM,
          .stepN = stepN,
          .baseMN = basicM * basicN,
          .singleCoreMN = singleCoreM * singleCoreN,
          .enUnitFlag = false,
          .batchMode = bmmMode};
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig();
inline constexpr MatmulConfig CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig();
inline constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128);

template <MatmulConfigMode mode, class... Params>
constexpr MatmulConfig GetMMConfig(const Params&... params) {
  constexpr MatmulConfig templates[] = {CFG_NORM, CFG_MDL, GetSpecialMDLConfig(), CFG_IBSHARE_NORM};
  MatmulConfig config = templates[static_cast<int>(mode)];
  (params.apply_to(config), ...);
  return config;
}

struct MatrixOffset {
  std::int32_t offset, row, col, height, width;
};
