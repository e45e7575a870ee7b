#pragma once

// The Matmul class. Its templates only erase types: a cube core's object passes each call on to an Engine, and a
// vector core's to a Client.

#include "ascendc/api/cube.h"
#include "ascendc/api/system.h"
#include "ascendc/lib/matmul/client.h"
#include "ascendc/lib/matmul/engine.h"
#include "ascendc/lib/matmul/static_tiling.h"
#include "ascendc/source/qualifiers.h"

namespace npusim::api::mm {

enum class Part : uint8_t {
  None,     // the calls do nothing
  Compute,  // a cube core's
  Ask,      // a vector core's, by messages
  Signal,   // a vector core's, where the cube core runs the same kernel and only flags pass between them
};

#if __NPU_ARCH__ == 3510
inline constexpr bool is_for_950 = true;
#else
inline constexpr bool is_for_950 = false;
#endif
#if __NPU_ARCH__ == 3510 && ENABLE_CV_COMM_VIA_SSBUF
inline constexpr bool has_direct_paths = true;
#else
inline constexpr bool has_direct_paths = false;
#endif

template <class Type>
inline constexpr bool is_column_major = Type::format == CubeFormat::COLUMN_MAJOR;

template <class Type>
constexpr MatrixSpec matrix_spec() {
  constexpr DType numbers = dtype_of<typename Type::T>();
  return {.type = !is_narrow_float(numbers) ? numbers
                  : bits_of(numbers) == 8   ? DType::Int8
                                            : DType::Int4,
          .space = space_of(Type::pos),
          .format = Type::format,
          .layout = Type::layout,
          .may_transpose = Type::isTrans,
          .is_shared = Type::ibShare,
          .is_sparse = requires { Type::indexPosition; },
          .numbers = numbers};
}

// A column-major operand is its transpose in ND.
template <class Type>
constexpr MatrixSpec operand_spec(bool preloads, AscendC::MatmulCopyIn copy_in) {
  MatrixSpec spec = matrix_spec<Type>();
  spec.preloads = preloads;
  spec.copy_in = copy_in;
  spec.may_transpose ^= is_column_major<Type>;
  if (is_column_major<Type>) spec.format = CubeFormat::ND;
  if constexpr (requires { Type::scalePosition; }) {
    spec.is_mx = true;
    spec.scale_format = Type::scaleFormat;
    spec.scale_space = space_of(Type::scalePosition);
  }
  return spec;
}

template <class A, class B, class C, class Bias, class Callbacks>
constexpr Spec spec_of(const MatmulConfig& config, Triangle triangle, Split split) {
  const bool splits_channels = config.isEnableChannelSplit && C::format == CubeFormat::NZ;
  return {.a = operand_spec<A>(config.doMTE2Preload == 1, Callbacks::CopyA1Ptr),
          .b = operand_spec<B>(config.doMTE2Preload == 2, Callbacks::CopyB1Ptr),
          .c = matrix_spec<C>(),
          .bias = matrix_spec<Bias>(),
          .copy_out = Callbacks::DataCopyOutPtr,
          .triangle = triangle,
          .loads_packs = config.doMultiDataLoad || config.doSpecialMDL,
          .uses_unit_flag = config.enUnitFlag && !AscendC::PhyPosIsL0C(C::pos) && !splits_channels,
          .outputs_each_depth = config.isPartialOutput,
          .splits_channels = splits_channels,
          .staggers_k = config.enableKdimReorderLoad && !config.isPartialOutput,
          .bias_has_batches = config.isBiasBatch,
          .is_for_950 = is_for_950,
          .has_direct_paths = has_direct_paths,
          .applies_relu = config.enableRelu,
          .split = split};
}

struct Nothing {};

template <Part part, class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE, const auto& MM_CFG, class MM_CB,
          class Policy>
class Object {
  template <class T>
  using Global = AscendC::GlobalTensor<T>;
  template <class T>
  using Local = AscendC::LocalTensor<T>;
  using SrcAT = typename A_TYPE::T;
  using SrcBT = typename B_TYPE::T;
  using DstT = typename C_TYPE::T;
  using BiasT = typename BIAS_TYPE::T;

  static constexpr MatmulConfig config = AscendC::ToMatmulConfig(MM_CFG);
  static constexpr Spec spec =
      spec_of<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CB>(config, Policy::triangle, Policy::split);
  static constexpr bool computes = part == Part::Compute;
  static constexpr bool asks = part == Part::Ask;

 public:
  using AType = A_TYPE;
  using BType = B_TYPE;
  using CType = C_TYPE;
  using BiasType = BIAS_TYPE;
  using CallBack = MM_CB;

  void Init(const TCubeTiling* given, AscendC::TPipe* /*pipe*/ = nullptr) {
    check_types();
    const TCubeTiling tiling = completed(given);
    task_.job.start(tiling);
    if constexpr (computes) worker_.configure(spec, tiling);
    if constexpr (asks) worker_.configure(tiling);
  }

  void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
  void SetOrgShape(int m, int n, int ka, int kb, int kc = 0) {
    settings().org_m = m;
    settings().org_n = n;
    settings().org_ka = ka;
    settings().org_kb = kb;
    settings().org_kc = kc;
  }
  void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
  void SetTail(int m = -1, int n = -1, int k = -1) {
    Shape& single = renewed().single;
    single = {m != -1 ? m : single.m, n != -1 ? n : single.n, k != -1 ? k : single.k};
  }

  void SetTensorA(const Global<SrcAT>& a, bool transposes = false) { set_a(place_of(a), transposes); }
  void SetTensorA(const Local<SrcAT>& a, bool transposes = false) { set_a(shared(Role::A, a), transposes); }
  void SetTensorA(SrcAT value) { set_a({to_bits(value), Home::Value}, false); }
  void SetTensorB(const Global<SrcBT>& b, bool transposes = false) { set_b(place_of(b), transposes); }
  void SetTensorB(const Local<SrcBT>& b, bool transposes = false) { set_b(shared(Role::B, b), transposes); }
  void SetTensorB(SrcBT value) { set_b({to_bits(value), Home::Value}, false); }
  template <class Tensor>
  void SetTensorScaleA(const Tensor& scales, bool transposes = false) {
    renewed();
    task_.job.scales.a = shared(Role::ScalesOfA, scales);
    task_.job.scales.transposes_a = transposes;
  }
  template <class Tensor>
  void SetTensorScaleB(const Tensor& scales, bool transposes = true) {
    renewed();
    task_.job.scales.b = shared(Role::ScalesOfB, scales);
    task_.job.scales.transposes_b = transposes;
  }
  void SetSparseIndex(const Global<uint8_t>& index) { settings().sparse_index = place_of(index); }

  void SetBias(const Global<BiasT>& bias) { task_.job.operands.bias = config.enableSetBias ? place_of(bias) : Place{}; }
  void SetBias(const Local<BiasT>& bias) {
    task_.job.operands.bias = config.enableSetBias ? shared(Role::Bias, bias) : Place{};
  }
  void DisableBias() { task_.job.operands.bias = {}; }
  void ClearBias() { DisableBias(); }

  void SetQuantScalar(uint64_t scale) { settings().scales = {scale, Home::Value}; }
  void SetQuantVector(const Global<uint64_t>& scales) { settings().scales = place_of(scales); }
  void SetQuantVector(const Local<uint64_t>& scales) { settings().scales = shared(Role::Scales, scales); }
  void SetHF32(bool enabled = false, int32_t rounding = 0) {
    settings().hf32 = enabled;
    settings().hf32_rounds_away = rounding == 1;
  }
  void SetUserDefInfo(uint64_t tiling) { settings().user_tiling = tiling; }
  void SetSelfDefineData(uint64_t data) { settings().user_data = data; }
  void SetBatchNum(int32_t batchA, int32_t batchB) { batches_ = {batchA, batchB}; }
  void SetSubBlockIdx(uint8_t index) { sub_block_ = index; }
  uint8_t GetSubBlockIdx() const { return sub_block_; }
  // Only earlier chips need one.
  void SetLocalWorkspace(const Local<uint8_t>& /*scratch*/) {}

  template <class T>
  void SetWorkspace(const Global<T>& workspace) {
    if constexpr (asks) worker_.set_workspace(place_of(workspace));
  }
  template <class T>
  void SetWorkspace(const T* workspace, int /*size*/) {
    if constexpr (asks) worker_.set_workspace({reinterpret_cast<uint64_t>(workspace), Home::Gm});
  }

  template <bool sync = true>
  bool Iterate(bool enPartialSum = false) {
    static_assert(part != Part::Signal, "with enableMixDualMaster, only IterateAll computes");
    if constexpr (computes) return worker_.compute_block(task_, enPartialSum);
    if constexpr (asks) return worker_.compute_block(task_.job, enPartialSum, sync);
    return false;
  }
  template <bool sync = true, class T>
  bool Iterate(bool enPartialSum, const Local<T>& sums) {
    static_assert(!asks, "a vector core cannot reach CO1; define ASCENDC_CUBE_ONLY or use MatmulImpl");
    if constexpr (computes) return worker_.compute_block(task_, enPartialSum, place_of(sums));
    return false;
  }

  template <bool sync = true>
  void GetTensorC(const Global<DstT>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false) {
    store(output(c, enAtomic, enSequentialWrite), sync);
  }
  template <bool sync = true, bool doPad = false>
  void GetTensorC(const Local<DstT>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false, uint32_t /*height*/ = 0,
                  uint32_t /*width*/ = 0, uint32_t /*srcGap*/ = 0, uint32_t /*dstGap*/ = 0) {
    static_assert(!doPad, "npusim does not support GetTensorC's doPad, which is being withdrawn");
    store(output(c, enAtomic, enSequentialWrite), sync);
  }
  template <bool sync = true>
  void GetTensorC(const Global<DstT>& c, const Local<DstT>& copy, uint8_t enAtomic = 0,
                  bool enSequentialWrite = false) {
    store(output(c, enAtomic, enSequentialWrite), sync, place_of(copy));
  }
  template <bool sync = true>
  Global<DstT> GetTensorC(uint8_t /*enAtomic*/ = 0, bool /*enSequentialWrite*/ = false) {
    if constexpr (asks) return global_at<DstT>(worker_.await_block(task_.job));
    return {};
  }
  void AsyncGetTensorC(const Local<DstT>& c) { GetTensorC<false>(c); }
  void WaitGetTensorC() {
    if constexpr (asks) Client::await_ub();
  }

  template <bool sync = true>
  void IterateAll(const Global<DstT>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                  bool waitIterateAll = false, bool fakeMsg = false) {
    compute_all(output(c, enAtomic, enSequentialWrite), wait_for(sync, waitIterateAll), fakeMsg);
  }
  template <bool sync = true>
  void IterateAll(const Local<DstT>& c, uint8_t enAtomic = 0) {
    compute_all(output(c, enAtomic, false), wait_for(sync, false), false);
  }
  void WaitIterateAll() {
    if constexpr (asks) worker_.await("WaitIterateAll");
    if constexpr (part == Part::Signal) AscendC::CrossCoreWaitFlag(flag_);
  }

  // The form that vector cores call, and then the cube core's. Either kind of core takes both.
  template <bool sync = true, bool waitIterateBatch = false, class Tensor>
  void IterateBatch(const Tensor& c, uint32_t batchA, uint32_t batchB, bool enSequentialWrite,
                    uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0, uint32_t /*matrixStrideC*/ = 0,
                    bool /*enPartialSum*/ = false, uint8_t enAtomic = 0) {
    compute_batches({static_cast<int32_t>(batchA), static_cast<int32_t>(batchB), 1, matrixStrideA, matrixStrideB},
                    output(c, enAtomic, enSequentialWrite), wait_for(sync, waitIterateBatch));
  }
  template <class Tensor, class Bool, class Atomic>
    requires std::is_same_v<Bool, bool>
  void IterateBatch(const Tensor& c, Bool /*enPartialSum*/, Atomic enAtomic, bool enSequentialWrite,
                    uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0, uint32_t /*matrixStrideC*/ = 0) {
    compute_batches({batches_.a, batches_.b, 1, matrixStrideA, matrixStrideB}, output(c, enAtomic, enSequentialWrite),
                    Wait::Now);
  }
  template <bool sync = true, bool waitIterateBatch = false>
  void IterateNBatch(uint32_t batchLoop, uint32_t batchA, uint32_t batchB, bool enSequentialWrite,
                     uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0, uint32_t /*matrixStrideC*/ = 0) {
    if constexpr (asks) {
      worker_.compute_rounds(task_.job,
                             {static_cast<int32_t>(batchA), static_cast<int32_t>(batchB),
                              static_cast<int32_t>(batchLoop), matrixStrideA, matrixStrideB},
                             enSequentialWrite, wait_for(sync, waitIterateBatch));
    }
    if constexpr (computes)
      refuse_on_cube("Matmul: IterateNBatch is for vector cores; call IterateBatch in a loop", Line::here());
  }
  template <bool sync = true>
  Global<DstT> GetBatchTensorC(uint32_t /*batchA*/, uint32_t /*batchB*/, bool /*enSequentialWrite*/ = false) {
    if constexpr (asks) return global_at<DstT>(worker_.await_round(task_.job, {}));
    return {};
  }
  template <bool sync = true>
  void GetBatchTensorC(const Local<DstT>& c, uint32_t /*batchA*/ = 0, uint32_t /*batchB*/ = 0,
                       bool /*enSequentialWrite*/ = false) {
    if constexpr (asks) worker_.await_round(task_.job, place_of(c));
  }
  template <bool sync = true, class... Arguments>
  auto GetBatchC(const Arguments&... arguments) {
    return GetBatchTensorC<sync>(arguments...);
  }
  void WaitIterateBatch() {
    if constexpr (asks) worker_.await("WaitIterateBatch");
  }

  void End() {
    renewed();
    if constexpr (computes) worker_.release();
    if constexpr (asks) worker_.end();
  }

 private:
  friend class Registration;

  static constexpr bool has_static_tiling =
      std::is_same_v<std::remove_cvref_t<decltype(MM_CFG)>, MatmulApiStaticTiling>;

  static void check_types() {
    using AscendC::SupportType;
    if constexpr (is_for_950) {
      static_assert(spec.a.is_mx == spec.b.is_mx, "A and B must both be a MatmulTypeWithScale, or neither");
      static_assert(bits_of(spec.a.type) != 4 || spec.a.is_mx, "Ascend 950 multiplies 4-bit types only as MX fp4");
      static_assert(!spec.b.is_sparse, "Ascend 950 has no sparse products");
      static_assert(!spec.a.is_mx || (A_TYPE::format != CubeFormat::VECTOR && A_TYPE::layout == LayoutMode::NONE),
                    "npusim's MX products take neither CubeFormat::VECTOR nor batches");
      static_assert(!is_column_major<C_TYPE> || AscendC::PhyPosIsGM(C_TYPE::pos), "a COLUMN_MAJOR C must lie in GM");
      static_assert(Policy::split == Split::None || (has_direct_paths && spec.is_joint()),
                    "the split policies need IBSHARE on A and B, and -DENABLE_CV_COMM_VIA_SSBUF=true");
    } else {
      static_assert(std::is_same_v<SrcAT, SrcBT>, "Atlas A2 multiplies only matrices of one type");
      static_assert(SupportType<SrcAT, half, bfloat16_t, float, int8_t, AscendC::int4b_t>(),
                    "A and B must be half, bfloat16_t, float, int8_t or int4b_t");
      static_assert(SupportType<DstT, half, bfloat16_t, float, int8_t, int32_t>(),
                    "C must be half, bfloat16_t, float, int8_t or int32_t");
      static_assert(!is_column_major<A_TYPE> && !is_column_major<B_TYPE> && !is_column_major<C_TYPE> &&
                        !config.enableRelu && !spec.a.is_mx && Policy::split == Split::None,
                    "COLUMN_MAJOR, enableRelu, scales and the split policies are for Ascend 950, not Atlas A2");
    }
    static_assert(!config.intraBlockPartSum, "npusim does not support intraBlockPartSum");
  }

  static TCubeTiling completed(const TCubeTiling* given) {
    TCubeTiling tiling = given != nullptr ? *given : TCubeTiling{};
    if constexpr (has_static_tiling) overlay(MM_CFG, tiling);
    overlay(config, tiling);
    state_limits(tiling);
    return tiling;
  }

  static void state_limits(const TCubeTiling& tiling) {
    constexpr int32_t outer_factors_above_one = 0x7E7E0000;
    state_limit("Matmul: its scalar work is that of npusim's implementation, whatever a static config would leave out",
                Line::here());
    if constexpr (config.scheduleType == ScheduleType::OUTER_PRODUCT)
      state_limit("Matmul: OUTER_PRODUCT only sets the order of the blocks here, which are loaded one at a time",
                  Line::here());
    if constexpr (config.enableStaticPadZeros || config.enableDoubleCache)
      state_limit("Matmul: enableStaticPadZeros and enableDoubleCache have no effect here", Line::here());
    if (spec.a.is_mx && (tiling.mxTypePara & outer_factors_above_one) != 0)
      state_limit("Matmul: mxTypePara's factors for M and N have no effect here, so scales come in more copies",
                  Line::here());
  }

  void enrol(int32_t number, const TCubeTiling* given) {
    sub_block_ = static_cast<uint8_t>(AscendC::GetSubBlockIdx());
    const bool has_tiling = given != nullptr || has_static_tiling;
    if constexpr (asks) {
      check_types();
      const TCubeTiling tiling = completed(given);
      task_.job.start(tiling);
      worker_.attach(spec, number, tiling);
    } else if (has_tiling) {
      Init(given);
    }
  }

  static Wait wait_for(bool now, bool later) { return now ? Wait::Now : later ? Wait::Later : Wait::Never; }

  template <class Tensor>
  Output output(const Tensor& c, uint8_t atomic, bool is_packed) const {
    Output to{place_of(c), static_cast<Combine>(atomic), is_packed};
    if constexpr (is_for_950 && computes) {
      to.is_alone = to.place.home == Home::Ub;
      to.vector = sub_block_;
    }
    return to;
  }

  template <class T>
  static Place shared(Role /*role*/, const Global<T>& tensor) {
    return place_of(tensor);
  }
  template <class T>
  Place shared(Role role, const Local<T>& tensor) {
    if constexpr (asks) return worker_.share(role, place_of(tensor), size_of<T>(tensor.GetSize()));
    return place_of(tensor);
  }

  Settings& settings() { return task_.job.settings; }
  Operands& renewed() {
    task_.job.operands.are_new = true;
    return task_.job.operands;
  }
  void set_a(const Place& place, bool transposes) {
    renewed().a = place;
    task_.job.operands.transposes_a = transposes != is_column_major<A_TYPE>;
  }
  void set_b(const Place& place, bool transposes) {
    renewed().b = place;
    task_.job.operands.transposes_b = transposes != is_column_major<B_TYPE>;
  }

  void store(const Output& to, bool sync, const Place& copy = {}) {
    if constexpr (computes) worker_.store_block(task_, copy.home == Home::Ub ? Output{copy} : to);
    if constexpr (asks) worker_.store_block(task_.job, to, sync, copy);
  }

  void compute_all(const Output& to, Wait wait, bool only_pretends) {
    if constexpr (computes) {
      if (flag_ >= 0) AscendC::CrossCoreWaitFlag(flag_);
      if (!only_pretends) worker_.compute_all(task_, to);
      if (flag_ >= 0 && wait != Wait::Never) AscendC::CrossCoreSetFlag<2, PIPE_FIX>(flag_);
    } else if constexpr (asks) {
      worker_.compute_all(task_.job, to, wait, only_pretends);
    } else if constexpr (part == Part::Signal) {
      AscendC::CrossCoreSetFlag<2, PIPE_MTE3>(flag_);
      if (wait == Wait::Now) WaitIterateAll();
    }
  }

  void compute_batches(const Batches& batches, const Output& to, Wait wait) {
    if (part != Part::None && config.batchMode != BatchMode::SINGLE_LARGE_THAN_L1 && batches.results() > 1)
      state_limit(
          "Matmul: a batch's matrices go through L1 one at a time here, so small ones are slower than on a chip",
          Line::here());
    if constexpr (computes) worker_.compute_batches(task_.job, batches, to);
    if constexpr (asks) worker_.compute_batches(task_.job, batches, to, wait);
  }

  Task task_;
  std::conditional_t<computes, Engine, std::conditional_t<asks, Client, Nothing>> worker_;
  Batches batches_;
  int32_t flag_ = -1;  // the cross-core flag of a dual master
  uint8_t sub_block_ = 0;
};

constexpr Part own_part = g_coreType == AscendC::AIC ? Part::Compute : Part::None;

constexpr Part mixed_part(const MatmulConfig& config) {
  return g_coreType != AscendC::AIV ? own_part : config.enableMixDualMaster ? Part::Signal : Part::Ask;
}

}  // namespace npusim::api::mm

namespace AscendC {

#define NPUSIM_MATMUL_CLASS(Name, part)                                                                        \
  template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE, const auto& MM_CFG = CFG_NORM, \
            class MM_CB = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>                        \
  class Name : public npusim::api::mm::Object<part, A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB,          \
                                              MATMUL_POLICY<MM_CFG, void, A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE>> {}

NPUSIM_MATMUL_CLASS(MatmulImpl, npusim::api::mm::own_part);
#ifdef ASCENDC_CUBE_ONLY
NPUSIM_MATMUL_CLASS(Matmul, npusim::api::mm::own_part);
#else
NPUSIM_MATMUL_CLASS(Matmul, npusim::api::mm::mixed_part(ToMatmulConfig(MM_CFG)));
#endif
#undef NPUSIM_MATMUL_CLASS

}  // namespace AscendC

namespace matmul {
using namespace AscendC;
}
