#include "ascendc/api/vector_select.h"

#include "ascendc/api/core_state.h"
#include "ascendc/api/vector_move.h"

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
  if (core.skips(CoreKind::Vector)) return;
  if (has_vector_functions()) return vector(call, lanes, line);
  if (lanes.kind == Lanes::Kind::Count) {
    const int64_t per_repeat = repeat_bytes / bytes_of(src0.type);
    const auto count = static_cast<int64_t>(lanes.mask.low);
    if (count % per_repeat != 0) {
      core.report(FaultKind::Alignment, line,
                  "Compare takes whole repeats of {} {} elements, not {}, and drops the rest; round the count up",
                  per_repeat, name_of(src0.type), count);
    }
    const isa::VectorMask kept = core.mask;
    vector(call, Lanes::first(count - count % per_repeat), line);
    core.mask = kept;
    return;
  }
  if (core.mask.is_counter) return vector(call, lanes, line);
  // On A2 a comparison takes no notice of the mask.
  const isa::VectorMask kept = std::exchange(core.mask, {});
  vector(call, Lanes::repeated(0, lanes.repeats, false), line);
  core.mask = kept;
}

void compare_to_mask(const Operand& src0, const Operand& src1, AscendC::CMPMODE mode, const Lanes& lanes,
                     const Strides& strides, Line line) {
  vector({.code = isa::VectorCode::CompareToMask,
          .dst = src0,
          .src0 = src0,
          .src1 = src1,
          .mode = static_cast<uint8_t>(mode),
          .strides = strides},
         lanes, line);
}

void select(const Operand& dst, const Operand& bits, const Operand& src0, const Operand* src1, uint64_t scalar,
            AscendC::SELMODE mode, const Lanes& lanes, const Strides& strides, Line line) {
  CoreState& core = state();
  if (core.skips(CoreKind::Vector)) return;
  if ((src1 == nullptr) != (mode == AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE)) {
    core.warn(FaultKind::Range, line,
              "Select: a scalar goes with VSEL_TENSOR_SCALAR_MODE, and a second tensor with the other modes");
  }
  VectorCall call{.code = src1 != nullptr ? isa::VectorCode::Select : isa::VectorCode::SelectScalar,
                  .dst = dst,
                  .src0 = src0,
                  .bits = bits,
                  .scalar = scalar,
                  .mode = src1 != nullptr && mode == AscendC::SELMODE::VSEL_CMPMASK_SPR,
                  .strides = strides};
  if (src1 != nullptr) call.src1 = *src1;
  if (has_vector_functions()) return vector(call, lanes, line);
  // The scalar, or the address of the bits, goes through the reserved UB to the comparison mask. The time of that last
  // step is part of Select's latency.
  if (src1 == nullptr || mode != AscendC::SELMODE::VSEL_CMPMASK_SPR) {
    constexpr int64_t copies = 32;
    const DType type = src1 == nullptr && bits_of(dst.type) == 16 ? DType::Uint16 : DType::Uint32;
    const Operand scratch = reserved_ub("Select", type, bytes_of(type, copies), line);
    const isa::VectorMask kept = std::exchange(core.mask, {});
    vector({.code = isa::VectorCode::Duplicate,
            .dst = scratch,
            .src0 = scratch,
            .scalar = src1 == nullptr ? scalar : bits.address.offset,
            .mode = 1},
           Lanes::repeated(copies, 1), line);
    core.mask = kept;
  }
  barrier(Pipe::Vector, line);
  vector(call, lanes, line);
  if (lanes.kind == Lanes::Kind::Count) barrier(Pipe::Vector, line);
}

void move_comparison_mask(isa::VectorCode code, const Operand& tensor, Line line) {
  const Operand words{tensor.address, DType::Uint16};
  vector_unmasked({code, words, words}, 1, line);
}

}  // namespace npusim::api
