#pragma once

// The operator's inputs and outputs, and their reference values.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/fa/parameters.h"

namespace npusim::fa {

// Packed tensors come with the start of each sequence, and the others with its length.
inline const char* q_lens_name(const Attention& a) { return a.packs_q() ? "cu_seqlens_q" : "seqused_q"; }
inline const char* kv_lens_name(const Attention& a) { return a.packs_kv() ? "cu_seqlens_kv" : "seqused_kv"; }

// Decodes an int32 input. Throws InputError if it ends within a word.
std::vector<std::int64_t> words_of(std::string_view tensor, std::span<const std::uint8_t> bytes);

// An int32 input that steers the kernel, and holds `words` unless the user supplies it.
TensorSpec control_tensor(std::string name, Shape shape, std::function<std::vector<std::int64_t>()> words);

// All but the metadata and the workspaces. Throws InputError if a supplied block table points outside the pages.
std::vector<TensorSpec> operands_of(const Batch& batch, const TensorBytes& supplied);

std::vector<Diagnostic> warnings_about(const Attention& a, const TensorBytes& supplied);

// O and the log-sum-exp in double precision, each element with a bound on the kernel's rounding.
std::vector<Expectation> reference(const Batch& batch, const TensorBytes& inputs);

}  // namespace npusim::fa
