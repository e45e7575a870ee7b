#include <fmt/format.h>

#include "sim/isa/transfer_rules.h"

namespace npusim::isa {
namespace {

using enum DType;

void require_unit_flag(UnitFlag flag) {
  if (flag != UnitFlag::Off) require_range("a unitFlag other than 0", static_cast<int>(flag), 2, 3);
}

TypeSet input_types(const Mmad& op, const Architecture& architecture) {
  if (op.is_sparse) return {Int8};
  if (op.is_mx) return {Fp8E4m3, Fp8E5m2, Fp4E2m1, Fp4E1m2};
  if (is_a2(architecture)) return {Fp16, Bf16, Fp32, Int8, Int4};
  return {Fp16, Bf16, Fp32, Int8, Fp8E4m3, Fp8E5m2, HiFloat8};
}

TypeSet result_types(const Fixpipe& op, const Architecture& architecture) {
  if (is_a2(architecture))
    return op.src_type == Fp32 ? TypeSet{Fp32, Fp16, Bf16, Int8, Uint8} : TypeSet{Int32, Fp16, Int8, Uint8};
  if (op.src_type == Fp32) return {Fp32, Fp16, Bf16, Int8, Uint8, Fp8E4m3, HiFloat8};
  return {Int32, Fp16, Bf16, Int8, Uint8};
}

void require_split(const Fixpipe& op) {
  require_range("dualDstCtl", static_cast<int>(op.split), 1, 2);
  if (op.dst.space != Space::Ub) fail(FaultKind::Range, "dualDstCtl is only for a destination in UB");
  if (op.transposes || op.relu || op.scaling != FixpipeScale::None || op.src_type != op.dst_type)
    fail(FaultKind::Range,
         "dualDstCtl goes with no quantPre, reluEn or COLUMN_MAJOR; write to each subBlockId in turn");
  const bool by_rows = op.split == FixpipeSplit::Rows;
  const std::int64_t size = by_rows ? op.m : op.n;
  const std::int64_t multiple = by_rows ? 2 : 2 * fractal_rows;
  if (size % multiple != 0) {
    fail(FaultKind::Alignment, fmt::format("{}Size is {}, but to be halved it must be a multiple of {}",
                                           by_rows ? 'm' : 'n', size, multiple));
  }
}

void require_a2_limits(const Fixpipe& op, const Architecture& architecture) {
  constexpr std::int64_t max_rows = 8192;
  constexpr std::int64_t max_matrix_tiles = 512;
  require_950(architecture, op.transposes, "COLUMN_MAJOR results");
  require_950(architecture, op.src_type == Fp32 && is_floating(op.dst_type) && op.scaling != FixpipeScale::None,
              "quantPre that scales floats into floats");
  if (op.dst.space == Space::L1) require_type(op.dst_type, {Fp16, Bf16, Int8, Uint8});
  if (!op.row_major) return;
  require_range("mSize", op.m, 0, max_rows);
  if (op.matrices <= 1) return;
  require_range("srcNdStride", op.src_matrix_pitch / fractal_rows, 0, max_matrix_tiles);
  require_range("dstNdStride", op.dst_matrix_pitch, 0, max_u16);
}

}  // namespace

void check_rules(const Mmad& op, const Architecture& architecture) {
  require_950(architecture, op.is_mx, "MX products");
  if (op.is_sparse && !is_a2(architecture)) fail_chip("has no sparse products");
  require_type(op.type, input_types(op, architecture));
  require_type(op.b_type.value_or(op.type), input_types(op, architecture));
  require_range("m", op.m, 0, max_u12);
  require_range("n", op.n, 0, max_u12);
  require_range("k", op.k, 0, max_u12);
  if (op.is_mx && op.k % (2 * mx_group) != 0)
    fail(FaultKind::Alignment, fmt::format("k is {}, not a multiple of {}", op.k, 2 * mx_group));
  require_unit_flag(op.unit_flag);
  const Bytes alignment = op.is_mx && bits_of(op.type) == 8 ? 2 * fractal_bytes : fractal_bytes;
  require_aligned("result", Space::L0c, op.c, 2 * fractal_bytes);
  require_aligned("left matrix", Space::L0a, op.a, alignment);
  require_aligned("right matrix", Space::L0b, op.b, alignment);
  if (op.start == MmadStart::Bias) require_aligned("bias", Space::Bt, op.bias, alignment_of(Space::Bt));
}

void check_rules(const Fixpipe& op, const Architecture& architecture) {
  require_path(op.dst, {.offset = op.src, .space = Space::L0c}, {Path::L0cToGm, Path::L0cToL1, Path::L0cToUb}, 1);
  require_type(op.src_type, {Fp32, Int32});
  require_type(op.dst_type, result_types(op, architecture));
  if (is_a2(architecture)) require_a2_limits(op, architecture);
  if (op.split != FixpipeSplit::None) require_split(op);
  if (op.channel_split && op.unit_flag != UnitFlag::Off) fail(FaultKind::Range, "channel split takes no unitFlag");
  require_range("nSize", op.n, 0, max_u12);
  require_range("mSize", op.m, 0, max_u16);
  require_range("srcStride", op.src_strip_pitch, 0, max_u16);
  require_range("srcNzC0Stride", op.src_row_pitch, 1, op.unit_flag == UnitFlag::Off ? max_u16 : 1);
  if (op.m > 0 && op.n > 0) require_range("dstStride", op.dst_pitch, 1, 0xFFFFFFFF);
  require_range("ndNum", op.matrices, 0, max_u16);
  if (op.row_major && op.matrices > 1) require_range("srcNdStride", op.src_matrix_pitch, 0, max_u16);
  require_unit_flag(op.unit_flag);
  require_atomic(op.dst, op.atomic, op.row_major ? bytes_of(op.dst_type, op.transposes ? op.m : op.n) : block_bytes);
}

}  // namespace npusim::isa
