#include "ascendc/lib/matmul/l0_loads.h"

#include "ascendc/api/cube.h"

namespace npusim::api::mm {
namespace {

using AscendC::LocalTensor;
using AscendC::TPosition;

template <class T>
constexpr int32_t c0 = c0_of(dtype_of<T>());
template <class T>
constexpr int32_t fractal_elements = fractal * c0<T>;
// Such types are transposed in squares of C0 rows.
template <class T>
constexpr bool is_narrow = c0<T> > fractal;

// From the strip that holds `column`, and the given row of it.
template <class T>
LocalTensor<T> in_l1(const BlockView& view, int32_t row, int32_t column) {
  return local_at<T>(TPosition::A1, view.offset + (column / c0<T> * view.pitch + row) * block_bytes);
}

// Image-to-column with a 1 x 1 filter moves a whole block in one instruction.
template <class T>
void load_as_image(const LocalTensor<T>& dst, const BlockView& view, int32_t row, int32_t column, int32_t rows,
                   int32_t columns, bool transposes) {
  AscendC::LoadData3DParamsV2<T> params;
  params.l1H = 1;
  params.l1W = view.pitch;
  params.channelSize = params.kExtension = columns;
  params.mExtension = rows;
  params.mStartPt = row;
  params.enTranspose = transposes;
  AscendC::LoadData(dst, in_l1<T>(view, 0, column), params);
}

template <class T>
void load_fractals(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count) {
  AscendC::LoadData(dst, src, AscendC::LoadData2DParams{0, count, 1, 0, 0, false, 0});
}

template <class T>
void fill_with(const LocalTensor<T>& dst, uint64_t bits, int32_t fractals) {
  if constexpr (!is_narrow<T>)
    AscendC::InitConstValue(dst, AscendC::InitConstValueParams<T>{1, fractals, 0, from_bits<T>(bits)});
}

template <class T>
void load_left_as(const MatrixSpec& spec, const Source& source, const BlockView& view, int32_t m, int32_t k,
                  const LocalTensor<T>& dst) {
  if (source.place.home == Home::Value) {
    fill_with(dst, source.place.address, pieces(k, c0<T>) * pieces(m, fractal));
  } else if (spec.format == CubeFormat::VECTOR) {
    load_fractals(dst, in_l1<T>(view, 0, view.k), pieces(k, fractal_elements<T>));
  } else if (!source.rows_are_k) {
    load_as_image(dst, view, view.outer, view.k, padded(m, fractal), padded(k, c0<T>), false);
  } else if constexpr (!is_narrow<T>) {
    load_as_image(dst, view, view.k, view.outer, padded(k, fractal), padded(m, fractal), true);
  } else {
    // A square becomes fractals one below the other.
    const int32_t depth = pieces(k, c0<T>);
    for (int32_t column = 0; column < m; column += c0<T>) {
      AscendC::LoadDataWithTranspose(dst[column * depth * c0<T>], in_l1<T>(view, view.k, view.outer + column),
                                     AscendC::LoadData2dTransposeParams{0, depth, 1, 0, depth - 1});
    }
  }
}

template <class T>
void load_right_as(const Source& source, const BlockView& view, int32_t n, int32_t k, const LocalTensor<T>& dst) {
  const int32_t across = pieces(n, fractal);
  const int32_t depth = pieces(k, c0<T>);
  if (source.place.home == Home::Value) {
    fill_with(dst, source.place.address, across * depth);
  } else if (!source.rows_are_k) {
    const int32_t strips_at_once = view.pitch == across * fractal ? depth : 1;
    for (int32_t strip = 0; strip < depth; strip += strips_at_once) {
      load_fractals(dst[strip * across * fractal_elements<T>], in_l1<T>(view, view.outer, view.k + strip * c0<T>),
                    across * strips_at_once);
    }
  } else if constexpr (!is_narrow<T>) {
    load_as_image(dst, view, view.k, view.outer, padded(k, fractal), across * fractal, true);
  } else {
    // A square becomes fractals side by side. What a last one has too many spills into the next row, which follows it.
    const AscendC::LoadData2dTransposeParams params{0, pieces(n, c0<T>), view.pitch / c0<T>, c0<T> / fractal - 1, 0};
    for (int32_t row = 0; row < depth; ++row) {
      if (row > 0 && across * fractal % c0<T> != 0) AscendC::PipeBarrier<PIPE_MTE1>();
      AscendC::LoadDataWithTranspose(dst[row * across * fractal_elements<T>],
                                     in_l1<T>(view, view.k + row * c0<T>, view.outer), params);
    }
  }
}

void load_sparse(const BlockView& view, int32_t n, int32_t k, int32_t l0_offset) {
  const int32_t across = pieces(n, fractal);
  const int32_t depth = pieces(k, c0<int8_t>);
  const int32_t strips_at_once = view.pitch == across * fractal ? depth : 1;
  for (int32_t strip = 0; strip < depth; strip += strips_at_once) {
    const Bytes within = ((view.k / c0<int8_t> + strip) * view.pitch + view.outer) * block_bytes;
    AscendC::LoadDataWithSparse(local_at<int8_t>(TPosition::B2, l0_offset + strip * across * fractal_bytes),
                                local_at<int8_t>(TPosition::B1, view.offset + within),
                                local_at<uint8_t>(TPosition::B1, view.index_offset + within / 4),
                                AscendC::LoadData2DParams{0, across * strips_at_once, 1, 0, 0, false, 0});
  }
}

}  // namespace

void load_left(const MatrixSpec& spec, const Source& source, const BlockView& view, int32_t m, int32_t k,
               int32_t l0_offset) {
  with_input_type(spec.type,
                  [&]<class T> { load_left_as(spec, source, view, m, k, local_at<T>(TPosition::A2, l0_offset)); });
}

void load_right(const MatrixSpec& spec, const Source& source, const BlockView& view, int32_t n, int32_t k,
                int32_t l0_offset) {
  if (spec.is_sparse) return load_sparse(view, n, k, l0_offset);
  with_input_type(spec.type,
                  [&]<class T> { load_right_as(source, view, n, k, local_at<T>(TPosition::B2, l0_offset)); });
}

}  // namespace npusim::api::mm
