#include "analysis/hazard/definedness.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "sim/isa/calls.h"
#include "sim/isa/vector_lanes.h"
#include "sim/units/effect.h"
#include "sim/units/vector/steered.h"

namespace npusim::hazard {
namespace {

// Calls visit(first tag, offset) for each run.
template <class Visit>
void for_each_run(const isa::Pattern& pattern, Tag* first, Visit visit) {
  pattern.for_each_run([&](Bytes offset) { visit(first + (offset - pattern.begin()), offset); });
}

bool leaves_filler(const isa::Operation& operation) {
  const auto* op = std::get_if<isa::PaddedCopy>(&operation);
  return op != nullptr && op->src.space == Space::Gm && op->filler != isa::Filler::Value &&
         (op->burst_bytes % block_bytes != 0 || op->left_padding != 0 || op->right_padding != 0);
}

bool only_moves(const isa::VectorOp& op) {
  using enum isa::VectorCode;
  return op.code == Copy || op.code == Brcb || op.code == Transpose;
}

bool writes_comparison_mask(const isa::VectorOp& op) {
  return op.code == isa::VectorCode::CompareToMask || op.code == isa::VectorCode::SetCmpMask;
}

bool reads_comparison_mask(const isa::VectorOp& op) {
  return op.code == isa::VectorCode::GetCmpMask ||
         (isa::is_selection(op.code) && static_cast<isa::Selection>(op.mode) >= isa::Selection::InMask);
}

}  // namespace

Definedness::Definedness(const GlobalMemory& memory, const Buffers& buffers, Findings& findings)
    : memory_(memory),
      findings_(findings),
      buffers_(buffers),
      origins_(buffers),
      global_tags_(std::numeric_limits<Bytes>::max()) {}

void Definedness::add(TensorId id, bool is_defined) {
  const Bytes bytes = memory_.size(id);
  const Tensor& tensor = tensors_[id] = {global_tags_.allocate(memory_.name(id), bytes, Storage::Data), is_defined};
  if (!is_defined) std::ranges::fill(global_tags_.bytes(tensor.tags), unwritten);
  std::fill_n(global_tags_.pointer(tensor.tags) + bytes, readable_tail_bytes, unwritten);
}

void Definedness::forget(TensorId id) { global_tags_.release(tensors_.extract(id).mapped().tags); }

std::span<Tag> Definedness::tags_of(const Address& address, Bytes bytes) const {
  return global_tags_.bytes(tensors_.at(address.tensor).tags).subspan(address.offset, bytes);
}

void Definedness::overwrite(const Address& address, Bytes bytes) {
  std::ranges::fill(tags_of(address, bytes), defined);
  if (bytes == memory_.size(address.tensor)) tensors_.at(address.tensor).is_all_defined = true;
}

void Definedness::copy(const Address& to, const Address& from, Bytes bytes) {
  std::memmove(tags_of(to, bytes).data(), tags_of(from, bytes).data(), bytes);
  const Tensor& source = tensors_.at(from.tensor);
  Tensor& target = tensors_.at(to.tensor);
  target.is_all_defined = target.is_all_defined && source.is_all_defined;
  if (&target != &source) target.stores.insert(source.stores.begin(), source.stores.end());
}

void Definedness::begin_launch(const Machine& machine) {
  if (std::exchange(machine_, &machine) != machine_) cores_.clear();
}

void Definedness::begin_block(CoreId core) {
  if (!cores_[core].memory) {
    std::shared_ptr<ClusterMemory>& cluster = cores_[holder_of(core, {.space = Space::L1})].cluster;
    if (!cluster) cluster = std::make_shared<ClusterMemory>();
    cores_[core].memory.emplace(*machine_, global_tags_, cluster, core.kind == CoreKind::Vector ? core.index % 2 : 0);
  }
  CoreTags& tags = cores_[core];
  tags.prepared = {};
  tags.is_exposed = {};
  tags.fractals = {};
  tags.memory->result(isa::ResultRegister::Accumulator) = defined;
  tags.memory->comparison_mask.fill(defined);
}

void Definedness::give_up(CoreId core, Space space) { cores_[core].is_exposed[index_of(space)] = true; }

Address Definedness::in_tags(Address address) const {
  if (address.space == Space::Gm) address.tensor = tensors_.at(address.tensor).tags;
  return address;
}

CoreMemory& Definedness::prepare(CoreId core, const Touches& touches) {
  for (const Touch& touch : touches) {
    const Space space = touch.pattern.base.space;
    Bytes& prepared = cores_[holder_of(core, touch.pattern.base)].prepared[index_of(space)];
    if (space == Space::Gm || touch.pattern.end() <= prepared) continue;
    std::memset(cores_[core].memory->at(touch.pattern.base + (prepared - touch.pattern.begin())), unwritten,
                touch.pattern.end() - prepared);
    prepared = touch.pattern.end();
  }
  return *cores_[core].memory;
}

DefinedFractals& Definedness::fractals_of(CoreId core, const Address& address) {
  return cores_[holder_of(core, address)].fractals[index_of(address.space)];
}

bool Definedness::is_known_defined(CoreId core, const isa::Pattern& pattern) const {
  const Address& address = pattern.base;
  if (address.space == Space::Gm)
    return tensors_.at(address.tensor).is_all_defined && pattern.end() <= memory_.size(address.tensor);
  return cores_[holder_of(core, address)].is_exposed[index_of(address.space)];
}

// Bytes that no instruction wrote and yet are not zero were stored through a raw pointer. Stores of zero leave no
// trace, so the whole tensor is then taken to be written.
bool Definedness::notice_raw_stores(const Address& begin, Bytes bytes) {
  const std::span<Tag> tags = global_tags_.bytes(tensors_.at(begin.tensor).tags);
  const std::span<const std::uint8_t> data = memory_.bytes(begin.tensor);
  for (Bytes i = begin.offset; i < std::min(begin.offset + bytes, std::ssize(tags)); ++i) {
    if (tags[i] != unwritten || data[i] == 0) continue;
    findings_.state_limit(
        "a tensor was stored to through a pointer that is not followed, so all of it counts as written");
    std::ranges::replace(tags, unwritten, defined);
    return true;
  }
  return false;
}

std::optional<ReadTags> Definedness::read_sources(const Step& step, const Touches& touches, CoreMemory& tags) {
  std::optional<ReadTags> read;
  for (const Touch& touch : touches) {
    const isa::Pattern& pattern = touch.pattern;
    if (!touch.reads || is_known_defined(step.id.core, pattern)) continue;
    DefinedFractals& fractals = fractals_of(step.id.core, pattern.base);
    if (fractals.cover(pattern)) continue;
    for_each_run(pattern, tags.at(in_tags(pattern.base)), [&](const Tag* run, Bytes offset) {
      if (read && read->of_operand[touch.operand] != unwritten) return;
      const Tag highest = highest_tag(run, pattern.run_bytes);
      if (highest == defined && DefinedFractals::follows(pattern.base.space))
        fractals.learn(offset, offset + pattern.run_bytes);
      if (highest != defined && !read) read.emplace();
      if (highest != unwritten) return;
      const Address begin = pattern.base + (offset - pattern.begin());
      if (begin.space == Space::Gm && !touch.writes && notice_raw_stores(begin, pattern.run_bytes)) return;
      const Address first = begin + (std::find(run, run + pattern.run_bytes, unwritten) - run);
      read->of_operand[touch.operand] = origins_.of_unwritten(step, first, touch.is_atomic());
    });
  }
  return read;
}

void Definedness::define(CoreId core, const Touches& touches, CoreMemory& tags) {
  for (const Touch& touch : touches) {
    const Address& base = touch.pattern.base;
    if (!touch.writes || touch.reads || (base.space == Space::Gm && tensors_.at(base.tensor).is_all_defined)) continue;
    if (fractals_of(core, base).cover(touch.pattern)) continue;
    for_each_run(touch.pattern, tags.at(in_tags(base)),
                 [&](Tag* run, Bytes /*offset*/) { std::memset(run, defined, touch.pattern.run_bytes); });
  }
}

void Definedness::relabel(const Touches& touches, Tag read_as, CoreMemory& tags) const {
  for (const Touch& touch : touches) {
    if (!touch.writes || read_as == unwritten) continue;
    for_each_run(touch.pattern, tags.at(in_tags(touch.pattern.base)), [&](Tag* run, Bytes /*offset*/) {
      std::transform(run, run + touch.pattern.run_bytes, run,
                     [=](Tag tag) { return tag == unwritten ? read_as : tag; });
    });
  }
}

// An instruction that only moves bytes moves their tags when it is run on them.
template <class Op>
void Definedness::move_tags(Op op, const Step& step, const Touches& touches, const ReadTags& read, CoreMemory& tags) {
  if constexpr (requires { op.src.space; }) {
    op.dst = in_tags(op.dst);
    op.src = in_tags(op.src);
  }
  if constexpr (requires { op.atomic; }) {
    if (op.atomic.op != isa::AtomicOp::None) op.atomic = {isa::AtomicOp::Max, DType::Uint8};
    relabel(touches, read(0, unwritten), tags);
  }
  if constexpr (std::is_same_v<Op, isa::BlockCopy>) op.type = DType::Uint16;  // widening then repeats the bytes
  if constexpr (requires { op.padding_bits; }) op.padding_bits = defined;
  if constexpr (std::is_same_v<Op, isa::PaddedCopy>) {
    if (leaves_filler(op)) op.padding_bits = origins_.of_filler(step, op) * 0x0101010101010101U;
    op.filler = isa::Filler::Value;
  }
  apply_effect(op, tags);
  relabel(touches, read(1, unwritten), tags);
}

// The cube's feeds read whole fractals, so what they take from beyond their buffer is at fault only if it is used.
void Definedness::follow(const isa::Operation& operation, const Step& step, const Touches& touches,
                         std::span<const std::uint8_t> ub) {
  CoreMemory& tags = prepare(step.id.core, touches);
  const auto source = std::ranges::find_if(touches, &Touch::reads);
  const bool feeds_cube = step.id.pipe == Pipe::Mte1 && source != touches.end();
  const std::optional<Bytes> end = feeds_cube ? buffers_.end_of_holder(step.id, source->pattern.base) : std::nullopt;
  if (!end || source->pattern.end() <= *end) return flow(operation, step, touches, ub, tags);
  const Address& first = source->pattern.base;
  const std::span<Tag> beyond(tags.at(first + (*end - first.offset)), source->pattern.end() - *end);
  const std::vector<Tag> kept(beyond.begin(), beyond.end());
  std::ranges::fill(beyond, origins_.of_overrun(step, first));
  fractals_of(step.id.core, first).forget();
  flow(operation, step, touches, ub, tags);
  std::ranges::copy(kept, beyond.begin());
}

void Definedness::flow(const isa::Operation& operation, const Step& step, const Touches& touches,
                       std::span<const std::uint8_t> ub, CoreMemory& tags) {
  std::optional<ReadTags> found = read_sources(step, touches, tags);
  const auto* vector = std::get_if<isa::VectorOp>(&operation);
  const bool writes_mask = vector != nullptr && writes_comparison_mask(*vector);
  const bool reads_mask = vector != nullptr && reads_comparison_mask(*vector);
  if (writes_mask) tags.comparison_mask.fill(defined);
  if (reads_mask && !found && std::ranges::max(tags.comparison_mask) != defined) found.emplace();
  const bool is_steered = effects::is_steered(operation) && !writes_mask && !reads_mask;
  if (vector != nullptr && isa::is_scratch_write(*vector)) {
    std::memset(tags.at(touches[0].pattern.base), unwritten, touches[0].pattern.run_bytes);
    return;
  }
  if ((!found && !leaves_filler(operation)) || ((vector != nullptr || is_steered) && ub.empty())) {
    if (vector != nullptr && vector->code == isa::VectorCode::WholeSum) {
      tags.result(isa::ResultRegister::Accumulator) = defined;
    }
    return define(step.id.core, touches, tags);
  }
  for (const Touch& touch : touches)
    if (touch.writes) fractals_of(step.id.core, touch.pattern.base).forget();
  const ReadTags read = found.value_or(ReadTags{});
  if (step.polls && isa::calls_of(step.source).looks_at_all && read(1, unwritten) != unwritten) {
    origins_.report(read(1, unwritten), step.source, "the cores' meeting depends on them, and they must start as 0",
                    findings_);
  }
  if (const auto* scalar = std::get_if<isa::ScalarAccess>(&operation)) {
    const Tag tag = read(0, highest_tag(tags.at(in_tags(scalar->address)), scalar->bytes));
    if (tag != defined)
      origins_.report(tag, step.source, fmt::format("{} hands them to the scalar unit", step.name), findings_);
  } else if (const auto* mmad = std::get_if<isa::Mmad>(&operation)) {
    flow_tags(*mmad, read, tags);
  } else if (const auto* fixpipe = std::get_if<isa::Fixpipe>(&operation)) {
    isa::Fixpipe op = *fixpipe;
    op.dst = in_tags(op.dst);
    flow_tags(op, read, tags);
  } else if (is_steered) {
    define(step.id.core, touches, tags);
    flow_steered_tags(operation, read, ub, tags);
  } else if (vector != nullptr && !only_moves(*vector)) {
    if (flow_tags(*vector, read, ub, tags) == Certainty::Guessed) {
      findings_.state_limit(
          "where a comparison, Select, And or Or mixes defined and undefined lanes in a way that the "
          "checker cannot tell apart, the result counts as defined",
          step.source);
    }
  } else {
    std::visit([&](const auto& op) { move_tags(op, step, touches, read, tags); }, operation);
  }
  note_store(step, touches, tags);
}

void Definedness::note_store(const Step& step, const Touches& touches, CoreMemory& tags) {
  for (const Touch& touch : touches) {
    if (!touch.writes || touch.pattern.base.space != Space::Gm) continue;
    Tensor& tensor = tensors_.at(touch.pattern.base.tensor);
    tensor.is_all_defined = false;
    Tag last = defined;
    for_each_run(touch.pattern, tags.at(in_tags(touch.pattern.base)), [&](const Tag* run, Bytes /*offset*/) {
      const Tag highest = highest_tag(run, touch.pattern.run_bytes);
      if (highest != defined && std::exchange(last, highest) != highest) tensor.stores[highest] = step.source;
    });
  }
}

Definedness::WholeUb Definedness::whole_ub(CoreId core) {
  const Bytes reach = cores_[core].memory->capacity(Space::Ub);
  Tag* tags = prepare(core, {{.pattern = {{.space = Space::Ub}, reach}}}).at(Space::Ub, 0);
  return {{tags, static_cast<std::size_t>(reach)}, cores_[core].is_exposed[index_of(Space::Ub)], origins_};
}

void Definedness::read_register(const isa::ReadRegister& op, const Step& step) {
  const auto tag = static_cast<Tag>(cores_[step.id.core].memory->result(op.which));
  if (tag != defined) origins_.report(tag, step.source, "GetAccVal hands their sum to the scalar unit", findings_);
}

std::vector<bool> Definedness::never_stored(const Address& address, Bytes bytes) {
  const std::span<const Tag> tags = tags_of(address, bytes);
  if (tags.empty() || std::memchr(tags.data(), unwritten, tags.size()) == nullptr || notice_raw_stores(address, bytes))
    return {};
  std::vector<bool> mask(tags.size());
  for (std::size_t i = 0; i < tags.size(); ++i) mask[i] = tags[i] == unwritten;
  return mask;
}

void Definedness::check_result(const Address& address, Bytes bytes) {
  const std::span<const Tag> tags = tags_of(address, bytes);
  for (const auto& [tag, store] : tensors_.at(address.tensor).stores) {
    const auto* first = static_cast<const Tag*>(std::memchr(tags.data(), tag, tags.size()));
    if (first == nullptr) continue;
    const std::string consequence = fmt::format(
        "through the store at {} they decide {} B of {}, the first being byte {}", line_text(store),
        std::ranges::count(tags, tag), buffers_.name_of({}, address), address.offset + (first - tags.data()));
    origins_.report(tag, store, consequence, findings_);
  }
}

}  // namespace npusim::hazard
