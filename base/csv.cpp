#include "base/csv.h"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace npusim {
namespace {

constexpr std::string_view separators = ",;\t";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::size_t longest_header = 256 * kibibyte;

// Removes the first line from `text` and returns it with its line end.
std::string_view take_line(std::string_view& text) {
  const auto* end = std::ranges::find_if(text, [](char letter) { return letter == '\r' || letter == '\n'; });
  const auto length = static_cast<std::size_t>(end - text.begin());
  const std::string_view line = text.substr(0, length + (text.substr(length, 2) == "\r\n" ? 2 : 1));
  text.remove_prefix(line.size());
  return line;
}

std::string comparable(std::string_view name) {
  std::string result = lower_case(name);
  std::erase_if(result, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return result;
}

bool is_named(std::string_view heading, const CsvNames& names) {
  return std::ranges::find(names, comparable(heading), comparable) != names.end();
}

// Whether `text` is a number with `mark` before its fraction, where it could not be grouping thousands.
bool proves_decimal_mark(std::string_view text, char mark) {
  const auto at = text.find(mark);
  if (at == std::string_view::npos || !parse_integer(text.substr(0, at))) return false;
  const std::string_view fraction = text.substr(at + 1);
  if (fraction.empty() || fraction.find_first_not_of("0123456789") != std::string_view::npos) return false;
  return fraction.size() != 3 || at > 3 || text.front() == '0';
}

// libcsv, collecting the cells of the row in hand.
class Splitter {
 public:
  Splitter(char separator, unsigned char options) {
    csv_init(&parser_, options);
    csv_set_delim(&parser_, separator);
    csv_set_blk_size(&parser_, longest_header);
  }
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  // Both are false at a misplaced quote.
  bool feed(std::string_view line) {
    return csv_parse(&parser_, line.data(), line.size(), add_cell, end_row, this) == line.size();
  }
  bool finish() { return csv_fini(&parser_, add_cell, end_row, this) == 0; }

  std::vector<std::string> cells;
  bool row_ended = false;

 private:
  static void add_cell(void* text, std::size_t size, void* self) {
    auto& cells = static_cast<Splitter*>(self)->cells;
    if (cells.size() <= max_csv_columns) cells.emplace_back(trimmed({static_cast<const char*>(text), size}));
  }
  static void end_row(int /*terminator*/, void* self) { static_cast<Splitter*>(self)->row_ended = true; }

  csv_parser parser_{};
};

}  // namespace

class CsvTable::Parser {
 public:
  Parser(std::string_view text, const std::string& file_name) : rest_(text) { table_.file_name_ = file_name; }

  CsvTable parse(const std::vector<CsvNames>& required) {
    if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
    if (trimmed(rest_).empty()) fail(1, "the file is empty");
    const char separator = read_header(required);
    read_rows(separator);
    table_.decimal_commas_.resize(table_.header_.size());
    if (separator != ',') table_.find_decimal_commas();
    return std::move(table_);
  }

 private:
  [[noreturn]] void fail(int line, std::string_view message) const {
    throw InputError(fmt::format("{}:{}: {}", table_.file_name_, line, message));
  }

  static std::vector<std::string> missing_from(const std::vector<std::string>& headings,
                                               const std::vector<CsvNames>& required) {
    std::vector<std::string> missing;
    for (const CsvNames& names : required) {
      if (std::ranges::none_of(headings, [&](const std::string& heading) { return is_named(heading, names); })) {
        missing.push_back(fmt::format("'{}'", fmt::join(names, "' or '")));
      }
    }
    return missing;
  }

  // Returns the separator.
  char read_header(const std::vector<CsvNames>& required) {
    std::vector<std::string> fewest_missing = missing_from({}, required);
    int nearest_line = 1;
    while (!rest_.empty() && line_ < max_csv_header_line) {
      const std::string_view text = take_line(rest_);
      ++line_;
      if (text.find('\0') != std::string_view::npos) fail(line_, "not UTF-8 text; save the table as CSV UTF-8");
      if (text.size() > longest_header) fail(line_, fmt::format("a header is at most {} B long", longest_header));
      for (const char separator : separators) {
        Splitter splitter(separator, 0);
        splitter.feed(text);
        splitter.finish();
        if (splitter.cells.size() > max_csv_columns) fail_too_wide(line_);
        std::vector<std::string> missing = missing_from(splitter.cells, required);
        if (missing.empty()) {
          table_.header_ = std::move(splitter.cells);
          table_.header_line_ = line_;
          return separator;
        }
        if (missing.size() < fewest_missing.size()) {
          fewest_missing = std::move(missing);
          nearest_line = line_;
        }
      }
    }
    fail(nearest_line, fmt::format("the header has no column {}", fmt::join(fewest_missing, ", and no column ")));
  }

  void read_rows(char separator) {
    Splitter splitter(separator, CSV_STRICT | CSV_STRICT_FINI);
    int row_line = line_ + 1;
    while (!rest_.empty()) {
      const std::string_view text = take_line(rest_);
      ++line_;
      if (row_line == line_ && trimmed(text).empty()) {
        ++row_line;
        continue;
      }
      if (!splitter.feed(text)) fail(row_line, "a quote is misplaced or not closed; inside quotes, write one as \"\"");
      if (!splitter.row_ended) continue;
      add_row(splitter.cells, row_line, separator);
      splitter.cells.clear();
      splitter.row_ended = false;
      row_line = line_ + 1;
    }
    if (!splitter.finish()) fail(row_line, "a quote is not closed");
    add_row(splitter.cells, row_line, separator);
  }

  void add_row(std::vector<std::string>& cells, int line, char separator) {
    if (cells.size() > max_csv_columns) fail_too_wide(line);
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (cells.empty()) return;
    if (cells.size() > table_.header_.size()) {
      fail(line, fmt::format("{} cells under a header of {}; put a cell that contains {} in quotes", cells.size(),
                             table_.header_.size(), in_quotes({&separator, 1})));
    }
    if (table_.rows_.size() == max_csv_rows) fail(line, fmt::format("more than the limit of {} rows", max_csv_rows));
    table_.rows_.push_back(
        {line, static_cast<std::uint32_t>(table_.cell_starts_.size() - 1), static_cast<std::uint32_t>(cells.size())});
    for (const std::string& text : cells) {
      table_.cell_texts_ += text;
      table_.cell_starts_.push_back(static_cast<std::uint32_t>(table_.cell_texts_.size()));
    }
  }

  [[noreturn]] void fail_too_wide(int line) const {
    fail(line, fmt::format("more than the limit of {} columns", max_csv_columns));
  }

  std::string_view rest_;
  int line_ = 0;
  CsvTable table_;
};

CsvTable CsvTable::load(const std::filesystem::path& path, const std::vector<CsvNames>& required) {
  return parse(read_file(path, max_csv_bytes), path.string(), required);
}

CsvTable CsvTable::parse(std::string_view text, const std::string& file_name, const std::vector<CsvNames>& required) {
  return Parser(text, file_name).parse(required);
}

CsvColumn CsvTable::column(const CsvNames& names) const {
  for (const std::string& name : names) {
    const auto matches = [&](const std::string& heading) { return is_named(heading, {name}); };
    if (std::ranges::count_if(header_, matches) > 1) {
      throw InputError(fmt::format("{}:{}: the header has column '{}' twice", file_name_, header_line_, name));
    }
    const auto found = std::ranges::find_if(header_, matches);
    if (found != header_.end()) return static_cast<std::size_t>(found - header_.begin());
  }
  return std::nullopt;
}

std::string CsvTable::place(std::size_t row) const { return fmt::format("{}:{}", file_name_, line(row)); }

void CsvTable::fail(std::size_t row, std::string_view message) const {
  throw InputError(fmt::format("{}: {}", place(row), message));
}

std::string_view CsvTable::text(std::size_t row, CsvColumn column) const {
  return column && *column < rows_[row].cells ? cell(rows_[row].first_cell + *column) : std::string_view();
}

std::optional<double> CsvTable::real(std::size_t row, CsvColumn column, double min, double max) const {
  const std::string_view typed = text(row, column);
  if (typed.empty() || lower_case(typed) == "n/a") return std::nullopt;
  std::string plain(typed);
  if (decimal_commas_[*column]) std::ranges::replace(plain, ',', '.');
  const bool is_grouped = decimal_commas_[*column] && typed.find('.') != std::string_view::npos;
  const auto value = parse_real(plain);
  if (value && !is_grouped && *value >= min && *value <= max) return value;
  const bool has_marks = (!value || is_grouped) && typed.find_first_of(",.") != std::string_view::npos;
  fail(row, fmt::format("{} is {}; expected a number from {} to {}{}", in_quotes(header_[*column]), in_quotes(typed),
                        min, max, has_marks ? ", with a decimal point and no thousands separators" : ""));
}

std::string_view CsvTable::cell(std::size_t index) const {
  return std::string_view(cell_texts_).substr(cell_starts_[index], cell_starts_[index + 1] - cell_starts_[index]);
}

// A spreadsheet rewrites only the columns that it took for numbers, so one file may have both marks.
void CsvTable::find_decimal_commas() {
  std::vector<bool> has_point(header_.size());
  std::vector<bool> has_comma(header_.size());
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.cells; ++column) {
      if (proves_decimal_mark(cell(row.first_cell + column), '.')) has_point[column] = true;
      if (proves_decimal_mark(cell(row.first_cell + column), ',')) has_comma[column] = true;
    }
  }
  const auto any = [](const std::vector<bool>& columns) { return std::ranges::count(columns, true) > 0; };
  const bool only_commas = any(has_comma) && !any(has_point);
  for (std::size_t column = 0; column < header_.size(); ++column) {
    decimal_commas_[column] = only_commas || (has_comma[column] && !has_point[column]);
  }
}

}  // namespace npusim
