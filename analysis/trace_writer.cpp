#include "analysis/trace_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ostream>

namespace npusim {
namespace {

std::int64_t nanoseconds(double microseconds) { return std::llround(microseconds * 1e3); }
std::string time_text(std::int64_t ns) { return fmt::format("{}.{:03}", ns / 1000, ns % 1000); }

}  // namespace

static void append_quoted(std::string& out, std::string_view text) {
  // Nearly all of a trace's millions of strings need no escapes.
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
    ((out += '"') += text) += '"';
  } else {
    out += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

static void append_key(std::string& members, std::string_view key) {
  constexpr std::size_t usual_bytes = 256;
  if (members.empty()) {
    members.reserve(usual_bytes);
  } else {
    members += ',';
  }
  append_quoted(members, key);
  members += ':';
}

std::string json_quoted(std::string_view text) {
  std::string quoted;
  append_quoted(quoted, text);
  return quoted;
}

TraceArgs& TraceArgs::text(std::string_view key, std::string_view value) {
  append_key(members_, key);
  append_quoted(members_, value);
  return *this;
}

TraceArgs& TraceArgs::number(std::string_view key, double value) {
  append_key(members_, key);
  members_ += fmt::to_string(value);
  return *this;
}

TraceWriter::Lane::Lane(std::string_view process, std::string_view thread)
    : ids_(fmt::format(R"("pid":{},"tid":{})", json_quoted(process), json_quoted(thread))) {}

TraceWriter::TraceWriter(std::ostream& out, Kind kind) : out_(out) {
  out_ << R"({"displayTimeUnit":"ns",)" << (kind == Kind::Operator ? R"("profilingType":"op","schemaVersion":2,)" : "")
       << R"("traceEvents":[)";
}

void TraceWriter::event(std::string_view text) {
  out_ << (bytes_ == 0 ? "\n" : ",\n") << text;
  bytes_ += static_cast<Bytes>(text.size()) + 2;
}

void TraceWriter::order_process(std::string_view process, int place) {
  event(fmt::format(R"({{"ph":"M","name":"process_sort_index","pid":{},"args":{{"sort_index":{}}}}})",
                    json_quoted(process), place));
}

void TraceWriter::order_lane(const Lane& lane, int place) {
  event(fmt::format(R"({{"ph":"M","name":"thread_sort_index",{},"args":{{"sort_index":{}}}}})", lane.ids_, place));
}

void TraceWriter::slice(const Lane& lane, std::string_view name, double start_us, double end_us, const TraceArgs& args,
                        std::string_view colour) {
  const std::int64_t start = nanoseconds(start_us);
  event(fmt::format(R"({{"ph":"X","name":{},{},"ts":{},"dur":{}{},"args":{{{}}}}})", json_quoted(name), lane.ids_,
                    time_text(start), time_text(nanoseconds(end_us) - start),
                    colour.empty() ? "" : R"(,"cname":)" + json_quoted(colour), args.members()));
}

void TraceWriter::arrow(std::string_view category, const Lane& from, double from_us, const Lane& to, double to_us) {
  const auto end = [&](char phase, const Lane& lane, double time_us) {
    event(fmt::format(R"({{"ph":"{}","name":"flow","cat":{},"id":{},{},"ts":{}}})", phase, json_quoted(category),
                      arrows_, lane.ids_, time_text(nanoseconds(time_us))));
  };
  ++arrows_;
  end('s', from, from_us);
  end('t', to, to_us);
}

void TraceWriter::counter(std::string_view process, std::string_view name, double time_us, double value) {
  event(fmt::format(R"({{"ph":"C","name":{},"pid":{},"ts":{},"args":{{"value":{:.6g}}}}})", json_quoted(name),
                    json_quoted(process), time_text(nanoseconds(time_us)), value));
}

void TraceWriter::finish(const TraceArgs& other_data) {
  out_ << "\n],\"otherData\":{" << other_data.members() << "}}\n";
}

}  // namespace npusim
