#pragma once

#include <cstdint>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>

#include "base/units.h"

namespace npusim {

// The `args` of an event.
class TraceArgs {
 public:
  TraceArgs& text(std::string_view key, std::string_view value);
  TraceArgs& number(std::string_view key, double value);
  const std::string& members() const { return members_; }

 private:
  std::string members_;
};

// Streams Chrome trace JSON, which Perfetto opens. Events may come in any order. Times are microseconds, and are
// rounded to Perfetto's nanoseconds in such a way that slices which touch do not overlap.
class TraceWriter {
 public:
  class Lane {
   public:
    Lane(std::string_view process, std::string_view thread);

   private:
    friend TraceWriter;
    std::string ids_;
  };

  // What many slices share, made into text once. `colour` is one of Chrome's reserved names.
  class Look {
   public:
    Look(std::string_view name, const TraceArgs& args, std::string_view colour = "");
    Bytes bytes() const { return std::ssize(opening_); }

   private:
    friend TraceWriter;
    std::string opening_;
  };

  // An argument that differs between the slices of a look. The key needs no escapes.
  struct Figure {
    std::string_view key;
    std::int64_t value = 0;
  };

  // MindStudio Insight shows an Operator trace as the vendor simulator's own.
  enum class Kind : std::uint8_t { Plain, Operator };

  explicit TraceWriter(std::ostream& out, Kind kind = Kind::Plain);

  // Both are optional, and put a row at this place among its siblings.
  void order_process(std::string_view process, int place);
  void order_lane(const Lane& lane, int place);

  // Slices of one lane may nest but not cross.
  void slice(const Lane& lane, const Look& look, double start_us, double end_us, std::span<const Figure> figures = {});
  void slice(const Lane& lane, std::string_view name, double start_us, double end_us, const TraceArgs& args = {},
             std::string_view colour = "");
  // Joins the slices that cover the two times. The category needs no escapes.
  void arrow(std::string_view category, const Lane& from, double from_us, const Lane& to, double to_us);
  void counter(std::string_view process, std::string_view name, double time_us, double value);
  // `other_data` describes the trace as a whole.
  void finish(const TraceArgs& other_data = {});

 private:
  class Cursor;

  // Starts an event that takes at most so many bytes besides its numbers and fixed text.
  Cursor begin_event(std::size_t bytes);
  void event(std::string_view text);
  void flush();

  std::ostream& out_;
  std::string buffer_;
  std::size_t used_ = 0;
  bool has_events_ = false;
  std::int64_t arrows_ = 0;
};

}  // namespace npusim
