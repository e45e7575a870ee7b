#pragma once

// What the register API's templates call. Each adds instructions to the vector function that is being recorded.

#include "ascendc/api/language.h"
#include "sim/isa/register_codes.h"

namespace npusim::api {

using RegisterTag = uint32_t;
int64_t read_appended(Line line);

}  // namespace npusim::api

namespace npusim::api::reg {

using Code = isa::RegisterCode;

inline constexpr RegisterTag absent = ~RegisterTag{0};

// One register, a pair, or the two results of one call.
struct Tags {
  RegisterTag first = absent;
  RegisterTag second = absent;
};

// A kernel's own register or pair, for the calls that reach UB: two accesses through one register stay in order.
struct Place {
  RegisterTag* first = nullptr;
  RegisterTag* second = nullptr;
};

struct Call {
  Code code{};
  DType type{};
  DType source_type = type;
  uint8_t mode = 0;
  uint8_t variant = 0;
  bool gives_pair : 1 = false;
  bool is_complex : 1 = false;  // the types are then those of the parts
  bool on_masks : 1 = false;
  bool merges : 1 = false;  // lanes that are off are taken from c
  bool is_precise : 1 = false;
};

Tags compute(Call call, Tags a, Tags b, Tags c, RegisterTag mask, uint64_t scalar, Line line);
RegisterTag mask_of_vector_unit(uint8_t width, Line line);

struct Layout {
  uint8_t lane_bytes = 1;
  uint8_t element_bytes = lane_bytes;  // in UB
  uint16_t bytes = repeat_bytes;
  isa::Spread spread = isa::Spread::Plain;
  bool is_aligned = true;  // to a block, or to `bytes` if those are fewer
};

void load(Place to, const void* from, Layout layout, RegisterTag head, Line line);
RegisterTag load_head(const void* from, Line line);
// Warns if an unaligned load needs another block than that of `next`, which its head holds.
void check_head(const void* from, const void* next, Line line);
// Each bit serves `width` of the mask's, and all but every `step`th are skipped.
void load_mask(RegisterTag& to, const void* from, uint8_t width, uint8_t step, Line line);
void store(const void* to, Place from, Layout layout, RegisterTag mask, Line line);
// These two take a bit for every `width` of the mask's.
void store_mask(const void* to, RegisterTag& from, uint8_t width, Line line);
void store_mask_unaligned(const void* to, RegisterTag& from, uint8_t width, RegisterTag& tail, Line line);
void store_unaligned(const void* to, Place from, uint8_t width, int64_t count, isa::Appending appending,
                     RegisterTag& tail, Line line);
void store_tail(const void* end, isa::Appending appending, RegisterTag& tail, Line line);

// For LoadBlocks and StoreBlocks.
void move_blocks(Code code, RegisterTag& lanes, const void* first, uint8_t width, uint32_t stride, RegisterTag mask,
                 Line line);
// For Gather, GatherBlocks and Scatter.
void move_indexed(Code code, Place lanes, const void* base, Layout layout, Tags indices, uint8_t index_bytes,
                  RegisterTag mask, Line line);

void barrier(uint8_t earlier, uint8_t later, Line line);
void clear_appended(Line line);

}  // namespace npusim::api::reg
