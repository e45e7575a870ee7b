#pragma once

#include <set>

#include <string>

#include "study/cures/edits.h"
#include "study/cures/recording.h"

namespace npusim::cures {

// The buffers that a recorded launch has in the on-chip memories.
class Layout {
 public:
  struct Buffer {
    Extent extent;
    SourceLine source;  // the buffers of one queue have the same
    std::string_view label;

    // Its variable's, or else what it is and where.
    std::string name() const;
    bool has_own_address() const { return label.ends_with("tensor"); }
  };

  // A memory counts as empty if its buffers overlap, as views do, or differ from block to block.
  explicit Layout(const Recording& recording);

  const std::vector<Buffer>& buffers() const { return buffers_; }  // by memory and offset
  bool is_tangled(Space space) const { return tangled_.contains(space); }
  static constexpr std::string_view tangle = "the buffers overlap, or differ between blocks";
  const Buffer* holder_of(Space space, Bytes offset) const;
  bool has_room_for(const Edits& edits) const;

 private:
  const Machine& machine_;
  std::vector<Buffer> buffers_;
  std::set<Space> tangled_;
  Bytes ub_room_ = 0;
};

}  // namespace npusim::cures
