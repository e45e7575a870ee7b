#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace npusim {

inline constexpr Bytes max_csv_bytes = 512 * mebibyte;
inline constexpr std::size_t max_csv_rows = 5'000'000;
inline constexpr std::size_t max_csv_columns = 4096;
inline constexpr int max_csv_header_line = 50;

// The spellings of one column's name. Only letters and digits count, in any case: "Time (us)" is "time_us".
using CsvNames = std::vector<std::string>;
// A position in the header. A column that the file lacks reads as empty cells.
using CsvColumn = std::optional<std::size_t>;

// A table with named columns, separated by commas, semicolons or tabs. Rows are counted from 0, without the header
// and without empty ones. Every failure is an InputError that names the file and the line.
class CsvTable {
 public:
  // The header is the first line that has all the `required` columns; titles above it are passed over.
  static CsvTable load(const std::filesystem::path& path, const std::vector<CsvNames>& required);
  static CsvTable parse(std::string_view text, const std::string& file_name, const std::vector<CsvNames>& required);

  const std::vector<std::string>& header() const { return header_; }
  CsvColumn column(const CsvNames& names) const;  // fails if the header has it twice

  std::size_t row_count() const { return rows_.size(); }
  int line(std::size_t row) const { return rows_[row].line; }
  std::string place(std::size_t row) const;  // "file:line"
  [[noreturn]] void fail(std::size_t row, std::string_view message) const;

  std::string_view text(std::size_t row, CsvColumn column) const;  // trimmed
  // Unset if the cell is empty or N/A. Fails if it is anything else but a number from `min` to `max`.
  std::optional<double> real(std::size_t row, CsvColumn column, double min, double max) const;

 private:
  class Parser;
  struct Row {
    int line = 0;
    std::uint32_t first_cell = 0;
    std::uint32_t cells = 0;
  };

  std::string_view cell(std::size_t index) const;
  void find_decimal_commas();

  std::string file_name_;
  int header_line_ = 0;
  std::vector<std::string> header_;
  std::vector<Row> rows_;
  std::string cell_texts_;  // end to end, since a profile has millions of short cells
  std::vector<std::uint32_t> cell_starts_ = {0};
  std::vector<bool> decimal_commas_;  // by column
};

}  // namespace npusim
