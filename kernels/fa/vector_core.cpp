#include "kernels/fa/vector_core.h"

namespace npusim::fa {

using namespace AscendC;

VectorCore::VectorCore(const Program& p, const Pointers& gm) : p(p), gm(gm), inbox_floats_(p.inbox_floats()) {
  const std::int64_t boxes = 2 * (inbox_floats_ + p.outbox_floats());
  const std::int64_t all = boxes + p.accumulator_floats() + p.small_floats();
  ub_ = Floats(TPosition::VECCALC, 0, all);
  // Half the bank groups away from the inboxes, so that Add reads both at once.
  accumulator = ub_[boxes + float_lanes];
  scratch = accumulator[p.accumulator_floats()];
  maxima = scratch[p.scratch_floats()];
  sums = maxima[Program::spread_floats];
  row_values = sums[Program::spread_floats];
  statistics = row_values[max_chunk_rows];
  // Instructions work on whole blocks and repeats, past the rows and keys that there are. Meanwhile the cube starts up.
  Duplicate(ub_, 0.0F, 2 * inbox_floats_);
  Duplicate(scratch, 0.0F, p.small_floats() - float_lanes);
  for (std::int32_t turn = 0; turn < 2; ++turn) {
    SetFlag<HardEvent::V_MTE2>(turn);
    SetFlag<HardEvent::MTE3_V>(turn);
  }
}

void VectorCore::finish() const {
  for (std::int32_t turn = 0; turn < 2; ++turn) {
    WaitFlag<HardEvent::V_MTE2>(turn);
    WaitFlag<HardEvent::MTE3_V>(turn);
  }
}

LocalTensor<std::uint16_t> VectorCore::narrow(const UbRows& matrix) const {
  const Floats to = take_outbox();
  if (p.dtype == DType::Fp16) {
    Cast(to.ReinterpretCast<half>(), matrix.data, RoundMode::CAST_RINT, matrix.count());
  } else {
    Cast(to.ReinterpretCast<bfloat16_t>(), matrix.data, RoundMode::CAST_RINT, matrix.count());
  }
  return to.ReinterpretCast<std::uint16_t>();
}

// A row's largest score adds 1 to its sum, so the sum is at least 1, or 0 if the row saw nothing. Thus max(sum, 1) and
// |ln(sum)| change only the empty rows, to O = 0 and a log-sum-exp of plus infinity.
void VectorCore::write_results(const Rows& rows, const UbRows& o) {
  const std::int64_t lanes = rows.size() * block_lanes;
  if (p.writes_lse) {
    const Floats logarithms = scratch;
    Ln(logarithms, sums, lanes);
    Abs(logarithms, logarithms, lanes);
    Add(maxima, maxima, logarithms, lanes);
  }
  Maxs(sums, sums, 1.0F, lanes);
  by_rows<RowOp::Div>(o, sums);
  const LocalTensor<std::uint16_t> narrowed = narrow(o);
  const Floats lse = outbox()[inbox_floats_ / 2];
  if (p.writes_lse) gather_lse(rows, lse);
  begin_store();
  store_o(rows, narrowed);
  if (p.writes_lse) store_lse(rows, lse);
  end_store();
}

// The tensor has each head's tokens side by side. A maximum over a block of equal values picks one of them.
void VectorCore::gather_lse(const Rows& rows, Floats to) const {
  rows.axis.for_each_patch(rows.range, [&](const Patch& patch) {
    const Placement from = patch.rows();
    const std::int64_t blocks = ceil_div(patch.tokens.size(), block_lanes);
    for (std::int64_t token = 0; token < patch.tokens.size(); token += block_lanes) {
      BlockReduceMax(to[token], maxima[from.at(token, 0) * block_lanes], patch.heads.size(),
                     std::min(block_lanes, patch.tokens.size() - token) * block_lanes, blocks, from.token_pitch,
                     from.head_pitch);
    }
    to = to[patch.heads.size() * blocks * block_lanes];
  });
}

void VectorCore::store_lse(const Rows& rows, Floats from) const {
  const Placement placement = p.lse_placement(rows.sequence);
  const GlobalTensor<float> lse = global<float>(gm.lse);
  rows.axis.for_each_patch(rows.range, [&](const Patch& patch) {
    const std::int64_t tokens = patch.tokens.size();
    DataCopyPad(lse[placement.at(patch.tokens.begin, patch.heads.begin)], from,
                DataCopyExtParams(patch.heads.size(), tokens * 4, 0, (placement.head_pitch - tokens) * 4, 0));
    from = from[patch.heads.size() * round_up(tokens, block_lanes)];
  });
}

void VectorCore::store_o(const Rows& rows, const LocalTensor<std::uint16_t>& from) const {
  const Placement placement = p.q_placement(rows.sequence);
  const Bytes row_bytes = p.head_dim_v * 2;
  rows.axis.for_each_patch(rows.range, [&](const Patch& patch) {
    const GlobalTensor<std::uint16_t> o =
        global<std::uint16_t>(gm.o)[placement.at(patch.tokens.begin, patch.heads.begin) * p.head_dim_v];
    const std::int64_t run_pitch = patch.run_pitch(placement);
    const std::int64_t row_pitch = patch.row_pitch(placement);
    if (row_pitch == 1 && p.head_dim_v == p.o_pitch()) {
      return DataCopyPad(o, from[patch.row * p.o_pitch()],
                         DataCopyExtParams(patch.runs(), patch.run_rows() * row_bytes, 0,
                                           patch.runs() > 1 ? (run_pitch - patch.run_rows()) * row_bytes : 0, 0));
    }
    for (std::int64_t run = 0; run < patch.runs(); ++run) {
      DataCopyPad(o[run * run_pitch * p.head_dim_v], from[(patch.row + run * patch.run_rows()) * p.o_pitch()],
                  DataCopyExtParams(patch.run_rows(), row_bytes, 0, (row_pitch - 1) * row_bytes, 0));
    }
  });
}

void write_blank_rows(VectorCore& core, std::int64_t index, std::int64_t cores) {
  const Program& p = core.p;
  const std::int64_t most = std::min(p.half_rows(), p.chunk_rows(p.o_pitch()));
  std::int64_t chunks = 0;
  const auto write = [&](const Rows& rows) {
    const std::int64_t count = ceil_div(rows.size(), most);
    for (std::int64_t i = (index + cores - chunks % cores) % cores; i < count; i += cores) {
      const Rows some = rows.part(i * most, most);
      const UbRows o{core.accumulator, some.size(), p.o_pitch()};
      Duplicate(o.data, 0.0F, o.count());
      Duplicate(core.maxima, 0.0F, some.size() * block_lanes);
      Duplicate(core.sums, 0.0F, some.size() * block_lanes);
      core.write_results(some, o);
    }
    chunks += count;
  };
  for (std::int64_t batch = 0; batch < p.batch; ++batch) {
    const Sequence sequence = read_sequence(p, core.gm, batch);
    const bool has_blind_tokens = p.keys_seen(sequence, {0, 1}).size() == 0;
    for (std::int64_t kv_head = 0; kv_head < p.kv_heads; ++kv_head) {
      const RowAxis padding(p, kv_head, {sequence.q_len, p.packs_q() ? sequence.q_len : p.sq});
      write({sequence, padding, {0, padding.size()}});
      for (std::int64_t i = 0; has_blind_tokens && i < row_block_count(p, sequence, p.size); ++i) {
        const RowBlock row_block(p, sequence, p.size, kv_head, i);
        if (row_block.key_blocks.size() == 0) write({sequence, row_block.axis, row_block.rows});
      }
    }
  }
}

}  // namespace npusim::fa
