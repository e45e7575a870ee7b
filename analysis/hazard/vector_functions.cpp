#include "analysis/hazard/vector_functions.h"

#include <algorithm>

#include "analysis/hazard/register_tag_flow.h"
#include "sim/isa/calls.h"

namespace npusim::hazard {
namespace {

using isa::RegisterCode;
using isa::RegisterOp;

Address in_ub(Bytes offset) { return {.offset = offset, .space = Space::Ub}; }

// Findings name the instruction's own line. Functions run one at a time, whatever the compiler adds.
Step step_of(const Step& function, const RegisterOp& op) {
  Step step = function;
  step.name = isa::info_of(op.code).name;
  step.source = {op.source.file, op.source.line, function.source.calls};
  step.is_raw = false;
  return step;
}

bool gathers(const RegisterOp& op) { return op.code == RegisterCode::Gather || op.code == RegisterCode::GatherBlocks; }

}  // namespace

void VectorFunctions::check(const isa::Operation& operation, const Step& step, std::span<const std::uint8_t> ub) {
  const isa::VectorProgram& program = *std::get<isa::VectorFunction>(operation).program;
  findings_.state_limit("a register's load or store is judged against the buffer in which it starts", step.source);
  replay(program, step, ub);
  reaches_.trim_loads(program);
  keep_within_buffers(program, step);
  barriers_.check(program, reaches_.all(), step.id, buffers_, findings_);
  check_lines(operation, program, step);
}

void VectorFunctions::replay(const isa::VectorProgram& program, const Step& step, std::span<const std::uint8_t> ub) {
  const Definedness::WholeUb whole = definedness_.whole_ub(step.id.core);
  ub_.resize(whole.tags.size() + 2 * repeat_bytes);
  const auto fetch = [&](const isa::UbRun& run) {
    const Bytes end = std::min(run.end, std::ssize(ub));
    if (run.begin < end) std::copy(ub.begin() + run.begin, ub.begin() + end, ub_.begin() + run.begin);
  };
  std::ranges::for_each(program.reads, fetch);
  if (std::ranges::any_of(program.ops, gathers)) fetch({0, std::ssize(ub)});

  effects::FunctionState data{std::span(ub_).first(whole.tags.size()), appended_[step.id.core]};
  effects::FunctionState tags{whole.tags, data.appended};
  values_.begin(program);
  tags_.begin(program);
  reaches_.begin();
  for (const RegisterOp& op : program.ops) {
    const effects::Operands values = values_.take(op);
    const effects::Operands marks = tags_.take(op);
    const std::span<const Reach> reached = reaches_.add(op, values, data);
    flow_tags(op, values, marks, tags);
    effects::execute(op, values, data);
    if (op.code == RegisterCode::Unwritten)
      std::fill_n(marks.result, repeat_bytes, whole.origins.of_register(step_of(step, op)));
    if (!is_load(op.timing) || reached.empty()) continue;
    Tag origin = unwritten;
    for (Tag* loaded : {marks.result, op.results[1] != 0 ? marks.second_result : marks.result}) {
      if (whole.is_exposed) std::fill_n(loaded, repeat_bytes, defined);
      if (highest_tag(loaded, repeat_bytes) != unwritten) continue;
      for (auto reach = reached.begin(); origin == unwritten; ++reach) {
        const Tag* end = whole.tags.data() + reach->run.end;
        const Tag* first = std::find(end - (reach->run.end - reach->run.begin), end, unwritten);
        if (first != end || reach + 1 == reached.end())
          origin = whole.origins.of_unwritten(step_of(step, op), in_ub(first - whole.tags.data()), false);
      }
      std::replace(loaded, loaded + repeat_bytes, unwritten, origin);
    }
  }
  appended_[step.id.core] = data.appended;
}

// A load takes a whole register, however little of its buffer is left.
void VectorFunctions::keep_within_buffers(const isa::VectorProgram& program, const Step& step) {
  for (Reach& reach : reaches_.all()) {
    const RegisterOp& op = program.ops[reach.op];
    if (!is_load(op.timing)) continue;
    if (const std::optional<Bytes> end = buffers_.end_of_holder(step.id, in_ub(op.address)))
      reach.run.end = std::min(reach.run.end, *end);
  }
}

void VectorFunctions::check_lines(const isa::Operation& operation, const isa::VectorProgram& program,
                                  const Step& step) {
  struct Line {
    const RegisterOp* first;
    Touches touches;
    std::uint32_t loop = 0;
  };
  std::vector<Line> lines;
  std::uint32_t loop = 0;
  std::uint32_t passed = 0;
  const bool is_in_library = isa::calls_of(step.source).is_in_library;
  for (const Reach& reach : reaches_.all()) {
    for (; passed <= reach.op; ++passed) loop += program.ops[passed].edge == isa::LoopEdge::NewLoop ? 1 : 0;
    if (reach.run.begin >= reach.run.end) continue;
    const RegisterOp& op = program.ops[reach.op];
    const bool writes = is_store(op.timing);
    auto line = std::ranges::find_if(
        lines, [&](const Line& known) { return known.first->source == op.source && known.first->code == op.code; });
    if (line == lines.end()) line = lines.insert(line, {&op});
    // What one loop stores without a gap is meant for one buffer. But all of a library call's stores share one line.
    isa::Pattern* last = line->touches.empty() ? nullptr : &line->touches.back().pattern;
    if (is_in_library && writes && last != nullptr &&
        buffers_.end_of_holder(step.id, in_ub(last->begin())) == reach.run.begin) {
      last = nullptr;
    }
    if (std::exchange(line->loop, loop) == loop && last != nullptr && reach.run.begin >= last->begin() &&
        reach.run.begin <= last->end()) {
      last->run_bytes = std::max(last->run_bytes, reach.run.end - last->begin());
    } else {
      line->touches.push_back({{in_ub(reach.run.begin), reach.run.end - reach.run.begin}, 0, !writes, writes});
    }
  }
  std::ranges::stable_partition(lines, [](const Line& line) { return line.touches[0].reads; });
  for (const Line& line : lines) {
    const auto own = std::make_shared<Step>(step_of(step, *line.first));
    for (const Touch& touch : line.touches) {
      if (touch.writes) buffers_.check_bounds(*own, {touch}, findings_);
    }
    races_.check(operation, own, line.touches);
  }
}

}  // namespace npusim::hazard
