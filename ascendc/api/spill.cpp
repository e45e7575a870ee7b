#include "ascendc/api/core_state.h"

namespace npusim::api {

void init_spill_buffer(const Address& address, Bytes bytes) { state().pipe.spill_buffer = {address, bytes}; }

// The calls bring their own flags, to and from each pipe that may use the tensor.
void spill(const Operand& tensor, const AscendC::DataCopyParams& params, Bytes offset, bool reads_back, Line line) {
  using enum Pipe;
  CoreState& core = state();
  if (core.skips(Space::Ub)) return;
  const Region& buffer = core.pipe.spill_buffer;
  const Bytes gaps = (Bytes{params.blockCount} - 1) * (reads_back ? params.srcStride : params.dstStride);
  const Bytes bytes = (Bytes{params.blockCount} * params.blockLen + gaps) * block_bytes;
  if (offset < 0 || offset + bytes > buffer.bytes) {
    return core.report(FaultKind::Bounds, line, "{} B from byte {} do not fit in the {} B that InitSpmBuffer was given",
                       bytes, offset, buffer.bytes);
  }
  const Operand spilled{buffer.address + offset, tensor.type};
  const Pipe mover = reads_back ? Mte2 : Mte3;
  const Pipe other = reads_back ? Mte3 : Mte2;
  hand_over({Vector, mover}, line);
  if (!reads_back) hand_over({other, mover}, line);
  copy_blocks(reads_back ? tensor : spilled, reads_back ? spilled : tensor, params, line);
  hand_over({mover, other}, line);
  hand_over({mover, Vector}, line);
}

}  // namespace npusim::api
