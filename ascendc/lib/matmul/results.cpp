// A block's way out of L0C.

#include "ascendc/api/copy.h"
#include "ascendc/api/cube.h"
#include "ascendc/api/system.h"
#include "ascendc/lib/matmul/ascend950.h"
#include "ascendc/lib/matmul/core_link.h"
#include "ascendc/lib/matmul/engine.h"
#include "sim/isa/cube_ops.h"

namespace npusim::api::mm {
namespace {

using AscendC::HardEvent;
using AscendC::TPosition;

QuantMode_t conversion(DType from, DType to, bool per_column) {
  if (from == to) return NoQuant;
  if (to == DType::Bf16) return F322BF16;
  if (from == DType::Fp32) return to == DType::Fp16 ? F322F16 : per_column ? VQF322B8_PRE : QF322B8_PRE;
  if (to == DType::Fp16) return per_column ? VDEQF16 : DEQF16;
  return per_column ? VREQ8 : REQ8;
}

bool takes_scales(QuantMode_t mode) { return mode != NoQuant && mode != F322F16 && mode != F322BF16; }

void set_combine(Combine combine, DType type) {
  with_type<float, half, bfloat16_t, int32_t, int8_t>(type, [&]<class T> {
    if (combine == Combine::Add) AscendC::SetAtomicAdd<T>();
    if (combine == Combine::Max) AscendC::SetAtomicMax<T>();
    if (combine == Combine::Min) AscendC::SetAtomicMin<T>();
  });
}

// `scales` is an offset in L1, or negative.
template <class Out, class Sum, const AscendC::FixpipeConfig& config, class Dst>
void fixpipe_to(const Dst& dst, int32_t sums, int32_t scales, const AscendC::FixpipeParamsV220& params) {
  const AscendC::LocalTensor<Sum> src = local_at<Sum>(TPosition::CO1, sums);
  if (scales < 0) return AscendC::Fixpipe<Out, Sum, config>(dst, src, params);
  AscendC::Fixpipe<Out, Sum, config>(dst, src, local_at<uint64_t>(TPosition::C1, scales), params);
}

}  // namespace

void Engine::store_block(const Task& task, const Output& output) {
  if (!holds_block_) refuse("Matmul: GetTensorC has no block to get; call Iterate first, and once for each");
  if (output.place.home == Home::Ub && !spec_->is_for_950)
    refuse("Matmul: a cube core cannot reach UB; let a vector core drive it, or store C in GM");
  holds_block_ = false;
  const Spec& spec = *spec_;
  const Walk& walk = task.walk;
  const Settings& settings = task.job.settings;
  const DType sum_type = is_floating(spec.a.type) ? DType::Fp32 : DType::Int32;
  const bool per_column = settings.scales.home != Home::Value;

  AscendC::FixpipeParamsV220 params;
  params.quantPre =
      spec.is_for_950 ? ascend950::conversion(spec, settings.scales) : conversion(sum_type, spec.c.type, per_column);
  params.deqScalar = per_column ? 0 : settings.scales.address;
  params.mSize = walk.m;
  params.srcStride = padded(walk.m, fractal);
  params.unitFlag = index_of(spec.uses_unit_flag ? isa::UnitFlag::Last : isa::UnitFlag::Off);
  params.isChannelSplit = spec.splits_channels;
  const int32_t unit = column_unit(spec);
  params.nSize = padded(walk.n, least(unit, fractal));
  const int64_t row = output.is_packed ? 0 : walk.row * tiling_.baseM;
  const int64_t column = output.is_packed ? 0 : walk.column * tiling_.baseN;
  const bool is_nz = spec.c.format == CubeFormat::NZ;
  int64_t first = 0;
  if (is_nz) {
    const int32_t rows = output.is_packed ? walk.m : result_pitch(spec, task.job, output);
    params.dstStride = spec.is_for_950 ? rows * unit : bytes_of(spec.c.type, int64_t{rows} * unit) / block_bytes;
    first = column * rows + row * unit;
  } else if (spec.c.format == CubeFormat::COLUMN_MAJOR) {
    params.dstStride = output.is_packed ? walk.m : settings.org_m;
    first = column * params.dstStride + row;
  } else {
    params.dstStride = output.is_packed ? padded(walk.n, unit) : result_pitch(spec, task.job, output);
    first = row * params.dstStride + column;
  }

  const int32_t scales = takes_scales(params.quantPre) && per_column ? load_scales(task) : -1;
  if (!spec.uses_unit_flag) hand_over<HardEvent::M_FIX>();
  if (output.combine != Combine::Overwrite) set_combine(output.combine, spec.c.type);
  if (spec.copy_out != nullptr) {
    const auto strip_blocks = [](int32_t rows) {
      return static_cast<uint16_t>(size_of<float>(int64_t{rows} * fractal) / block_bytes);
    };
    const AscendC::DataCopyOutParams told{static_cast<uint16_t>(pieces(walk.n, fractal)),
                                          strip_blocks(walk.m),
                                          strip_blocks(padded(walk.m, fractal) - walk.m),
                                          params.dstStride,
                                          static_cast<uint16_t>(walk.n),
                                          spec.uses_unit_flag,
                                          params.deqScalar,
                                          static_cast<uint64_t>(most(scales, 0)),
                                          walk.row,
                                          walk.column};
    spec.copy_out(global_at<int8_t>(output.place + bytes_of(spec.c.type, first)).GetPhyAddr(),
                  local_at<int8_t>(TPosition::CO1, sums_), &told, settings.user_tiling, settings.user_data);
  } else if (spec.is_for_950) {
    ascend950::store(spec, output, first, sums_, scales, params);
  } else {
    with_type<float, int32_t>(sum_type, [&]<class Sum> {
      with_type<float, half, bfloat16_t, int32_t, int8_t>(spec.c.type, [&]<class Out> {
        if (output.place.home == Home::L1) {
          fixpipe_to<Out, Sum, AscendC::CFG_NZ>(
              local_at<Out>(TPosition::C1, static_cast<Bytes>(output.place.address))[first], sums_, scales, params);
          hand_over<HardEvent::FIX_MTE1>();
        } else if (is_nz) {
          fixpipe_to<Out, Sum, AscendC::CFG_NZ>(global_at<Out>(output.place)[first], sums_, scales, params);
        } else {
          fixpipe_to<Out, Sum, AscendC::CFG_ROW_MAJOR>(global_at<Out>(output.place)[first], sums_, scales, params);
        }
      });
    });
  }
  if (output.combine != Combine::Overwrite) AscendC::SetAtomicNone();
  if (scales >= 0 && settings.scales.is_global()) scales_read_.raise();
  if (!spec.uses_unit_flag) sums_read_[l0c_turn_].raise();
}

// Returns where in L1 the block's scales start.
int32_t Engine::load_scales(const Task& task) {
  const Place& scales = task.job.settings.scales;
  const int32_t first = task.walk.column * tiling_.baseN;
  if (scales.home == Home::L1) return static_cast<int32_t>(scales.address + size_of<uint64_t>(first));
  if (!scales.is_global()) refuse("Matmul: C's type needs a scale; call SetQuantScalar or SetQuantVector first");
  if (!has_room_for_scales_)
    refuse("Matmul: L1 has no room for SetQuantVector's scales; lower depthA1 or depthB1, or give it a tensor in L1");
  // As pairs of words, which the copy can take without rounding their number up.
  const int32_t words = 2 * task.walk.n;
  scales_read_.await();
  AscendC::DataCopy(local_at<uint32_t>(TPosition::C1, l1_start_ + scales_offset_),
                    global_at<uint32_t>(scales)[int64_t{2} * first],
                    AscendC::Nd2NzParams{1, 1, words, 0, words, 1, 1, 0});
  if (column_unit(*spec_) > 1) {
    constexpr int32_t per_block = block_bytes / sizeof(uint64_t);
    clear_blocks(l1_start_ + scales_offset_, pieces(task.walk.n, per_block), padded(task.walk.n, fractal) / per_block);
  }
  hand_over<HardEvent::MTE2_FIX>();
  return l1_start_ + scales_offset_;
}

}  // namespace npusim::api::mm
