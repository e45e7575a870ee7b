#include "ascendc/lib/matmul/ascend950.h"

#include "ascendc/api/cube_950.h"
#include "ascendc/lib/matmul/core_link.h"

namespace npusim::api::mm::ascend950 {
namespace {

Operand on_chip(Space space, Bytes offset, DType type) { return {{.offset = offset, .space = space}, type}; }

DType sum_type_of(const Spec& spec) { return spec.a.numbers == DType::Int8 ? DType::Int32 : DType::Fp32; }

// Squares are transposed whole. What a last one has too many spills into the next strip, so those go one at a time.
void load_squares(const Operand& dst, const Operand& src, const BlockView& view, int32_t outer, int32_t k) {
  const int32_t c0 = c0_of(src.type);
  const int32_t side = most(c0, fractal);
  const int32_t across = pieces(outer, fractal);
  const int32_t at_once = across * fractal % side == 0 ? padded(k, side) : side;
  for (int32_t done = 0; done < k; done += at_once) {
    if (done > 0) AscendC::PipeBarrier<PIPE_MTE1>();
    load_matrix(element_at(dst, int64_t{done} * across * fractal), src,
                {(view.k + done) / fractal, view.outer / c0, at_once / fractal, padded(outer, side) / c0,
                 view.pitch / fractal, across, true, 0},
                Line::here());
  }
}

}  // namespace

void load(const BlockLoad& block, int32_t k_block, int32_t k) {
  const MatrixSpec& spec = block.spec;
  const BlockView& view = block.view;
  const Operand dst{block.dst, spec.type};
  const Operand src = on_chip(Space::L1, view.offset, spec.type);
  const int32_t c0 = c0_of(spec.type);
  const int32_t across = pieces(block.outer, fractal);
  if (spec.is_mx) k = padded(k, mx_step);
  if (block.feed.source().place.home == Home::Value) {
    refuse("Matmul: Ascend 950 cannot fill L0, so it takes no scalar as a matrix");
  } else if (spec.format == CubeFormat::VECTOR) {
    load_matrix(dst, element_at(src, view.k), {0, 0, pieces(k, fractal * c0), 1, 0, 0, false, 0}, Line::here());
  } else if (block.feed.source().rows_are_k) {
    load_squares(dst, src, view, block.outer, k);
  } else {
    load_matrix(dst, src,
                {view.outer / fractal, view.k / c0, across, pieces(k, c0), view.pitch / fractal, across, false, 0},
                Line::here());
  }
  if (!spec.is_mx) return;
  const BlockView scales = block.feed.scales_of(view, k_block);
  load_scales(dst, on_chip(Space::L1, scales.offset, DType::Fp8E8m0),
              {scales.outer / fractal, scales.k / mx_step, across, k / mx_step, scales.pitch, k / mx_step},
              Line::here());
}

void multiply(const Spec& spec, int32_t sums, int32_t a, int32_t b, AscendC::MmadParams params) {
  if (spec.a.is_mx) params.k = padded(static_cast<int32_t>(params.k), mx_step);
  mmad(on_chip(Space::L0c, sums, sum_type_of(spec)), on_chip(Space::L0a, a, spec.a.numbers),
       on_chip(Space::L0b, b, spec.b.numbers), nullptr, params, spec.a.is_mx ? Product::Mx : Product::Dense,
       Line::here());
}

void take_as_own_share(const MatrixSpec& spec, Source& source) {
  if (spec.space != Space::Ub) return;
  source.pitch = spec.format == CubeFormat::NZ ? padded(source.rows_are_k ? source.k : source.outer, fractal)
                                               : padded(source.rows_are_k ? source.outer : source.k, c0_of(spec.type));
}

Source scales_of(const MatrixSpec& spec, const Source& matrix, const Place& place, bool rows_are_k, int32_t whole_outer,
                 int32_t whole_k) {
  if (place.home == Home::Nowhere) refuse("Matmul: call SetTensorScaleA and SetTensorScaleB before computing");
  if (place.home == Home::Ub) refuse("Matmul: a cube core cannot read scales from UB; put them in GM or L1");
  if (place.is_global() && !matrix.place.is_global())
    refuse("Matmul: npusim loads scales from GM only along with their matrix; put both in L1, or the matrix in GM");
  const bool runs_along_outer = rows_are_k && spec.scale_format != CubeFormat::NZ;
  const int32_t pairs = pieces(matrix.k, mx_step);
  int32_t pitch = runs_along_outer ? whole_outer : pieces(whole_k, mx_step);
  if (spec.scale_space == Space::Ub)
    pitch = spec.scale_format == CubeFormat::NZ ? pairs : padded(runs_along_outer ? matrix.outer : pairs, fractal);
  return {place, matrix.outer, pairs, pitch, rows_are_k};
}

QuantMode_t conversion(const Spec& spec, const Place& scales) {
  const DType to = spec.c.numbers;
  const bool is_cast = sum_type_of(spec) == DType::Fp32 && is_floating(to) && scales.home == Home::Nowhere;
  if (to == DType::Int32 || (is_cast && to == DType::Fp32)) return NoQuant;
  if (is_cast) return to == DType::Fp16 ? F322F16 : F322BF16;
  QuantMode_t mode = QF322B8_PRE;
  if (sum_type_of(spec) == DType::Int32) {
    mode = to == DType::Fp16 ? DEQF16 : to == DType::Bf16 ? QS322BF16_PRE : REQ8;
  } else if (is_floating(to)) {
    mode = to == DType::Fp16 ? QF322F16_PRE : to == DType::Bf16 ? QF322BF16_PRE : QF322F32_PRE;
  } else if (is_narrow_float(to)) {
    mode = to == DType::HiFloat8 ? QF322HIF8_PRE : QF322FP8_PRE;
  }
  // Each mode is followed by its form with a scale for each column.
  return scales.home == Home::Value ? mode : static_cast<QuantMode_t>(mode + 1);
}

void store(const Spec& spec, const Output& output, int64_t first, int32_t sums, int32_t scales,
           AscendC::FixpipeParamsV220 params) {
  using AscendC::CO2Layout;
  const Home home = output.place.home;
  const Operand dst{output.place.is_global() ? global_at<int8_t>(output.place).operand().address
                                             : Address{.offset = static_cast<Bytes>(output.place.address),
                                                       .space = home == Home::Ub ? Space::Ub : Space::L1},
                    spec.c.numbers};
  const CO2Layout layout = spec.c.format == CubeFormat::NZ || home == Home::L1 ? CO2Layout::NZ
                           : spec.c.format == CubeFormat::COLUMN_MAJOR         ? CO2Layout::COLUMN_MAJOR
                                                                               : CO2Layout::ROW_MAJOR;
  params.reluEn = spec.applies_relu;
  if (spec.split != Split::None && (home != Home::Ub || first != 0))
    refuse("Matmul: a split policy stores one block at a time in UB; call GetTensorC with enSequentialWrite");
  if (spec.split == Split::Rows) {
    params.mSize += params.mSize % 2;
    if (layout == CO2Layout::NZ) params.dstStride = params.mSize / 2 * fractal;
  } else if (spec.split == Split::Columns) {
    params.nSize = padded(static_cast<int32_t>(params.nSize), 2 * fractal);
    if (layout != CO2Layout::NZ) params.dstStride = params.nSize / 2;
  }
  const Operand table = on_chip(Space::L1, scales, DType::Uint64);
  fixpipe(element_at(dst, first), on_chip(Space::L0c, sums, sum_type_of(spec)), scales < 0 ? nullptr : &table, params,
          {layout}, Line::here(), {.split = static_cast<uint32_t>(spec.split), .is_for_second_ub = output.vector != 0});
  if (home == Home::L1) hand_over<AscendC::HardEvent::FIX_MTE1>();
}

}  // namespace npusim::api::mm::ascend950
