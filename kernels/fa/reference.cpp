#include <cmath>
#include <limits>

#include "kernels/common/reference/host_matrix.h"
#include "kernels/fa/tensors.h"
#include "kernels/tensor_values.h"

namespace npusim::fa {
namespace {

using Values = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();
// A generous bound on what a chain of fp32 operations loses, relative to its terms.
constexpr double fp32_error = 0x1p-20;
// The spacing of fp16's subnormal numbers.
constexpr double fp16_least = 0x1p-24;

// Of the finite values. The others decide a result outright.
double norm_of(const double* values, std::int64_t count) {
  double squares = 0;
  for (std::int64_t i = 0; i < count; ++i) squares += std::isfinite(values[i]) ? values[i] * values[i] : 0;
  return std::sqrt(squares);
}

class Reference {
 public:
  Reference(const Attention& a, const TensorBytes& inputs) : a_(a), inputs_(inputs) {
    if (a.is_paged()) block_table_ = words_of("block_table", inputs.at("block_table"));
    // Rows that see nothing, and padding, keep these.
    o_.values.resize(a.q_tokens * a.heads * a.head_dim_v);
    o_.absolute_by_element.resize(o_.values.size());
    lse_.values.resize(a.q_tokens * a.heads, infinity);
    lse_.absolute_by_element.resize(lse_.values.size());
  }

  void add_head(const Sequence& sequence, std::int64_t kv_head) {
    constexpr std::int64_t tokens_at_once = 128;
    k_ = gathered("k", sequence, kv_head, a_.head_dim);
    v_ = a_.is_latent ? Values() : gathered("v", sequence, kv_head, a_.head_dim_v);
    for (std::int64_t key = 0; a_.is_latent && key < sequence.kv_len; ++key)
      v_.insert(v_.end(), &k_[key * a_.head_dim], &k_[key * a_.head_dim] + a_.head_dim_v);
    not_finite_.clear();
    for (std::int64_t i = 0; i < std::ssize(v_); ++i) {
      if (!std::isfinite(v_[i])) not_finite_.emplace_back(i, std::exchange(v_[i], 0));
    }
    v_sizes_ = v_;
    for (double& value : v_sizes_) value = std::abs(value);
    largest_value_ = v_sizes_.empty() ? 0 : *std::max_element(v_sizes_.begin(), v_sizes_.end());
    longest_key_ = 0;
    for (std::int64_t key = 0; key < sequence.kv_len; ++key) {
      longest_key_ = std::max(longest_key_, norm_of(&k_[key * a_.head_dim], a_.head_dim));
    }
    for (std::int64_t head = kv_head * a_.group(); head < (kv_head + 1) * a_.group(); ++head) {
      for (std::int64_t token = 0; token < sequence.q_len; token += tokens_at_once) {
        add_tokens(sequence, head, {token, std::min(sequence.q_len, token + tokens_at_once)});
      }
    }
  }

  std::vector<Expectation> finish() {
    std::vector<Expectation> expected;
    expected.push_back(std::move(o_));
    if (a_.writes_lse) expected.push_back(std::move(lse_));
    return expected;
  }

 private:
  void append(Values& to, const char* tensor, std::int64_t first, std::int64_t count) const {
    const Values values =
        decode_values(a_.dtype, inputs_.at(tensor).subspan(bytes_of(a_.dtype, first), bytes_of(a_.dtype, count)));
    to.insert(to.end(), values.begin(), values.end());
  }

  // One head's keys or values as a dense matrix.
  Values gathered(const char* tensor, const Sequence& sequence, std::int64_t kv_head, std::int64_t size) const {
    Values matrix;
    for (std::int64_t key = 0; key < sequence.kv_len; ++key) {
      if (!a_.is_paged()) {
        append(matrix, tensor, a_.kv_placement(sequence).at(key, kv_head) * size, size);
        continue;
      }
      const Placement page =
          a_.page_placement(block_table_[sequence.batch * a_.pages_per_sequence() + key / a_.page_size]);
      const std::int64_t row = key % a_.page_size;
      if (a_.page_layout != PageLayout::Nz) append(matrix, tensor, page.at(row, kv_head) * size, size);
      for (std::int64_t column = 0; a_.page_layout == PageLayout::Nz && column < size; column += 16) {
        append(matrix, tensor, page.at(0, kv_head) * size + column * a_.page_size + row * 16, 16);
      }
    }
    return matrix;
  }

  // Turns a row of products into weights that sum to 1, or to 0 if it sees nothing. Returns the log-sum-exp.
  double softmax(double* row, std::int64_t count, WorkRange seen) const {
    double most = std::numeric_limits<double>::lowest();
    for (std::int64_t i = seen.begin; i < seen.end; ++i) most = std::max(most, row[i] * a_.scale);
    double sum = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      row[i] = i >= seen.begin && i < seen.end ? std::exp(row[i] * a_.scale - most) : 0;
      sum += row[i];
    }
    if (sum == 0) return infinity;
    for (std::int64_t i = 0; i < count; ++i) row[i] /= sum;
    return most + std::log(sum);
  }

  void add_tokens(const Sequence& sequence, std::int64_t head, WorkRange tokens) {
    const WorkRange keys = a_.keys_seen(sequence, tokens);
    const std::int64_t m = tokens.size();
    const std::int64_t n = keys.size();
    const std::int64_t size = a_.head_dim_v;
    if (n <= 0) return;
    const Placement placement = a_.q_placement(sequence);
    Values q;
    for (std::int64_t t = tokens.begin; t < tokens.end; ++t)
      append(q, "q", placement.at(t, head) * a_.head_dim, a_.head_dim);
    Values weights(m * n);
    multiply_matrices({q.data(), a_.head_dim}, {&k_[keys.begin * a_.head_dim], a_.head_dim, true}, m, n, a_.head_dim,
                      weights.data());
    Values lse(m);
    for (std::int64_t i = 0; i < m; ++i) {
      const WorkRange seen = a_.keys_seen(sequence, {tokens.begin + i, tokens.begin + i + 1});
      lse[i] = softmax(&weights[i * n], n, {seen.begin - keys.begin, seen.end - keys.begin});
    }
    Values o(m * size);
    Values sizes(m * size);
    multiply_matrices({weights.data(), n}, {&v_[keys.begin * size], size}, m, size, n, o.data());
    multiply_matrices({weights.data(), n}, {&v_sizes_[keys.begin * size], size}, m, size, n, sizes.data());

    for (std::int64_t i = 0; i < m; ++i) {
      if (lse[i] == infinity) continue;
      const WorkRange seen = a_.keys_seen(sequence, {tokens.begin + i, tokens.begin + i + 1});
      for (const auto& [at, value] : not_finite_) {
        if (at / size >= seen.begin && at / size < seen.end)
          o[i * size + at % size] += weights[i * n + at / size - keys.begin] * value;
      }
      const double score_error =
          fp32_error * (std::abs(a_.scale) * norm_of(&q[i * a_.head_dim], a_.head_dim) * longest_key_ + std::sqrt(n));
      const std::int64_t row = a_.lse_placement(sequence).at(tokens.begin + i, head);
      lse_.values[row] = lse[i];
      lse_.absolute_by_element[row] = score_error;
      // Each weight is rounded to 16 bits on its way to the cube.
      const double weight_error = epsilon_of(a_.dtype) / 2 + 2 * score_error;
      const double underflow = a_.dtype == DType::Fp16 ? fp16_least * (1 + n * largest_value_ / 2) : 0x1p-126;
      const std::int64_t first = placement.at(tokens.begin + i, head) * size;
      for (std::int64_t j = 0; j < size; ++j) {
        o_.values[first + j] = o[i * size + j];
        o_.absolute_by_element[first + j] = weight_error * sizes[i * size + j] + underflow;
      }
    }
  }

  const Attention& a_;
  const TensorBytes& inputs_;
  std::vector<std::int64_t> block_table_;
  Values k_;
  Values v_;
  Values v_sizes_;
  std::vector<std::pair<std::int64_t, double>>
      not_finite_;  // taken out of v_, so that they reach only the rows that see them
  double longest_key_ = 0;
  double largest_value_ = 0;
  Expectation o_{.tensor = "o", .relative = epsilon_of(a_.dtype)};
  Expectation lse_{.tensor = "lse", .relative = fp32_error};
};

}  // namespace

std::vector<Expectation> reference(const Batch& batch, const TensorBytes& inputs) {
  Reference results(batch.attention, inputs);
  for (const Sequence& sequence : batch.sequences) {
    for (std::int64_t kv_head = 0; sequence.q_len > 0 && kv_head < batch.attention.kv_heads; ++kv_head) {
      results.add_head(sequence, kv_head);
    }
  }
  return results.finish();
}

}  // namespace npusim::fa
