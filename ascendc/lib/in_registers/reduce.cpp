// Reductions of a matrix, each one vector function that needs no scratch and leaves its source as it was.

#include "ascendc/lib/reduce.h"

#include "ascendc/api/folding.h"

namespace npusim::api::library {
namespace {

using namespace lanes;

class MatrixReduction {
 public:
  MatrixReduction(Reducer reducer, Place dst, Place src, Extent extent, int64_t pitch, DType type)
      : reducer_(reducer), dst_(dst), src_(src), extent_(extent), pitch_(pitch), type_(type) {}

  void along_rows() const {
    const bool are_blocks = type_ == src_.type && is_floating(type_) && join() != Code::Mul &&
                            pitch_ == extent_.columns && bytes_of(type_, pitch_) == block_bytes;
    if (are_blocks) {
      return for_pieces(extent_.rows, blocks_per_repeat, [&](int64_t row, int64_t rows) {
        finish(row, reduce(reduction_for(join()), at(row, 0), {}, block_bytes), rows, extent_.columns);
      });
    }
    for_passes(extent_.rows, [&](int64_t row) {
      const auto piece = [&](int64_t first, int64_t /*count*/) { return at(row, first); };
      finish(row, reduce_pieces(join(), type_, extent_.columns, piece), 1, extent_.columns);
    });
  }

  // Short rows share a register.
  void along_columns() const {
    const int64_t lanes = lanes_in(type_);
    const int64_t together = std::min(lanes / pitch_, extent_.rows);
    if (together > 1) {
      const auto piece = [&](int64_t first, int64_t /*count*/) { return at(0, first); };
      const Register runs = fold_pieces(join(), extent_.rows * pitch_, together * pitch_, piece);
      return finish(0, fold_runs(join(), runs, together, pitch_), extent_.columns, extent_.rows);
    }
    for_pieces(extent_.columns, lanes, [&](int64_t first, int64_t count) {
      finish(first, fold(join(), extent_.rows, [&](int64_t row) { return at(row, first); }), count, extent_.rows);
    });
  }

 private:
  Code join() const {
    constexpr Code joins[] = {Code::Add, Code::Add, Code::Max, Code::Min, Code::Mul, Code::Max, Code::Min};
    return joins[index_of(reducer_)];
  }
  Register at(int64_t row, int64_t column) const { return load_as(type_, src_[row * pitch_ + column]); }
  void finish(int64_t first, Register results, int64_t count, int64_t terms) const {
    store(dst_[first], reducer_ == Reducer::Mean ? results * (1 / static_cast<double>(terms)) : results, count);
  }

  Reducer reducer_;
  Place dst_;
  Place src_;
  Extent extent_;
  int64_t pitch_;
  DType type_;
};

// No instruction reduces bytes or bf16.
DType reduced_as(DType type) {
  if (bits_of(type) == 8) return type == DType::Int8 ? DType::Int16 : DType::Uint16;
  return type == DType::Bf16 ? DType::Fp32 : type;
}

}  // namespace

// Rows lie without gaps, whatever srcInnerPad says.
void reduce_by_pattern_in_registers(const PatternReduction& call) {
  const Extent extent = call.extent;
  Call checked(reducer_names[index_of(call.reducer)]);
  checked.within("srcShape[0]", extent.rows, 1)
      .within("srcShape[1]", extent.columns, 1)
      .reads("the source", call.src, extent.elements())
      .writes("the destination", call.dst, call.along_rows ? extent.rows : extent.columns, InPlace::Works)
      .aligned("the source", call.src)
      .aligned("the destination", call.dst);
  if (!checked) return;
  const lanes::Function function;
  const MatrixReduction reduction(call.reducer, call.dst, call.src, extent, extent.columns, reduced_as(call.src.type));
  call.along_rows ? reduction.along_rows() : reduction.along_columns();
}

void sum_rows_in_registers(Reducer reducer, const Tensor& dst, const Tensor& src, const Tensor& /*tmp*/,
                           const AscendC::SumParams& params, bool sums_in_float) {
  Call checked(reducer == Reducer::Sum ? "Sum" : "Mean");
  check_row_sums(checked, dst, src, params);
  if (!checked.aligned("the source", src)) return;
  const lanes::Function function;
  MatrixReduction(reducer, dst, src, {params.outter, params.n}, params.inner, sums_in_float ? DType::Fp32 : src.type)
      .along_rows();
}

}  // namespace npusim::api::library
