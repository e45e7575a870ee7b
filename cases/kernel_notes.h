#pragma once

// What an operator's kernel tells the vendor's build through macros: its template's parameters, and its tiling structs.
// The macros leave notes in the preprocessed text, from which the tiling key picks what to compile.

#include "cases/case_file.h"

namespace npusim::cases {

// What GET_TILING_DATA reads, until it is known.
inline constexpr std::string_view tiling_placeholder = "NpusimTiling";

// For the prelude.
extern const std::string_view note_macros;

struct KernelChoice {
  std::string template_arguments;  // with their brackets; empty if it is no template
  std::optional<BlockShape> core;
  std::string tiling_struct;  // empty if the kernel names none for this key
};

// Throws InputError if the kernel has nothing for the key.
KernelChoice choose_by_key(const CaseFile& file, std::string_view preprocessed);

}  // namespace npusim::cases
