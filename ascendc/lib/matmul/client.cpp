#include "ascendc/lib/matmul/client.h"

#include "ascendc/api/system.h"
#include "ascendc/lib/matmul/batches.h"
#include "ascendc/lib/matmul/core_link.h"
#include "ascendc/lib/matmul/handles.h"

namespace npusim::api::mm {
namespace {

Reply reply_for(Wait wait) { return wait == Wait::Never ? Reply::Never : Reply::AtEnd; }

Output in_own_ub(const Output& output) {
  return {output.place, Combine::Overwrite, output.is_packed, true, static_cast<uint8_t>(AscendC::GetSubBlockIdx())};
}

Bytes offset_of(const Place& place) { return static_cast<Bytes>(place.address); }

}  // namespace

void Client::attach(const Spec& spec, int32_t object, const TCubeTiling& tiling) {
  *this = {};
  spec_ = &spec;
  object_ = object;
  tiling_ = tiling;
}

Link& Client::link() const {
  Link& link = Link::current();
  if (spec_ == nullptr) refuse("this Matmul object was not given to REGIST_MATMUL_OBJ");
  if (tiling_.baseM < 1 || tiling_.baseN < 1 || tiling_.baseK < 1)
    refuse("Matmul has no tiling; give one to REGIST_MATMUL_OBJ or Init first");
  return link;
}

void Client::configure(const TCubeTiling& tiling) {
  tiling_ = tiling;
  Link& line = link();
  line.begin({Action::Init, static_cast<uint8_t>(object_)});
  line.add(tiling);
  line.post(object_, 0);
}

Place Client::share(Role role, const Place& place, Bytes bytes) {
  if (place.home == Home::L1) return {static_cast<uint64_t>(place_in_cube_l1(offset_of(place))), Home::L1};
  if (place.home != Home::Ub || bytes <= 0)
    refuse("Matmul is given a LocalTensor that is empty, or lies in neither UB nor L1");
  return link().park(parking_[index_of(role)], offset_of(place), bytes);
}

void Client::begin(Job& job, Message message) {
  Link& line = link();
  message.object = static_cast<uint8_t>(object_);
  message.has_settings = !has_sent_ || job.settings != sent_;
  message.operands = job.operands;
  line.begin(message);
  if (message.action != Action::Store) job.operands.are_new = false;
  if (spec_->a.is_mx) line.add(job.scales);
  if (!message.has_settings) return;
  line.add(job.settings);
  sent_ = job.settings;
  has_sent_ = true;
}

void Client::finish(Wait wait) {
  link().post(object_, wait == Wait::Never ? 0 : 1);
  if (wait == Wait::Now) link().await_last_reply(object_);
}

bool Client::prepare_direct(const Output& output) const {
  if (!spec_->has_direct_paths || output.place.home != Home::Ub) return false;
  // A VECIN queue has MTE2 wait until its buffer is free, and the bell follows MTE3.
  hand_over<AscendC::HardEvent::MTE2_MTE3>();
  hand_over<AscendC::HardEvent::V_MTE3>();
  return true;
}

// Without a direct path, the cube core stores results for UB in the system's workspace.
Output Client::reachable(const Output& output, Bytes bytes) {
  if (output.place.home == Home::L1) return {share(Role::C, output.place, bytes), Combine::Overwrite, output.is_packed};
  if (output.place.home != Home::Ub) return output;
  return {link().reserve(parking_[index_of(Role::C)], bytes), Combine::Overwrite, output.is_packed, true};
}

// From the first element of the core's share of C to its last.
Bytes Client::share_bytes(const Job& job, const Output& output) const {
  const auto [m, n, k] = job.operands.single;
  const int32_t pitch = result_pitch(*spec_, job, output);
  if (spec_->c.format == CubeFormat::NZ) return packed_bytes(*spec_, pitch, n);
  return bytes_of(spec_->c.type, int64_t{m - 1} * pitch) + packed_bytes(*spec_, 1, n);
}

void Client::start_ahead(Job& job) {
  if (!workspace_.is_global()) refuse("Matmul: an asynchronous Iterate into UB needs SetWorkspace first");
  int32_t blocks = 0;
  for (taken_.stop(); taken_.advance(*spec_, tiling_, job.operands.single);) ++blocks;
  results_taken_ = 0;
  link().drop_replies(object_);
  begin(job,
        {.action = Action::ComputeAll, .reply = Reply::AfterEach, .output = {workspace_, Combine::Overwrite, true}});
  link().post(object_, blocks);
}

bool Client::compute_block(Job& job, bool accumulates, bool is_synchronous) {
  link();
  if (job.operands.are_new) walk_.stop();
  const bool is_start = !walk_.is_under_way();
  job.operands.are_new = is_start;
  if (!walk_.advance(*spec_, tiling_, job.operands.single)) return false;
  if (is_start) runs_ahead_ = !is_synchronous && spec_->c.space == Space::Ub;
  if (runs_ahead_) {
    if (is_start) start_ahead(job);
    return true;
  }
  begin(job, {.action = Action::Compute, .accumulates = accumulates});
  finish(Wait::Never);
  holds_block_ = true;
  return true;
}

Place Client::await_block(const Job& job) {
  if (!runs_ahead_ || !link().await_reply(object_)) {
    refuse(
        "Matmul: GetTensorC has no block to get from the workspace; C must lie in VECIN, and an asynchronous Iterate "
        "come first");
  }
  taken_.advance(*spec_, tiling_, job.operands.single);
  return workspace_ + bytes_of(spec_->c.type, int64_t{results_taken_++} * tiling_.baseM * tiling_.baseN);
}

void Client::store_block(Job& job, const Output& output, bool is_synchronous, const Place& copy) {
  const bool is_for_ub = output.place.home == Home::Ub;
  if (runs_ahead_) {
    if (!is_for_ub)
      refuse("Matmul: after an asynchronous Iterate with C in UB, GetTensorC takes a LocalTensor or none");
    const Place block = await_block(job);
    link().copy_to_ub(offset_of(output.place), block, packed_bytes(*spec_, taken_.m, taken_.n));
    if (is_synchronous) await_ub();
    return;
  }
  // One asynchronous Iterate stands for all blocks.
  if (!holds_block_ && (is_synchronous || !walk_.is_under_way() || !compute_block(job, false, false))) {
    refuse("Matmul: GetTensorC has no block to get; call Iterate first, and once for each");
  }
  holds_block_ = false;
  if (prepare_direct(output)) {
    begin(job, {.action = Action::Store, .reply = Reply::AtEnd, .output = in_own_ub(output)});
    return finish(Wait::Now);
  }
  const Place& in_ub = is_for_ub ? output.place : copy;
  const Bytes bytes = in_ub.home != Home::Ub ? 0
                      : output.is_packed     ? packed_bytes(*spec_, walk_.m, walk_.n)
                                             : share_bytes(job, {output.place, output.combine, false, is_for_ub});
  const Output target = reachable(output, bytes);
  const Wait wait = is_synchronous || bytes > 0 ? Wait::Now : Wait::Never;
  begin(job, {.action = Action::Store, .reply = reply_for(wait), .output = target});
  finish(wait);
  if (bytes == 0) return;
  link().copy_to_ub(offset_of(in_ub), target.place, bytes);
  await_ub();
}

void Client::compute_all(Job& job, const Output& output, Wait wait, bool only_pretends) {
  link();
  const bool is_direct = prepare_direct(output);
  const bool is_for_ub = output.place.home == Home::Ub && !is_direct;
  const Bytes bytes = is_for_ub ? share_bytes(job, {output.place, output.combine, false, true}) : 0;
  const Output target = is_direct ? in_own_ub(output) : reachable(output, bytes);
  if (is_for_ub) wait = Wait::Now;
  walk_.stop();
  begin(job, {.action = only_pretends ? Action::Pass : Action::ComputeAll, .reply = reply_for(wait), .output = target});
  finish(wait);
  if (!is_for_ub) return;
  link().copy_to_ub(offset_of(output.place), target.place, bytes);
  await_ub();
}

Bytes Client::batch_bytes(const Job& job, const Batches& batches, bool is_packed) const {
  const Shape& single = job.operands.single;
  const Stack stack = result_stack(*spec_, tiling_, single, is_packed);
  const int32_t results = pieces(batches.results(), products_per_result(*spec_, tiling_));
  return bytes_of(spec_->c.type, stack.start_of(results - 1) + int64_t{single.m - 1} * stack.row_pitch) +
         packed_bytes(*spec_, 1, single.n);
}

void Client::compute_batches(Job& job, const Batches& batches, const Output& output, Wait wait) {
  Link& line = link();
  const bool is_for_ub = output.place.home == Home::Ub;
  const Bytes bytes = is_for_ub ? batch_bytes(job, batches, output.is_packed) : 0;
  const Output target = reachable(output, bytes);
  if (is_for_ub) wait = Wait::Now;
  begin(job, {.action = Action::ComputeBatches, .reply = reply_for(wait), .output = target});
  line.add(batches);
  finish(wait);
  if (!is_for_ub) return;
  line.copy_to_ub(offset_of(output.place), target.place, bytes);
  await_ub();
}

void Client::compute_rounds(Job& job, const Batches& batches, bool is_packed, Wait wait) {
  if (!workspace_.is_global()) refuse("Matmul: IterateNBatch needs SetWorkspace first");
  const Output output{workspace_, Combine::Overwrite, is_packed};
  if (wait != Wait::Never) return compute_batches(job, batches, output, wait);
  batches_ = batches;
  packs_batches_ = is_packed;
  results_taken_ = 0;
  Link& line = link();
  line.drop_replies(object_);
  begin(job, {.action = Action::ComputeBatches, .reply = Reply::AfterEach, .output = output});
  line.add(batches);
  line.post(object_, batches.rounds);
}

Place Client::await_round(const Job& job, const Place& copy) {
  await("GetBatchTensorC");
  const Stack stack = result_stack(*spec_, tiling_, job.operands.single, packs_batches_);
  const int32_t first = results_taken_++ * batches_.results() / products_per_result(*spec_, tiling_);
  const Place round = workspace_ + bytes_of(spec_->c.type, stack.start_of(first));
  if (copy.home == Home::Ub) link().copy_to_ub(offset_of(copy), round, batch_bytes(job, batches_, packs_batches_));
  return round;
}

void Client::await(const char* call) {
  if (link().await_reply(object_)) return;
  refuse("Matmul: %s would never return, as no asynchronous call that asks to be waited for is under way", call);
}

void Client::await_ub() { hand_over<AscendC::HardEvent::MTE2_V>(); }

void Client::end() {
  walk_.stop();
  if (!holds_block_) return;
  holds_block_ = false;
  link().begin({Action::End, static_cast<uint8_t>(object_)});
  finish(Wait::Never);
}

}  // namespace npusim::api::mm
