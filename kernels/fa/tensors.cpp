#include "kernels/fa/tensors.h"

#include <fmt/core.h>

#include <numeric>
#include <random>

#include "base/error.h"
#include "kernels/tensor_values.h"

namespace npusim::fa {
namespace {

using Words = std::vector<std::int64_t>;

Shape unpaged_shape(const Attention& a, std::int64_t heads, std::int64_t length, std::int64_t tokens,
                    std::int64_t size) {
  if (a.layout == Layout::Tnd) return {tokens, heads, size};
  return a.layout == Layout::Bnsd ? Shape{a.batch, heads, length, size} : Shape{a.batch, length, heads, size};
}

Shape kv_shape(const Attention& a, std::int64_t size) {
  if (!a.is_paged()) return unpaged_shape(a, a.kv_heads, a.skv, a.kv_tokens, size);
  if (a.page_layout == PageLayout::Nz) return {a.pages, a.kv_heads, size / 16, a.page_size, 16};
  return a.page_layout == PageLayout::Bbnd ? Shape{a.pages, a.page_size, a.kv_heads, size}
                                           : Shape{a.pages, a.kv_heads, a.page_size, size};
}

TensorSpec lengths_tensor(const char* name, const Batch& batch, std::int64_t Sequence::* length, bool is_packed) {
  Words words(is_packed ? 1 : 0);
  for (const Sequence& sequence : batch.sequences) words.push_back(sequence.*length + (is_packed ? words.back() : 0));
  return control_tensor(name, {std::ssize(words)}, [words] { return words; });
}

// A server's pages lie wherever there was room. Those of a user who brings K or V without a table lie in order.
Words block_table(const Batch& batch, bool is_scattered) {
  const Attention& a = batch.attention;
  Words pool(a.pages);
  std::iota(pool.begin(), pool.end(), 0);
  // Unlike std::shuffle, this is the same with every standard library.
  std::minstd_rand random;
  for (std::size_t i = 1; is_scattered && i < pool.size(); ++i) std::swap(pool[i], pool[random() % (i + 1)]);
  Words table(a.batch * a.pages_per_sequence());
  auto next = pool.begin();
  for (const Sequence& sequence : batch.sequences) {
    const std::int64_t count = ceil_div(sequence.kv_len, a.page_size);
    std::copy_n(next, count, table.begin() + sequence.batch * a.pages_per_sequence());
    next += count;
  }
  return table;
}

// Entries past a sequence's end are never read, and servers leave anything in them.
void check_block_table(const Batch& batch, const Words& table) {
  const Attention& a = batch.attention;
  if (std::ssize(table) != a.batch * a.pages_per_sequence()) {
    throw InputError(
        fmt::format("input 'block_table' has {} entries; expected {} for each of {} sequences, since skv is "
                    "{} and page_size is {}",
                    table.size(), a.pages_per_sequence(), a.batch, a.skv, a.page_size));
  }
  for (const Sequence& sequence : batch.sequences) {
    for (std::int64_t i = 0; i < ceil_div(sequence.kv_len, a.page_size); ++i) {
      const std::int64_t page = table[sequence.batch * a.pages_per_sequence() + i];
      if (page >= 0 && page < a.pages) continue;
      throw InputError(
          fmt::format("input 'block_table' has page {} at [{}, {}]; expected 0 to {}, since parameter "
                      "'pages' is {}",
                      page, sequence.batch, i, a.pages - 1, a.pages));
    }
  }
}

}  // namespace

Words words_of(std::string_view tensor, std::span<const std::uint8_t> bytes) {
  if (bytes.size() % sizeof(std::int32_t) != 0) {
    throw InputError(fmt::format("input '{}' must be int32, but its {} B are not a whole number of 4 B words", tensor,
                                 bytes.size()));
  }
  const std::vector<double> values = decode_values(DType::Int32, bytes);
  return {values.begin(), values.end()};
}

TensorSpec control_tensor(std::string name, Shape shape, std::function<Words()> words) {
  return {.name = std::move(name),
          .dtype = DType::Int32,
          .shape = std::move(shape),
          .is_control = true,
          .generate = [words = std::move(words)](std::span<std::uint8_t> bytes) {
            const Words values = words();
            encode_values(DType::Int32, std::vector<double>(values.begin(), values.end()), bytes);
          }};
}

std::vector<Diagnostic> warnings_about(const Attention& a, const TensorBytes& supplied) {
  const auto v = supplied.find(a.is_latent ? "k" : "v");
  if (v == supplied.end() || (a.left == unbounded && a.right == unbounded)) return {};
  const std::vector<double> values = decode_values(a.dtype, v->second);
  const auto found = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  if (found == values.end()) return {};
  return {{FaultKind::Range,
           fmt::format("V is not finite: element {} of '{}' is {}. The cube multiplies hidden values by a weight of 0, "
                       "so it spoils every row of its block, whatever the mask",
                       found - values.begin(), v->first, *found),
           {},
           Severity::Warning}};
}

std::vector<TensorSpec> operands_of(const Batch& batch, const TensorBytes& supplied) {
  const Attention& a = batch.attention;
  const auto q_shape = [&](std::int64_t size) { return unpaged_shape(a, a.heads, a.sq, a.q_tokens, size); };
  // Small scores would make every softmax nearly flat, and a check nearly blind.
  const auto wide_q = [type = a.dtype](std::span<std::uint8_t> bytes) { fill_random(type, bytes, "q", -4, 4); };
  std::vector<TensorSpec> tensors = {
      {.name = "q", .dtype = a.dtype, .shape = q_shape(a.head_dim), .generate = wide_q},
      {.name = "k", .dtype = a.dtype, .shape = kv_shape(a, a.head_dim)},
      {.name = "v", .dtype = a.dtype, .shape = kv_shape(a, a.head_dim_v)},
      {.name = "o", .dtype = a.dtype, .shape = q_shape(a.head_dim_v), .role = TensorRole::Output}};
  if (a.is_latent) tensors.erase(tensors.begin() + 2);
  if (a.writes_lse) {
    const Shape shape = a.packs_q() ? Shape{a.heads, a.q_tokens} : Shape{a.batch, a.heads, a.sq};
    tensors.push_back({.name = "lse", .dtype = DType::Fp32, .shape = shape, .role = TensorRole::Output});
  }
  if (a.has_q_lens) tensors.push_back(lengths_tensor(q_lens_name(a), batch, &Sequence::q_len, a.packs_q()));
  if (a.has_kv_lens) tensors.push_back(lengths_tensor(kv_lens_name(a), batch, &Sequence::kv_len, a.packs_kv()));
  if (!a.is_paged()) return tensors;

  const auto table = supplied.find("block_table");
  if (table != supplied.end()) check_block_table(batch, words_of("block_table", table->second));
  const bool is_scattered = !supplied.contains("k") && !supplied.contains("v");
  tensors.push_back(control_tensor("block_table", {a.batch, a.pages_per_sequence()},
                                   [=] { return block_table(batch, is_scattered); }));
  return tensors;
}

}  // namespace npusim::fa
