#pragma once

// The messages as CBOR, which holds any bytes and any number.

#include <nlohmann/json.hpp>

#include "host/operators/messages.h"

namespace npusim_operator {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Attribute, name, type, depth, has_value, integers, reals, text, list_lengths)
}

namespace npusim::operators {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, name, is_optional, is_list, types, formats, lists_types, lists_formats,
                                   type_from, format_from, shape_from, is_read_by_host, initial_values,
                                   is_shaped_by_kernel)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Definition, type, inputs, outputs, attributes, other_chips, kernel_file,
                                   kernel_entry, has_tiling, infers_shapes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CallTensor, type, format, has_shape, shape, origin_shape, data)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Call, task, platform, configs, type, inputs, outputs, attributes, is_deterministic)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StructDeclaration, file, code)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tiling, blocks, key, workspace_bytes, data, clears_outputs, written_struct,
                                   registered, structs, limits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, failure, definitions, outputs, tiling)

template <class Message>
std::string encode(const Message& message) {
  std::string bytes;
  nlohmann::json::to_cbor(nlohmann::json(message), bytes);
  return bytes;
}

template <class Message>
Message decode(const std::string& bytes) {
  return nlohmann::json::from_cbor(bytes).get<Message>();
}

}  // namespace npusim::operators
