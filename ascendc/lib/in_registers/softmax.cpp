// The softmax family as one vector function. A row's maximum and sum stay in registers while it is worked on.

#include <numbers>

#include "ascendc/api/folding.h"
#include "ascendc/lib/softmax_rules.h"

namespace npusim::api::library {
namespace {

using namespace lanes;
using enum SoftmaxKind;

constexpr DType real = DType::Fp32;

bool divides_by_sum(const Softmax& call) { return call.kind == Plain || call.kind == Log || call.kind == Flash; }

// Exponentials wait for their division in the destination, or in the scratch if that would round them. So do the sums.
scratch::Need need_of(const Softmax& call, const SoftmaxShape& shape) {
  if (!divides_by_sum(call)) return {};
  return {block_bytes + (call.dst.is_float() ? 0 : scratch::padded(bytes_of(real, shape.pitch))), shape.rows};
}

class SoftmaxRows {
 public:
  SoftmaxRows(const Softmax& call, const SoftmaxShape& shape, bool is_packed)
      : call_(call), shape_(shape), is_packed_(is_packed) {}

  void run_in_one_loop() const {
    for_passes(shape_.rows, [&](int64_t row) {
      if (call_.kind == FlashV2) return static_cast<void>(exponentials(row, row_of(call_.dst, row)));
      if (call_.kind != Simple) return gradient(row);
      const Register max = statistic(call_.earlier_max, row);
      const Register sum = statistic(call_.earlier_sum, row);
      write(row, [&](int64_t first) { return apply(Code::ExpSub, at(call_.src, row, first), max) / sum; });
    });
  }

  void run_in_two_loops(int64_t first_row, int64_t rows, Place scratch) const {
    const auto sum_of = [&](int64_t index) { return scratch[index * block_floats]; };
    const auto kept = [&](int64_t index) {
      return call_.dst.is_float() ? row_of(call_.dst, first_row + index) : sum_of(rows)[index * shape_.pitch];
    };
    for_passes(rows, [&](int64_t index) { store(sum_of(index), exponentials(first_row + index, kept(index)), 1); });
    await_stores();
    for_passes(rows, [&](int64_t index) {
      const Register sum = load_one(sum_of(index));
      write(first_row + index, [&](int64_t first) {
        const Register share = load(kept(index)[first]) / sum;
        return call_.kind == Log ? apply(Code::Ln, share) * std::numbers::log10e : share;
      });
    });
  }

 private:
  Place row_of(const Tensor& tensor, int64_t row) const { return Place(tensor)[row * shape_.pitch]; }
  Register at(const Tensor& tensor, int64_t row, int64_t first) const {
    return load_as(real, row_of(tensor, row)[first]);
  }
  // The padding in a row's last register is computed with it.
  int64_t written_from(int64_t first) const { return std::min(lanes_in(real), shape_.pitch - first); }

  Register statistic(const Tensor& tensor, int64_t row) const {
    return load_one_as(real, Place(tensor)[Statistic{tensor, is_packed_}.elements(row)]);
  }
  void put(const Tensor& tensor, int64_t row, Register value) const {
    const Statistic layout{tensor, is_packed_};
    if (tensor.is_given) store(Place(tensor)[layout.elements(row)], value, layout.elements(1));
  }

  template <class Piece>
  Register over_row(Code join, Piece piece) const {
    return spread_first(
        reduce_pieces(join, real, shape_.columns, [&](int64_t first, int64_t) { return piece(first); }));
  }
  template <class Piece>
  void write(int64_t row, Piece piece) const {
    for_pieces(shape_.columns, lanes_in(real), [&](int64_t first, int64_t) {
      store(row_of(call_.dst, row)[first], piece(first), written_from(first));
    });
  }

  // Leaves them at `kept`, and the row's statistics where the call wants them. Returns the sum.
  Register exponentials(int64_t row, Place kept) const {
    Register max = over_row(Code::Max, [&](int64_t first) { return at(call_.src, row, first); });
    Register scale;
    if (call_.is_update) {
      put(call_.other, row, max);
      const Register earlier = statistic(call_.earlier_max, row);
      max = apply(Code::Max, max, earlier);
      scale = apply(Code::ExpSub, earlier, max);
    }
    put(call_.max, row, max);
    Register sum = over_row(Code::Add, [&](int64_t first) {
      const Register power = apply(Code::ExpSub, at(call_.src, row, first), max);
      store(kept[first], power, written_from(first));
      return power;
    });
    if (call_.is_update) {
      const Register carried = scale * statistic(call_.earlier_sum, row);
      sum = sum + carried;
      put(call_.exp_max, row, call_.kind == FlashV2 ? scale : carried / sum);
    }
    put(call_.sum, row, sum);
    return sum;
  }

  void gradient(int64_t row) const {
    const auto times_result = [&](int64_t first, Register factor) { return factor * at(call_.src, row, first); };
    const Register sum =
        over_row(Code::Add, [&](int64_t first) { return times_result(first, at(call_.other, row, first)); });
    if (call_.kind == GradFront) return put(call_.dst, row, sum);
    write(row, [&](int64_t first) { return times_result(first, at(call_.other, row, first) - sum); });
  }

  const Softmax& call_;
  SoftmaxShape shape_;
  bool is_packed_;
};

}  // namespace

void softmax_in_registers(const Softmax& call) {
  const SoftmaxShape shape = shape_for(call);
  if (call.is_nz || call.kind == FlashV3 || shape.rows == 0) return softmax(call);
  const bool is_packed = call.config.mode == AscendC::SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC;
  Call checked(softmax_names[index_of(call.kind)]);
  check_operands(checked, call, shape, is_packed);
  checked.aligned("the source", call.src).aligned("the destination", call.dst);
  const scratch::Need need = need_of(call, shape);
  const LocalTensor<uint8_t> space = checked.scratch(call.tmp, need);
  if (!checked) return;

  const SoftmaxRows rows(call, shape, is_packed);
  const int64_t batch = divides_by_sum(call) ? need.batch(space.GetSize()) : shape.rows;
  for_batches(shape.rows, batch, [&](int64_t first, int64_t count) {
    const lanes::Function function;
    divides_by_sum(call) ? rows.run_in_two_loops(first, count, Place(space).as(real)) : rows.run_in_one_loop();
  });
}

}  // namespace npusim::api::library
