#include "analysis/trace_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <nlohmann/json.hpp>
#include <ostream>
#include <utility>

namespace npusim {
namespace {

constexpr std::size_t buffer_bytes = 256 * kibibyte;
constexpr std::size_t most_number_bytes = 24;
constexpr std::size_t most_fixed_bytes = 256;

// Times are never negative.
std::int64_t nanoseconds(double microseconds) {
  return static_cast<std::int64_t>(microseconds * 1e3 + 0.5);  // NOLINT(bugprone-incorrect-roundings)
}

void append_quoted(std::string& out, std::string_view text) {
  // Nearly all of a trace's millions of strings need no escapes.
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
    ((out += '"') += text) += '"';
  } else {
    out += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

void append_key(std::string& members, std::string_view key) {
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

}  // namespace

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

TraceWriter::Look::Look(std::string_view name, const TraceArgs& args, std::string_view colour)
    : opening_(fmt::format(R"({{"ph":"X","name":{}{},"args":{{{})", json_quoted(name),
                           colour.empty() ? "" : R"(,"cname":)" + json_quoted(colour), args.members())) {}

// Writes into the room that begin_event has made. A trace has millions of events, and fmt would take most of its time.
class TraceWriter::Cursor {
 public:
  explicit Cursor(TraceWriter& writer) : writer_(writer), at_(writer.buffer_.data() + writer.used_) {}
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  ~Cursor() { writer_.used_ = at_ - writer_.buffer_.data(); }

  [[gnu::always_inline]] Cursor& text(std::string_view text) {
    at_ = static_cast<char*>(std::memcpy(at_, text.data(), text.size())) + text.size();
    return *this;
  }
  Cursor& number(std::int64_t value) {
    at_ = std::to_chars(at_, at_ + most_number_bytes, value).ptr;
    return *this;
  }
  Cursor& microseconds(std::int64_t ns) {
    char* const point = number(ns / 1000).at_;
    number(1000 + ns % 1000);
    *point = '.';
    return *this;
  }

 private:
  TraceWriter& writer_;
  char* at_;
};

TraceWriter::TraceWriter(std::ostream& out, Kind kind) : out_(out), buffer_(buffer_bytes, ' ') {
  out_ << R"({"displayTimeUnit":"ns",)" << (kind == Kind::Operator ? R"("profilingType":"op","schemaVersion":2,)" : "")
       << R"("traceEvents":[)";
}

void TraceWriter::flush() { out_.write(buffer_.data(), static_cast<std::streamsize>(std::exchange(used_, 0))); }

TraceWriter::Cursor TraceWriter::begin_event(std::size_t bytes) {
  bytes += most_fixed_bytes;
  if (used_ + bytes > buffer_.size()) {
    flush();
    buffer_.resize(std::max(buffer_.size(), bytes));
  }
  if (std::exchange(has_events_, true)) buffer_[used_++] = ',';
  buffer_[used_++] = '\n';
  return Cursor(*this);
}

void TraceWriter::event(std::string_view text) { begin_event(text.size()).text(text); }

void TraceWriter::order_process(std::string_view process, int place) {
  event(fmt::format(R"({{"ph":"M","name":"process_sort_index","pid":{},"args":{{"sort_index":{}}}}})",
                    json_quoted(process), place));
}

void TraceWriter::order_lane(const Lane& lane, int place) {
  event(fmt::format(R"({{"ph":"M","name":"thread_sort_index",{},"args":{{"sort_index":{}}}}})", lane.ids_, place));
}

void TraceWriter::slice(const Lane& lane, const Look& look, double start_us, double end_us,
                        std::span<const Figure> figures) {
  std::size_t bytes = look.opening_.size() + lane.ids_.size();
  for (const Figure& figure : figures) bytes += figure.key.size() + 2 * most_number_bytes;
  Cursor cursor = begin_event(bytes);
  cursor.text(look.opening_);
  bool is_first = look.opening_.back() == '{';
  for (const auto& [key, value] : figures) {
    if (!std::exchange(is_first, false)) cursor.text(",");
    cursor.text("\"").text(key).text("\":").number(value);
  }
  const std::int64_t start = nanoseconds(start_us);
  cursor.text("},").text(lane.ids_).text(R"(,"ts":)").microseconds(start);
  cursor.text(R"(,"dur":)").microseconds(nanoseconds(end_us) - start).text("}");
}

void TraceWriter::slice(const Lane& lane, std::string_view name, double start_us, double end_us, const TraceArgs& args,
                        std::string_view colour) {
  slice(lane, Look(name, args, colour), start_us, end_us);
}

void TraceWriter::arrow(std::string_view category, const Lane& from, double from_us, const Lane& to, double to_us) {
  const auto end = [&](std::string_view phase, const Lane& lane, double time_us) {
    Cursor cursor = begin_event(category.size() + lane.ids_.size());
    cursor.text(R"({"ph":")").text(phase).text(R"(","name":"flow","cat":")").text(category).text(R"(","id":)");
    cursor.number(arrows_).text(",").text(lane.ids_).text(R"(,"ts":)").microseconds(nanoseconds(time_us)).text("}");
  };
  ++arrows_;
  end("s", from, from_us);
  end("t", to, to_us);
}

void TraceWriter::counter(std::string_view process, std::string_view name, double time_us, double value) {
  const std::string opening = fmt::format(R"({{"ph":"C","name":{},"pid":{},"args":{{"value":{:.6g}}},"ts":)",
                                          json_quoted(name), json_quoted(process), value);
  begin_event(opening.size()).text(opening).microseconds(nanoseconds(time_us)).text("}");
}

void TraceWriter::finish(const TraceArgs& other_data) {
  flush();
  out_ << "\n],\"otherData\":{" << other_data.members() << "}}\n";
}

}  // namespace npusim
