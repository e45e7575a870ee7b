#pragma once

// What the Matmul templates tell the engine, with their types erased. The same structs travel in messages.

#include <kernel_tiling/cube_tiling.h>

#include "ascendc/lib/matmul/types.h"

namespace npusim::api::mm {

struct MatrixSpec {
  DType type = DType::Fp16;  // as it is moved: narrow floats go as integers of their width
  Space space = Space::Gm;
  CubeFormat format = CubeFormat::ND;
  LayoutMode layout = LayoutMode::NONE;
  bool may_transpose = false;
  bool is_shared = false;  // by the two vector cores
  bool is_sparse = false;
  bool preloads = false;
  AscendC::MatmulCopyIn copy_in = nullptr;
  DType numbers = DType::Fp16;
  bool is_mx = false;
  CubeFormat scale_format = CubeFormat::ND;
  Space scale_space = Space::Gm;
};

// What the template arguments say.
struct Spec {
  MatrixSpec a, b, c, bias;
  AscendC::MatmulCopyOut copy_out = nullptr;
  Triangle triangle = Triangle::Whole;
  bool loads_packs = false;  // MDL: one copy brings step x stepK base blocks, where Norm's brings one
  bool uses_unit_flag = false;
  bool outputs_each_depth = false;
  bool splits_channels = false;
  bool staggers_k = false;
  bool bias_has_batches = true;
  bool is_for_950 = false;
  bool has_direct_paths = false;  // between the cube core and its vector cores
  bool applies_relu = false;
  Split split = Split::None;

  // The two vector cores ask for one product together.
  constexpr bool is_joint() const { return a.is_shared && b.is_shared; }
};

enum class Home : uint8_t { Nowhere, Gm, GmPastL2, L1, L0c, Ub, Value };

// A pointer into GM, an offset in an on-chip memory, or the bits of a value.
struct [[gnu::packed]] Place {
  uint64_t address = 0;
  Home home = Home::Nowhere;

  bool operator==(const Place&) const = default;
  bool is_global() const { return home == Home::Gm || home == Home::GmPastL2; }
  Place operator+(Bytes bytes) const { return {address + bytes, home}; }
};

struct Shape {
  int32_t m = 0;
  int32_t n = 0;
  int32_t k = 0;

  bool operator==(const Shape&) const = default;
};

// What usually changes from one product to the next.
struct Operands {
  Shape single;
  Place a, b, bias;
  bool transposes_a = false;
  bool transposes_b = false;
  bool are_new = true;  // so the walk over C starts again
};

// What usually does not.
struct Settings {
  int32_t org_m = 0, org_n = 0, org_ka = 0, org_kb = 0;
  int32_t org_kc = 0;  // C's row pitch, unless 0
  uint64_t user_tiling = 0;
  uint64_t user_data = 0;
  Place scales;
  Place sparse_index;
  bool hf32 = false;
  bool hf32_rounds_away = false;

  bool operator==(const Settings&) const = default;
};

// Those of an MX product.
struct alignas(8) OperandScales {
  Place a, b;
  bool transposes_a = false;
  bool transposes_b = false;
};

struct Job {
  Operands operands;
  Settings settings;
  OperandScales scales;

  void start(const TCubeTiling& tiling) {
    operands.single = {tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK};
    operands.are_new = true;
    settings.org_m = tiling.M > 0 ? tiling.M : tiling.singleCoreM;
    settings.org_n = tiling.N > 0 ? tiling.N : tiling.singleCoreN;
    settings.org_ka = tiling.Ka > 0 ? tiling.Ka : tiling.singleCoreK;
    settings.org_kb = tiling.Kb > 0 ? tiling.Kb : tiling.singleCoreK;
    settings.org_kc = 0;
  }
};

enum class Combine : uint8_t { Overwrite, Add, Max, Min };  // as enAtomic

// Where results go, and how.
struct Output {
  Place place;
  Combine combine = Combine::Overwrite;
  bool is_packed = false;  // a block's rows follow one another from `place`, whatever its position in C
  bool is_alone = false;   // the core's share is a matrix of its own, and no part of the original shape
  uint8_t vector = 0;      // whose UB `place` is in
};

struct alignas(8) Batches {
  int32_t a = 1;
  int32_t b = 1;
  int32_t rounds = 1;
  uint32_t a_pitch = 0;  // elements between matrices, unless 0
  uint32_t b_pitch = 0;

  int32_t results() const { return a > b ? a : b; }
};

constexpr int32_t pieces(int32_t whole, int32_t piece) { return (whole + piece - 1) / piece; }
// `unit` is a power of two.
constexpr int32_t padded(int32_t size, int32_t unit) { return (size + unit - 1) & -unit; }
constexpr int32_t least(int32_t a, int32_t b) { return a < b ? a : b; }
constexpr int32_t most(int32_t a, int32_t b) { return a > b ? a : b; }

inline constexpr int32_t fractal = AscendC::BLOCK_CUBE;
// An MX product goes along K by pairs of scales.
inline constexpr int32_t mx_step = 64;

// The elements in a fractal's row.
constexpr int32_t c0_of(DType type) {
  return 8 * AscendC::ONE_BLK_SIZE >> std::countr_zero(static_cast<uint64_t>(bits_of(type)));
}

// The columns of a strip of C, or those that its rows are padded to.
constexpr int32_t column_unit(const Spec& spec) {
  if (spec.c.format == CubeFormat::ND_ALIGN || spec.splits_channels) return c0_of(spec.c.type);
  return spec.c.format == CubeFormat::NZ ? most(fractal, c0_of(spec.c.type)) : 1;
}

// In C: the elements between rows, or for NZ the rows of a strip.
constexpr int32_t result_pitch(const Spec& spec, const Job& job, const Output& output) {
  const Shape& single = job.operands.single;
  const Settings& settings = job.settings;
  if (output.place.home == Home::L1) return padded(single.m, fractal);
  if (spec.c.format == CubeFormat::NZ) return output.is_alone ? single.m : settings.org_m;
  return padded(settings.org_kc != 0 ? settings.org_kc
                : output.is_alone    ? single.n
                                     : settings.org_n,
                column_unit(spec));
}

constexpr Bytes packed_bytes(const Spec& spec, int32_t m, int32_t n) {
  return bytes_of(spec.c.type, int64_t{m} * padded(n, column_unit(spec)));
}

}  // namespace npusim::api::mm
