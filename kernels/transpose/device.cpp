#include <algorithm>

#include "kernels/common/device/conversion.h"
#include "kernels/common/device/rearrange.h"
#include "kernels/common/device/transfers.h"
#include "kernels/common/work_split.h"
#include "kernels/transpose/schedule.h"

namespace npusim::transpose {
namespace {

using aiv::Global;
using aiv::Local;

// Where a tile lies in one of the tensors.
struct Part {
  std::int64_t offset = 0;
  Box box{.burst = 1};  // the burst is a run, and shorter than the side's at the tensor's edges
};

// Tiles are numbered in the order of y.
Part part_of(const Schedule& schedule, const Side& side, std::int64_t tile) {
  const Permutation& problem = schedule.problem;
  const std::span run_axes(side.axes.data(), side.run_axes);
  Part part;
  for (std::size_t place = problem.perm.size(); place-- > 0;) {
    const std::size_t axis = problem.perm[place];
    const std::int64_t along_axis = ceil_div(problem.lengths[axis], schedule.extents[axis]);
    const std::int64_t start = tile % along_axis * schedule.extents[axis];
    const std::int64_t length = std::min(schedule.extents[axis], problem.lengths[axis] - start);
    tile /= along_axis;
    part.offset += start * side.gm_strides[axis];
    if (std::ranges::find(run_axes, axis) != run_axes.end()) {
      part.box.burst *= length;
    } else {
      part.box.axes.push_back({length, side.gm_strides[axis], side.ub_strides[axis]});
    }
  }
  return part;
}

void copy_tiles(const Schedule& schedule, const Global& x, const Global& y, WorkRange tiles) {
  using AscendC::TPosition;
  AscendC::TPipe pipe;
  AscendC::TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
  pipe.InitBuffer(queue, schedule.ub.input_slots, schedule.ub.input.bytes());
  for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
    const Part from = part_of(schedule, schedule.in, tile);
    const Part to = part_of(schedule, schedule.out, tile);
    const Local slot{queue.AllocTensor<std::uint8_t>(), x.type};
    aiv::load(slot, x[from.offset], from.box);
    queue.EnQue(slot.bytes);
    queue.DeQue<std::uint8_t>();
    aiv::store(y[to.offset], slot, to.box);
    queue.FreeTensor(slot.bytes);
  }
}

class Rearranger {
 public:
  explicit Rearranger(const Schedule& schedule)
      : schedule_(schedule),
        widen_(schedule.problem.unit, schedule.work_type),
        narrow_(schedule.work_type, schedule.problem.unit),
        buffers_(schedule.ub) {}

  void run(const Global& x, const Global& y, WorkRange tiles) {
    for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      const Part from = part_of(schedule_, schedule_.in, tile);
      const Part to = part_of(schedule_, schedule_.out, tile);
      const Local input = buffers_.begin_load(x.type);
      aiv::load(input, x[from.offset], from.box);
      if (tile == tiles.begin && schedule_.method == Method::Gather) build_table();
      buffers_.end_load(input);
      const Local output = buffers_.begin_output(y.type);
      if (schedule_.widens()) {
        aiv::convert(widen_, work(schedule_.widened), input, schedule_.in.elements(), {});
        rearrange(work(schedule_.moved), work(schedule_.widened), from, to);
        aiv::convert(narrow_, output, work(schedule_.moved), schedule_.out.elements(), {});
      } else {
        rearrange(output, input, from, to);
      }
      buffers_.end_input(input);
      buffers_.begin_store(output);
      aiv::store(y[to.offset], output, to.box);
      buffers_.end_store(output);
    }
  }

 private:
  Local work(Bytes offset) const { return buffers_.scratch(offset, schedule_.work_type); }
  Local table() const { return buffers_.scratch(schedule_.table, DType::Int32); }

  // One table serves every tile, as those at the edges keep the layout of a full one.
  void build_table() const {
    const Side& out = schedule_.out;
    const auto in_input = [&](std::size_t axis) {
      return Axis{schedule_.extents[axis], schedule_.in.ub_strides[axis]};
    };
    Axes run;
    for (std::size_t i = out.run_axes; i-- > 0;) run.push_back(in_input(out.axes[i]));
    if (out.run < out.pitch) aiv::fill(table(), 0, out.pitch);
    aiv::build_offsets(table(), run, schedule_.work_type, work(schedule_.temporary));
    for (std::size_t i = out.run_axes; i < out.axes.size(); ++i) {
      const Axis axis = in_input(out.axes[i]);
      aiv::repeat_offsets(table(), out.ub_strides[out.axes[i]],
                          {axis.length, bytes_of(schedule_.work_type, axis.stride)});
    }
  }

  void rearrange(const Local& dst, const Local& src, const Part& from, const Part& to) const {
    if (schedule_.method == Method::Gather) return aiv::gather(dst, src, table(), schedule_.out.elements());
    aiv::transpose_rows({dst, schedule_.out.pitch}, {src, schedule_.in.pitch}, to.box.burst, from.box.burst);
  }

  const Schedule& schedule_;
  Conversion widen_;
  Conversion narrow_;
  aiv::Buffers buffers_;
};

}  // namespace

void run_block(const Schedule& schedule, KernelArguments arguments) {
  const WorkRange tiles = share_of(schedule.tiles, AscendC::GetBlockNum(), AscendC::GetBlockIdx());
  if (tiles.size() == 0) return;
  const Global x{arguments[0], schedule.problem.unit};
  const Global y{arguments[1], schedule.problem.unit};
  if (schedule.method == Method::Dma) return copy_tiles(schedule, x, y, tiles);
  Rearranger(schedule).run(x, y, tiles);
}

}  // namespace npusim::transpose
