#include "report/profiler_tables.h"

#include <fmt/format.h>

#include <functional>

#include "analysis/quantities.h"
#include "analysis/vendor_names.h"
#include "base/text.h"
#include "sim/isa/paths.h"

namespace npusim {
namespace {

std::string number_cell(double value) { return fmt::format("{:.{}f}", value, value == std::floor(value) ? 0 : 6); }

std::string text_cell(std::string_view text) {
  // A spreadsheet would run a cell that starts like a formula.
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return text.find_first_of(",\"\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

std::string line_of(const std::vector<std::string>& cells) { return joined(cells, ",") + "\n"; }

struct CoreView {
  const Machine& machine;
  const Activity& activity;
  const SiteTable& sites;
  const std::vector<SiteTally>& tallies;

  double ratio(double cycles) const { return share_of(cycles, activity.active_cycles); }
  // The vendor's "GB/s" count 2^30 bytes.
  double gib_per_s(double bytes, double cycles) const { return machine.gb_per_s(bytes, cycles) * 1e9 / gibibyte; }
  double busy(Pipe pipe) const { return activity.busy_cycles[index_of(pipe)]; }

  double bytes(const std::vector<Path>& paths) const {
    Bytes sum = 0;
    for (const Path path : paths) sum += activity.paths[index_of(path)].bytes;
    return sum;
  }

  template <class Belongs>
  SiteTally tally(Belongs belongs) const {
    SiteTally sum;
    for (SiteId id = 0; id < tallies.size(); ++id)
      if (belongs(sites[id])) sum += tallies[id];
    return sum;
  }
};

using Value = std::function<double(const CoreView&)>;

struct Column {
  std::string name;
  std::optional<CoreKind> kind;  // the other kind's cells hold NA
  Value value;
};

// The columns of one table for one kind of core.
class Columns {
 public:
  Columns(std::vector<Column>& columns, CoreKind kind) : columns_(columns), kind_(kind) {
    add("time(us)", [](const CoreView& core) { return core.machine.microseconds(core.activity.active_cycles); });
    add("total_cycles", [](const CoreView& core) { return core.activity.active_cycles; });
  }

  bool is_cube() const { return kind_ == CoreKind::Cube; }

  void add(const std::string& name, Value value) {
    columns_.push_back({(is_cube() ? "aic_" : "aiv_") + name, kind_, std::move(value)});
  }

  void busy_ratio(Pipe pipe) {
    add(stem(pipe) + "_ratio", [=](const CoreView& core) { return core.ratio(core.busy(pipe)); });
  }

  void bandwidth(const std::string& name, const std::vector<Path>& paths) {
    add(name + "(GB/s)",
        [=](const CoreView& core) { return core.gib_per_s(core.bytes(paths), core.activity.active_cycles); });
  }

  std::vector<Pipe> pick(std::vector<Pipe> cube, std::vector<Pipe> vector) const {
    return is_cube() ? std::move(cube) : std::move(vector);
  }

  static std::string stem(Pipe pipe) {
    constexpr std::array stems = {"scalar", "mte1", "mte2", "mte3", "vec", "cube", "fixpipe"};
    return stems[index_of(pipe)];
  }

 private:
  std::vector<Column>& columns_;
  CoreKind kind_;
};

using enum Pipe;

void pipe_utilization(Columns& columns) {
  for (const Pipe pipe : columns.pick({Cube, Mte1, Mte2, Mte3, Fixpipe, Scalar}, {Vector, Mte2, Mte3, Scalar})) {
    columns.add(Columns::stem(pipe) + "_time(us)",
                [=](const CoreView& core) { return core.machine.microseconds(core.busy(pipe)); });
    columns.busy_ratio(pipe);
  }
  for (const Pipe pipe : columns.pick({Mte1, Mte2, Mte3, Fixpipe}, {Mte2, Mte3})) {
    columns.add(Columns::stem(pipe) + "_active_bw(GB/s)", [=](const CoreView& core) {
      const Bytes bytes = core.tally([=](const Site& site) { return site.pipe.pipe == pipe; }).bytes;
      return core.gib_per_s(bytes, core.busy(pipe));
    });
  }
}

// Every path with this memory at that end.
std::vector<Path> paths_with(Space isa::PathRow::* end, Space space) {
  std::vector<Path> paths;
  for (std::size_t i = 0; i < path_count; ++i)
    if (isa::path_rows[i].*end == space) paths.push_back(static_cast<Path>(i));
  return paths;
}

std::vector<Path> reads_of(Space space) { return paths_with(&isa::PathRow::from, space); }
std::vector<Path> writes_of(Space space) { return paths_with(&isa::PathRow::to, space); }

void memory(Columns& columns) {
  if (columns.is_cube()) {
    columns.bandwidth("l1_read_bw", reads_of(Space::L1));
    columns.bandwidth("l1_write_bw", writes_of(Space::L1));
  } else {
    columns.bandwidth("ub_to_gm_bw", {Path::UbToGm});
    columns.bandwidth("gm_to_ub_bw", {Path::GmToUb});
  }
  columns.bandwidth("main_mem_read_bw", reads_of(Space::Gm));
  columns.bandwidth("main_mem_write_bw", writes_of(Space::Gm));
  for (const Pipe pipe : columns.pick({Mte1, Mte2, Mte3}, {Mte2, Mte3})) {
    columns.add(Columns::stem(pipe) + "_instructions",
                [=](const CoreView& core) { return core.activity.work_instructions[index_of(pipe)]; });
    columns.busy_ratio(pipe);
  }
}

std::vector<Column> memory_totals() {
  std::vector<Column> columns;
  const auto add_size = [&](const std::string& name, const std::vector<Path>& paths) {
    columns.push_back({name, {}, [=](const CoreView& core) { return core.bytes(paths) / kibibyte; }});
  };
  add_size("read_main_memory_datas(KB)", reads_of(Space::Gm));
  add_size("write_main_memory_datas(KB)", writes_of(Space::Gm));
  const std::vector<std::pair<std::string, Path>> paths = {{"GM_to_L1", Path::GmToL1},   {"L1_to_GM", Path::L1ToGm},
                                                           {"L0C_to_L1", Path::L0cToL1}, {"L0C_to_GM", Path::L0cToGm},
                                                           {"GM_to_UB", Path::GmToUb},   {"UB_to_GM", Path::UbToGm}};
  for (const auto& [name, path] : paths) {
    const char* suffix = path == Path::L1ToGm ? "(estimate)" : "";
    add_size(name + "_datas(KB)" + suffix, {path});
    columns.push_back({name + "_bw_usage_rate(%)" + suffix, {}, [which = path](const CoreView& core) {
                         return 100 * core.ratio(core.bytes({which}) / core.machine.path(which).bytes_per_cycle);
                       }});
  }
  return columns;
}

void l2_cache(Columns& columns) {
  const auto add = [&](const std::string& name, int reads, int writes) {
    columns.add(name + "_hit_rate(%)", [=](const CoreView& core) {
      const Activity& did = core.activity;
      const Bytes hits = reads * did.l2_read_hit_bytes + writes * did.l2_write_hit_bytes;
      return 100 * share_of(hits, hits + reads * did.l2_read_miss_bytes + writes * did.l2_write_miss_bytes);
    });
  };
  add("write", 0, 1);
  add("read", 1, 0);
  add("total", 1, 1);
}

void resource_conflicts(Columns& columns) {
  if (!columns.is_cube()) {
    columns.add("vec_total_cflt_ratio",
                [](const CoreView& core) { return core.ratio(core.activity.losses[index_of(Vector)].bank_conflicts); });
  }
  for (const Pipe pipe : columns.pick({Cube, Mte1, Mte2, Mte3}, {Vector, Mte2, Mte3})) {
    columns.add(Columns::stem(pipe) + "_wait_ratio", [=](const CoreView& core) {
      const auto waits = [=](const Site& site) { return site.pipe.pipe == pipe && site.mnemonic == "WAIT_FLAG"; };
      return core.ratio(core.tally(waits).held_cycles);
    });
  }
}

void arithmetic(Columns& columns) {
  columns.busy_ratio(columns.is_cube() ? Cube : Vector);
  if (!columns.is_cube())
    return columns.add("vec_fops", [](const CoreView& core) { return core.activity.vector_lanes; });
  columns.add("cube_fops", [](const CoreView& core) { return core.activity.cube_flops; });
  columns.add("cube_total_instr_number",
              [](const CoreView& core) { return core.activity.work_instructions[index_of(Cube)]; });
}

void memory_l0(Columns& columns) {
  if (!columns.is_cube()) return;
  columns.bandwidth("l0a_write_bw", writes_of(Space::L0a));
  columns.bandwidth("l0b_write_bw", writes_of(Space::L0b));
}

std::vector<Column> columns_of(void (*declare)(Columns&), const std::vector<Column>& trailing = {}) {
  std::vector<Column> columns;
  for (const CoreKind kind : {CoreKind::Cube, CoreKind::Vector}) {
    Columns group(columns, kind);
    declare(group);
  }
  columns.insert(columns.end(), trailing.begin(), trailing.end());
  return columns;
}

std::string core_table(const std::vector<Column>& columns, const Machine& machine, const Statistics& statistics,
                       const SiteTable& sites, const LineProfile& profile) {
  std::vector<std::string> header = {"block_id", "sub_block_id"};
  for (const Column& column : columns) header.push_back(column.name);

  // In a launch of vector cores alone, each is a block of its own.
  const bool has_cube = statistics.cores_used(CoreKind::Cube) > 0;
  std::map<std::pair<int, std::string>, std::string> rows;
  for (const auto& [id, activity] : statistics.cores) {
    const int block = has_cube ? core_number(id) : id.index;
    const std::string part = id.kind == CoreKind::Cube ? "cube0" : fmt::format("vector{}", has_cube ? id.index % 2 : 0);
    const CoreView core{machine, activity, sites, profile.of_core(id.slot(machine))};
    std::vector<std::string> cells = {std::to_string(block), part};
    for (const Column& column : columns)
      cells.push_back(column.kind.value_or(id.kind) == id.kind ? number_cell(column.value(core)) : "NA");
    rows[{block, part}] = line_of(cells);
  }
  std::string text = line_of(header);
  for (const auto& row : rows) text += row.second;
  return text;
}

std::string basic_info(const Machine& machine, const RunResult& result) {
  std::string text = "Op Name,Op Type,Task Duration(us),Block Dim,Mix Block Dim,Current Freq,Rated Freq\n";
  for (std::size_t i = 0; i < result.launches.size(); ++i) {
    const auto& [name, blocks, statistics, completed] = result.launches[i];
    const std::int64_t cubes = statistics.cores_used(CoreKind::Cube);
    const std::int64_t vectors = statistics.cores_used(CoreKind::Vector);
    const bool is_mixed = cubes > 0 && vectors > 0;
    const char* only_kind = cubes > 0 ? "cube" : "vector";
    text +=
        line_of({text_cell(name), is_mixed ? "mix" : only_kind, number_cell(machine.microseconds(statistics.cycles)),
                 number_cell(blocks), is_mixed ? std::to_string(blocks * vectors / cubes) : "NA",
                 number_cell(machine.clock_mhz), number_cell(machine.clock_mhz)});
  }
  return text;
}

std::string counts_of(const Machine& machine, const SiteTally& tally) {
  return fmt::format("{},{},{}", tally.calls, tally.cycles, number_cell(machine.microseconds(tally.cycles)));
}

std::string instruction_table(const Machine& machine, const SiteTable& sites, const std::vector<SiteTally>& tallies) {
  std::string text = "instr,addr,pipe,call_count,cycles,running_time(us),detail\n";
  for (SiteId id = 0; id < tallies.size(); ++id) {
    if (tallies[id].calls == 0) continue;
    text += line_of({sites[id].mnemonic, std::to_string(SiteTable::address_of(id)),
                     std::string(vendor_name(sites[id].pipe.pipe)), counts_of(machine, tallies[id]),
                     text_cell(sites[id].detail)});
  }
  return text;
}

std::string code_table(const Machine& machine, const SiteTable& sites, const std::vector<SiteTally>& tallies) {
  std::map<std::pair<std::string, std::uint32_t>, SiteTally> lines;
  for (SiteId id = 0; id < tallies.size(); ++id)
    if (tallies[id].calls > 0) lines[{sites[id].location.file, sites[id].location.line}] += tallies[id];
  std::string text = "code,call_count,cycles,running_time(us)\n";
  for (const auto& [place, tally] : lines)
    text += line_of({text_cell(location_text({place.first, place.second})), counts_of(machine, tally)});
  return text;
}

}  // namespace

std::map<std::string, std::string> profiler_tables(const Machine& machine, const RunResult& result,
                                                   const SiteTable& sites, const LineProfile& profile) {
  const auto table = [&](const std::vector<Column>& columns) {
    return core_table(columns, machine, result.statistics, sites, profile);
  };
  std::vector<Column> arithmetic_columns = columns_of(arithmetic);
  // The lanes of a vector function follow its masks, which are data.
  if (machine.architecture().has_vector_functions)
    std::erase_if(arithmetic_columns, [](const Column& column) { return column.name == "aiv_vec_fops"; });
  std::map<std::string, std::string> tables = {
      {"OpBasicInfo.csv", basic_info(machine, result)},
      {"PipeUtilization.csv", table(columns_of(pipe_utilization))},
      {"Memory.csv", table(columns_of(memory, memory_totals()))},
      {"L2Cache.csv", table(columns_of(l2_cache))},
      {"ResourceConflictRatio.csv", table(columns_of(resource_conflicts))},
      {"ArithmeticUtilization.csv", table(arithmetic_columns)},
      {"MemoryL0.csv", table(columns_of(memory_l0))},
  };
  for (const CoreActivity& core : result.statistics.cores) {
    const std::string stem = fmt::format("{0}/{0}", vendor_name(core.core));
    const std::vector<SiteTally>& tallies = profile.of_core(core.core.slot(machine));
    tables[stem + "_instr_exe.csv"] = instruction_table(machine, sites, tallies);
    tables[stem + "_code_exe.csv"] = code_table(machine, sites, tallies);
  }
  return tables;
}

}  // namespace npusim
