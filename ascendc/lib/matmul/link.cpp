#include "ascendc/lib/matmul/link.h"

#include "ascendc/api/system.h"
#include "ascendc/lib/matmul/core_link.h"
#include "ascendc/lib/matmul/handles.h"

namespace npusim::api::mm {

using AscendC::HardEvent;
using AscendC::TPosition;

Link::Link() = default;

void Link::open(GM_ADDR workspace, bool has_direct_paths) {
  if (vector_cores() == 0) refuse("Matmul needs a cube core, but the kernel is declared to run on vector cores alone");
  if (GetTPipePtr() == nullptr) refuse("Matmul needs a TPipe; make one before REGIST_MATMUL_OBJ");
  state_limit(
      "Matmul: the cube core is signalled of a message, where a chip's polls, and N objects leave cross-core flags 0 "
      "to "
      "2N - 1 free, which on a chip they take",
      Line::here());
  vector_ = static_cast<int32_t>(AscendC::GetSubBlockIdx());
  has_direct_paths_ = has_direct_paths;
  mailbox_.open(workspace, vector_, has_direct_paths);
  is_open_ = true;
  l1_courier() = this;
}

Link::~Link() {
  if (!is_open_) return;
  l1_courier() = nullptr;
  mailbox_.write(Message{Action::Quit});
  ring(PIPE_MTE3, vector_, request_bell);
  for (int32_t object = 0; object < most_objects; ++object) drop_replies(object);
}

Link& Link::current() {
  if (l1_courier() == nullptr) {
    refuse(
        "a vector core can use Matmul only after REGIST_MATMUL_OBJ, and within its scope; to run it on the cube core "
        "alone, define ASCENDC_CUBE_ONLY or use MatmulImpl");
  }
  return *static_cast<Link*>(l1_courier());
}

void Link::begin(const Message& message) {
  if (mailbox_.is_nearly_full()) catch_up();
  // The bell follows MTE3, and the cube core may then overwrite those results.
  if (is_reading_back_ && message.output.place.is_global()) {
    hand_over<HardEvent::MTE2_MTE3>();
    is_reading_back_ = false;
  }
  mailbox_.write(message);
}

void Link::post(int32_t object, int32_t replies) {
  ring(PIPE_MTE3, vector_, request_bell);
  replies_due_[object] += replies;
  last_object_ = replies > 0 ? object : -1;
  is_behind_ = true;
}

// Both ends start the ring again.
void Link::catch_up() {
  mailbox_.write(Message{Action::CatchUp});
  ring(PIPE_MTE3, vector_, request_bell);
  await_ring(vector_, caught_up_bell);
  mailbox_.rewind();
  is_behind_ = false;
}

void Link::take_reply(int32_t object) {
  await_ring(vector_, object);
  if (--replies_due_[object] == 0 && object == last_object_) is_behind_ = false;
}

bool Link::await_reply(int32_t object) {
  if (replies_kept_[object] > 0) {
    --replies_kept_[object];
  } else if (replies_due_[object] > 0) {
    take_reply(object);
  } else {
    return false;
  }
  return true;
}

void Link::await_last_reply(int32_t object) {
  replies_kept_[object] += replies_due_[object] - 1;
  while (replies_due_[object] > 0) take_reply(object);
}

void Link::drop_replies(int32_t object) {
  while (replies_due_[object] > 0) take_reply(object);
  replies_kept_[object] = 0;
}

Place Link::reserve(Parking& parking, Bytes bytes) {
  if (bytes <= parking.bytes) return parking.place;
  if (has_direct_paths_)
    state_limit("Matmul: this matrix passes through the workspace, where a chip may take a direct path", Line::here());
  const Place end = mailbox_.spare_room() + parked_bytes_;
  const bool is_last = parking.place + parking.bytes == end;
  const Bytes size = round_up(bytes, fractal_bytes);
  parked_bytes_ += is_last ? size - parking.bytes : size;
  if (parked_bytes_ > mailbox_.spare_bytes()) {
    refuse(
        "Matmul: the matrices that pass through UB need %lld B of the system's workspace, of which a vector core has "
        "%lld B; keep some in GM",
        static_cast<long long>(parked_bytes_), static_cast<long long>(mailbox_.spare_bytes()));
  }
  parking = {is_last ? parking.place : end, size};
  return parking.place;
}

Place Link::park(Parking& parking, Bytes ub_offset, Bytes bytes) {
  if (parking.bytes > 0) {
    if (is_behind_) catch_up();
    AscendC::PipeBarrier<PIPE_MTE3>();
  }
  const Place place = reserve(parking, bytes);
  // Whichever pipe made the tensor, its queue has led to the vector pipe or to MTE3.
  hand_over<HardEvent::V_MTE3>();
  AscendC::DataCopy(global_at<int8_t>(place), local_at<int8_t>(TPosition::VECOUT, ub_offset),
                    round_up(bytes, block_bytes));
  return place;
}

void Link::copy_to_ub(Bytes ub_offset, const Place& source, Bytes bytes) {
  AscendC::DataCopy(local_at<int8_t>(TPosition::VECIN, ub_offset), global_at<int8_t>(source),
                    round_up(bytes, block_bytes));
  is_reading_back_ = true;
}

void Link::copy(const Operand& dst, const Operand& src, const AscendC::DataCopyParams& params) {
  const Bytes blocks = Bytes{params.blockCount} * (params.blockLen + params.srcStride) - params.srcStride;
  send_copy(dst, src, blocks * block_bytes, {.blocks = params});
}

void Link::copy(const Operand& dst, const Operand& src, const AscendC::Nd2NzParams& params) {
  if (params.ndNum == 0 || params.nValue == 0) return;
  const int64_t last_row =
      int64_t{params.ndNum - 1} * params.srcNdMatrixStride + int64_t{params.nValue - 1} * params.srcDValue;
  const DType unit = src.type == DType::Int4 ? DType::Int8 : src.type;
  send_copy(dst, src, bytes_of(unit, last_row + params.dValue), {.makes_nz = true, .rows = params});
}

void Link::send_copy(const Operand& dst, const Operand& src, Bytes span, L1Copy copy) {
  if (span <= 0) return;
  const bool is_in_ub = src.address.space == Space::Ub;
  if (is_in_ub && has_direct_paths_) {
    if (is_behind_) catch_up();
    const Operand target{{.offset = place_in_cube_l1(dst.address.offset), .space = Space::L1}, dst.type};
    l1_courier() = nullptr;
    copy.makes_nz ? copy_ub_to_nz(target, src, copy.rows, Line::here())
                  : copy_blocks(target, src, copy.blocks, Line::here());
    l1_courier() = this;
    return;
  }
  copy.source = is_in_ub ? global_at<int8_t>(park(for_l1_, src.address.offset, span)).operand() : src;
  copy.source.type = src.type;
  begin({.action = Action::CopyToL1,
         .output = {{static_cast<uint64_t>(place_in_cube_l1(dst.address.offset)), Home::L1}}});
  add(copy);
  post(0, 0);
}

}  // namespace npusim::api::mm
