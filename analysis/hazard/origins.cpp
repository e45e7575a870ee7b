#include "analysis/hazard/origins.h"

#include <fmt/format.h>

namespace npusim::hazard {

template <class Describe>
Tag Origins::tag_of(const Step& step, BufferId buffer, bool is_repeated_element, Describe describe) {
  const auto [found, is_new] =
      tags_.try_emplace({step.source.file, step.source.line, buffer.space, buffer.key, is_repeated_element});
  if (!is_new) return found->second;
  Tag& next = is_repeated_element ? next_repeated_element_ : next_other_;
  Origin& origin = origins_[next] = {step.source, buffer};
  found->second = next;
  if (next == last_repeated_element || next == unwritten - 1) {
    origin.cause = "one of many instructions, such as this one, reads or leaves undefined bytes";
    origin.cure = "write those bytes first, or leave them out";
  } else {
    describe(origin);
    ++next;
  }
  return found->second;
}

Tag Origins::of_unwritten(const Step& step, const Address& address, bool is_atomic) {
  const BufferId buffer = buffers_.id_of(step.id, address);
  return tag_of(step, buffer, false, [&](Origin& origin) {
    const Bytes first = address.offset - (address.space == Space::Gm ? 0 : std::max<Bytes>(buffer.key, 0));
    origin.cause = fmt::format("{} on {} {} bytes of {} that nothing wrote, the first being byte {}", step.name,
                               name_of(step.id.core), is_atomic ? "atomically updates" : "reads",
                               buffers_.name_of(step.id, address), first);
    origin.cure = is_atomic ? "clear the tensor first and then synchronise, or give it starting contents"
                            : "write those bytes first, or leave them out with the count or the mask";
  });
}

Tag Origins::of_overrun(const Step& step, const Address& address) {
  // Its key is no buffer's, so that the same line can still be the origin of unwritten bytes.
  return tag_of(step, {address.space, -2}, false, [&](Origin& origin) {
    origin.cause = fmt::format("{} on {} reads past the end of {}", step.name, name_of(step.id.core),
                               buffers_.name_of(step.id, address));
    origin.cure = "enlarge the buffer, or mend the load's index and strides";
    origin.kind = FaultKind::Bounds;
  });
}

Tag Origins::of_register(const Step& step) {
  constexpr BufferId registers{Space::Ub, -2};
  return tag_of(step, registers, false, [&](Origin& origin) {
    origin.cause =
        fmt::format("a vector function on {} reads a register that it has not written", name_of(step.id.core));
    origin.cure = "write it first, as with Duplicate, CreateMask or LoadUnAlignPre; no register outlasts its function";
  });
}

Tag Origins::of_filler(const Step& step, const isa::PaddedCopy& op) {
  const bool repeats = op.filler == isa::Filler::FirstElement;
  return tag_of(step, buffers_.id_of(step.id, op.dst), repeats, [&](Origin& origin) {
    origin.cause = fmt::format("DataCopyPad on {} fills each row of {} B up to whole blocks in {} with {}",
                               name_of(step.id.core), op.burst_bytes, buffers_.name_of(step.id, op.dst),
                               repeats ? "copies of its first element" : "undefined bytes");
    origin.cure =
        "set isPad, a paddingValue and a rightPadding above 0, or leave the filler out with the count or mask";
  });
}

void Origins::report(Tag tag, SourceLine at, std::string_view consequence, Findings& findings) const {
  const Origin& origin = origins_[tag];
  findings.add(
      {origin.kind, origin.buffer.space, origin.source, at},
      [&] { return fmt::format("{}; {}; {}", origin.cause, consequence, origin.cure); }, origin.buffer);
}

}  // namespace npusim::hazard
