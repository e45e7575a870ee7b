#include "kernels/fa/parameters.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <numeric>

#include "base/error.h"
#include "kernels/common/planning.h"
#include "kernels/fa/tensors.h"

namespace npusim::fa {
namespace {

using Lengths = std::vector<std::int64_t>;

constexpr std::int64_t default_length = 2048;
constexpr std::int64_t max_batch = 65536;
constexpr std::int64_t max_heads = 1024;
constexpr std::int64_t max_head_dim = 1024;
// With these, every gap between two bursts fits its 32-bit field.
constexpr std::int64_t max_sq = 1 << 20;
constexpr std::int64_t max_skv = 1 << 24;
constexpr std::int64_t max_packed_tokens = 1 << 28;
constexpr std::int64_t max_pages = 1 << 24;

const std::vector<std::string> layouts = {"bnsd", "bsnd", "tnd"};
const std::vector<std::string> page_layouts = {"bbnd", "bnbd", "nz"};

template <class Enum>
Enum chosen(const std::vector<std::string>& names, const std::string& name) {
  return static_cast<Enum>(std::find(names.begin(), names.end(), name) - names.begin());
}

KeySpec typed_key(KeySpec::Type type, KeySpec key) {
  key.type = type;
  return key;
}

// The lengths of the queries or of the keys: from their parameter, from their tensor, or from both if those agree.
Lengths lengths_of(const Problem& problem, Settings& params, const char* key, const char* tensor, bool is_packed,
                   std::int64_t limit) {
  const auto supplied = problem.inputs.find(tensor);
  if (supplied == problem.inputs.end()) return params.has(key) ? params.list(key) : Lengths{};
  Lengths lengths = words_of(tensor, supplied->second);
  if (is_packed) {
    if (lengths.empty() || lengths.front() != 0) {
      throw InputError(fmt::format("input '{}' must start with 0, as it holds where each sequence starts", tensor));
    }
    std::adjacent_difference(lengths.begin(), lengths.end(), lengths.begin());
    lengths.erase(lengths.begin());
  }
  if (lengths.empty()) throw InputError(fmt::format("input '{}' holds no sequence", tensor));
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] >= 0 && lengths[i] <= limit) continue;
    throw InputError(
        fmt::format("input '{}' gives sequence {} the length {}; expected 0 to {}", tensor, i, lengths[i], limit));
  }
  if (params.has(key) && params.list(key) != lengths) {
    throw InputError(fmt::format("input '{}' and parameter '{}' give different lengths; leave one out", tensor, key));
  }
  params.set(key, list_text(lengths));
  return lengths;
}

void require_lengths_fit(const Lengths& lengths, const char* key, std::int64_t batch, const char* limit_key,
                         std::int64_t limit) {
  if (!lengths.empty() && std::ssize(lengths) != batch) {
    throw InputError(fmt::format("parameter '{}' has {} lengths, but batch is {}; give one for each sequence", key,
                                 lengths.size(), batch));
  }
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] <= limit) continue;
    throw InputError(
        fmt::format("parameter '{}' gives sequence {} the length {}, but {} is {}; raise {} or leave it out", key, i,
                    lengths[i], limit_key, limit, limit_key));
  }
}

void read_heads(Settings& params, Attention& a) {
  a.heads = params.integer("heads");
  a.kv_heads = params.choose("kv_heads", a.heads);
  if (a.heads % a.kv_heads != 0) {
    throw InputError(
        fmt::format("parameter 'heads' is {}; expected a multiple of kv_heads, which is {}", a.heads, a.kv_heads));
  }
  a.head_dim = params.integer("head_dim");
  a.head_dim_v = params.choose("head_dim_v", a.head_dim);
  a.is_latent = params.integer_or("latent", 0) != 0;
  if (a.is_latent && a.head_dim_v > a.head_dim) {
    throw InputError(
        fmt::format("latent=1 takes V from K, so head_dim_v is at most {}, not {}", a.head_dim, a.head_dim_v));
  }
  if (!params.has("scale")) params.set("scale", 1 / std::sqrt(static_cast<double>(a.head_dim)));
  if (std::abs(params.real("scale")) > std::numeric_limits<float>::max()) {
    throw InputError(fmt::format("parameter 'scale' is {}, beyond the range of fp32", params.real("scale")));
  }
  a.scale = static_cast<float>(params.real("scale"));
}

void read_mask(Settings& params, Attention& a) {
  const std::string mask = params.word("mask");
  const auto side = [&](const char* key) {
    if (mask != "window" && params.integer_or(key, -1) != -1) {
      throw InputError(
          fmt::format("parameter '{}' is {}, but mask is {}; set mask=window", key, params.integer(key), mask));
    }
    return mask == "window" && params.choose(key, -1) >= 0 ? params.integer(key) : unbounded;
  };
  a.left = side("win_left");
  a.right = side("win_right");
  if (mask == "causal") a.right = 0;
}

void read_page_layout(Settings& params, Attention& a) {
  a.page_size = params.integer_or("page_size", 0);
  if (!a.is_paged()) {
    for (const char* key : {"page_layout", "pages"}) {
      if (params.has(key)) throw InputError(fmt::format("parameter '{}' is for paged K and V; set page_size too", key));
    }
    return;
  }
  if (!params.has("page_layout")) params.set("page_layout", a.layout == Layout::Bnsd ? "bnbd" : "bbnd");
  a.page_layout = chosen<PageLayout>(page_layouts, params.word("page_layout"));
  if (a.page_layout == PageLayout::Nz && (a.head_dim % 16 != 0 || a.head_dim_v % 16 != 0)) {
    throw InputError(fmt::format("page_layout=nz needs head sizes that are multiples of 16, not {} and {}", a.head_dim,
                                 a.head_dim_v));
  }
}

void count_pages(const Problem& problem, Settings& params, Batch& batch) {
  Attention& a = batch.attention;
  if (a.batch * a.pages_per_sequence() > max_pages) {
    throw InputError(fmt::format("the block table would have {} entries, and the limit is {}; raise page_size",
                                 a.batch * a.pages_per_sequence(), max_pages));
  }
  std::int64_t needed = 0;
  for (const Sequence& sequence : batch.sequences) needed += ceil_div(sequence.kv_len, a.page_size);
  a.pages = params.choose("pages", needed);
  // A table of the user's may share pages between sequences.
  if (a.pages < needed && !problem.inputs.contains("block_table")) {
    throw InputError(fmt::format("parameter 'pages' is {}, but the sequences fill {}", a.pages, needed));
  }
}

void read_sequences(const Problem& problem, Settings& params, Batch& batch) {
  Attention& a = batch.attention;
  const Lengths q_lens = lengths_of(problem, params, "q_lens", q_lens_name(a), a.packs_q(), max_sq);
  Lengths kv_lens = lengths_of(problem, params, "kv_lens", kv_lens_name(a), a.packs_kv(), max_skv);
  if (kv_lens.empty() && !q_lens.empty() && !params.has("skv")) {
    kv_lens = q_lens;
    params.set("kv_lens", list_text(kv_lens));
  }
  const auto longest = [](const Lengths& lengths, std::int64_t otherwise) {
    return lengths.empty() ? otherwise : *std::max_element(lengths.begin(), lengths.end());
  };
  a.batch = params.choose("batch", std::max({std::ssize(q_lens), std::ssize(kv_lens), std::ptrdiff_t{1}}));
  if (a.batch > max_batch)
    throw InputError(fmt::format("there are {} sequences, and the limit is {}", a.batch, max_batch));
  a.sq = params.choose("sq", longest(q_lens, default_length));
  a.skv = params.choose("skv", longest(kv_lens, a.sq));
  require_lengths_fit(q_lens, "q_lens", a.batch, "sq", a.sq);
  require_lengths_fit(kv_lens, "kv_lens", a.batch, "skv", a.skv);
  a.has_q_lens = !q_lens.empty() || a.packs_q();
  a.has_kv_lens = !kv_lens.empty() || a.packs_kv() || a.is_paged();

  for (std::int64_t b = 0; b < a.batch; ++b) {
    const Sequence& sequence = batch.sequences.emplace_back(
        Sequence{b, q_lens.empty() ? a.sq : q_lens[b], kv_lens.empty() ? a.skv : kv_lens[b], a.q_tokens, a.kv_tokens});
    a.q_tokens += a.packs_q() ? sequence.q_len : a.sq;
    a.kv_tokens += a.packs_kv() ? sequence.kv_len : a.skv;
  }
  const std::int64_t packed = std::max(a.packs_q() ? a.q_tokens : 0, a.packs_kv() ? a.kv_tokens : 0);
  if (packed > max_packed_tokens) {
    throw InputError(fmt::format("layout tnd would pack {} tokens, and the limit is {}", packed, max_packed_tokens));
  }
}

// The sum of clamp(x, 0, top) over the whole numbers x below `end`.
double clamped_sum(std::int64_t end, std::int64_t top) {
  const auto rising = static_cast<double>(std::clamp<std::int64_t>(end, 0, top));
  return rising * (rising - 1) / 2 + static_cast<double>(std::max<std::int64_t>(end - top, 0)) * top;
}

}  // namespace

std::vector<KeySpec> parameter_keys() {
  using enum KeySpec::Type;
  KeySpec page_size = integer_key("page_size", "tokens in a page of K and V; 0 or unset for no paging", 0, 1024);
  page_size.step = 16;
  return {
      integer_key("batch", "sequences; by default 1, or as many as there are lengths", 1, max_batch),
      integer_key("heads", "query heads", 1, max_heads, "16"),
      integer_key("kv_heads", "key and value heads, which must divide heads; by default heads", 1, max_heads),
      integer_key("sq", "query tokens of a sequence; by default 2048, or the longest of q_lens", 0, max_sq),
      integer_key("skv", "keys of a sequence; by default sq, or the longest of kv_lens", 0, max_skv),
      integer_key("head_dim", "size of a query and of a key", 1, max_head_dim, "128"),
      integer_key("head_dim_v", "size of a value; by default head_dim", 1, max_head_dim),
      flag_key("latent", "there is no tensor v: a value is the start of its key, as in MLA; by default 0"),
      typed_key(Real, {.name = "scale", .help = "factor on the scores; by default 1/sqrt(head_dim)"}),
      choice_key("mask", "the keys that a query sees; the diagonal ends at the last query and the last key",
                 {"none", "causal", "window"}, "none"),
      integer_key("win_left", "keys seen before the diagonal; -1 or unset for all", -1, INT32_MAX),
      integer_key("win_right", "keys seen after the diagonal; -1 or unset for all", -1, INT32_MAX),
      choice_key("layout", "order of the axes; tnd packs the sequences end to end", layouts, "bnsd"),
      typed_key(List, integer_key("q_lens", "query tokens of each sequence; by default sq", 0, max_sq)),
      typed_key(List,
                integer_key("kv_lens", "keys of each sequence; by default skv if given, else q_lens", 0, max_skv)),
      page_size,
      choice_key("page_layout", "order of a page's axes; by default bnbd with layout bnsd, else bbnd", page_layouts),
      integer_key("pages", "pages in K and in V; by default as many as the sequences fill", 0, max_pages),
      flag_key("lse", "also write the log-sum-exp of each row", "1"),
      choice_key("metadata_dtype", "declared type of a supplied metadata tensor; the operator takes only int32",
                 {"int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "fp16", "bf16", "fp32"}),
      choice_key("metadata_format", "its declared format; only nd is taken", {"nd", "nz", "nchw", "nhwc"}),
      typed_key(Dimensions, integer_key("metadata_shape", "its declared shape; only rank 1 is taken", 0, INT32_MAX)),
  };
}

Batch batch_of(const Problem& problem, Settings& params) {
  Batch batch;
  Attention& a = batch.attention;
  a.dtype = problem.dtype;
  a.layout = chosen<Layout>(layouts, params.word("layout"));
  a.writes_lse = params.flag("lse");
  read_heads(params, a);
  read_mask(params, a);
  read_page_layout(params, a);
  read_sequences(problem, params, batch);
  if (a.is_paged()) count_pages(problem, params, batch);
  return batch;
}

double useful_flops(const Batch& batch) {
  const Attention& a = batch.attention;
  double scores = 0;
  for (const Sequence& s : batch.sequences) {
    // Both ends of a token's keys move on by one with each token.
    const auto sum_of_ends = [&](std::int64_t shift) {
      const std::int64_t first = s.kv_len - s.q_len + std::clamp(shift, -s.kv_len, s.q_len);
      return clamped_sum(first + s.q_len, s.kv_len) - clamped_sum(first, s.kv_len);
    };
    scores += sum_of_ends(a.right + 1) - sum_of_ends(-a.left);
  }
  return 2 * scores * a.heads * (a.head_dim + a.head_dim_v);
}

}  // namespace npusim::fa
