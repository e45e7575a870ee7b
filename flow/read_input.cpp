#include <fmt/format.h>

#include "base/text.h"
#include "flow/fields.h"

namespace npusim::flow {
namespace {

constexpr std::int64_t max_span = std::int64_t{1} << 32;

Nanoseconds read_arrival_time(const YamlNode& node, Nanoseconds previous) {
  const Nanoseconds time = read_milliseconds(node, 0, max_time_ms);
  if (time < previous) {
    node.fail(fmt::format("arrival time {} is before the one ahead of it, {}; list them in order", node.text(),
                          milliseconds(static_cast<double>(previous))));
  }
  return time;
}

Flags read_flags(const YamlNode* node) {
  Flags flags;
  for (const YamlNode* flag : read_list(node, 2)) (flag->choice({"eos", "seg"}) == 0 ? flags.eos : flags.seg) = true;
  return flags;
}

Arrival read_message(const YamlNode& node, const Input& input, DType dtype) {
  node.allow_keys(
      {"at_ms", "dtype", "shape", "empty", "transaction", "data_label", "start", "end", "flags", "return_code"});
  const std::int64_t index = std::ssize(input.listed);
  const Arrival* previous = index > 0 ? &input.listed.back() : nullptr;
  Arrival arrival{.at = previous != nullptr ? previous->at : 0};
  if (const YamlNode* at = node.find("at_ms")) arrival.at = read_arrival_time(*at, arrival.at);
  if (!flag_of(node, "empty")) {
    const bool has_shape = node.find("shape") != nullptr || input.types.empty();
    arrival.tensor = {node.find("dtype") != nullptr ? read_dtype(node.at("dtype")) : dtype,
                      has_shape ? read_shape(node.at("shape")) : input.types[index % std::ssize(input.types)].shape};
  }
  if (const YamlNode* id = node.find("transaction")) arrival.transaction = id->integer(1, max_id);
  arrival.data_label = integer_or(node, "data_label", 0, max_id, 0);
  arrival.start = integer_or(node, "start", 0, max_id, previous != nullptr ? previous->end : 0);
  arrival.end = integer_or(node, "end", 0, max_id, arrival.start + input.span);
  arrival.flags = read_flags(node.find("flags"));
  arrival.return_code = integer_or(node, "return_code", -max_id, max_id, 0);
  return arrival;
}

void refuse_keys(const YamlNode& node, const YamlNode& timing, const std::vector<std::string>& keys) {
  for (const std::string& key : keys) at_most_one_of(node, {lower_case(timing.key()), key});
}

}  // namespace

Input read_input(const YamlNode& node) {
  node.allow_keys({"name", "dtype", "shape", "shapes", "arrivals_ms", "rate_per_s", "rate", "count", "distribution",
                   "first_ms", "messages", "span", "seg_every", "eos", "device", "when_full"});
  Input input{.name = read_name(node.at("name")), .place = node.place()};
  if (const YamlNode* device = node.find("device")) input.device = read_device(*device);
  if (const YamlNode* policy = node.find("when_full")) input.drops_when_full = policy->choice({"wait", "drop"}) == 1;
  input.span = integer_or(node, "span", 0, max_span, 1);
  input.seg_every = integer_or(node, "seg_every", 1, max_messages, 0);
  input.ends_with_eos = flag_of(node, "eos");

  const DType dtype = node.find("dtype") != nullptr ? read_dtype(node.at("dtype")) : DType::Fp16;
  at_most_one_of(node, {"shape", "shapes"});
  if (const YamlNode* shape = node.find("shape")) input.types.push_back({dtype, read_shape(*shape)});
  if (const YamlNode* shapes = node.find("shapes")) {
    for (const YamlNode& shape : shapes->items()) input.types.push_back({dtype, read_shape(shape)});
  }

  const YamlNode* timing = at_most_one_of(node, {"arrivals_ms", "rate_per_s", "rate", "messages"});
  if (timing == nullptr) node.fail("an input needs 'arrivals_ms', or 'rate_per_s' and 'count', or 'messages'");
  if (timing == node.find("messages")) {
    refuse_keys(node, *timing, {"count", "distribution", "first_ms", "seg_every", "eos"});
    for (const YamlNode& message : timing->items()) input.listed.push_back(read_message(message, input, dtype));
    input.count = std::ssize(input.listed);
    return input;
  }
  if (input.types.empty()) node.fail("key 'shape' is missing");
  if (timing == node.find("arrivals_ms")) {
    refuse_keys(node, *timing, {"count", "distribution", "first_ms"});
    for (const YamlNode* time : read_list(timing, max_messages)) {
      input.times.push_back(read_arrival_time(*time, input.times.empty() ? 0 : input.times.back()));
    }
    input.count = std::ssize(input.times);
    return input;
  }
  input.rate_per_s = timing->real(min_rate_per_s, max_rate_per_s);
  input.count = node.at("count").integer(0, max_messages);
  if (const YamlNode* kind = node.find("distribution")) input.is_poisson = kind->choice({"regular", "poisson"}) == 1;
  if (const YamlNode* first = node.find("first_ms")) input.first_at = read_milliseconds(*first, 0, max_time_ms);
  return input;
}

}  // namespace npusim::flow
