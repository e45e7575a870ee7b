#pragma once

#include <map>
#include <string>

#include "analysis/hazard/buffers.h"
#include "analysis/hazard/tag_flow.h"

namespace npusim::hazard {

// Gives each source of undefined bytes a tag, and tells its story when the tag turns up where it matters.
class Origins {
 public:
  explicit Origins(const Buffers& buffers) : buffers_(buffers) {}

  // `step` reads bytes from `address` on that nothing wrote.
  Tag of_unwritten(const Step& step, const Address& address, bool is_atomic);
  // `step` reads on from the buffer at `address` into the bytes after it.
  Tag of_overrun(const Step& step, const Address& address);
  Tag of_register(const Step& step);
  Tag of_filler(const Step& step, const isa::PaddedCopy& op);

  // `consequence` says what became of the bytes, at the line `at`.
  void report(Tag tag, SourceLine at, std::string_view consequence, Findings& findings) const;

 private:
  struct Origin {
    SourceLine source;
    BufferId buffer;
    std::string cause;
    std::string cure;
    FaultKind kind = FaultKind::Uninitialized;
  };

  // The new or known origin's tag. Once a range of tags is used up, its last stands for all the rest.
  template <class Describe>
  Tag tag_of(const Step& step, BufferId buffer, bool is_repeated_element, Describe describe);

  const Buffers& buffers_;
  std::map<std::tuple<const char*, std::uint32_t, Space, std::int64_t, bool>, Tag> tags_;
  std::array<Origin, unwritten> origins_;
  Tag next_repeated_element_ = defined + 1;
  Tag next_other_ = last_repeated_element + 1;
};

}  // namespace npusim::hazard
