#pragma once

// The enumerations and options of the register API.

#include "ascendc/api/scalar.h"
#include "ascendc/api/vector_precision.h"
#include "ascendc/api/vector_reduce.h"
#include "ascendc/api/vector_select.h"

namespace AscendC {

using LogAlgo = LnAlgo;
using Log2Algo = LnAlgo;
using Log10Algo = LnAlgo;
enum class SpecialPurposeReg : uint8_t { AR };

namespace Reg {

using AscendC::ReduceType;

struct DefaultType {};

enum class RegLayout : int8_t { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode : int8_t { UNKNOWN = -1, NO_SAT, SAT };
enum class MaskMergeMode : uint8_t { UNKNOWN, MERGING, ZEROING };
enum class IndexOrder : uint8_t { INCREASE_ORDER, DECREASE_ORDER };
enum class HistogramsBinType : uint8_t { BIN0, BIN1 };
enum class HistogramsType : uint8_t { FREQUENCY, ACCUMULATE };
enum class HighLowPart : uint8_t { LOWEST, HIGHEST };
enum class PostLiteral : uint8_t { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class GatherMaskMode : uint8_t { NO_STORE_REG, STORE_REG };
enum class PairReduce : uint8_t { SUM };
enum class DataCopyMode : uint8_t { DATA_BLOCK_COPY };
enum class MemType : uint8_t { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };
enum class MaskPattern : uint8_t { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF };
enum class MaskDist : uint8_t { DIST_NORM, DIST_US, DIST_DS, DIST_PACK = DIST_US };

enum class LoadDist : uint8_t {
  DIST_NORM,
  DIST_BRC_B8,
  DIST_BRC_B16,
  DIST_BRC_B32,
  DIST_US_B8,
  DIST_US_B16,
  DIST_E2B_B16,
  DIST_E2B_B32,
  DIST_BLK,
  DIST_UNPACK_B8,
  DIST_UNPACK_B16,
  DIST_UNPACK_B32,
  DIST_UNPACK4_B8,
  DIST_DS_B8,
  DIST_DS_B16,
  DIST_DINTLV_B8,
  DIST_DINTLV_B16,
  DIST_DINTLV_B32,
};

enum class StoreDist : uint8_t {
  DIST_NORM,
  DIST_NORM_B8,
  DIST_NORM_B16,
  DIST_NORM_B32,
  DIST_PACK_B16,
  DIST_PACK_B32,
  DIST_PACK_B64,
  DIST_PACK4_B32,
  DIST_FIRST_ELEMENT_B8,
  DIST_FIRST_ELEMENT_B16,
  DIST_FIRST_ELEMENT_B32,
  DIST_INTLV_B8,
  DIST_INTLV_B16,
  DIST_INTLV_B32,
};

struct CastTrait {
  RegLayout layoutMode = RegLayout::UNKNOWN;
  SatMode satMode = SatMode::UNKNOWN;
  MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
  RoundMode roundMode = RoundMode::UNKNOWN;
};
inline constexpr CastTrait castTrait;

struct ExpSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  ExpAlgo algo = ExpAlgo::INTRINSIC;
};
using LnSpecificMode = ExpSpecificMode;
using LogSpecificMode = ExpSpecificMode;
using Log2SpecificMode = ExpSpecificMode;
using Log10SpecificMode = ExpSpecificMode;

struct DivSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  DivAlgo algo = DivAlgo::INTRINSIC;
};

struct SqrtSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  SqrtAlgo algo = SqrtAlgo::INTRINSIC;
};

}  // namespace Reg

namespace MicroAPI = Reg;  // NOLINT(misc-unused-alias-decls): the old spelling

}  // namespace AscendC
