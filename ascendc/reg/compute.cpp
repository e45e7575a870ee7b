// Calls on single registers.

#include "ascendc/api/saturation.h"
#include "ascendc/api/vector_function.h"
#include "ascendc/reg/writer.h"

namespace npusim::api::reg {
namespace {

namespace flags = isa::register_flags;

bool is_set(uint64_t control, int bit) { return (control >> bit & 1) != 0; }

uint8_t cast_saturation(const Call& call, uint64_t control) {
  using enum AscendC::SaturationMode;
  const bool to_float = is_floating(call.type) || is_narrow_float(call.type);
  const bool widens = bits_of(call.type) > bits_of(call.source_type);
  if (widens && !is_floating(call.source_type)) return to_float ? 0 : flags::saturates;
  if (to_float && (widens || call.type == DType::Fp32)) return 0;
  if (call.type == DType::Fp8E8m0 || (call.type == DType::Bf16 && call.source_type == DType::Fp16)) return 0;
  const bool saturates = is_set(control, global_saturation_bit) ? !is_set(control, control_bit(to_float ? FLOAT : CAST))
                                                                : (call.variant & flags::saturates) != 0;
  const bool keeps_nan =
      (call.type == DType::Fp8E4m3 || call.type == DType::Fp8E5m2) && is_set(control, control_bit(FLOAT8));
  return !saturates ? 0 : flags::saturates | (keeps_nan ? flags::keeps_nan : 0);
}

uint8_t saturation_of(const Call& call, uint64_t control) {
  using enum AscendC::SaturationMode;
  if (call.code == Code::Cast) return cast_saturation(call, control);
  if (call.type == DType::Fp16)
    return is_set(control, global_saturation_bit) && !is_set(control, control_bit(FLOAT)) ? flags::saturates : 0;
  const bool can_overflow = call.code <= Code::Mul || call.code == Code::Abs || call.code == Code::Neg;
  return is_set(control, control_bit(INT)) && can_overflow && !is_floating(call.type) ? flags::saturates : 0;
}

bool has_two_results(Code code) {
  return (code >= Code::AddCarry && code <= Code::MulWide) || code == Code::Interleave || code == Code::Deinterleave;
}

uint8_t extra_steps(const Call& call) {
  if (call.code == Code::Cast) return call.type == DType::Fp8E8m0 || call.source_type == DType::Fp8E8m0 ? 2 : 0;
  return isa::extra_steps(call.code, call.type, (call.variant & flags::keeps_subnormals) != 0, call.is_precise);
}

[[gnu::cold]] void report_types(Writer& writer, const Call& call) {
  if (call.code != Code::Cast) {
    const isa::RegisterInfo& info = isa::info_of(call.code);
    return writer.report(FaultKind::Range, "{} takes no registers of {}{}; it takes {}", info.name,
                         call.is_complex ? "complex " : "", name_of(call.source_type), info.types.text());
  }
  writer.report(FaultKind::Range, "Cast cannot turn a register of {} into {} with RegLayout {}; it gives {}",
                name_of(call.source_type), name_of(call.type), call.variant >> flags::layout_shift,
                isa::register_casts_from(call.source_type).text());
}

bool is_supported(const Call& call) {
  const std::int64_t to = bits_of(call.type);
  const std::int64_t from = bits_of(call.source_type);
  const int layout = call.variant >> flags::layout_shift;
  if (call.code == Code::Cast)
    return isa::register_casts_from(call.source_type).contains(call.type) &&
           layout * std::min(to, from) < std::max(to, from);
  if (call.is_complex) return call.code <= Code::Div || call.code == Code::Abs;
  const bool agrees = call.code == Code::ExpSub ? to >= from && is_floating(call.type) && layout < 2
                                                : is_floating(call.type) == is_floating(call.source_type) &&
                                                      (to == from || !is_floating(call.type));
  return agrees && isa::info_of(call.code).types.contains(call.source_type);
}

// The instruction widens its sources, and its mask is theirs.
void widen_sources(Writer& writer, Call& call, Sources& sources) {
  for (const int index : {0, 1}) {
    isa::RegisterOp& cast = writer.rename(Code::Cast, call.type, {sources[index]});
    cast.source_type = call.source_type;
    cast.variant = call.variant;
    sources[index] = cast.results[0];
  }
  if (call.variant != 0) {
    const Value mask = sources[isa::mask_source];
    const Value odd = writer.rename(Code::Deinterleave, DType::Uint16, {mask}, 2).results[1];
    sources[isa::mask_source] = writer.rename(Code::Interleave, DType::Uint16, {odd}).results[0];
  }
  call.source_type = call.type;
}

}  // namespace

void Writer::state_estimate() const {
  state_limit("the toolkit builds this call from several register instructions, and their number here is an estimate",
              line_);
}

Results Writer::run(Call call, Sources sources, uint64_t scalar, bool is_half_of_pair) {
  if (call.code == Code::ExpSub && call.source_type != call.type) widen_sources(*this, call, sources);
  const Value merged = call.merges ? std::exchange(sources[2], 0) : 0;
  isa::RegisterOp& op = add(call.code, call.type, sources, has_two_results(call.code) ? 2 : 1);
  op.source_type = call.source_type;
  op.mode = call.mode;
  op.variant = (call.variant & ~flags::saturates) | saturation_of(call, core_.control);
  op.scalar = scalar;
  if (call.on_masks) op.timing = RegisterClass::Mask;
  if (call.code == Code::Cast && is_floating(call.type) && is_floating(call.source_type))
    op.timing = RegisterClass::Cast;
  if (call.code == Code::Duplicate && sources[isa::mask_source] != 0) op.timing = RegisterClass::MaskedDuplicate;
  if (call.code >= Code::Sum && call.code <= Code::Smallest && scalar < repeat_bytes)
    op.timing = RegisterClass::BlockReduce;
  // A single register of such lanes is first made a pair, and then a single register again.
  if (const int on_pair = isa::info_of(call.code).steps_64bit; on_pair != 0 && bits_of(call.type) == 64)
    op.steps = is_half_of_pair ? on_pair / 2 : on_pair + 2;
  const uint8_t steps = extra_steps(call);
  if (op.steps > 1 || is_half_of_pair || steps != 0) state_estimate();
  Results results = op.results;
  if (steps != 0) {
    isa::RegisterOp& rest = add(Code::Select, call.type, {results[0]});
    rest.steps = steps;
    results[0] = rest.results[0];
  }
  if (call.merges) {
    isa::RegisterOp& merge = add(Code::Select, call.type, {results[0], merged, 0, sources[isa::mask_source]});
    if (call.code == Code::Duplicate || call.code == Code::Broadcast) make_free(merge);
    results[0] = merge.results[0];
  }
  return results;
}

Tags compute(Call call, Tags a, Tags b, Tags c, RegisterTag mask, uint64_t scalar, Line line) {
  Writer writer(line);
  if (!is_supported(call)) {
    report_types(writer, call);
    return {0, 0};
  }
  if (call.is_complex) return compute_complex(writer, call, {a, b, c, {mask}}, scalar);
  if (call.gives_pair || a.second != absent) return compute_pairs(writer, call, {a, b, c, {mask}}, scalar);
  const Results results =
      writer.run(call, {writer.use(a.first), writer.use(b.first), writer.use(c.first), writer.use(mask)}, scalar);
  return {writer.tag_of(results[0]), writer.tag_of(results[1])};
}

RegisterTag mask_of_vector_unit(uint8_t width, Line line) {
  Writer writer(line);
  const auto filled = [&](uint64_t bits) {
    isa::RegisterOp& op = writer.rename(Code::Duplicate, DType::Uint64, {});
    op.scalar = bits;
    return op.results[0];
  };
  const Sources words = {filled(writer.core().mask.low), filled(writer.core().mask.high)};
  const Value bits = writer.rename(Code::Interleave, DType::Uint64, words).results[0];
  isa::RegisterOp& op = writer.add(Code::BitsToMask, isa::unsigned_type(width), {bits});
  op.mode = 1;
  return writer.tag_of(op.results[0]);
}

void barrier(uint8_t earlier, uint8_t later, Line line) {
  isa::RegisterOp& op = Writer(line).add(Code::Barrier, DType::Uint8, {}, 0);
  op.mode = earlier;
  op.variant = later;
}

void clear_appended(Line line) {
  const Scope scope(line);
  Writer(line).add(Code::ClearAppended, DType::Uint8, {}, 0);
}

}  // namespace npusim::api::reg

int64_t npusim::api::read_appended(Line line) {
  return static_cast<int64_t>(state().fetch(isa::ReadRegister{isa::ResultRegister::AppendedBytes}, line));
}
