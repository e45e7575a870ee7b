#include "ascendc/lib/elementwise.h"

#include "ascendc/lib/formulas/on_tensors.h"
#include "ascendc/lib/in_registers/elementwise.h"

namespace npusim::api::library {
namespace {

struct Page {
  const char* name;
  InPlace in_place;
};

#define NPUSIM_PAGE(Name, narrow, wide, rule) {#Name, InPlace::rule},
constexpr Page pages[] = {NPUSIM_FUNCTIONS(NPUSIM_PAGE)};
#undef NPUSIM_PAGE

// Without a series, Exp is the basic call.
bool is_basic(const Elementwise& call) { return call.function == Function::Exp && call.parameter == 0; }
Page page_of(const Elementwise& call) {
  return is_basic(call) ? Page{"Exp", InPlace::Allowed} : pages[index_of(call.function)];
}

// Elements of `input` from `first` on, as T: where they lie, or else in `area`.
template <class T>
LocalTensor<T> operand_as(const Run& run, const Input& input, int64_t first, const LocalTensor<T>& area) {
  if (!input.tensor.is_given) {
    run.fill(area, static_cast<T>(input.number));
    return area;
  }
  if constexpr (std::is_same_v<T, float>) {
    if (input.tensor.type == DType::Fp16) run.cast(area, input.tensor.as<half>()[first]);
    if (input.tensor.type == DType::Bf16) run.cast(area, input.tensor.as<bfloat16_t>()[first]);
    if (!input.tensor.is_float()) return area;
  }
  return input.tensor.as<T>()[first];
}

// Computes in T, in the longest pieces that the scratch holds.
template <class T, class Compute>
void in_pieces(const Elementwise& call, int temporaries, Compute compute) {
  const Page page = page_of(call);
  const bool has_y = call.y.tensor.is_given || call.function == Function::Power;
  const auto is_staged = [](const Tensor& tensor) { return !tensor.is_given || tensor.width() != sizeof(T); };
  const bool stages_x = is_staged(call.x.tensor);
  const bool stages_y = has_y && is_staged(call.y.tensor);
  const bool stages_out = is_staged(call.dst);
  const bool shares_out = stages_out && stages_x && page.in_place != InPlace::Breaks;
  const Bytes per_element = sizeof(T) * (temporaries + stages_x + stages_y + (stages_out && !shares_out));
  const int64_t width = std::min(call.dst.width(), call.x.tensor.is_given ? call.x.tensor.width() : call.dst.width());
  const int64_t step = block_bytes / width;
  const int64_t all = round_up(call.count, step);

  Call checked(page.name);
  checked.within("the count", call.count, 0).reads("the source", call.x.tensor, call.count);
  if (call.function != Function::Axpy) checked.reads("the second source", call.y.tensor, call.count);
  const bool is_apart = page.in_place == InPlace::Breaks && stages_out;
  checked.writes("the destination", call.dst, call.count, is_apart ? InPlace::Works : page.in_place);
  if (!checked || call.count == 0) return;
  // A call of less than a repeat needs only its own share.
  const Bytes documented =
      is_basic(call) ? 0 : scratch::factor(call.function, width) * std::min(repeat_bytes, all * width);
  const Scratch space(checked.scratch(call.tmp, std::max(documented, per_element * step), per_element * all));
  if (!checked) return;

  const int64_t pitch = per_element == 0 ? all : std::min(all, round_down(space.bytes() / per_element, step));
  Scratch rest = space;
  const auto x_area = rest.take<T>(stages_x ? pitch : 0);
  const auto y_area = rest.take<T>(stages_y ? pitch : 0);
  const auto out_area = shares_out ? x_area : rest.take<T>(stages_out ? pitch : 0);
  const auto spare = rest.take<T>(temporaries * pitch);
  for_batches(call.count, pitch, [&](int64_t first, Run run) {
    const auto x = operand_as(run, call.x, first, x_area);
    const auto y = has_y ? operand_as(run, call.y, first, y_area) : x;
    compute(Piece<T>{run, stages_out ? out_area : call.dst.as<T>()[first], x, y, spare, pitch, call});
    if constexpr (std::is_same_v<T, float>) {
      if (call.dst.type == DType::Fp16) run.cast(call.dst.as<half>()[first], out_area);
      if (call.dst.type == DType::Bf16) run.cast(call.dst.as<bfloat16_t>()[first], out_area);
    }
  });
}

}  // namespace

void elementwise(const Elementwise& call) {
  if (has_vector_functions()) return elementwise_in_registers(call, page_of(call).name, page_of(call).in_place);
  if (call.function == Function::Xor) return in_pieces<int16_t>(call, 1, exclusive_or);
  if (call.dst.type == DType::Int32) {
    return in_pieces<int32_t>(call, integer_power_temporaries, integer_power);
  }
  const Formula formula = formula_of(call);
  if (call.dst.type == DType::Fp16 && formula.in_half != nullptr) {
    return in_pieces<half>(call, formula.temporaries, formula.in_half);
  }
  in_pieces<float>(call, formula.temporaries, formula.in_float);
}

void refuse(const char* name) { Call(name).require(false, "Atlas A2 does not have this call"); }

}  // namespace npusim::api::library
