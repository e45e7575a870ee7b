#pragma once

#include <map>
#include <optional>

#include "analysis/hazard/defined_fractals.h"
#include "analysis/hazard/origins.h"

namespace npusim::hazard {

// Follows undefined bytes through every instruction. They are a fault only if they end up in a result or are read by
// the scalar unit, so lanes that are computed and then dropped pass in silence.
class Definedness {
 public:
  Definedness(const GlobalMemory& memory, const Buffers& buffers, Findings& findings);

  void begin_launch(const Machine& machine);
  void begin_block(CoreId core);
  void follow(const isa::Operation& operation, const Step& step, const Touches& touches,
              std::span<const std::uint8_t> ub);
  // For a vector function, which follows its own bytes.
  struct WholeUb {
    std::span<Tag> tags;
    bool is_exposed;
    Origins& origins;
  };
  WholeUb whole_ub(CoreId core);
  void read_register(const isa::ReadRegister& op, const Step& step);
  // The kernel has a raw pointer into the memory, and may write any of it unseen.
  void give_up(CoreId core, Space space);

  // What the host does between launches.
  void add(TensorId tensor, bool is_defined);
  void forget(TensorId tensor);
  void overwrite(const Address& address, Bytes bytes);
  void copy(const Address& to, const Address& from, Bytes bytes);
  void check_result(const Address& address, Bytes bytes);
  std::vector<bool> never_stored(const Address& address, Bytes bytes);

 private:
  struct Tensor {
    TensorId tags = 0;                 // in `global_tags_`
    bool is_all_defined = true;        // spares looking
    std::map<Tag, SourceLine> stores;  // the line that last brought each tag here
  };
  struct CoreTags {
    std::optional<CoreMemory> memory;
    std::shared_ptr<ClusterMemory> cluster;  // a cube core's, which its vector cores share
    // Tags from here on are stale or not yet set; they become `unwritten` when the block first reaches them.
    std::array<Bytes, space_count> prepared{};
    std::array<bool, space_count> is_exposed{};
    std::array<DefinedFractals, space_count> fractals;
  };

  std::span<Tag> tags_of(const Address& address, Bytes bytes) const;
  Address in_tags(Address address) const;
  CoreMemory& prepare(CoreId core, const Touches& touches);
  DefinedFractals& fractals_of(CoreId core, const Address& address);
  bool is_known_defined(CoreId core, const isa::Pattern& pattern) const;
  bool notice_raw_stores(const Address& begin, Bytes bytes);
  void flow(const isa::Operation& operation, const Step& step, const Touches& touches, std::span<const std::uint8_t> ub,
            CoreMemory& tags);
  // Nothing if all that the step reads is defined.
  std::optional<ReadTags> read_sources(const Step& step, const Touches& touches, CoreMemory& tags);
  void define(CoreId core, const Touches& touches, CoreMemory& tags);
  template <class Op>
  void move_tags(Op op, const Step& step, const Touches& touches, const ReadTags& read, CoreMemory& tags);
  void relabel(const Touches& touches, Tag read_as, CoreMemory& tags) const;
  void note_store(const Step& step, const Touches& touches, CoreMemory& tags);

  const GlobalMemory& memory_;
  Findings& findings_;
  const Buffers& buffers_;
  Origins origins_;
  const Machine* machine_ = nullptr;
  GlobalMemory global_tags_;
  std::map<TensorId, Tensor> tensors_;
  PerCore<CoreTags> cores_;
};

}  // namespace npusim::hazard
