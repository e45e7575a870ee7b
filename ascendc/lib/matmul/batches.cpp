#include "ascendc/lib/matmul/batches.h"

#include "ascendc/lib/matmul/core_link.h"
#include "ascendc/lib/matmul/engine.h"

namespace npusim::api::mm {
namespace {

struct Axes {
  int32_t b, s, n, g, d;
};

bool is_interleaved(LayoutMode layout) { return layout == LayoutMode::BSNGD || layout == LayoutMode::SBNGD; }

Stack interleaved(LayoutMode layout, const Axes& axes) {
  const int32_t heads = axes.n * axes.g;
  if (heads < 1 || axes.d < 1)
    refuse("Matmul: the tiling does not describe the batch; call SetALayout, SetBLayout and SetCLayout");
  if (layout == LayoutMode::SBNGD) return {axes.b * heads * axes.d, axes.d};
  return {heads * axes.d, axes.d, heads, axes.s};
}

Stack operand_stack(const MatrixSpec& spec, const Axes& axes, int32_t rows, int32_t columns, uint32_t given_pitch,
                    Home home) {
  Stack stack{columns, int64_t{rows} * columns};
  if (home == Home::L1 || spec.format == CubeFormat::NZ) {
    stack.matrix_pitch = int64_t{padded(rows, fractal)} * padded(columns, c0_of(spec.type));
  } else if (is_interleaved(spec.layout)) {
    stack = interleaved(spec.layout, axes);
  }
  if (given_pitch != 0) stack.matrix_pitch = given_pitch;
  return stack;
}

}  // namespace

Stack result_stack(const Spec& spec, const TCubeTiling& t, const Shape& single, bool is_packed) {
  if (is_interleaved(spec.c.layout) && !is_packed) {
    return interleaved(spec.c.layout,
                       {t.CLayoutInfoB, t.CLayoutInfoS1, t.CLayoutInfoN, t.CLayoutInfoG, t.CLayoutInfoS2});
  }
  const int32_t columns = padded(single.n, column_unit(spec));
  return {columns, int64_t{single.m} * columns};
}

int32_t products_per_result(const Spec& spec, const TCubeTiling& tiling) {
  const bool has_groups = spec.c.layout != LayoutMode::NORMAL && spec.c.layout != LayoutMode::NONE;
  return has_groups && tiling.CLayoutInfoG == 1 ? most(1, most(tiling.ALayoutInfoG, tiling.BLayoutInfoG)) : 1;
}

void Engine::compute_batches(const Job& job, const Batches& batches, const Output& output, Progress progress) {
  take_turn();
  const Spec& spec = *spec_;
  const TCubeTiling& t = tiling_;
  const Operands& first = job.operands;
  const auto [m, n, k] = first.single;
  const int32_t count = batches.results();
  if (least(batches.a, batches.b) < 1 || count % least(batches.a, batches.b) != 0) {
    refuse("Matmul: batchA is %d and batchB is %d, but each must be positive and one a multiple of the other",
           batches.a, batches.b);
  }
  const bool turns_a = first.transposes_a;
  const bool turns_b = first.transposes_b;
  const Stack a =
      operand_stack(spec.a, {t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD},
                    turns_a ? k : m, turns_a ? m : k, batches.a_pitch, first.a.home);
  const Stack b =
      operand_stack(spec.b, {t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD},
                    turns_b ? n : k, turns_b ? k : n, batches.b_pitch, first.b.home);
  const Stack c = result_stack(spec, t, first.single, output.is_packed);
  const int32_t summed = products_per_result(spec, t);

  Task task{job};
  Operands& operands = task.job.operands;
  Settings& settings = task.job.settings;
  settings.org_m = turns_a ? a.row_pitch : m;
  settings.org_ka = turns_a ? k : a.row_pitch;
  settings.org_n = turns_b ? n : b.row_pitch;
  settings.org_kb = turns_b ? b.row_pitch : k;
  settings.org_kc = c.row_pitch;
  for (int32_t round = 0; round < batches.rounds; ++round) {
    for (int32_t i = 0; i < count; ++i) {
      const int32_t result = (round * count + i) / summed;
      const bool adds = (round * count + i) % summed != 0;
      operands.a = first.a + bytes_of(spec.a.type, a.start_of(round * batches.a + i * batches.a / count));
      operands.b = first.b + bytes_of(spec.b.type, b.start_of(round * batches.b + i * batches.b / count));
      operands.bias =
          adds ? Place{} : first.bias + (spec.bias_has_batches ? bytes_of(spec.bias.type, int64_t{result} * n) : 0);
      // A matrix that is broadcast stays in L1.
      keeps_a_ = keeps_b_ = i > 0;
      if (adds) AscendC::PipeBarrier<PIPE_FIX>();
      compute_all(task, {output.place + bytes_of(spec.c.type, c.start_of(result)), adds ? Combine::Add : output.combine,
                         false, true});
    }
    progress();
  }
  task_ = nullptr;
}

}  // namespace npusim::api::mm
