// The cube core's program: scores = Q K^T, and later product = P V, each written to its ring in GM, or
// directly to the vector cores.

#include <utility>

#include "kernels/common/device/direct_paths.h"
#include "kernels/fa/device.h"

namespace npusim::fa {
namespace {

using namespace AscendC;

template <class T, bool direct>
class CubeProgram {
 public:
  CubeProgram(const Program& p, const Pointers& gm)
      : p_(p),
        first_slot_(GetBlockIdx() * p.ring()),
        q_(global<T>(gm.q)),
        k_(global<T>(gm.k)),
        v_(global<T>(gm.v)),
        block_table_(global<std::int32_t>(gm.block_table)),
        scores_(global<float>(gm.scores)),
        probabilities_(global<T>(gm.probabilities)),
        products_(global<float>(gm.products)),
        l1_(TPosition::A1, 0, p.buffer_at(p.l1_buffers) / sizeof(T)),
        l0c_(TPosition::CO1, 0, 2 * p.l0c_half / sizeof(float)),
        multiplier_(p.l0_tile_bytes(), p.l0_tile_bytes()) {
    for (std::int32_t flag = 0; flag <= q_flag(); ++flag) SetFlag<HardEvent::MTE1_MTE2>(flag);
    if constexpr (direct) ub_ = LocalTensor<float>(TPosition::VECCALC, 0, p.product_at(2));
  }

  void finish() {
    for (std::int32_t flag = 0; flag <= q_flag(); ++flag) WaitFlag<HardEvent::MTE1_MTE2>(flag);
    multiplier_.finish();
    for (int turn = 0; direct && turn < 2; ++turn) {
      cube::await_vectors<PIPE_FIX>(scores_taken);
      cube::await_vectors<PIPE_FIX>(product_taken);
    }
  }

  void multiply_qk(const Step& step) {
    const Matrix q = Matrix::of(l1_, step.rows.size(), false);
    if (step.is_first) load_q(q, step.rows);
    const std::int64_t pitch =
        direct ? Program::direct_pitch(step.keys.size()) : Program::score_pitch(step.keys.size());
    const auto scores = place_for_scores(step);
    for (std::int64_t column = 0; column < step.keys.size(); column += p_.tile) {
      const WorkRange keys = tile_of(step, column);
      const Matrix k = Matrix::of(begin_load(), keys.size(), false);
      load_kv(k, k_, p_.head_dim, p_.head_dim, step, keys);
      end_load();
      for (std::int64_t row = 0; row < step.rows.size(); row += p_.tile) {
        cube::Part part{.m = std::min(p_.tile, step.rows.size() - row), .n = keys.size()};
        const LocalTensor<float> sums = next_l0c_half();
        for (std::int64_t depth = 0; depth < p_.head_dim; depth += p_.tile) {
          part.k = std::min(p_.tile, p_.head_dim - depth);
          part.a_depth = part.b_depth = depth;
          multiply(sums, from_row(q, row), k, part, depth == 0, depth + part.k == p_.head_dim);
        }
        store(scores[row * pitch + column], pitch, sums, part.m, part.n);
      }
      free_buffer();
    }
    if (step.is_last) SetFlag<HardEvent::MTE1_MTE2>(q_flag());
    announce(scores_ready);
  }

  void multiply_pv(const Step& step) {
    const std::int64_t rows = step.rows.size();
    const auto product = place_for_product(step);
    const LocalTensor<float> all_sums = p_.product_bytes() <= p_.l0c_half ? next_l0c_half() : l0c_;
    for (std::int64_t depth = 0; depth < step.keys.size(); depth += p_.tile) {
      const WorkRange keys = tile_of(step, depth);
      const Matrix v = Matrix::of(begin_load(), keys.size(), true);
      load_kv(v, v_, p_.v_pitch(), p_.head_dim_v, step, keys);
      const Matrix weights = fetch_weights(step, depth, keys.size(), v);
      end_load();
      const bool is_last = keys.end == step.keys.end;
      for (std::int64_t row = 0; row < rows; row += p_.tile) {
        for (std::int64_t column = 0; column < p_.head_dim_v; column += p_.tile) {
          const cube::Part part{
              .m = std::min(p_.tile, rows - row), .n = std::min(p_.tile, p_.head_dim_v - column), .k = keys.size()};
          const LocalTensor<float> sums = all_sums[row * p_.o_pitch() + column * round_up(part.m, fractal_rows)];
          multiply(sums, from_row(weights, row), from_column(v, column), part, depth == 0, is_last);
          if (is_last) store(product[row * p_.o_pitch() + column], p_.o_pitch(), sums, part.m, part.n);
        }
      }
      free_buffer();
    }
    announce(product_ready);
  }

 private:
  using Matrix = cube::L1Matrix<T>;

  auto place_for_scores(const Step& step) {
    if constexpr (direct) {
      cube::await_vectors<PIPE_FIX>(scores_taken);
      return ub_[std::exchange(score_turn_, score_turn_ ^ 1) * p_.inbox_floats()];
    } else {
      return scores_[(first_slot_ + step.turn) * p_.score_slot()];
    }
  }

  auto place_for_product(const Step& step) {
    if constexpr (direct) {
      cube::await_vectors<PIPE_FIX>(product_taken);
      return ub_[p_.product_at(std::exchange(product_turn_, product_turn_ ^ 1))];
    } else {
      return products_[(first_slot_ + step.turn) * p_.product_slot()];
    }
  }

  static void announce(std::uint16_t flag, NPUSIM_CALLER) {
    if constexpr (direct) return cube::tell_vectors<PIPE_FIX>(flag, line);
    CrossCoreSetFlag<within_block, PIPE_FIX>(flag, line);
  }

  // The columns of P that go with this tile of V.
  Matrix fetch_weights(const Step& step, std::int64_t depth, std::int64_t keys, const Matrix& v) const {
    if constexpr (direct) {
      if (depth == 0) cube::await_vectors<PIPE_MTE1>(probabilities_ready);
      return from_column(Matrix::of(l1_[p_.p_slot_at(step.turn) / sizeof(T)], step.rows.size(), false), depth);
    }
    const Matrix weights = Matrix::of(v.data[p_.kv_tile_bytes() / sizeof(T)], step.rows.size(), false);
    if (depth == 0) CrossCoreWaitFlag(probabilities_ready);
    cube::load_rows(weights, 0, probabilities_[(first_slot_ + step.turn) * p_.score_slot() + depth], step.rows.size(),
                    keys, Program::score_pitch(step.keys.size()));
    return weights;
  }

  static Matrix from_row(const Matrix& matrix, std::int64_t row) {
    return {matrix.data[row * cube::c0<T>], matrix.row_pitch, matrix.rows_are_k};
  }
  static Matrix from_column(const Matrix& matrix, std::int64_t column) {
    return {matrix.data[column * matrix.row_pitch], matrix.row_pitch, matrix.rows_are_k};
  }

  WorkRange tile_of(const Step& step, std::int64_t offset) const {
    return {step.keys.begin + offset, std::min(step.keys.end, step.keys.begin + offset + p_.tile)};
  }

  std::int32_t q_flag() const { return p_.l1_buffers; }

  LocalTensor<T> begin_load() const {
    WaitFlag<HardEvent::MTE1_MTE2>(buffer_);
    return l1_[p_.buffer_at(buffer_) / sizeof(T)];
  }
  void end_load() const {
    SetFlag<HardEvent::MTE2_MTE1>(buffer_);
    WaitFlag<HardEvent::MTE2_MTE1>(buffer_);
  }
  void free_buffer() {
    SetFlag<HardEvent::MTE1_MTE2>(buffer_);
    if (++buffer_ == p_.l1_buffers) buffer_ = 0;
  }

  // The flag of the K tile that follows tells MTE1 of Q too.
  void load_q(const Matrix& dst, const Rows& rows) const {
    const Placement placement = p_.q_placement(rows.sequence);
    WaitFlag<HardEvent::MTE1_MTE2>(q_flag());
    rows.axis.for_each_patch(rows.range, [&](const Patch& patch) {
      const GlobalTensor<T> src = q_[placement.at(patch.tokens.begin, patch.heads.begin) * p_.head_dim];
      const std::int64_t run_pitch = patch.run_pitch(placement) * p_.head_dim;
      const std::int64_t row_pitch = patch.row_pitch(placement) * p_.head_dim;
      if (std::max(run_pitch, row_pitch) <= cube::max_stride) {
        return DataCopy(from_row(dst, patch.row).data, src,
                        Nd2NzParams(patch.runs(), patch.run_rows(), p_.head_dim, run_pitch, row_pitch, dst.row_pitch, 1,
                                    patch.run_rows() * cube::c0<T>));
      }
      for (std::int64_t run = 0; run < patch.runs(); ++run) {
        cube::load_rows(dst, patch.row + run * patch.run_rows(), src[run * run_pitch], patch.run_rows(), p_.head_dim,
                        row_pitch);
      }
    });
  }

  // The first `columns` of vectors that have `size` elements.
  void load_kv(const Matrix& dst, const GlobalTensor<T>& src, std::int64_t size, std::int64_t columns, const Step& step,
               WorkRange keys) const {
    const Sequence& sequence = step.rows.sequence;
    if (!p_.is_paged()) {
      const Placement placement = p_.kv_placement(sequence);
      return cube::load_rows(dst, 0, src[placement.at(keys.begin, step.kv_head) * size], keys.size(), columns,
                             placement.token_pitch * size);
    }
    for (std::int64_t key = keys.begin, count = 0; key < keys.end; key += count) {
      const std::int64_t row = key % p_.page_size;
      count = std::min(keys.end - key, p_.page_size - row);
      const Placement page =
          p_.page_placement(block_table_.GetValue(sequence.batch * p_.pages_per_sequence() + key / p_.page_size));
      if (p_.page_layout == PageLayout::Nz) {
        cube::load_strips(from_row(dst, key - keys.begin), src[page.at(0, step.kv_head) * size + row * cube::c0<T>],
                          count, columns, p_.page_size);
      } else {
        cube::load_rows(dst, key - keys.begin, src[page.at(row, step.kv_head) * size], count, columns,
                        page.token_pitch * size);
      }
    }
  }

  // Unit flags hand each part of L0C to the fixpipe and back, so taking turns only keeps the two from waiting.
  LocalTensor<float> next_l0c_half() {
    l0c_turn_ ^= 1;
    return l0c_[l0c_turn_ * p_.l0c_half / sizeof(float)];
  }

  void multiply(const LocalTensor<float>& sums, const Matrix& a, const Matrix& b, cube::Part part, bool is_first,
                bool is_last) {
    part.is_first = is_first;
    part.unit_flag = is_last ? cube::unit_flag_last : cube::unit_flag_keep;
    multiplier_.load(a, b, part);
    multiplier_.multiply(sums, part);
  }

  static void store(const GlobalTensor<float>& dst, std::int64_t pitch, const LocalTensor<float>& sums, std::int64_t m,
                    std::int64_t n) {
    cube::store_tile(dst, pitch, sums, m, round_up(n, fractal_rows), cube::unit_flag_last);
  }

  static void store(const LocalTensor<float>& dst, std::int64_t pitch, const LocalTensor<float>& sums, std::int64_t m,
                    std::int64_t n) {
    cube::split_tile(dst, pitch, sums, m, n, cube::unit_flag_last);
  }

  const Program& p_;
  std::int64_t first_slot_;
  GlobalTensor<T> q_;
  GlobalTensor<T> k_;
  GlobalTensor<T> v_;
  GlobalTensor<std::int32_t> block_table_;
  GlobalTensor<float> scores_;
  GlobalTensor<T> probabilities_;
  GlobalTensor<float> products_;
  LocalTensor<T> l1_;
  LocalTensor<float> l0c_;
  LocalTensor<float> ub_;
  cube::Multiplier<T> multiplier_;
  std::int32_t buffer_ = 0;
  int l0c_turn_ = 0;
  int score_turn_ = 0;
  int product_turn_ = 0;
};

template <class T, bool direct>
void run(const Program& p, const Pointers& gm) {
  CubeProgram<T, direct> program(p, gm);
  run_pipeline(
      p, gm, GetBlockIdx(), [&](const Step& step) { program.multiply_qk(step); },
      [&](const Step& step) { program.multiply_pv(step); });
  program.finish();
}

}  // namespace

void run_cube_core(const Program& p, const Pointers& gm) {
  if (p.dtype == DType::Fp16) (p.direct ? run<half, true> : run<half, false>)(p, gm);
  if (p.dtype == DType::Bf16) (p.direct ? run<bfloat16_t, true> : run<bfloat16_t, false>)(p, gm);
}

}  // namespace npusim::fa
