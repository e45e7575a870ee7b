#include "ascendc/lib/sort.h"

#include "ascendc/lib/grids.h"
#include "ascendc/lib/shapes.h"

namespace npusim::api::library {
namespace {

constexpr int64_t merged_lists = 4;
constexpr int64_t longest_top_k_row = 4096;

template <class T>
constexpr int64_t pair_size = scratch::sorted_element / sizeof(T);

template <class T>
void sort_runs(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
               int64_t runs) {
  for_batches(runs, most_repeats - 1, [&](int64_t run, int32_t repeats) {
    AscendC::Sort32(dst[run * sorted_run * pair_size<T>], scores[run * sorted_run], indices[run * sorted_run], repeats);
  });
  drain();
}

// Merges sorted lists of `length` pairs four at a time.
template <class T>
void merge_pass(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, int64_t length) {
  const auto merge = [&](int64_t first, int64_t pairs, int64_t repeats) {
    const int64_t lists = ceil_div(pairs, length);
    const auto at = [&](int64_t list) { return src[(first + std::min(list, lists - 1) * length) * pair_size<T>]; };
    if (lists == 1)
      return AscendC::DataCopy(dst[first * pair_size<T>], at(0), static_cast<uint32_t>(pairs * pair_size<T>));
    uint16_t lengths[merged_lists] = {};
    for (int64_t list = 0; list < lists; ++list) lengths[list] = std::min(length, pairs - list * length);
    AscendC::MrgSort(dst[first * pair_size<T>], AscendC::MrgSortSrcList<T>(at(0), at(1), at(2), at(3)),
                     AscendC::MrgSort4Info(lengths, false, (1 << lists) - 1, repeats));
  };
  const int64_t group = merged_lists * length;
  if (count >= group) merge(0, group, count / group);
  if (count % group != 0) merge(round_down(count, group), count % group, 1);
  drain();
}

// Merges the runs in `sorted` into one, back and forth with `spare`. Returns which of the two has it.
template <class T>
LocalTensor<T> merge_runs(LocalTensor<T> sorted, LocalTensor<T> spare, int64_t count) {
  for (int64_t length = sorted_run; length < count; length *= merged_lists) {
    merge_pass(spare, sorted, count, length);
    std::swap(sorted, spare);
  }
  return sorted;
}

// Takes apart the first `extent.columns` pairs of each row.
template <class T>
void split_pairs(Extent extent, const LocalTensor<T>& values, const LocalTensor<uint32_t>& indices,
                 const LocalTensor<T>& sorted, int64_t row_pairs) {
  pack(std::is_same_v<T, half> ? Keep::FirstOfFour : Keep::Even, {extent.rows, extent.columns * pair_size<T>}, values,
       {sorted, row_pairs * pair_size<T>});
  pack(Keep::Odd, {extent.rows, 2 * extent.columns}, indices,
       {sorted.template ReinterpretCast<uint32_t>(), 2 * row_pairs});
}

// The smallest are the largest of the negatives.
template <class T>
void top_of_short_rows(const TopK& call, Scratch scratch) {
  const int64_t rows = call.shape.outter;
  const Run all(rows * sorted_run);
  const auto src = call.src.as<T>();
  const auto sorted = scratch.take<T>(all.n * pair_size<T>);
  const auto indices = call.src_indices.is_given ? call.src_indices.as<uint32_t>() : scratch.take<uint32_t>(all.n);
  if (!call.src_indices.is_given) {
    arithmetic_progression(indices.template ReinterpretCast<int32_t>(), 0, 1, sorted_run);
    convert({rows - 1, sorted_run}, Grid<uint32_t>{indices[sorted_run], sorted_run}, Grid<uint32_t>{indices, 0});
  }
  if (!call.is_largest) all.muls(src, src, -1);
  sort_runs(sorted, src, indices, rows);
  if (!call.is_largest) all.muls(src, src, -1);
  split_pairs({rows, call.k}, call.values.as<T>(), call.indices.as<uint32_t>(), sorted, sorted_run);
  if (!call.is_largest) Run(rows * call.k).muls(call.values.as<T>(), call.values.as<T>(), -1);
}

template <class T>
void top_of_rows(const TopK& call, Scratch scratch) {
  const int64_t length = call.shape.inner;
  const auto runs = scratch.take<T>(length * pair_size<T>);
  const auto spare = scratch.take<T>(length * pair_size<T>);
  const auto order = call.src_indices.is_given ? call.src_indices.as<uint32_t>() : scratch.take<uint32_t>(length);
  if (!call.src_indices.is_given) arithmetic_progression(order.template ReinterpretCast<int32_t>(), 0, 1, length);
  if (call.finished.is_given) vector_to_scalar();
  for (int64_t row = 0; row < call.shape.outter; ++row) {
    const auto scores = call.src.as<T>()[row * length];
    const auto values = call.values.as<T>()[row * round_up(call.k, per_block<T>)];
    const auto indices = call.indices.as<uint32_t>()[row * round_up(call.k, per_block<uint32_t>)];
    if (!call.is_largest) Run(length).muls(spare, scores, -1);
    sort_runs(runs, call.is_largest ? scores : spare, order, length / sorted_run);
    split_pairs({1, call.k}, values, indices, merge_runs(runs, spare, length), 0);
    if (call.finished.is_given && call.finished.bytes.GetValue(row) != 0) Run(call.k).fill(indices, call.shape.n);
    if (!call.is_largest) Run(call.k).muls(values, values, -1);
  }
  if (call.finished.is_given) scalar_to_vector();
}

}  // namespace

void sort(const Tensor& dst, const Tensor& scores, const Tensor& indices, const Tensor& tmp, int64_t repeats,
          bool is_full) {
  const int64_t count = repeats * sorted_run;
  const bool merges = is_full && repeats > 1;
  Call checked("Sort");
  // The scores and their indices are done with before `tmp` is written, so it may be either.
  checked.within("repeatTime", repeats, 0, most_repeats)
      .writes("the destination", dst, count * scratch::sorted_element / dst.width());
  const auto spare = checked.scratch(tmp, merges ? scratch::sort(count) : scratch::Need{});
  if (!checked || repeats == 0) return;
  with_real_type(dst, [&]<class T>(T) {
    sort_runs(dst.as<T>(), scores.as<T>(), indices.as<uint32_t>(), repeats);
    if (!merges) return;
    const auto sorted = merge_runs(dst.as<T>(), spare.ReinterpretCast<T>(), count);
    if (sorted.region().address.offset == dst.bytes.region().address.offset) return;
    AscendC::DataCopy(dst.as<T>(), sorted, static_cast<uint32_t>(count * pair_size<T>));
    drain();
  });
}

Floats sort_into_pairs(const Floats& unsorted, const Floats& spare, int64_t count) {
  drain();
  sort_runs(spare, unsorted, unsorted[count].ReinterpretCast<uint32_t>(), count / sorted_run);
  return merge_runs(spare, unsorted, count);
}

void extract(const Tensor& values, const Tensor& indices, const Tensor& sorted, int64_t repeats) {
  Call checked("Extract");
  checked.within("repeatTime", repeats, 0, most_repeats);
  if (!checked || repeats == 0) return;
  const MaskScope mask;
  with_real_type(sorted, [&]<class T>(T) {
    split_pairs({repeats, sorted_run}, values.as<T>(), indices.as<uint32_t>(), sorted.as<T>(), sorted_run);
  });
}

void top_k(const TopK& call) {
  const Extent extent{call.shape.outter, call.shape.inner};
  const auto results = [&](const Tensor& tensor) {
    return (extent.rows - 1) * (call.is_small ? call.k : round_up(call.k, block_bytes / tensor.width())) + call.k;
  };
  Call checked("TopK");
  checked.within("outter", extent.rows, 1)
      .within("inner", extent.columns, sorted_run, call.is_small ? sorted_run : longest_top_k_row)
      .multiple("inner", extent.columns, sorted_run)
      .within("n", call.shape.n, 1, extent.columns)
      .within("k", call.k, 1, call.shape.n)
      .require(!call.is_small || !call.finished.is_given, "TOPK_NSMALL takes no finishLocal")
      .reads("the source", call.src, extent.elements())
      .reads("srcIndexLocal", call.src_indices, call.is_small ? extent.elements() : extent.columns)
      .reads("finishLocal", call.finished, extent.rows)
      .writes("dstValueLocal", call.values, results(call.values), InPlace::Works, &call.src)
      .writes("dstIndexLocal", call.indices, results(call.indices));
  const Scratch space(
      checked.scratch(call.tmp, scratch::top_k(extent.rows, extent.columns, call.is_small, call.src_indices.is_given)));
  if (!checked) return;
  const MaskScope mask;
  with_real_type(call.src,
                 [&]<class T>(T) { call.is_small ? top_of_short_rows<T>(call, space) : top_of_rows<T>(call, space); });
}

}  // namespace npusim::api::library
