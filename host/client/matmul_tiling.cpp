// Chooses a TCubeTiling: how the cores share the product, each core's base blocks, and what L1 keeps.

#include <lib/matmul/matmul_tiling.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace matmul_tiling {
namespace {

using Size = std::int64_t;
using Axis = Request::Axis;

constexpr Size fractal = 16;
constexpr Size block_bits = 256;
constexpr Size sum_bytes = 4;
constexpr Size mx_group = 32;        // elements along K that share a scale of one byte
constexpr Size largest_base = 4080;  // Mmad's fields have 12 bits
// Roughly what one core moves to or from L2 while the cube multiplies one pair of fractals.
constexpr double bytes_per_step = 64;
// Many kernels leave out the tails, so an uneven split must save this many steps, about half a microsecond.
constexpr double uneven_handicap = 1024;

Size pieces(Size whole, Size piece) { return (whole + piece - 1) / piece; }
Size padded(Size size, Size unit) { return pieces(size, unit) * unit; }

Size bits_of(DataType type) {
  switch (type) {
    case DataType::DT_INT4:
    case DataType::DT_FLOAT4_E2M1:
    case DataType::DT_FLOAT4_E1M2:
      return 4;
    case DataType::DT_INT8:
    case DataType::DT_UINT8:
    case DataType::DT_HIFLOAT8:
    case DataType::DT_FLOAT8_E5M2:
    case DataType::DT_FLOAT8_E4M3FN:
      return 8;
    case DataType::DT_FLOAT16:
    case DataType::DT_BF16:
    case DataType::DT_BFLOAT16:
      return 16;
    default:
      return 32;
  }
}

bool is_in_l1(const MatTilingType& matrix) {
  return matrix.pos == TPosition::TSCM || matrix.pos == TPosition::A1 || matrix.pos == TPosition::B1;
}
bool is_in_ub(const MatTilingType& matrix) {
  return matrix.pos >= TPosition::VECIN && matrix.pos <= TPosition::VECCALC;
}

struct Shape {
  Size m = 0;
  Size n = 0;
  Size k = 0;
};

// How many base blocks of one operand L1 holds.
struct Holding {
  Size step = 1;  // along M or N
  Size step_k = 1;
  Size copies = 1;

  Size depth() const { return step * step_k * copies; }
};

struct CorePlan {
  Shape single;
  Shape base;
  Holding a;
  Holding b;
  bool walks_n_first = false;
  double loaded_bytes = 0;
};

class Planner {
 public:
  explicit Planner(const Request& request)
      : request_(request), c0_(block_bits / std::min(bits_of(request.a.dataType), bits_of(request.b.dataType))) {}

  // The plan that should end soonest.
  std::optional<CorePlan> best() const {
    const Shape whole{request_.m.whole, request_.n.whole, request_.k.whole};
    const std::vector<Size> depths =
        singles(request_.k, k_unit(), request_.splits_k && !is_in_l1(request_.a) && !is_in_l1(request_.b));
    const std::vector<Size> columns = singles(request_.n, n_share_unit(), !is_in_l1(request_.b));
    std::vector<Size> rows = singles(request_.m, m_unit(), !is_in_l1(request_.a));
    std::reverse(rows.begin(), rows.end());  // of two equal splits, the one along M leaves rows whole

    std::optional<CorePlan> best;
    std::tuple<Size, bool, double> best_rank;
    for (const Size m : rows) {
      for (const Size n : columns) {
        for (const Size k : depths) {
          // Only sizes that the user forces can take several rounds.
          const Size rounds = pieces(pieces(whole.m, m) * pieces(whole.n, n) * pieces(whole.k, k), request_.cores);
          if (best && rounds > std::get<0>(best_rank)) continue;
          const std::optional<CorePlan> plan = plan_core({m, n, k});
          if (!plan) continue;
          const bool is_even = whole.m % m == 0 && whole.n % n == 0 && whole.k % k == 0;
          // A kernel places the blocks that it gets in UB itself, and often takes them to come in one column.
          const bool has_columns = is_in_ub(request_.c) && n > plan->base.n;
          const std::tuple rank(rounds, has_columns && request_.n.base > 0,
                                steps(*plan) + (is_even ? 0 : uneven_handicap));
          if (best && rank >= best_rank) continue;
          best = plan;
          best_rank = rank;
        }
      }
    }
    return best;
  }

  Size a_bytes(const Shape& base) const { return padded(base.m, m_unit()) * base.k * bits_of(request_.a.dataType) / 8; }
  Size b_bytes(const Shape& base) const { return padded(base.n, n_unit()) * base.k * bits_of(request_.b.dataType) / 8; }

  Size l1_bytes(const CorePlan& plan) const {
    const Shape& base = plan.base;
    // A vector goes to L0A in whole fractals, so each of its copies has one to spare.
    const Size spare = request_.a.type == CubeFormat::VECTOR ? 1024 : 0;
    const bool has_scales = bits_of(request_.c.dataType) == 8 ||
                            (c0_ > fractal && request_.c.dataType != DataType::DT_INT32 && !request_.is_mx);
    const auto mx_bytes = [&](Size outer) { return request_.is_mx ? outer * base.k / mx_group : 0; };
    return (is_in_l1(request_.a) ? 0 : plan.a.depth() * (a_bytes(base) + mx_bytes(base.m)) + spare) +
           (is_in_l1(request_.b) ? 0 : plan.b.depth() * (b_bytes(base) + mx_bytes(base.n))) +
           (request_.has_bias ? padded(base.n * bits_of(request_.bias.dataType) / 8, 64) : 0) +
           (has_scales ? base.n * 8 : 0);
  }

 private:
  // Narrow types are transposed in squares of C0.
  Size m_unit() const { return request_.a.isTrans ? square() : fractal; }
  Size n_unit() const { return !request_.b.isTrans || bits_of(request_.c.dataType) == 8 ? wide_n_unit() : fractal; }
  Size wide_n_unit() const { return std::max(square(), block_bits / bits_of(request_.c.dataType)); }
  // MX matrices are narrow, so shares of their rows are kept to whole sectors of L2.
  Size n_share_unit() const {
    constexpr Size sector_bits = 1024;
    return request_.is_mx && !request_.b.isTrans ? sector_bits / bits_of(request_.b.dataType) : n_unit();
  }
  Size square() const { return std::max(fractal, c0_); }
  Size k_unit() const { return request_.is_mx ? 2 * mx_group : square(); }

  // The sizes that one core's share may have along an axis, from the largest down.
  std::vector<Size> singles(const Axis& axis, Size unit, bool may_split) const {
    if (axis.single > 0) return {axis.single};
    if (axis.base > 0) unit = axis.base;
    if (axis.single_multiple > 0) unit = padded(unit, axis.single_multiple);
    std::vector<Size> sizes;
    for (Size cores = 1; cores <= (may_split ? request_.cores : 1); ++cores) {
      Size size = std::max<Size>(padded(pieces(axis.whole, cores), unit), axis.min_single);
      size = std::min<Size>(size, axis.whole);
      if (axis.max_single > 0 && size > axis.max_single) {
        size = axis.max_single >= unit ? axis.max_single / unit * unit : axis.max_single;
      }
      if (sizes.empty() || size != sizes.back()) sizes.push_back(size);
    }
    return sizes;
  }

  // Powers of two, and the sizes that cut `single` evenly; from the largest down.
  static std::vector<Size> bases(const Axis& axis, Size single, Size unit, Size largest) {
    if (axis.base > 0) return {axis.base};
    const Size all = padded(single, unit);
    if (axis.max_base > 0) largest = std::min(largest, padded(axis.max_base, unit));
    const Size least = std::min({padded(std::max(axis.min_base, 1), unit), all, largest});
    std::vector<Size> sizes;
    for (Size size = std::min(all, largest) / unit * unit; size >= std::max(least, unit); size -= unit) {
      if (all % size == 0 || (size & (size - 1)) == 0 || size == least) sizes.push_back(size);
    }
    return sizes;
  }

  bool fits_l0(const Shape& base, Size copies) const {
    return a_bytes(base) * copies <= static_cast<Size>(request_.memory.l0ASize) &&
           b_bytes(base) * copies <= static_cast<Size>(request_.memory.l0BSize);
  }

  bool fits_result(Size m, Size n) const {
    return m * n * sum_bytes <= static_cast<Size>(request_.memory.l0CSize) &&
           (!request_.has_bias || n * sum_bytes <= request_.bias_table_bytes) &&
           (!is_in_ub(request_.c) || (request_.m.base > 0 && request_.n.base > 0) ||
            m * n * bits_of(request_.c.dataType) / 8 <= static_cast<Size>(request_.memory.ubSize));
  }

  // The deepest block that L0 holds twice, or failing that once.
  std::optional<Shape> with_depth(const Shape& single, Size m, Size n, const std::vector<Size>& depths) const {
    for (const Size copies : {2, 1}) {
      for (const Size k : depths) {
        const CorePlan least{single, {m, n, k}, {}, {}};
        if (fits_l0(least.base, copies) && fits_l1(least)) return least.base;
      }
    }
    return std::nullopt;
  }

  // The base block that feeds the cube with the fewest loads into L0.
  std::optional<CorePlan> plan_core(const Shape& single) const {
    constexpr Size longest_side = 512;
    const std::vector<Size> depths = bases(request_.k, single.k, k_unit(), largest_base);
    const std::vector<Size> heights = bases(request_.m, single.m, m_unit(), longest_side);
    std::optional<Shape> best;
    std::pair<Size, Size> best_rank;
    for (const Size n : bases(request_.n, single.n, n_unit(), longest_side)) {
      for (const Size m : heights) {
        const Size down = pieces(single.m, m);
        const Size across = pieces(single.n, n);
        const std::pair rank(single.m * across + single.n * down, down * m * across * n);
        if (!fits_result(m, n) || (best && rank >= best_rank)) continue;
        const std::optional<Shape> base = with_depth(single, m, n, depths);
        if (!base) continue;
        best = base;
        best_rank = rank;
      }
    }
    if (!best) return std::nullopt;
    const CorePlan m_first = fill_l1({single, *best, {}, {}, false});
    const CorePlan n_first = fill_l1({single, *best, {}, {}, true});
    if (request_.traverse != MatrixTraverse::NOSET)
      return request_.traverse == MatrixTraverse::FIRSTN ? n_first : m_first;
    return n_first.loaded_bytes < m_first.loaded_bytes ? n_first : m_first;
  }

  bool fits_l1(const CorePlan& plan) const { return l1_bytes(plan) <= static_cast<Size>(request_.memory.l1Size); }

  // First both operands stream through two buffers each. Then the one that the walk stays on is kept for all of K, and
  // then the other one whole, as far as L1 goes. Steps are only taken where they leave the order of the blocks plain.
  CorePlan fill_l1(CorePlan plan) const {
    const Size depth = pieces(plan.single.k, plan.base.k);
    const Size down = pieces(plan.single.m, plan.base.m);
    const Size across = pieces(plan.single.n, plan.base.n);
    const bool n_first = plan.walks_n_first;
    const Size inner_blocks = n_first ? across : down;
    const Size outer_blocks = n_first ? down : across;
    Holding& inner = n_first ? plan.b : plan.a;
    Holding& outer = n_first ? plan.a : plan.b;
    const auto hold = [&](Holding of_inner, Holding of_outer) {
      const CorePlan before = plan;
      inner = of_inner;
      outer = of_outer;
      if (fits_l1(plan)) return true;
      plan = before;
      return false;
    };

    // Longer copies would only make the cube wait for the first one.
    constexpr Size longest_step = 8;
    for (Size step = 1; step < 2 * depth && step <= longest_step; step *= 2) {
      hold({1, std::min(step, depth), 2}, {1, std::min(step, depth), 2});
    }
    for (Size step = inner.step_k; inner_blocks > 1 && outer.step_k < depth && step >= 2; step /= 2) {
      if (!hold({1, step, 2}, {1, depth, outer_blocks > 1 ? 2 : 1})) hold({1, step, 2}, {1, depth, 1});
    }
    if (outer_blocks > 1 && inner_blocks > 1 && outer.step_k == depth) hold({inner_blocks, depth, 1}, outer);

    const bool keeps_inner = inner.step == inner_blocks && inner.step_k == depth;
    const Size inner_loads = keeps_inner ? 1 : outer_blocks;
    const Size outer_loads = outer.step_k == depth ? 1 : inner_blocks;
    const auto loaded = [&](const MatTilingType& matrix, Size extent, Size times) {
      return is_in_l1(matrix) ? 0
                              : static_cast<double>(extent * times) *
                                    static_cast<double>(plan.single.k * bits_of(matrix.dataType)) / 8;
    };
    plan.loaded_bytes = loaded(request_.a, plan.single.m, n_first ? outer_loads : inner_loads) +
                        loaded(request_.b, plan.single.n, n_first ? inner_loads : outer_loads);
    return plan;
  }

  // The busiest of the cube, the loads and the stores sets the time. The other two overlap it, though not wholly.
  double steps(const CorePlan& plan) const {
    const Shape& single = plan.single;
    const double cube = static_cast<double>(pieces(single.m, fractal) * pieces(single.n, fractal)) *
                        static_cast<double>(pieces(single.k, c0_));
    const double loads = plan.loaded_bytes / bytes_per_step;
    const double stores = static_cast<double>(single.m * single.n) * static_cast<double>(bits_of(request_.c.dataType)) /
                          8 / bytes_per_step;
    return std::max({cube, loads, stores}) + (cube + loads + stores) / 8;
  }

  const Request& request_;
  Size c0_;  // elements in a fractal's row
};

// Empty if the request makes sense.
std::string complaint_about(const Request& request) {
  const auto text = [](Size number) { return std::to_string(number); };
  for (const auto& [name, axis] : {std::pair("M", request.m), std::pair("N", request.n), std::pair("K", request.k)}) {
    const std::string base = std::string("the fixed base") + name + " of " + text(axis.base);
    const bool is_depth = name[0] == 'K';
    const Size c0 = block_bits / bits_of(request.a.dataType);
    const Size unit = is_depth && !request.a.isTrans && request.b.isTrans ? c0 : fractal;
    const Size single = axis.single > 0 ? axis.single : axis.whole;
    if (axis.whole < 1)
      return std::string(name) + " is " + text(axis.whole) + "; give a size to SetShape or SetOrgShape";
    if (axis.base < 1) continue;
    if (axis.base % unit != 0) return base + " is not a multiple of " + text(unit);
    if (!is_depth &&
        axis.base > padded(single, name[0] == 'M' && !request.a.isTrans ? fractal : std::max(fractal, c0))) {
      return base + " is beyond a core's " + name + " of " + text(single) + ", rounded up to whole fractals";
    }
  }
  return "";
}

// Each of the shape and the original shape stands in for the other.
Request completed(Request request) {
  const auto complete = [](Axis& axis, std::int32_t& original) {
    if (axis.whole < 0) axis.whole = original >= 0 ? original : axis.single;
    if (original < 0) original = axis.whole;
  };
  complete(request.m, request.org_m);
  complete(request.n, request.org_n);
  complete(request.k, request.org_ka);
  for (MatTilingType* matrix : {&request.a, &request.b}) matrix->isTrans ^= matrix->type == CubeFormat::COLUMN_MAJOR;
  if (request.org_kb < 0) request.org_kb = request.org_ka;
  return request;
}

TCubeTiling tiling_of(const Request& request, const Planner& planner, const CorePlan& plan) {
  const auto narrow = [](Size size) { return static_cast<std::int32_t>(size); };
  const auto copies = [](Size bytes, std::uint64_t room) { return 2 * bytes <= static_cast<Size>(room) ? 2 : 1; };
  const Size shares = pieces(request.m.whole, plan.single.m) * pieces(request.n.whole, plan.single.n) *
                      (request.splits_k ? pieces(request.k.whole, plan.single.k) : 1);
  const Size result_bytes = plan.base.m * plan.base.n * sum_bytes;
  const std::int32_t results = copies(result_bytes, request.memory.l0CSize);
  const Request::Layout& a = request.a_layout;
  const Request::Layout& b = request.b_layout;
  const Request::Layout& c = request.c_layout;
  return {.usedCoreNum = narrow(std::min<Size>(shares, request.cores)),
          .M = request.org_m,
          .N = request.org_n,
          .Ka = request.org_ka,
          .Kb = request.org_kb,
          .singleCoreM = narrow(plan.single.m),
          .singleCoreN = narrow(plan.single.n),
          .singleCoreK = narrow(plan.single.k),
          .baseM = narrow(plan.base.m),
          .baseN = narrow(plan.base.n),
          .baseK = narrow(plan.base.k),
          .depthA1 = narrow(plan.a.depth()),
          .depthB1 = narrow(plan.b.depth()),
          .stepM = narrow(plan.a.step),
          .stepN = narrow(plan.b.step),
          .isBias = request.has_bias ? 1 : 0,
          .iterateOrder = plan.walks_n_first ? 1 : 0,
          .shareL1Size = narrow(planner.l1_bytes(plan)),
          .shareL0CSize = narrow(result_bytes * results),
          .batchM = 1,
          .batchN = 1,
          .singleBatchM = 1,
          .singleBatchN = 1,
          .stepKa = narrow(plan.a.step_k),
          .stepKb = narrow(plan.b.step_k),
          .dbL0A = copies(planner.a_bytes(plan.base), request.memory.l0ASize),
          .dbL0B = copies(planner.b_bytes(plan.base), request.memory.l0BSize),
          .dbL0C = results,
          .ALayoutInfoB = a.b,
          .ALayoutInfoS = a.s,
          .ALayoutInfoN = a.n,
          .ALayoutInfoG = a.g,
          .ALayoutInfoD = a.d,
          .BLayoutInfoB = b.b,
          .BLayoutInfoS = b.s,
          .BLayoutInfoN = b.n,
          .BLayoutInfoG = b.g,
          .BLayoutInfoD = b.d,
          .CLayoutInfoB = c.b,
          .CLayoutInfoS1 = c.s,
          .CLayoutInfoN = c.n,
          .CLayoutInfoG = c.g,
          .CLayoutInfoS2 = c.d,
          .BatchNum = request.batches};
}

}  // namespace

bool find_tiling(const Request& asked, void* tiling) {
  const Request request = completed(asked);
  std::string complaint = complaint_about(request);
  if (complaint.empty()) {
    const Planner planner(request);
    if (const std::optional<CorePlan> plan = planner.best()) {
      const TCubeTiling found = tiling_of(request, planner, *plan);
      std::memcpy(tiling, &found, sizeof(found));
      npusim_state_limit(
          "matmul_tiling chooses by npusim's own rules, so a chip's host may give another tiling and time");
      return true;
    }
    const PlatformInfo& memory = request.memory;
    complaint = "no base block that SetFixSplit and SetSplitRange allow fits " + std::to_string(memory.l1Size) +
                " B of L1, " + std::to_string(memory.l0ASize) + " B of L0A, " + std::to_string(memory.l0BSize) +
                " B of L0B, " + std::to_string(memory.l0CSize) + " B of L0C and " +
                std::to_string(request.bias_table_bytes) + " B of bias table";
  }
  std::fprintf(stderr, "npusim: matmul_tiling found no tiling: %s\n", complaint.c_str());
  return false;
}

}  // namespace matmul_tiling
