#include "kernels/scatter_mean/tiling.h"

#include <fmt/core.h>

#include "base/error.h"
#include "kernels/common/vector_planning.h"

namespace npusim::scatter_mean {
namespace {

// DrivingSDK's constants.
constexpr Bytes reserved_ub_bytes = 8192 + 256;  // the second part is the toolkit's
constexpr std::int64_t most_task_lines = 16000;
constexpr std::int64_t usual_buffer_words = 2048;
constexpr std::int64_t most_lines_for_one_core = 8;
constexpr std::int64_t least_big_lines = 4;

constexpr std::int64_t block_words = block_bytes / word_bytes;
constexpr std::int64_t max_field = (std::int64_t{1} << 31) - 1;

// The keys that steer a launch over lines.
struct LineKeys {
  const char* blocks;
  const char* task;
  const char* per_line_buffer;
  const char* line_buffer;
};

struct LineSplit {
  std::int64_t cores = 1;
  std::int64_t big_cores = 1;
  std::int64_t big = 0;
  std::int64_t small = 1;  // the operator leaves it so when one core takes all
  Tasks big_tasks;
  Tasks small_tasks;
  std::int64_t per_line_words = 0;  // indices or counts
  std::int64_t line_words = 0;
};

class Planner {
 public:
  Planner(const Scatter& scatter, const Settings& given, const Machine& machine)
      : scatter_(scatter),
        given_(given),
        machine_(machine),
        usable_(std::max(machine.ub_bytes - reserved_ub_bytes, machine.ub_bytes / 2)),
        cores_(given.integer_or("blocks", machine.vector_cores)) {}

  Schedule plan() {
    ScatterMeanTiling& t = schedule_.sum;
    t.outNum = scatter_.out_lines() * scatter_.tail;
    t.srcNum = scatter_.lines() * scatter_.tail;
    t.indicesNum = scatter_.lines();
    if (scatter_.tail > 1) {
      plan_atomic_lines(t);
      plan_line_division(schedule_.div);
    } else {
      t.head = scatter_.head;
      t.head <= cores_ ? plan_cores_per_head(t) : plan_heads_per_core(t);
      require_fit(machine_, Space::Ub,
                  {{"input", buffer_bytes(t.ubIndicesNum), 2}, {"output", buffer_bytes(t.tasks.each), 2}},
                  t.headNumEachTask > 0 ? "lower headNumEachTask" : "lower ubIndicesNum or taskEachLine");
      plan_value_division(schedule_.divide);
    }
    for (const KeySpec& key : tiling_keys()) {
      if (schedule_.keys.has(key.name)) continue;
      schedule_.keys.set(key.name, std::int64_t{0});
      if (given_.integer_or(key.name, 0) == 0) continue;
      throw TilingError(fmt::format("{}={} is not a choice in mode {}{}; leave it out", key.name,
                                    given_.integer(key.name), index_of(t.mode),
                                    t.headNumEachTask > 0 ? " with whole heads in UB" : ""));
    }
    return schedule_;
  }

 private:
  // The key's value, or `usual` if it has none; at least 1 and at most `limit`.
  std::int64_t choose(const char* key, std::int64_t usual, std::int64_t limit = max_field) {
    const std::int64_t value = given_.integer_or(key, 0) > 0 ? given_.integer(key) : usual;
    return schedule_.keys.choose(key, std::clamp<std::int64_t>(value, 1, limit));
  }

  std::int64_t words_beside(std::int64_t words) const {
    return round_down(std::max<Bytes>(0, usable_ - words * word_bytes), block_bytes) / word_bytes;
  }

  LineSplit split_lines(std::int64_t lines, const LineKeys& keys) {
    const std::int64_t blocks = given_.integer_or(keys.blocks, 0);
    LineSplit split{.big = lines};
    if (lines > most_lines_for_one_core) {
      split.big = std::max(ceil_div(lines, blocks > 0 ? blocks : machine_.vector_cores), least_big_lines);
      split.cores = ceil_div(lines, split.big);
      split.small = split.big - 1;
      split.big_cores = lines - split.small * split.cores;
    }
    choose(keys.blocks, split.cores);
    const std::int64_t tail = scatter_.tail;
    const std::int64_t wanted_line = given_.integer_or(keys.line_buffer, 0);
    split.per_line_words = choose(keys.per_line_buffer,
                                  words_beside(std::min(tail, std::max(wanted_line, usual_buffer_words))), split.big);
    split.line_words =
        choose(keys.line_buffer, words_beside(split.per_line_words), std::min(max_field, round_up(tail, block_words)));
    const std::int64_t capacity = choose(keys.task, std::min(most_task_lines, split.per_line_words), split.big);
    if (capacity > split.per_line_words) {
      throw TilingError(fmt::format("{}={} is more than {}={}, the buffer that holds a task's lines; lower it",
                                    keys.task, capacity, keys.per_line_buffer, split.per_line_words));
    }
    split.big_tasks = Tasks::of(split.big, capacity);
    split.small_tasks = Tasks::of(split.small, capacity);
    require_fit(machine_, Space::Ub,
                {{keys.per_line_buffer, buffer_bytes(split.per_line_words)},
                 {keys.line_buffer, buffer_bytes(split.line_words)},
                 {"a constant", block_bytes}},
                fmt::format("lower {} or {}", keys.per_line_buffer, keys.line_buffer));
    return split;
  }

  void plan_atomic_lines(ScatterMeanTiling& t) {
    const LineSplit split = split_lines(scatter_.lines(), {"blocks", "taskEachLine", "ubIndicesNum", "ubTailNum"});
    t.usedCoreNum = split.cores;
    t.bigCoreNum = split.big_cores;
    t.bacthSmallCore = split.small;
    t.tasks = split.big_tasks;
    t.tasksLast = split.small_tasks;
    t.ubIndicesNum = split.per_line_words;
    t.ubTailNum = split.line_words;
    t.tail = scatter_.tail;
    t.body = scatter_.body;
    t.dimSize = scatter_.src_size;
    t.outDimSize = scatter_.out_size;
  }

  void plan_line_division(ScatterMeanDivTiling& t) {
    const LineSplit split =
        split_lines(scatter_.out_lines(), {"divBlocks", "divTaskEachLine", "ubCountNum", "divUbTailNum"});
    t = {.usedCoreNum = split.cores,
         .outNum = schedule_.sum.outNum,
         .countNum = scatter_.out_lines(),
         .srcNum = schedule_.sum.outNum,
         .bigCoreNum = split.big_cores,
         .tail = scatter_.tail,
         .coreSmallLine = split.small,
         .coreBigLine = split.big,
         .tasks = split.big_tasks,
         .tasksSmall = split.small_tasks,
         .ubCountNum = split.per_line_words,
         .ubTailNum = split.line_words};
  }

  // Sets the chunks in which a head's input streams past, and returns the outputs in a window.
  std::int64_t plan_windows(ScatterMeanTiling& t, std::int64_t outputs) {
    t.ubIndicesNum = choose("ubIndicesNum", usual_buffer_words, scatter_.src_size);
    t.indicesLoop = scatter_.src_size / t.ubIndicesNum;
    t.indicesLastNum = scatter_.src_size % t.ubIndicesNum;
    return choose("taskEachLine", round_down(words_beside(2 * t.ubIndicesNum) / 2, block_words), outputs);
  }

  void plan_cores_per_head(ScatterMeanTiling& t) {
    const std::int64_t outputs = scatter_.out_size;
    t.mode = Mode::CoresPerHead;
    t.outLineEachBacth = choose("outLineEachBacth", ceil_div(outputs, std::min(cores_ / t.head, outputs)), outputs);
    t.coreEachHead = ceil_div(outputs, t.outLineEachBacth);
    t.usedCoreNum = t.head * t.coreEachHead;
    if (t.usedCoreNum > choose("blocks", t.usedCoreNum, max_blocks)) {
      throw TilingError(fmt::format("outLineEachBacth={} takes {} blocks, and the launch has {} at most; raise it",
                                    t.outLineEachBacth, t.usedCoreNum, schedule_.keys.integer("blocks")));
    }
    const std::int64_t window = plan_windows(t, t.outLineEachBacth);
    t.tasks = Tasks::of(t.outLineEachBacth, window);
    t.tasksLast = Tasks::of(outputs - (t.coreEachHead - 1) * t.outLineEachBacth, window);
    t.bacthBigCore = t.bacthSmallCore = 1;
    t.bigCoreNum = machine_.vector_cores;
  }

  void plan_heads_per_core(ScatterMeanTiling& t) {
    const std::int64_t outputs = scatter_.out_size;
    t.mode = Mode::HeadsPerCore;
    t.usedCoreNum = choose("blocks", cores_);
    t.bacthSmallCore = t.head / cores_;
    t.bacthBigCore = t.bacthSmallCore + 1;
    t.bigCoreNum = t.head % cores_;
    t.coreEachHead = 1;
    const std::int64_t fit = words_beside(0) / (scatter_.src_size + outputs) / 2;
    t.headNumEachTask =
        schedule_.keys.choose("headNumEachTask", std::min(given_.integer_or("headNumEachTask", fit), t.bacthBigCore));
    if (t.headNumEachTask == 0) {
      t.outLineEachBacth = outputs;
      t.tasks = t.tasksLast = Tasks::of(outputs, plan_windows(t, outputs));
      return;
    }
    const Tasks big = Tasks::of(t.bacthBigCore, t.headNumEachTask);
    const Tasks small = Tasks::of(t.bacthSmallCore, t.headNumEachTask);
    t.headNumBigLast = big.last;
    t.headNumSmallLast = small.last;
    t.tasks = {big.count, t.headNumEachTask * outputs, big.last * outputs};
    t.tasksLast = {small.count, t.headNumEachTask * outputs, small.last * outputs};
    t.ubIndicesNum = t.headNumEachTask * scatter_.src_size;
    t.indicesLoop = scatter_.src_size / t.ubIndicesNum;
    t.indicesLastNum = scatter_.src_size % t.ubIndicesNum;
  }

  void plan_value_division(DivideTiling& t) {
    constexpr std::int64_t buffers = 6;  // two each of sums, counts and means
    constexpr std::int64_t line = gm_line_bytes / word_bytes;
    t.elements = scatter_.out_lines();
    t.tile = std::max(line, round_down(std::min(2 * usual_buffer_words, words_beside(0) / buffers), line));
    choose("divBlocks", cores_worth_using(machine_, 3 * t.elements * word_bytes));
  }

  const Scatter scatter_;
  const Settings& given_;
  const Machine& machine_;
  const Bytes usable_;
  const std::int64_t cores_;
  Schedule schedule_;
};

using Fields = std::initializer_list<std::pair<const char*, std::int64_t>>;

FactGroup group_of(const char* name, Fields fields) {
  FactGroup group{.name = name};
  for (const auto& [field, value] : fields) group.facts.set(field, value);
  return group;
}

}  // namespace

std::vector<KeySpec> tiling_keys() {
  const auto field_key = [](const char* name, const char* help) { return integer_key(name, help, 0, max_field); };
  return {
      blocks_key(),
      field_key("taskEachLine", "lines in a task (mode 1), or outputs in a window (2 and 3)"),
      field_key("ubIndicesNum", "indices in UB"),
      field_key("ubTailNum", "mode 1: values of a line that move at a time"),
      field_key("outLineEachBacth", "mode 2: outputs of a head that one core owns"),
      field_key("headNumEachTask", "mode 3: whole heads in UB; 0 takes each head alone, in windows"),
      integer_key("divBlocks", "blocks in the division's launch", 0, max_blocks),
      field_key("divTaskEachLine", "ScatterMeanDiv's taskEachLine: lines in a task"),
      field_key("ubCountNum", "ScatterMeanDiv's counts in UB"),
      field_key("divUbTailNum", "ScatterMeanDiv's ubTailNum"),
  };
}

Schedule choose_schedule(const Scatter& scatter, const Settings& given, const Machine& machine) {
  return Planner(scatter.as_launched(), given, machine).plan();
}

TilingSpace tiling_space(const Scatter& scatter, const Machine& machine) {
  const Scatter s = scatter.as_launched();
  const auto sizes = [](const char* key, std::int64_t extent, std::int64_t most) {
    const std::int64_t high = std::min(extent, most);
    return integer_axis(key, doublings(round_up(ceil_div(high, 8), block_words), high));
  };
  const std::int64_t most_words = machine.ub_bytes / word_bytes / 2;
  if (s.tail > 1) {
    return {blocks_axis(s.lines(), machine.vector_cores),
            sizes("ubTailNum", s.tail, most_words),
            {"divBlocks", blocks_axis(s.out_lines(), machine.vector_cores).values}};
  }
  TilingSpace space = {blocks_axis(s.out_lines(), machine.vector_cores)};
  if (s.head <= machine.vector_cores) {
    space.push_back(sizes("ubIndicesNum", s.src_size, most_words / 2));
  } else {
    std::vector<std::int64_t> heads = doublings(1, ceil_div(s.head, machine.vector_cores));
    heads.push_back(0);
    space.push_back(integer_axis("headNumEachTask", heads));
  }
  return space;
}

std::vector<FactGroup> facts_of(const Schedule& schedule) {
  const ScatterMeanTiling& t = schedule.sum;
  std::vector<FactGroup> groups = {group_of("ScatterMean", {{"tilingKey", static_cast<std::int64_t>(t.mode)},
                                                            {"usedCoreNum", t.usedCoreNum},
                                                            {"outNum", t.outNum},
                                                            {"srcNum", t.srcNum},
                                                            {"indicesNum", t.indicesNum},
                                                            {"bigCoreNum", t.bigCoreNum},
                                                            {"tail", t.tail},
                                                            {"head", t.head},
                                                            {"bacthSmallCore", t.bacthSmallCore},
                                                            {"bacthBigCore", t.bacthBigCore},
                                                            {"taskNum", t.tasks.count},
                                                            {"taskEachLine", t.tasks.each},
                                                            {"taskLastLine", t.tasks.last},
                                                            {"outLineEachBacth", t.outLineEachBacth},
                                                            {"coreEachHead", t.coreEachHead},
                                                            {"taskNumLast", t.tasksLast.count},
                                                            {"taskEachLineLast", t.tasksLast.each},
                                                            {"taskLastLineLast", t.tasksLast.last},
                                                            {"indicesLoop", t.indicesLoop},
                                                            {"indicesLastNum", t.indicesLastNum},
                                                            {"ubIndicesNum", t.ubIndicesNum},
                                                            {"body", t.body},
                                                            {"outDimSize", t.outDimSize},
                                                            {"dimSize", t.dimSize},
                                                            {"ubTailNum", t.ubTailNum},
                                                            {"isOneDeal", 0},
                                                            {"headNumSmallLast", t.headNumSmallLast},
                                                            {"headNumBigLast", t.headNumBigLast},
                                                            {"headNumEachTask", t.headNumEachTask}})};
  if (t.mode != Mode::AtomicLines) return groups;
  const ScatterMeanDivTiling& d = schedule.div;
  groups.push_back(group_of("ScatterMeanDiv", {{"usedCoreNum", d.usedCoreNum},
                                               {"outNum", d.outNum},
                                               {"countNum", d.countNum},
                                               {"srcNum", d.srcNum},
                                               {"bigCoreNum", d.bigCoreNum},
                                               {"tail", d.tail},
                                               {"head", 0},
                                               {"coreSmallLine", d.coreSmallLine},
                                               {"coreBigLine", d.coreBigLine},
                                               {"taskNum", d.tasks.count},
                                               {"taskEachLine", d.tasks.each},
                                               {"taskLastLine", d.tasks.last},
                                               {"taskEachLineSmall", d.tasksSmall.each},
                                               {"taskLastLineSmall", d.tasksSmall.last},
                                               {"taskNumSmall", d.tasksSmall.count},
                                               {"ubCountNum", d.ubCountNum},
                                               {"ubTailNum", d.ubTailNum}}));
  return groups;
}

}  // namespace npusim::scatter_mean
