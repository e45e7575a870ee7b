#include "analysis/vendor_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "sim/isa/vector_lanes.h"
#include "sim/isa/vector_program.h"

namespace npusim {
namespace {

using namespace isa;

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

std::string_view place_name(Space space) { return space == Space::Gm ? "OUT" : name_of(space); }

std::string route(const Address& src, const Address& dst) {
  return fmt::format("{}_TO_{}", place_name(src.space), place_name(dst.space));
}

std::string upper_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::toupper(c); });
  return text;
}

std::string_view flag_side(Pipe pipe) { return pipe == Pipe::Vector ? "VEC" : vendor_name(pipe); }

std::string flag_detail(Pipe from, Pipe to, int id) {
  return fmt::format("PIPE:{},TRIGGERPIPE:{},FLAGID:{},", flag_side(from), flag_side(to), id);
}

std::string gm_detail(const Address& src, const Address& dst, Atomic atomic = {}) {
  constexpr std::array<std::string_view, 4> atomics = {"", "atomic:add,", "atomic:max,", "atomic:min,"};
  return fmt::format("{}{}", src.bypass_l2 || dst.bypass_l2 ? "l2_bypass:1," : "",
                     dst.space == Space::Gm ? atomics[index_of(atomic.op)] : "");
}

std::string detail(const SetFlag& op) { return flag_detail(op.from, op.to, op.id); }
std::string detail(const WaitFlag& op) { return flag_detail(op.from, op.to, op.id); }
std::string detail(const Barrier& op) { return fmt::format("PIPE:{},", flag_side(op.pipe)); }
std::string detail(const CrossCoreWait& op) { return fmt::format("FLAGID:{},", op.id); }
std::string detail(const Mutex& op) { return fmt::format("id {}", op.id); }
std::string detail(const VectorFunction& op) { return fmt::format("{} register instructions", op.program->ops.size()); }
std::string detail(const CacheFlush& op) { return fmt::format("entire_cache:{:d},", op.entire_cache); }
std::string detail(const SetRegisters& op) { return fmt::format("registers:{},", op.count); }
std::string detail(const ScalarWork& /*op*/) { return ""; }
std::string detail(const ReadRegister& /*op*/) { return ""; }

std::string detail(const CrossCoreSet& op) {
  return fmt::format("PIPE:{},MODE:{},FLAGID:{},", flag_side(op.pipe), index_of(op.mode), op.id);
}

std::string detail(const ScalarAccess& op) {
  return fmt::format("memory:{},bytes:{},", name_of(op.address.space), op.bytes);
}

std::string detail(const BlockCopy& op) {
  return fmt::format("bursts:{},burst_bytes:{},src_gap_blocks:{},dst_gap_blocks:{},{}", op.bursts,
                     op.burst_blocks * block_bytes, op.src_gap_blocks, op.dst_gap_blocks,
                     gm_detail(op.src, op.dst, op.atomic));
}

std::string detail(const PaddedCopy& op) {
  return fmt::format("bursts:{},burst_bytes:{},gm_gap_bytes:{},ub_gap_blocks:{},left_padding:{},right_padding:{},{}",
                     op.bursts, op.burst_bytes, op.gm_gap_bytes, op.ub_gap_blocks, op.left_padding, op.right_padding,
                     gm_detail(op.src, op.dst, op.atomic));
}

std::string detail(const NdCopy& op) {
  return fmt::format("sizes:{}x{}x{}x{}x{},dtype:{},{}", op.size[4], op.size[3], op.size[2], op.size[1], op.size[0],
                     name_of(op.type), gm_detail(op.src, op.dst));
}

std::string detail(const LoadMatrix& op) {
  return fmt::format("fractals:{},strips:{},src_pitch:{},dst_pitch:{},transpose:{:d},", op.fractals, op.strips,
                     op.src_pitch, op.dst_pitch, op.transpose);
}

std::string detail(const Nd2NzCopy& op) {
  return fmt::format("bursts:{},burst_bytes:{},matrices:{},src_row_pitch:{},dtype:{},{}",
                     std::int64_t{op.matrices} * op.rows, bytes_of(op.type, op.columns), op.matrices, op.src_row_pitch,
                     name_of(op.type), gm_detail(op.src, op.dst));
}

std::string detail(const Load2d& op) {
  return fmt::format("repeats:{},src_pitch:{},dst_gap:{},transpose:{:d},", op.repeats, op.src_pitch, op.dst_gap,
                     op.transpose);
}

std::string detail(const LoadTransposed& op) {
  return fmt::format("repeats:{},src_pitch:{},dst_gap:{},dtype:{},", op.repeats, op.src_pitch, op.dst_gap,
                     name_of(op.type));
}

std::string detail(const Load3d& op) {
  return fmt::format("m:{},k:{},filter:{}x{},transpose:{:d},dtype:{},", op.m, op.k, op.filter_height, op.filter_width,
                     op.transpose, name_of(op.type));
}

std::string detail(const FillLocal& op) {
  return fmt::format("memory:{},repeats:{},units:{},gap_units:{},", name_of(op.dst.space), op.repeats, op.units,
                     op.gap_units);
}

std::string detail(const Mmad& op) {
  return fmt::format("m:{},n:{},k:{},dtype:{},accumulate:{:d},unit_flag:{},", op.m, op.n, op.k, name_of(op.type),
                     op.start == MmadStart::Accumulate, index_of(op.unit_flag));
}

std::string detail(const Fixpipe& op) {
  return fmt::format("m:{},n:{},dst_pitch:{},layout:{},dtype:{},unit_flag:{},{}", op.m, op.n, op.dst_pitch,
                     op.row_major ? "nd" : "nz", name_of(op.dst_type), index_of(op.unit_flag),
                     gm_detail({}, op.dst, op.atomic));
}

std::string detail(const VectorOp& op) {
  return fmt::format("dtype:{},{}lanes:{},", name_of(op.dst_type),
                     op.mask.is_counter ? "" : fmt::format("repeats:{},", op.repeats), active_lanes(op));
}

std::string detail(const TransposeBlocks& op) {
  return fmt::format("dtype:{},repeats:{},", name_of(op.type), op.repeats);
}

std::string detail(const MergeSort& op) {
  return fmt::format("dtype:{},repeats:{},pairs:{},", name_of(op.type), op.repeats, op.pairs());
}

}  // namespace

std::string vendor_name(CoreId core) {
  return core.kind == CoreKind::Cube ? fmt::format("core{}.cubecore0", core_number(core))
                                     : fmt::format("core{}.veccore{}", core_number(core), core.index % 2);
}

std::string_view vendor_name(Pipe pipe) {
  constexpr std::array<std::string_view, 8> names = {"SCALAR", "MTE1", "MTE2", "MTE3", "VECTOR", "CUBE", "FIXP", "ALL"};
  return names[index_of(pipe)];
}

std::string mnemonic_of(const Operation& operation) {
  using Text = std::string;
  const Overloaded mnemonic{
      [](const SetFlag&) -> Text { return "SET_FLAG"; },
      [](const WaitFlag&) -> Text { return "WAIT_FLAG"; },
      [](const Barrier&) -> Text { return "BAR"; },
      [](const CrossCoreSet&) -> Text { return "SET_CROSS_CORE"; },
      [](const CrossCoreWait&) -> Text { return "WAIT_FLAG_DEV"; },
      [](const Mutex& op) -> Text { return op.locks ? "GET_BUF" : "RLS_BUF"; },
      [](const VectorFunction&) -> Text { return "VF"; },
      [](const ScalarAccess& op) -> Text { return op.is_write ? "ST" : "LD"; },
      [](const ScalarWork&) -> Text { return "SCALAR"; },
      [](const CacheFlush&) -> Text { return "DCCI"; },
      [](const SetRegisters&) -> Text { return "MOV_SPR_XN"; },
      [](const ReadRegister&) -> Text { return "MOV_XD_SPR"; },
      [](const BlockCopy& op) { return "MOV_" + route(op.src, op.dst); },
      [](const PaddedCopy& op) { return "MOV_" + route(op.src, op.dst) + "_ALIGN"; },
      [](const Nd2NzCopy&) -> Text { return "MOV_OUT_TO_L1_MULTI_ND2NZ"; },
      [](const Load2d& op) { return "LOAD_" + route(op.src, op.dst) + "_2D"; },
      [](const NdCopy&) -> Text { return "ND_DMA_OUT_TO_UB"; },
      [](const LoadMatrix& op) { return "LOAD_" + route(op.src, op.dst) + "_2Dv2"; },
      [](const LoadTransposed& op) { return "LOAD_" + route(op.src, op.dst) + "_2D_TRANSPOSE"; },
      [](const Load3d& op) { return "LOAD_" + route(op.src, op.dst) + "_3D"; },
      [](const FillLocal&) -> Text { return "SET_2D"; },
      [](const Mmad&) -> Text { return "MMAD"; },
      [](const Fixpipe& op) { return "FIX_" + route({.space = Space::L0c}, op.dst); },
      [&](const VectorOp&) { return upper_case(fmt::format("V{}", name_of(operation))); },
      [](const TransposeBlocks&) -> Text { return "VNCHWCONV"; },
      [](const MergeSort&) -> Text { return "VMRGSORT4"; },
  };
  return std::visit(mnemonic, operation);
}

std::string detail_of(const Operation& operation) {
  return std::visit([](const auto& op) { return detail(op); }, operation);
}

}  // namespace npusim
