#include "ascendc/api/vector_select.h"

#include "ascendc/api/core_state.h"

namespace npusim::api {

void compare(const Operand& dst, const Operand& src0, const Operand* src1, uint64_t scalar, AscendC::CMPMODE mode,
             const Lanes& lanes, const Strides& strides, Line line) {
  VectorCall call{.code = src1 != nullptr ? isa::VectorCode::Compare : isa::VectorCode::CompareScalar,
                  .dst = {dst.address, src0.type},
                  .src0 = src0,
                  .scalar = scalar,
                  .mode = static_cast<uint8_t>(mode),
                  .strides = strides};
  if (src1 != nullptr) call.src1 = *src1;
  CoreState& core = state();
  const int64_t per_repeat = repeat_bytes / bytes_of(src0.type);
  if (lanes.kind == Lanes::Kind::Count && lanes.mask.low % per_repeat != 0) {
    core.report(FaultKind::Alignment, line, "Compare takes whole repeats of {} {} elements, not {}; round the count up",
                per_repeat, name_of(src0.type), lanes.mask.low);
  }
  if (lanes.kind == Lanes::Kind::Count || core.mask.is_counter) return vector(call, lanes, line);
  // On A2 a comparison takes no notice of the mask.
  const isa::VectorMask kept = std::exchange(core.mask, {});
  vector(call, Lanes::repeated(0, lanes.repeats, false), line);
  core.mask = kept;
}

void select(const Operand& dst, const Operand& bits, const Operand& src0, const Operand* src1, uint64_t scalar,
            AscendC::SELMODE mode, const Lanes& lanes, const Strides& strides, Line line) {
  VectorCall call{.code = src1 != nullptr ? isa::VectorCode::Select : isa::VectorCode::SelectScalar,
                  .dst = dst,
                  .src0 = src0,
                  .bits = bits,
                  .scalar = scalar,
                  .mode = src1 != nullptr && mode == AscendC::SELMODE::VSEL_CMPMASK_SPR,
                  .strides = strides};
  if (src1 != nullptr) call.src1 = *src1;
  vector(call, lanes, line);
}

}  // namespace npusim::api
