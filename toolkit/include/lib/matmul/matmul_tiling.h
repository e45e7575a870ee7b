#pragma once

// Host code describes a matrix product, and gets a TCubeTiling for it. Each call returns 0, or -1 if it fails.

#include <kernel_tiling/cube_tiling.h>
#include <lib/matmul/matmul_data_type.h>
#include <tiling/platform/platform_ascendc.h>

namespace matmul_tiling {

inline constexpr std::int32_t C0_SIZE = 16;
inline constexpr std::int32_t C0_BYTE_SIZE = 32;
inline constexpr std::int32_t BITS_PER_BYTE = 8;

enum class TPosition : std::int32_t {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  LCM = VECCALC,
  SPM,
  SHM = SPM,
  TSCM,
  MAX,
};

enum class CubeFormat : std::int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class MatrixTraverse : std::int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : std::int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : std::int32_t { SCALAR, TENSOR };
enum class ScheduleType : std::int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

struct PlatformInfo {
  platform_ascendc::SocVersion socVersion;
  std::uint64_t l1Size = 0;
  std::uint64_t l0CSize = 0;
  std::uint64_t ubSize = 0;
  std::uint64_t l0ASize = 0;
  std::uint64_t l0BSize = 0;
};

struct MatmulConfigParams {
  MatmulConfigParams(std::int32_t config = 1, bool caches_ub = false,
                     ScheduleType schedule = ScheduleType::INNER_PRODUCT, MatrixTraverse order = MatrixTraverse::NOSET,
                     bool converts_in_ub = false)
      : mmConfigType(config),
        enableL1CacheUB(caches_ub),
        scheduleType(schedule),
        traverse(order),
        enVecND2NZ(converts_in_ub) {}

  std::int32_t mmConfigType;
  bool enableL1CacheUB;
  ScheduleType scheduleType;
  MatrixTraverse traverse;
  bool enVecND2NZ;
};

struct SysTilingTempBufSize {
  std::int32_t ubSize = 0;
  std::int32_t l1Size = 0;
  std::int32_t l0cSize = 0;
};

struct MatTilingType {
  TPosition pos = TPosition::GM;
  CubeFormat type = CubeFormat::ND;
  DataType dataType = DataType::npusim_first_type;
  bool isTrans = false;
};

// All that the user has said.
struct Request {
  // Below 1, a size is left open.
  struct Axis {
    std::int32_t whole = -1;
    std::int32_t single = -1;
    std::int32_t max_single = -1;
    std::int32_t min_single = -1;
    std::int32_t single_multiple = -1;
    std::int32_t base = -1;
    std::int32_t max_base = -1;
    std::int32_t min_base = -1;
  };
  struct Layout {
    std::int32_t b = 0, s = 0, n = 0, g = 0, d = 0;
  };

  MatTilingType a, b, c, bias;
  Axis m, n, k;
  std::int32_t org_m = -1, org_n = -1, org_ka = -1, org_kb = -1;
  Layout a_layout, b_layout, c_layout;
  std::int32_t batches = 0;
  std::int32_t cores = 1;
  bool has_bias = false;
  bool splits_k = false;
  bool is_mx = false;
  MatrixTraverse traverse = MatrixTraverse::NOSET;
  PlatformInfo memory{};
  std::int64_t bias_table_bytes = 1024;
};

// Fills in the TCubeTiling at `tiling`, or says on standard error why there is none.
bool find_tiling(const Request& request, void* tiling);

class MatmulApiTilingBase {
 public:
  MatmulApiTilingBase() : MatmulApiTilingBase(*platform_ascendc::PlatformAscendCManager::GetInstance()) {}
  explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform) {
    using platform_ascendc::CoreMemType;
    platform.GetCoreMemSize(CoreMemType::L1, chip_.l1Size);
    platform.GetCoreMemSize(CoreMemType::L0_C, chip_.l0CSize);
    platform.GetCoreMemSize(CoreMemType::UB, chip_.ubSize);
    platform.GetCoreMemSize(CoreMemType::L0_A, chip_.l0ASize);
    platform.GetCoreMemSize(CoreMemType::L0_B, chip_.l0BSize);
    std::uint64_t bias_table_bytes = 0;
    platform.GetCoreMemSize(CoreMemType::BT, bias_table_bytes);
    request_.bias_table_bytes = static_cast<std::int64_t>(bias_table_bytes);
    request_.memory = chip_;
  }
  explicit MatmulApiTilingBase(const PlatformInfo& platform) : chip_(platform) { request_.memory = chip_; }
  virtual ~MatmulApiTilingBase() = default;

  std::int32_t SetAType(TPosition pos, CubeFormat type, DataType dataType, bool isTrans = false) {
    return set(request_.a, {pos, type, dataType, isTrans});
  }
  std::int32_t SetBType(TPosition pos, CubeFormat type, DataType dataType, bool isTrans = false) {
    return set(request_.b, {pos, type, dataType, isTrans});
  }
  std::int32_t SetCType(TPosition pos, CubeFormat type, DataType dataType) {
    return set(request_.c, {pos, type, dataType});
  }
  std::int32_t SetBiasType(TPosition pos, CubeFormat type, DataType dataType) {
    return set(request_.bias, {pos, type, dataType});
  }
  std::int32_t EnableBias(bool isBias = false) { return set(request_.has_bias, isBias); }
  std::int32_t SetBias(bool isBias = false) { return EnableBias(isBias); }
  // L1 keeps room for a row of scales either way.
  std::int32_t SetDequantType(DequantType /*type*/) { return 0; }

  std::int32_t SetShape(std::int32_t m, std::int32_t n, std::int32_t k) { return set_axes(&Axis::whole, m, n, k); }
  std::int32_t SetOrgShape(std::int32_t m, std::int32_t n, std::int32_t k) { return SetOrgShape(m, n, k, k); }
  std::int32_t SetOrgShape(std::int32_t m, std::int32_t n, std::int32_t ka, std::int32_t kb) {
    request_.org_m = m;
    request_.org_n = n;
    request_.org_ka = ka;
    return set(request_.org_kb, kb);
  }
  std::int32_t SetSingleShape(std::int32_t m = -1, std::int32_t n = -1, std::int32_t k = -1) {
    return set_axes(&Axis::single, m, n, k);
  }
  std::int32_t SetFixSplit(std::int32_t m = -1, std::int32_t n = -1, std::int32_t k = -1) {
    return m == 0 || n == 0 || k == 0 ? -1 : set_axes(&Axis::base, m, n, k);
  }
  std::int32_t SetSplitRange(std::int32_t maxM = -1, std::int32_t maxN = -1, std::int32_t maxK = -1,
                             std::int32_t minM = -1, std::int32_t minN = -1, std::int32_t minK = -1) {
    set_axes(&Axis::max_base, maxM, maxN, maxK);
    return set_axes(&Axis::min_base, minM, minN, minK);
  }

  std::int32_t SetALayout(std::int32_t b, std::int32_t s, std::int32_t n, std::int32_t g, std::int32_t d) {
    return set(request_.a_layout, {b, s, n, g, d});
  }
  std::int32_t SetBLayout(std::int32_t b, std::int32_t s, std::int32_t n, std::int32_t g, std::int32_t d) {
    return set(request_.b_layout, {b, s, n, g, d});
  }
  std::int32_t SetCLayout(std::int32_t b, std::int32_t s, std::int32_t n, std::int32_t g, std::int32_t d) {
    return set(request_.c_layout, {b, s, n, g, d});
  }
  std::int32_t SetBatchNum(std::int32_t batches) { return set(request_.batches, batches); }
  std::int32_t SetBatchInfoForNormal(std::int32_t batchA, std::int32_t batchB, std::int32_t m, std::int32_t n,
                                     std::int32_t k) {
    SetBatchNum(batchA > batchB ? batchA : batchB);
    SetALayout(batchA, m, 1, 1, k);
    SetBLayout(batchB, n, 1, 1, k);
    return SetCLayout(request_.batches, m, 1, 1, n);
  }

  std::int32_t SetBufferSpace(std::int32_t l1Size = -1, std::int32_t l0CSize = -1, std::int32_t ubSize = -1,
                              std::int32_t btSize = -1) {
    if (l1Size < -1 || l0CSize < -1 || ubSize < -1 || btSize < -1) return -1;
    const auto within = [](std::uint64_t asked, std::uint64_t all) { return asked < all ? asked : all; };
    request_.memory.l1Size = within(l1Size, chip_.l1Size);
    request_.memory.l0CSize = within(l0CSize, chip_.l0CSize);
    request_.memory.ubSize = within(ubSize, chip_.ubSize);
    request_.bias_table_bytes = within(btSize, Request().bias_table_bytes);
    return 0;
  }
  std::int32_t SetTraverse(MatrixTraverse traverse) { return set(request_.traverse, traverse); }
  void SetMatmulConfigParams(std::int32_t config = 1, bool cachesUb = false,
                             ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                             MatrixTraverse traverse = MatrixTraverse::NOSET, bool convertsInUb = false) {
    SetMatmulConfigParams(MatmulConfigParams(config, cachesUb, schedule, traverse, convertsInUb));
  }
  // Every tiling suits both the Norm and the MDL template.
  void SetMatmulConfigParams(const MatmulConfigParams& params) {
    if (params.traverse != MatrixTraverse::NOSET) SetTraverse(params.traverse);
  }
  // A sparse B and its index take less room than a dense one, and the other two are reserved.
  std::int32_t SetSparse(bool /*isSparse*/ = false) { return 0; }
  std::int32_t SetMadType(MatrixMadType type) { return set(request_.is_mx, type == MatrixMadType::MXMODE); }
  // L1 keeps room for an operand's scales beside it, wherever they come from.
  std::int32_t SetScaleAType(TPosition /*pos*/, CubeFormat /*type*/, bool /*isTrans*/ = false) { return 0; }
  std::int32_t SetScaleBType(TPosition /*pos*/, CubeFormat /*type*/, bool /*isTrans*/ = false) { return 0; }
  std::int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }

  std::int64_t GetTiling(TCubeTiling& tiling) {
    if (!find_tiling(request_, &found_)) return -1;
    __builtin_memcpy(static_cast<void*>(&NPUSIM_TILING_PLACE(tiling)), &found_, sizeof(found_));
    return 0;
  }
  std::int32_t GetBaseM() const { return found_.baseM; }
  std::int32_t GetBaseN() const { return found_.baseN; }
  std::int32_t GetBaseK() const { return found_.baseK; }
  bool EnableL1BankConflictOptimise() const { return false; }  // for later chips

 protected:
  using Axis = Request::Axis;

  template <class T>
  static std::int32_t set(T& field, const T& value) {
    field = value;
    return 0;
  }
  std::int32_t set_axes(std::int32_t Axis::* field, std::int32_t m, std::int32_t n, std::int32_t k) {
    request_.m.*field = m;
    request_.n.*field = n;
    return set(request_.k.*field, k);
  }

  PlatformInfo chip_{};
  Request request_;
  TCubeTiling found_;
};

class MatmulApiTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  std::int32_t SetDim(std::int32_t cores) { return cores < 1 ? -1 : set(request_.cores, cores); }
  std::int32_t SetSingleRange(std::int32_t maxM = -1, std::int32_t maxN = -1, std::int32_t maxK = -1,
                              std::int32_t minM = -1, std::int32_t minN = -1, std::int32_t minK = -1) {
    set_axes(&Axis::max_single, maxM, maxN, maxK);
    return set_axes(&Axis::min_single, minM, minN, minK);
  }
  std::int32_t SetAlignSplit(std::int32_t m, std::int32_t n, std::int32_t k) {
    return set_axes(&Axis::single_multiple, m, n, k);
  }
  void EnableMultiCoreSplitK(bool splits) { request_.splits_k = splits; }
  void SetSplitK(bool splits) { EnableMultiCoreSplitK(splits); }

  std::int32_t GetSingleShape(std::int32_t& m, std::int32_t& n, std::int32_t& k) const {
    m = found_.singleCoreM;
    n = found_.singleCoreN;
    k = found_.singleCoreK;
    return m > 0 ? 0 : -1;
  }
  std::int32_t GetCoreNum(std::int32_t& cores, std::int32_t& mCores, std::int32_t& nCores) const {
    if (found_.usedCoreNum == 0) return -1;
    cores = found_.usedCoreNum;
    mCores = ((request_.m.whole > 0 ? request_.m.whole : found_.M) - 1) / found_.singleCoreM + 1;
    nCores = ((request_.n.whole > 0 ? request_.n.whole : found_.N) - 1) / found_.singleCoreN + 1;
    return 0;
  }
};

// The kernel itself shares batches out among cores.
class BatchMatmulTiling : public MultiCoreMatmulTiling {
 public:
  using MultiCoreMatmulTiling::MultiCoreMatmulTiling;

  std::int32_t GetCoreNum(std::int32_t& cores, std::int32_t& mCores, std::int32_t& nCores, std::int32_t& mBatchCores,
                          std::int32_t& nBatchCores) const {
    mBatchCores = nBatchCores = 1;
    return MultiCoreMatmulTiling::GetCoreNum(cores, mCores, nCores);
  }
};

}  // namespace matmul_tiling

inline std::int32_t MatmulGetTmpBufSize(const TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) {
  sizes = {tiling.get_shareUbSize(), tiling.get_shareL1Size(), tiling.get_shareL0CSize()};
  return 0;
}
inline constexpr auto& MatmulGetTmpBufSizeV2 = MatmulGetTmpBufSize;
inline constexpr auto& MultiCoreMatmulGetTmpBufSize = MatmulGetTmpBufSize;
inline constexpr auto& MultiCoreMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSize;
inline constexpr auto& BatchMatmulGetTmpBufSize = MatmulGetTmpBufSize;
inline constexpr auto& BatchMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSize;
