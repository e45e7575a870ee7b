// Quantisation and the ways back, each one vector function that needs no scratch.

#include "ascendc/lib/ascend950/quant.h"

#include <numeric>

#include "ascendc/api/lanes.h"
#include "ascendc/lib/quant_rules.h"
#include "sim/isa/type_set.h"

namespace npusim::api::library {
namespace {

using namespace lanes;
using enum AscendC::QuantizePolicy;
using AscendC::QuantizeConfig;
using AscendC::QuantizeParams;

constexpr isa::TypeSet real_types = {DType::Fp16, DType::Bf16, DType::Fp32};
constexpr isa::TypeSet quantised_types = {DType::Int8,     DType::Int4,    DType::Fp8E4m3, DType::Fp8E5m2,
                                          DType::HiFloat8, DType::Fp4E2m1, DType::Fp4E1m2};
constexpr int64_t shortest_group = 32;

// How the scales lie, and the offsets too: in a matrix of their own, each for a tile of the data.
struct FactorLayout {
  Extent tile;
  Extent all;

  FactorLayout(const QuantizeConfig& config, const QuantizeParams& shape) : tile{shape.m, shape.n}, all{} {
    if (config.policy == PER_CHANNEL) tile.columns = 1;
    if (config.policy == PER_TOKEN) tile.rows = 1;
    if (config.policy == PER_GROUP) tile = config.kDim == 0 ? Extent{shape.groupSize, 1} : Extent{1, shape.groupSize};
    all = {ceil_div(int64_t{shape.m}, tile.rows), ceil_div(int64_t{shape.n}, tile.columns)};
  }
};

// A scale of 64 bits has a float in its lower half.
Term factor_at(const Input& factor, const FactorLayout& layout, DType type, int64_t row, int64_t column) {
  if (!factor.tensor.is_given) return factor.number;
  const Place place = Place(factor.tensor)[row / layout.tile.rows * layout.all.columns + column / layout.tile.columns];
  const bool is_long = bits_of(place.type) == 64;
  if (layout.tile.columns > 1) return load_one_as(type, is_long ? place.as(DType::Fp32) : place);
  if (!is_long) return load_as(type, place);
  const Register front = load(place.as(DType::Fp32));
  return shuffle(Code::Deinterleave, front, load(place[lanes_in(place.type)].as(DType::Fp32))).first;
}

// Halves are quantised as they are, if their factors are halves too and one instruction converts them.
DType computed_type(const Quantisation& call) {
  const auto is_half = [](const Input& factor) { return !factor.tensor.is_given || factor.tensor.type == DType::Fp16; };
  const bool converts = isa::TypeSet{DType::Int8, DType::Int4, DType::HiFloat8}.contains(call.dst.type);
  return call.src.type == DType::Fp16 && converts && is_half(call.scale) && is_half(call.offset) ? DType::Fp16
                                                                                                 : DType::Fp32;
}

struct Work {
  Rescale kind;
  DType type;  // that it computes in
  int64_t dst_pitch;
  int64_t src_pitch;
};

void rescale_rows(Call& checked, const Quantisation& call, const QuantizeConfig& config, const QuantizeParams& shape,
                  const Work& work) {
  checked.aligned("the source", call.src).aligned("the destination", call.dst);
  if (!checked || shape.m == 0 || shape.n == 0) return;
  const FactorLayout layout(config, shape);
  const int64_t lanes = std::min(lanes_in(work.type), lanes_in(call.src.type));
  const bool is_grouped = config.policy == PER_GROUP && config.kDim == 1;
  const int64_t step = is_grouped ? std::gcd(lanes, int64_t{shape.groupSize}) : lanes;
  const bool is_flat = config.policy == PER_TENSOR && work.dst_pitch == shape.n && work.src_pitch == shape.n;
  const lanes::Function function;
  for_passes(is_flat ? 1 : shape.m, [&](int64_t row) {
    for_pieces(is_flat ? int64_t{shape.m} * shape.n : shape.n, step, [&](int64_t column, int64_t count) {
      const auto factor = [&](const Input& input) {
        return factor_at(input, layout, work.type, row, is_flat ? 0 : column);
      };
      Register value = load_as(work.type, Place(call.src)[row * work.src_pitch + column]);
      if (work.kind == Rescale::Quantize) value = value * factor(call.scale);
      if (config.hasOffset) value = value + factor(call.offset);
      if (work.kind != Rescale::Quantize) value = value * factor(call.scale);
      store(Place(call.dst)[row * work.dst_pitch + column], value, count, static_cast<Rounding>(config.roundMode));
    });
  });
}

bool is_factor(const Input& factor) {
  const DType type = factor.tensor.type;
  return !factor.tensor.is_given || real_types.contains(type) || type == DType::Uint64 || type == DType::Fp8E8m0;
}

void check_types(Call& checked, Rescale kind, const Quantisation& call) {
  const DType src = call.src.type;
  const DType real = kind == Rescale::Quantize ? src : call.dst.type;
  const DType other = kind == Rescale::Quantize ? call.dst.type : src;
  checked.require(real_types.contains(real), "the side that is not quantised must be half, bfloat16_t or float")
      .require(is_factor(call.scale) && is_factor(call.offset),
               "its factors must be half, bfloat16_t, float, uint64_t or fp8_e8m0_t");
  if (kind == Rescale::Dequantize) {
    checked.require(src == DType::Int32 || src == DType::Fp32, "the source must be int32_t or float");
  } else {
    checked.require(quantised_types.contains(other),
                    "the quantised side must be int8_t, int4b_t, or a float of 8 or 4 bits");
  }
}

void check_and_rescale(Call& checked, Rescale kind, DType type, const Quantisation& call, const QuantizeConfig& config,
                       const QuantizeParams& shape) {
  const int64_t elements = int64_t{shape.m} * shape.n;
  if (!checked || elements == 0) return;
  const int64_t factors = FactorLayout(config, shape).all.elements();
  checked.reads("the source", call.src, elements)
      .reads("the scale", call.scale.tensor, factors)
      .reads("the offset", call.offset.tensor, factors)
      .writes("the destination", call.dst, elements,
              call.dst.width() <= call.src.width() ? InPlace::Allowed : InPlace::Breaks, &call.src);
  rescale_rows(checked, call, config, shape, {kind, type, shape.n, shape.n});
}

}  // namespace

void rescale(const char* name, Rescale kind, const Quantisation& given, const QuantizeConfig& config,
             const QuantizeParams& shape) {
  const Quantisation call{given.dst, given.src, {}, given.scale, config.hasOffset ? given.offset : Input{}};
  Call checked(name);
  check_types(checked, kind, call);
  checked.within("m", shape.m, 0)
      .within("n", shape.n, 0)
      .multiple("n", shape.n, 8 * block_bytes / std::min(bits_of(call.src.type), bits_of(call.dst.type)));
  if (config.policy == PER_GROUP)
    checked.within("kDim", config.kDim, 0, 1)
        .within("groupSize", shape.groupSize, 1)
        .multiple("groupSize", shape.groupSize, shortest_group);
  check_and_rescale(checked, kind, computed_type(call), call, config, shape);
}

// Unlike Quantize, it rounds floats to halves first.
void quantise_in_registers(const Quantisation& call, int64_t count, int64_t channels, int64_t offsets) {
  Call checked("AscendQuant");
  check_channels(checked, call, count, channels, offsets);
  const auto columns = static_cast<uint32_t>(channels > 0 ? channels : count);
  check_and_rescale(checked, Rescale::Quantize, DType::Fp16, call, {channels > 0 ? PER_CHANNEL : PER_TENSOR, true},
                    {columns == 0 ? 0 : static_cast<uint32_t>(count / columns), columns});
}

void dequantise_in_registers(const Quantisation& call, AscendC::DequantParams params, AscendC::DeQuantMode mode) {
  Call checked("AscendDequant");
  const int64_t dst_pitch = check_dequant(checked, call, params, mode);
  rescale_rows(checked, call, {call.scale.tensor.is_given ? PER_CHANNEL : PER_TENSOR, false},
               {params.m, params.calCount}, {Rescale::Dequantize, DType::Fp32, dst_pitch, params.n});
}

void antiquantise_in_registers(const Quantisation& call, int64_t count, int64_t k, bool is_transposed,
                               Extent scale_shape) {
  Call checked("AscendAntiQuant");
  const int64_t groups = check_antiquant(checked, call, count, k, is_transposed, scale_shape);
  const QuantizeConfig config{.policy = groups > 0 ? PER_GROUP : PER_TENSOR,
                              .hasOffset = call.offset.tensor.is_given || call.offset.number != 0,
                              .kDim = is_transposed ? 1 : 0};
  QuantizeParams shape{1, Field(count)};
  if (groups > 0) shape = {Field(k), Field(count / k), Field(k / groups)};
  if (groups > 0 && is_transposed) std::swap(shape.m, shape.n);
  rescale_rows(checked, call, config, shape, {Rescale::AntiQuantize, DType::Fp32, shape.n, shape.n});
}

}  // namespace npusim::api::library
