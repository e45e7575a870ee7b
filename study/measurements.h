#pragma once

#include <array>
#include <limits>

#include "study/program_launch.h"
#include "study/workload.h"

namespace npusim {

inline constexpr std::size_t max_measurements = 100'000;

// How much is known of the kernel that was measured.
enum class Schedule : std::uint8_t {
  Known,   // the tiling spells its schedule
  Vendor,  // a library's kernel, compared with our default tiling
  Rank,    // only its order within its group means anything
};
inline constexpr std::array<std::string_view, 3> schedule_names = {"known", "vendor", "rank"};

// As the vendor's profiler calls them; a table's column is "<name>_us".
inline constexpr std::array<std::string_view, 9> measured_pipe_names = {
    "mac", "mte1", "mte2", "mte3", "fixpipe", "vec", "scalar", "aic_scalar", "aiv_scalar"};

struct Measurement {
  std::string id;
  std::string source;
  std::string group;  // rows of one problem that differ in their tiling
  Schedule schedule = Schedule::Known;
  Workload workload;  // of a program, only its place, config and L2
  std::optional<ProgramLaunch> program;
  double time_us = 0;
  std::array<std::optional<double>, measured_pipe_names.size()> pipe_us;

  std::string kernel_name() const { return program ? program->program.stem().string() : workload.kernel_name(); }
  std::string chip() const;  // the config's name, without folder or extension
};

struct MeasurementTable {
  std::vector<Measurement> rows;  // one that cannot be read has the reason as its workload's fault
  std::vector<std::string> unread_columns;
};

// Throws InputError.
MeasurementTable load_measurements(const std::filesystem::path& path);

// Each list holds shell patterns; an empty one lets every row through.
struct MeasurementFilter {
  std::vector<std::string> ids;
  std::vector<std::string> kernels;
  std::vector<std::string> schedules;
  std::vector<std::string> sources;
  std::vector<std::string> groups;
  std::vector<std::string> chips;
  std::vector<std::string> excluded_ids;
  double max_time_us = std::numeric_limits<double>::infinity();
};

// Throws an InputError that names the option if a pattern matches no row's source.
void check_sources(const std::vector<Measurement>& rows, std::string_view option,
                   const std::vector<std::string>& patterns);

// Throws InputError if a pattern matches no row, or no row is left.
std::vector<Measurement> select_measurements(std::vector<Measurement> rows, const MeasurementFilter& filter);

}  // namespace npusim
