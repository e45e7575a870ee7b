// Setting an engine up, and computing blocks. results.cpp stores them.

#include "ascendc/lib/matmul/engine.h"

#include "ascendc/api/copy.h"
#include "ascendc/api/cube.h"
#include "ascendc/api/system.h"
#include "ascendc/lib/matmul/ascend950.h"
#include "ascendc/lib/matmul/core_link.h"
#include "ascendc/lib/matmul/l0_loads.h"
#include "sim/isa/cube_ops.h"

namespace npusim::api::mm {
namespace {

using AscendC::HardEvent;
using AscendC::TPosition;

// A cube core's TPipe keeps three M_MTE1 flags set: one for each half of L0A and L0B, and this for the bias table.
constexpr int32_t bias_table_flag = 2;
constexpr int32_t sum_bytes = 4;
constexpr int32_t bias_table_unit = 64;

// Grows the engines' part of a memory to `bytes`: in place, unless the kernel has put a buffer behind it.
template <TPosition position>
void reserve(Span& span, int32_t bytes) {
  if (bytes <= span.bytes) return;
  const auto add = [](int32_t more) {
    AscendC::TBuf<position> buffer;
    GetTPipePtr()->InitBuffer(buffer, more);
    return static_cast<int32_t>(buffer.template Get<uint8_t>().address_.bufferAddr);
  };
  if (const int32_t start = add(bytes - span.bytes); span.bytes == 0) {
    span.offset = start;
  } else if (start != span.offset + span.bytes) {
    add(span.bytes);
    span.offset = start;
  }
  span.bytes = bytes;
  // The buffers are one from here on.
  static_cast<void>(AscendC::LocalTensor<uint8_t>(position, span.offset, bytes));
}

Bytes l0_bytes(const MatrixSpec& spec, int32_t outer, int32_t k, bool is_left) {
  if (spec.format == CubeFormat::VECTOR) return round_up(bytes_of(spec.type, k), fractal_bytes);
  return block_bytes_of(spec.type, outer, spec.is_sparse ? k / 2 : k, spec.may_transpose == is_left);
}

void require_room(const char* block, Bytes bytes, Space space) {
  const Bytes room = capacity_of(space);
  if (bytes <= room) return;
  refuse("Matmul: a block of %s takes %lld B of %.*s, which has %lld B; make the tiling's base block smaller", block,
         static_cast<long long>(bytes), static_cast<int>(name_of(space).size()), name_of(space).data(),
         static_cast<long long>(room));
}

// Scales for all of K need one buffer on a chip. Here they come in halves, which take the same room.
int32_t scale_packs_of(int32_t field, int32_t k, int32_t pack_k) {
  constexpr int32_t factor_bits = 0x7F;
  const int32_t factor = field & factor_bits;
  const int32_t packs = pieces(k, pack_k);
  return most(factor < packs ? factor : packs / 2, 1);
}

Source source_of(const MatrixSpec& spec, const Place& place, bool is_left, bool transposes, const Shape& own,
                 const Shape& whole) {
  const bool rows_are_k = transposes == is_left && spec.format != CubeFormat::VECTOR;
  const int32_t outer = is_left ? own.m : own.n;
  const int32_t whole_outer = is_left ? whole.m : whole.n;
  const int32_t k = spec.is_sparse ? pieces(own.k, 2) : own.k;
  const int32_t whole_k = spec.is_sparse ? pieces(whole.k, 2) : whole.k;
  int32_t pitch = rows_are_k ? whole_outer : whole_k;
  if (place.home == Home::L1) {
    pitch = spec.format == CubeFormat::VECTOR ? 1 : padded(rows_are_k ? k : outer, row_unit(spec.type, rows_are_k));
  } else if (spec.format == CubeFormat::NZ) {
    pitch = padded(rows_are_k ? whole_k : whole_outer, fractal);
  }
  return {place, outer, k, pitch, rows_are_k};
}

}  // namespace

Engine::~Engine() {
  if (spec_ == nullptr || shared().engine != this) return;
  release();
  shared().engine = nullptr;
}

void Engine::check_tiling() const {
  const TCubeTiling& t = tiling_;
  const struct {
    const char* name;
    int32_t value;
    int32_t unit;
    int32_t limit;
  } fields[] = {{"baseM", t.baseM, t.baseM >= t.singleCoreM ? 1 : fractal, 4095},
                {"baseN", t.baseN, t.baseN >= t.singleCoreN ? 1 : fractal, 4095},
                {"baseK", t.baseK, spec_->a.is_mx ? mx_step : 1, 4095},
                {"depthA1", t.depthA1, 1, 4095},
                {"depthB1", t.depthB1, 1, 4095},
                {"stepM", t.stepM, 1, 4095},
                {"stepN", t.stepN, 1, 4095},
                {"stepKa", spec_->loads_packs ? t.stepKa : 1, 1, 4095},
                {"stepKb", spec_->loads_packs ? t.stepKb : 1, 1, 4095}};
  for (const auto& field : fields) {
    if (field.value < 1 || field.value > field.limit) {
      refuse("Matmul: the tiling's %s is %d, outside its range of 1 to %d", field.name, field.value, field.limit);
    }
    if ((field.value & (field.unit - 1)) != 0)
      refuse("Matmul: the tiling's %s is %d, not a multiple of %d", field.name, field.value, field.unit);
  }
}

void Engine::configure(const Spec& spec, const TCubeTiling& tiling) {
  if (GetTPipePtr() == nullptr) refuse("Matmul needs a TPipe; make one before Init or REGIST_MATMUL_OBJ");
  Shared& all = shared();
  if (all.engine != nullptr) all.engine->release();
  all.engine = nullptr;
  spec_ = &spec;
  tiling_ = tiling;
  check_tiling();
  const TCubeTiling& t = tiling_;
  const int32_t b_depth = spec.b.is_sparse ? t.baseK / 2 : t.baseK;
  const int32_t n = padded(t.baseN, fractal);
  FeedTiling a{t.baseM, t.baseK, t.stepM, t.stepKa, t.depthA1};
  FeedTiling b{t.baseN, b_depth, t.stepN, t.stepKb, t.depthB1, column_unit(spec) > 1};
  if (spec.a.is_mx && spec.loads_packs) {
    a.scale_packs = scale_packs_of(t.mxTypePara, t.singleCoreK, t.baseK * t.stepKa);
    b.scale_packs = scale_packs_of(t.mxTypePara >> 8, t.singleCoreK, t.baseK * t.stepKb);
  }
  const Bytes a_bytes = a_.configure(spec.a, a, spec.loads_packs, true);
  const Bytes b_bytes = b_.configure(spec.b, b, spec.loads_packs, false);
  if (a_bytes + b_bytes > capacity_of(Space::L1)) {
    refuse("Matmul: the tiling needs %lld B of L1, which has %lld B (A %lld + B %lld); lower depthA1 or depthB1",
           static_cast<long long>(a_bytes) + b_bytes, static_cast<long long>(capacity_of(Space::L1)),
           static_cast<long long>(a_bytes), static_cast<long long>(b_bytes));
  }
  // A tiling that fills L1 is good for as long as no bias or scales need a place there.
  const Bytes spare = capacity_of(Space::L1) - a_bytes - b_bytes;
  Bytes bias_bytes = t.isBias != 0 ? round_up(bytes_of(spec.bias.type, n), bias_table_unit) : 0;
  if (bias_bytes > spare) bias_bytes = 0;
  const bool may_scale = spec.c.type != DType::Int32 && !(is_floating(spec.a.type) && is_floating(spec.c.type));
  has_room_for_scales_ = may_scale && bias_bytes + bytes_of(DType::Uint64, n) <= spare;
  const Bytes total = a_bytes + b_bytes + bias_bytes + (has_room_for_scales_ ? bytes_of(DType::Uint64, n) : 0);
  b_offset_ = static_cast<int32_t>(a_bytes);
  bias_offset_ = static_cast<int32_t>(a_bytes + b_bytes);
  scales_offset_ = static_cast<int32_t>(bias_offset_ + bias_bytes);
  reserve<TPosition::A1>(all.l1, static_cast<int32_t>(total));

  const Bytes l0a = l0_bytes(spec.a, t.baseM, t.baseK, true);
  const Bytes l0b = l0_bytes(spec.b, t.baseN, t.baseK, false);
  const int32_t l0c = padded(t.baseM, fractal) * n * sum_bytes;
  require_room("baseM x baseK", l0a, Space::L0a);
  require_room("baseK x baseN", l0b, Space::L0b);
  require_room("baseM x baseN", l0c, Space::L0c);
  const auto half_of = [](Space space, Bytes bytes, int32_t copies) {
    return copies != 1 && 2 * bytes <= capacity_of(space) ? static_cast<int32_t>(capacity_of(space) / 2) : 0;
  };
  l0a_half_ = half_of(Space::L0a, l0a, t.dbL0A);
  l0b_half_ = half_of(Space::L0b, l0b, t.dbL0B);
  l0c_copies_ = t.dbL0C == 2 && half_of(Space::L0c, l0c, 2) != 0 ? 2 : 1;
  l0c_turn_ = 0;
  holds_block_ = false;
  if (spec.c.space != Space::L0c) reserve<TPosition::CO1>(all.l0c, l0c * l0c_copies_);
}

void Engine::release() {
  a_.release();
  b_.release();
  bias_read_.await();
  scales_read_.await();
  for (auto& signal : sums_read_) signal.await();
  task_ = nullptr;
}

void Engine::take_turn() {
  if (spec_ == nullptr) refuse("Matmul has no tiling; give one to REGIST_MATMUL_OBJ or Init first");
  Shared& all = shared();
  if (all.engine == this) return;
  if (all.engine != nullptr) all.engine->release();
  // Only an Mmad with the unit flag waits for a Fixpipe with it.
  if (all.has_used_unit_flag && !spec_->uses_unit_flag) hand_over<HardEvent::FIX_M>();
  all.has_used_unit_flag = spec_->uses_unit_flag;
  all.engine = this;
  if (all.l1.bytes < scales_offset_) refuse("Matmul has lost its buffers to TPipe::Reset; call Init again");
  l1_start_ = all.l1.offset;
  l0c_start_ = all.l0c.offset;
  a_.move_to(l1_start_);
  b_.move_to(l1_start_ + b_offset_);
}

void Engine::begin_product(const Task& task) {
  const Operands& operands = task.job.operands;
  const Settings& settings = task.job.settings;
  const Spec& spec = *spec_;
  if (operands.a.home == Home::Nowhere || operands.b.home == Home::Nowhere) {
    refuse("Matmul: call SetTensor%c before computing", operands.a.home == Home::Nowhere ? 'A' : 'B');
  }
  if (operands.a.home == Home::Ub || operands.b.home == Home::Ub || operands.bias.home == Home::Ub) {
    refuse("Matmul: a cube core cannot read UB; let a vector core drive it, or put the operand in GM or L1");
  }
  if (spec.b.is_sparse && !settings.sparse_index.is_global()) refuse("Matmul: call SetSparseIndex before computing");
  if (!has_warned_ &&
      ((operands.transposes_a && !spec.a.may_transpose) || (operands.transposes_b && !spec.b.may_transpose))) {
    has_warned_ = true;
    warn(
        "Matmul: SetTensorA or SetTensorB transposes a matrix whose MatmulType has ISTRANS false, which the chip's "
        "library may get wrong");
  }
  Source a =
      source_of(spec.a, operands.a, true, operands.transposes_a, operands.single, {settings.org_m, 0, settings.org_ka});
  Source b = source_of(spec.b, operands.b, false, operands.transposes_b, operands.single,
                       {0, settings.org_n, settings.org_kb});
  if (spec.has_direct_paths) {
    ascend950::take_as_own_share(spec.a, a);
    ascend950::take_as_own_share(spec.b, b);
  }
  const int32_t k_unit = most(a.rows_are_k ? fractal : c0_of(spec.a.type),
                              b.rows_are_k ? fractal : c0_of(spec.b.type) << (spec.b.is_sparse ? 1 : 0));
  if (task.walk.blocks.k > 1 && (tiling_.baseK & (k_unit - 1)) != 0) {
    refuse("Matmul: the tiling's baseK is %d, not a multiple of %d", tiling_.baseK, k_unit);
  }
  a_.begin(a, settings, keeps_a_);
  b_.begin(b, settings, keeps_b_);
  if (spec.a.is_mx) {
    const OperandScales& scales = task.job.scales;
    a_.take_scales(ascend950::scales_of(spec.a, a, scales.a, scales.transposes_a, settings.org_m, settings.org_ka));
    b_.take_scales(ascend950::scales_of(spec.b, b, scales.b, !scales.transposes_b, settings.org_n, settings.org_kb));
  }
  keeps_a_ = keeps_b_ = false;
  task_ = &task;
  // Cores that share an operand then read different parts of it at any one time.
  const int32_t stride = most(a_.pack_k(), b_.pack_k());
  const bool staggers = spec.staggers_k && stride % least(a_.pack_k(), b_.pack_k()) == 0;
  first_k_block_ =
      staggers ? static_cast<int32_t>(AscendC::get_block_idx() % pieces(task.walk.blocks.k, stride)) * stride : 0;
}

bool Engine::compute_block(Task& task, bool accumulates, Place sums) {
  take_turn();
  const Spec& spec = *spec_;
  Operands& operands = task.job.operands;
  Walk& walk = task.walk;
  if (operands.are_new) walk.stop();
  operands.are_new = false;
  const bool is_start = !walk.is_under_way();
  if (!walk.advance(spec, tiling_, operands.single)) return false;
  if (is_start || task_ != &task) begin_product(task);

  if (sums.home == Home::L0c) {
    sums_ = static_cast<int32_t>(sums.address);
  } else if (spec.c.space == Space::L0c) {
    refuse("Matmul: with C in CO1, Iterate needs the tensor to compute into");
  } else if (holds_block_ && spec.uses_unit_flag) {
    refuse(
        "Matmul: with enUnitFlag, each Iterate needs its GetTensorC before the next, or the chip hangs; turn "
        "enUnitFlag off to add up partial sums");
  } else {
    if (!accumulates && l0c_copies_ == 2) l0c_turn_ ^= 1;
    sums_read_[l0c_turn_].await();
    sums_ = l0c_start_ + l0c_turn_ * padded(tiling_.baseM, fractal) * padded(tiling_.baseN, fractal) * sum_bytes;
    holds_block_ = true;
  }

  bool adds_bias = operands.bias.home != Home::Nowhere && !accumulates && walk.depth == 0;
  if (adds_bias && tiling_.isBias == 0) {
    if (!has_warned_) warn("Matmul: SetBias has no effect, as the tiling's isBias is 0");
    has_warned_ = true;
    adds_bias = false;
  }
  const bool uses_hf32 = task.job.settings.hf32;
  if (uses_hf32) {
    AscendC::SetHF32Mode(true);
    AscendC::SetHF32TransMode(task.job.settings.hf32_rounds_away);
  }
  a_.select(walk.row);
  b_.select(walk.column);
  const int32_t count = spec.outputs_each_depth ? 1 : walk.blocks.k;
  int32_t k_block = spec.outputs_each_depth ? walk.depth : first_k_block_;
  for (int32_t done = 0; done < count; ++done) {
    multiply(task, k_block, done == 0 && !accumulates, done + 1 == count, done == 0 && adds_bias);
    if (++k_block == walk.blocks.k) k_block = 0;
  }
  if (uses_hf32) AscendC::SetHF32Mode(false);
  return true;
}

void Engine::multiply(const Task& task, int32_t k_block, bool is_first, bool is_last, bool adds_bias) {
  const Spec& spec = *spec_;
  const Walk& walk = task.walk;
  const int32_t k = least(tiling_.baseK, task.job.operands.single.k - k_block * tiling_.baseK);
  const BlockView a = a_.fetch(k_block);
  const BlockView b = b_.fetch(k_block);
  if (adds_bias) load_bias(task);
  // The shallower pack is needed sooner.
  if (b_.pack_k() < a_.pack_k()) b_.look_ahead(first_k_block_);
  a_.look_ahead(first_k_block_);
  b_.look_ahead(first_k_block_);

  // A block that takes all of L0A or L0B waits for both halves.
  const bool takes_both = l0a_half_ == 0 || l0b_half_ == 0;
  half_ = takes_both ? 0 : half_ ^ 1;
  const int32_t a_offset = half_ * l0a_half_;
  const int32_t b_offset = half_ * l0b_half_;
  AscendC::WaitFlag<HardEvent::M_MTE1>(half_);
  if (takes_both) AscendC::WaitFlag<HardEvent::M_MTE1>(1);
  if (spec.is_for_950) {
    ascend950::load({spec.a, a_, a, {.offset = a_offset, .space = Space::L0a}, walk.m}, k_block, k);
    ascend950::load({spec.b, b_, b, {.offset = b_offset, .space = Space::L0b}, walk.n}, k_block, k);
  } else {
    load_left(spec.a, a_.source(), a, walk.m, k, a_offset);
    load_right(spec.b, b_.source(), b, walk.n, spec.b.is_sparse ? pieces(k, 2) : k, b_offset);
  }
  hand_over<HardEvent::MTE1_M>();

  AscendC::MmadParams params;
  // One row would be read as a plain vector, not as fractals.
  params.m = spec.a.format == CubeFormat::VECTOR ? 1 : most(walk.m, 2);
  params.n = walk.n;
  params.k = k;
  params.cmatrixInitVal = is_first && !adds_bias;
  params.cmatrixSource = adds_bias;
  params.unitFlag = index_of(!spec.uses_unit_flag ? isa::UnitFlag::Off
                             : is_last            ? isa::UnitFlag::Last
                                                  : isa::UnitFlag::Keep);
  params.kDirectionAlign = spec.a.type == DType::Fp32 && a_.source().rows_are_k;
  if (spec.is_for_950) {
    ascend950::multiply(spec, sums_, a_offset, b_offset, params);
  } else if (spec.b.is_sparse) {
    AscendC::MmadWithSparse(local_at<int32_t>(TPosition::CO1, sums_), local_at<int8_t>(TPosition::A2, a_offset),
                            local_at<int8_t>(TPosition::B2, b_offset), params);
  } else {
    with_input_type(spec.a.type, [&]<class T> {
      AscendC::Mmad(local_at<typename AscendC::GetMmDstType<T>::Type>(TPosition::CO1, sums_),
                    local_at<T>(TPosition::A2, a_offset), local_at<T>(TPosition::B2, b_offset), params);
    });
  }
  if ((walk.m / fractal) * (walk.n / fractal) < isa::self_ordering_fractals) AscendC::PipeBarrier<PIPE_M>();
  AscendC::SetFlag<HardEvent::M_MTE1>(half_);
  if (takes_both) AscendC::SetFlag<HardEvent::M_MTE1>(1);
  if (adds_bias) AscendC::SetFlag<HardEvent::M_MTE1>(bias_table_flag);
}

void Engine::load_bias(const Task& task) {
  const Place& bias = task.job.operands.bias;
  const int32_t first = task.walk.column * tiling_.baseN;
  const int32_t n = task.walk.n;
  with_type<float, int32_t, half, bfloat16_t>(spec_->bias.type, [&]<class T> {
    AscendC::LocalTensor<T> row = local_at<T>(TPosition::C1, l1_start_ + bias_offset_);
    if (bias.is_global()) {
      if (scales_offset_ == bias_offset_)
        refuse("Matmul: A and B leave no room in L1 for the bias; lower depthA1 or depthB1");
      bias_read_.await();
      AscendC::DataCopy(row, global_at<T>(bias)[first], AscendC::Nd2NzParams{1, 1, n, 0, n, 1, 1, 0});
      if (column_unit(*spec_) > 1)
        clear_blocks(l1_start_ + bias_offset_, pieces(n * sizeof(T), block_bytes),
                     padded(n, fractal) * sizeof(T) / block_bytes);
      hand_over<HardEvent::MTE2_MTE1>();
    } else {
      row = local_at<T>(TPosition::C1, static_cast<Bytes>(bias.address))[first];
    }
    using Sum = std::conditional_t<sizeof(T) == 2, float, T>;
    // Ascend 950 counts the length in blocks, which come in pairs.
    const int32_t length = pieces(n * sizeof(T), bias_table_unit) << (spec_->is_for_950 ? 1 : 0);
    AscendC::WaitFlag<HardEvent::M_MTE1>(bias_table_flag);
    AscendC::DataCopy(local_at<Sum>(TPosition::C2, 0), row, AscendC::DataCopyParams{1, length, 0, 0});
    if (bias.is_global()) bias_read_.raise();
  });
}

void Engine::compute_all(Task& task, const Output& output, Progress progress) {
  Output block = output;
  task.walk.stop();
  while (compute_block(task, false)) {
    store_block(task, block);
    progress();
    if (output.is_packed) block.place = block.place + bytes_of(spec_->c.type, int64_t{tiling_.baseM} * tiling_.baseN);
  }
}

}  // namespace npusim::api::mm
