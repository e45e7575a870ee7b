// Each program has one set of buffers and full barriers, as DrivingSDK's have, so little overlaps.

#include "kernels/scatter_mean/device.h"

#include "kernels/common/device/transfers.h"
#include "kernels/scatter_mean/scatter.h"

namespace npusim::scatter_mean {
namespace {

using namespace AscendC;
using aiv::Global;
using aiv::Local;

class Ub {
 public:
  Local take(std::int64_t words, DType type = DType::Fp32) {
    used_ += buffer_bytes(words);
    return {LocalTensor<std::uint8_t>(TPosition::VECCALC, used_ - buffer_bytes(words), buffer_bytes(words)), type};
  }

 private:
  Bytes used_ = 0;
};

struct Tensors {
  Global src;
  Global index;
  Global sums;
  Global count;

  explicit Tensors(const Pointers& pointers)
      : src{pointers.src, DType::Fp32},
        index{pointers.index, DType::Int32},
        sums{pointers.sums, DType::Fp32},
        count{pointers.count, DType::Fp32} {}
};

// Mode 1: lines pass through UB, and the stores do the adding.
void add_lines_atomically(const ScatterMeanTiling& t, const Tensors& gm, std::int64_t core) {
  Ub ub;
  const Local indices = ub.take(t.ubIndicesNum, DType::Int32);
  const Local piece = ub.take(t.ubTailNum);
  const Local one = ub.take(1);
  const Scatter scatter{.src_size = t.dimSize, .body = t.body, .out_size = t.outDimSize};
  const Tasks& tasks = core < t.bigCoreNum ? t.tasks : t.tasksLast;
  one.as<float>().SetValue(0, 1.0F);
  SetAtomicAdd<float>();
  for (std::int64_t task = 0; task < tasks.count; ++task) {
    const WorkRange lines = tasks.range(first_item_of(core, t.bigCoreNum, t.bacthSmallCore), task);
    aiv::load(indices, gm.index[lines.begin], lines.size());
    aiv::hand_over<HardEvent::MTE2_S>();
    for (std::int64_t line = lines.begin; line < lines.end; ++line) {
      const std::int64_t target = scatter.out_line(line, indices.as<std::int32_t>().GetValue(line - lines.begin));
      for (std::int64_t done = 0; done < t.tail; done += t.ubTailNum) {
        const std::int64_t count = std::min(t.ubTailNum, t.tail - done);
        PipeBarrier<PIPE_ALL>();
        aiv::load(piece, gm.src[line * t.tail + done], count);
        aiv::hand_over<HardEvent::MTE2_MTE3>();
        aiv::store(gm.sums[target * t.tail + done], piece, count);
      }
      aiv::store(gm.count[target], one, 1);
    }
  }
  SetAtomicNone();
}

// Modes 2 and 3: a window of the output stays in UB, and the scalar unit adds each value to it.
class WindowScatter {
 public:
  WindowScatter(const ScatterMeanTiling& t, const Tensors& gm)
      : t_(t),
        gm_(gm),
        head_indices_(t.indicesNum / t.head),
        head_outputs_(t.outNum / t.head),
        indices_(ub_.take(t.ubIndicesNum, DType::Int32)),
        values_(ub_.take(t.ubIndicesNum)),
        sums_(ub_.take(t.tasks.each)),
        counts_(ub_.take(t.tasks.each)) {}

  void run(std::int64_t core) const {
    if (t_.mode == Mode::CoresPerHead) {
      const std::int64_t part = core % t_.coreEachHead;
      return scatter_part(core / t_.coreEachHead, part * t_.outLineEachBacth,
                          part == t_.coreEachHead - 1 ? t_.tasksLast : t_.tasks);
    }
    const bool is_big = core < t_.bigCoreNum;
    const std::int64_t first = first_item_of(core, t_.bigCoreNum, t_.bacthSmallCore);
    if (t_.headNumEachTask == 0) {
      for (std::int64_t i = 0; i < (is_big ? t_.bacthBigCore : t_.bacthSmallCore); ++i)
        scatter_part(first + i, 0, t_.tasks);
      return;
    }
    const Tasks packs{(is_big ? t_.tasks : t_.tasksLast).count, t_.headNumEachTask,
                      is_big ? t_.headNumBigLast : t_.headNumSmallLast};
    for (std::int64_t task = 0; task < packs.count; ++task) scatter_heads(packs.range(first, task));
  }

 private:
  // Every window takes a pass over all of its head's input.
  void scatter_part(std::int64_t head, std::int64_t first_output, const Tasks& windows) const {
    for (std::int64_t task = 0; task < windows.count; ++task) {
      const WorkRange window = windows.range(first_output, task);
      open(head * head_outputs_ + window.begin, window.size());
      for (std::int64_t chunk = 0; chunk < t_.indicesLoop + (t_.indicesLastNum > 0 ? 1 : 0); ++chunk) {
        const std::int64_t count = chunk < t_.indicesLoop ? t_.ubIndicesNum : t_.indicesLastNum;
        load_input(head * head_indices_ + chunk * t_.ubIndicesNum, count);
        Adds(indices_.as<std::int32_t>(), indices_.as<std::int32_t>(), static_cast<std::int32_t>(-window.begin), count);
        aiv::hand_over<HardEvent::V_S>();
        for (std::int64_t i = 0; i < count; ++i) {
          const std::int32_t place = indices_.as<std::int32_t>().GetValue(i);
          if (place >= 0 && place < window.size()) add(i, place);
        }
      }
      close(head * head_outputs_ + window.begin, window.size());
    }
  }

  void scatter_heads(WorkRange heads) const {
    open(heads.begin * head_outputs_, heads.size() * head_outputs_);
    load_input(heads.begin * head_indices_, heads.size() * head_indices_);
    for (std::int64_t i = 0; i < heads.size() * head_indices_; ++i) {
      add(i, i / head_indices_ * head_outputs_ + indices_.as<std::int32_t>().GetValue(i));
    }
    close(heads.begin * head_outputs_, heads.size() * head_outputs_);
  }

  void open(std::int64_t first, std::int64_t count) const {
    PipeBarrier<PIPE_ALL>();
    aiv::load(sums_, gm_.sums[first], count);
    Duplicate(counts_.as<float>(), 0.0F, count);
  }

  void load_input(std::int64_t first, std::int64_t count) const {
    aiv::load(indices_, gm_.index[first], count);
    aiv::load(values_, gm_.src[first], count);
    PipeBarrier<PIPE_ALL>();
  }

  void add(std::int64_t value, std::int64_t place) const {
    const LocalTensor<float> sums = sums_.as<float>();
    const LocalTensor<float> counts = counts_.as<float>();
    const float term = values_.as<float>().GetValue(value);
    sums.SetValue(place, sums.GetValue(place) + term);
    counts.SetValue(place, counts.GetValue(place) + 1);
  }

  void close(std::int64_t first, std::int64_t count) const {
    aiv::hand_over<HardEvent::S_MTE3>();
    aiv::store(gm_.sums[first], sums_, count);
    aiv::store(gm_.count[first], counts_, count);
  }

  const ScatterMeanTiling& t_;
  const Tensors& gm_;
  std::int64_t head_indices_;
  std::int64_t head_outputs_;
  Ub ub_;
  Local indices_;
  Local values_;
  Local sums_;
  Local counts_;
};

}  // namespace

void sum_and_count(const ScatterMeanTiling& tiling, const Pointers& pointers) {
  const std::int64_t core = GetBlockIdx();
  if (core >= tiling.usedCoreNum) return;
  const Tensors gm(pointers);
  if (tiling.mode == Mode::AtomicLines) return add_lines_atomically(tiling, gm, core);
  WindowScatter(tiling, gm).run(core);
}

void divide_lines(const ScatterMeanDivTiling& t, const Pointers& pointers) {
  const std::int64_t core = GetBlockIdx();
  if (core >= t.usedCoreNum) return;
  const Tensors gm(pointers);
  Ub ub;
  const Local counts = ub.take(t.ubCountNum);
  const Local piece = ub.take(t.ubTailNum);
  const Tasks& tasks = core < t.bigCoreNum ? t.tasks : t.tasksSmall;
  for (std::int64_t task = 0; task < tasks.count; ++task) {
    const WorkRange lines = tasks.range(first_item_of(core, t.bigCoreNum, t.coreSmallLine), task);
    aiv::load(counts, gm.count[lines.begin], lines.size());
    aiv::hand_over<HardEvent::MTE2_S>();
    for (std::int64_t line = lines.begin; line < lines.end; ++line) {
      const float hits = counts.as<float>().GetValue(line - lines.begin);
      // The division is in place, so a line that was never hit needs no traffic.
      for (std::int64_t done = 0; hits != 0 && done < t.tail; done += t.ubTailNum) {
        const std::int64_t count = std::min(t.ubTailNum, t.tail - done);
        PipeBarrier<PIPE_ALL>();
        aiv::load(piece, gm.sums[line * t.tail + done], count);
        aiv::hand_over<HardEvent::MTE2_V>();
        Muls(piece.as<float>(), piece.as<float>(), 1 / hits, count);
        aiv::hand_over<HardEvent::V_MTE3>();
        aiv::store(gm.sums[line * t.tail + done], piece, count);
      }
    }
  }
}

void divide_values(const DivideTiling& t, const Pointers& pointers) {
  const Tensors gm(pointers);
  const UbLayout layout{.input = {2 * buffer_bytes(t.tile)}, .output = {buffer_bytes(t.tile)}};
  aiv::Buffers buffers(layout);
  const WorkRange share = share_of(t.elements, GetBlockNum(), GetBlockIdx(), gm_line_bytes / word_bytes);
  for (std::int64_t first = share.begin; first < share.end; first += t.tile) {
    const std::int64_t count = std::min(t.tile, share.end - first);
    const Local sums = buffers.begin_load(DType::Fp32);
    const Local counts = sums[t.tile];
    aiv::load(sums, gm.sums[first], count);
    aiv::load(counts, gm.count[first], count);
    buffers.end_load(sums);
    const Local means = buffers.begin_output(DType::Fp32);
    Maxs(counts.as<float>(), counts.as<float>(), 1.0F, count);
    Div(means.as<float>(), sums.as<float>(), counts.as<float>(), count);
    buffers.end_input(sums);
    buffers.begin_store(means);
    aiv::store(gm.sums[first], means, count);
    buffers.end_store(means);
  }
}

}  // namespace npusim::scatter_mean
