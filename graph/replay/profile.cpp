#include "graph/replay/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/csv.h"
#include "base/error.h"
#include "base/text.h"

namespace npusim::replay {
namespace {

constexpr double max_duration_us = 1e12;
constexpr double max_step = 1e15;
constexpr std::size_t max_tensors = 4096;

const CsvNames type_names = {"Type", "OP Type"};
const CsvNames duration_names = {"Duration(us)", "Task Duration(us)"};

// The profiler puts quotes of its own round a list of shapes.
std::string_view unquoted(std::string_view text) {
  while (text.size() >= 2 && text.front() == '"' && text.back() == '"') text = trimmed(text.substr(1, text.size() - 2));
  return text;
}

bool is_absent(std::string_view text) { return text.empty() || lower_case(text) == "n/a"; }

std::optional<DType> read_dtype(const std::string& text) {
  const std::string name = lower_case(text);
  return parse_dtype(name.starts_with("dt_") ? name.substr(3) : name);
}

Shape read_shape(const std::string& text) {
  Shape shape;
  for (const std::string& piece : split(unquoted(text), ',')) {
    const std::int64_t length = parse_integer(piece).value_or(-1);
    if (length < 0) throw InputError(fmt::format("{} is no shape", in_quotes(text)));
    shape.push_back(length);
  }
  element_count(shape);  // refuses an absurd one
  return shape;
}

struct TensorColumns {
  CsvColumn shapes;
  CsvColumn dtypes;
  CsvColumn formats;

  TensorColumns(const CsvTable& table, const std::string& side)
      : shapes(table.column({side + " Shapes"})),
        dtypes(table.column({side + " Data Types"})),
        formats(table.column({side + " Formats"})) {}

  // The three lists line up by position. An empty shape is a scalar's, or an absent input's.
  std::vector<ProfileTensor> read(const CsvTable& table, std::size_t row) const {
    const std::string_view dtype_list = unquoted(table.text(row, dtypes));
    if (is_absent(dtype_list)) return {};
    const std::string_view shape_list = unquoted(table.text(row, shapes));
    const std::vector<std::string> dtype_texts = split(dtype_list, ';');
    std::vector<std::string> shape_texts = split(shape_list, ';');
    std::vector<std::string> format_texts = split(unquoted(table.text(row, formats)), ';');
    if (dtype_texts.size() > max_tensors) throw InputError(fmt::format("it has more than {} tensors", max_tensors));
    if (shape_texts.size() > dtype_texts.size()) throw InputError("it has more shapes than types");
    shape_texts.resize(dtype_texts.size());
    format_texts.resize(dtype_texts.size());
    std::vector<ProfileTensor> tensors;
    for (std::size_t i = 0; i < dtype_texts.size(); ++i) {
      const Shape shape = read_shape(shape_texts[i]);
      const std::optional<DType> dtype = read_dtype(dtype_texts[i]);
      tensors.push_back({dtype ? std::optional(TensorType{*dtype, shape}) : std::nullopt, lower_case(format_texts[i]),
                         std::ranges::any_of(shape, [](std::int64_t length) { return length > 1; })});
    }
    return tensors;
  }
};

class Reader {
 public:
  explicit Reader(const std::filesystem::path& path)
      : table_(CsvTable::load(path, {type_names, duration_names})), profile_{path.string()} {}

  Profile read(std::optional<std::int64_t> only_step) {
    if (table_.row_count() == 0) throw InputError(fmt::format("{}: the profile has no launches", profile_.path));
    if (!inputs_.shapes || !inputs_.dtypes || !outputs_.shapes || !outputs_.dtypes) {
      throw InputError(
          fmt::format("{}: the profile lacks the columns Input Shapes, Input Data Types, Output Shapes and Output "
                      "Data Types; record it at level 1 or above",
                      profile_.path));
    }
    std::set<std::int64_t> steps;
    std::int64_t untyped = 0;
    for (std::size_t row = 0; row < table_.row_count(); ++row) {
      if (table_.text(row, type_).empty()) {
        ++untyped;
        continue;
      }
      const std::optional<double> step = table_.real(row, step_, 0, max_step);
      if (step) steps.insert(std::llround(*step));
      if (!only_step || step == static_cast<double>(*only_step)) add_task(row);
    }
    if (only_step && !steps.contains(*only_step)) {
      throw InputError(fmt::format("{}: there is no step {}; {}", profile_.path, *only_step,
                                   steps.empty()
                                       ? "the profile names none"
                                       : fmt::format("its steps run from {} to {}", *steps.begin(), *steps.rbegin())));
    }
    profile_.steps = only_step ? std::vector{*only_step} : std::vector(steps.begin(), steps.end());
    if (!clocks_.empty()) {
      const auto middle = clocks_.begin() + std::ssize(clocks_) / 2;
      std::ranges::nth_element(clocks_, middle);
      profile_.clock_mhz = std::round(*middle / 10) * 10;
    }
    if (untimed_ > 0)
      profile_.notes.push_back(fmt::format("rows left out because they have no duration: {}", untimed_));
    if (untyped > 0)
      profile_.notes.push_back(fmt::format("rows left out because they have no type, as totals do: {}", untyped));
    return std::move(profile_);
  }

 private:
  void add_task(std::size_t row) {
    const std::optional<double> duration = table_.real(row, duration_, 0, max_duration_us);
    if (!duration) {
      ++untimed_;
      return;
    }
    std::string key;
    for (const CsvColumn column : {type_, core_, hf32_, inputs_.shapes, inputs_.dtypes, inputs_.formats,
                                   outputs_.shapes, outputs_.dtypes, outputs_.formats}) {
      key.append(table_.text(row, column)).push_back('\n');
    }
    const auto [known, is_new] = signatures_.try_emplace(std::move(key), profile_.signatures.size());
    if (is_new) {
      profile_.signatures.push_back(read_signature(row));
      note_clock(row);
    }
    profile_.tasks.push_back({table_.line(row), std::string(table_.text(row, name_)), known->second, *duration});
  }

  Signature read_signature(std::size_t row) const {
    const std::string core = lower_case(table_.text(row, core_));
    Signature signature{
        .type = std::string(table_.text(row, type_)),
        .uses_hf32 = parse_flag(table_.text(row, hf32_)).value_or(false),
        .is_on_ai_core = is_absent(core) || core.starts_with("mix") || core == "ai_core" || core == "ai_vector_core"};
    try {
      signature.inputs = inputs_.read(table_, row);
      signature.outputs = outputs_.read(table_, row);
      if (signature.outputs.empty()) throw InputError("the profile states no shapes");
    } catch (const InputError& error) {
      signature.unreadable = error.what();
    }
    return signature;
  }

  // The cycles are summed over the blocks. This is only a hint, so a cell that is no number is passed over.
  void note_clock(std::size_t row) {
    const auto number = [&](CsvColumn column) {
      try {
        return table_.real(row, column, 0, 1e18).value_or(0);
      } catch (const InputError&) {
        return 0.0;
      }
    };
    const double blocks = number(blocks_);
    for (const auto& [time, cycles] : {std::pair(cube_time_, cube_cycles_), std::pair(vector_time_, vector_cycles_)}) {
      if (blocks == 0 || number(time) < 1 || number(cycles) == 0) continue;
      clocks_.push_back(number(cycles) / blocks / number(time));
      return;
    }
  }

  CsvTable table_;
  Profile profile_;
  CsvColumn name_ = table_.column({"Name", "Op Name"});
  CsvColumn type_ = table_.column(type_names);
  CsvColumn core_ = table_.column({"Accelerator Core", "Task Type"});
  CsvColumn duration_ = table_.column(duration_names);
  CsvColumn step_ = table_.column({"Step Id"});
  CsvColumn hf32_ = table_.column({"HF32 Eligible"});
  CsvColumn blocks_ = table_.column({"Block Dim", "Block Num"});
  CsvColumn cube_time_ = table_.column({"aicore_time(us)"});
  CsvColumn cube_cycles_ = table_.column({"aic_total_cycles"});
  CsvColumn vector_time_ = table_.column({"aiv_time(us)"});
  CsvColumn vector_cycles_ = table_.column({"aiv_total_cycles"});
  TensorColumns inputs_{table_, "Input"};
  TensorColumns outputs_{table_, "Output"};
  std::map<std::string, std::size_t> signatures_;
  std::vector<double> clocks_;
  std::int64_t untimed_ = 0;
};

}  // namespace

Profile load_profile(const std::filesystem::path& path, std::optional<std::int64_t> only_step) {
  return Reader(path).read(only_step);
}

}  // namespace npusim::replay
