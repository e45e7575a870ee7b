#include "cases/kernel_notes.h"

#include <fmt/format.h>
#include <npusim/template_key.h>

#include <algorithm>

#include "base/text.h"
#include "cases/expression.h"
#include "cases/vendor_types.h"
#include "compiler/tokens.h"

namespace npusim::cases {

const std::string_view note_macros = R"(#define NPUSIM_NOTE(...) static_assert(true, "npusim.note" #__VA_ARGS__);
#define ASCENDC_TPL_ARGS_DECL(...) NPUSIM_NOTE(declare(__VA_ARGS__))
#define ASCENDC_TPL_SEL(...) NPUSIM_NOTE(select(__VA_ARGS__))
#define REGISTER_TILING_DEFAULT(...) NPUSIM_NOTE(usual(__VA_ARGS__))
#define REGISTER_TILING_FOR_TILINGKEY(...) NPUSIM_NOTE(when(__VA_ARGS__))
)";

namespace {

using compiler::Tokens;
using npusim_operator::TemplateKey, npusim_operator::TemplateParameter;
using Values = TemplateParameter::Values;

// ASCENDC_TPL_INPUT and ASCENDC_TPL_OUTPUT give numbers from here.
constexpr std::uint64_t first_tensor_reference = 100'000'000;

// "name(a, b(c, d))" has the name, and the arguments "a" and "b(c, d)".
struct MacroCall {
  explicit MacroCall(std::string_view text) {
    const std::vector<std::string_view> all = compiler::tokenize(text);
    const Tokens tokens(all);
    if (tokens.size() < 3) return;
    name = tokens[0];
    for (std::size_t first = 2, i = first; i < tokens.size(); i = compiler::after_group(tokens, i)) {
      if (tokens[i] != "," && tokens[i] != ")") continue;
      if (i > first) arguments.emplace_back(tokens[first].begin(), tokens[i - 1].end());
      first = i + 1;
    }
  }

  // A template's arguments have commas too.
  std::string from(std::size_t first) const {
    return first < arguments.size() ? joined({arguments.begin() + first, arguments.end()}, ", ") : "";
  }

  std::string name;
  std::vector<std::string> arguments;
};

std::string unquoted(std::string_view literal) {
  std::string text;
  for (std::size_t i = 1; i + 1 < literal.size(); ++i) text += literal[i] == '\\' ? literal[++i] : literal[i];
  return text;
}

std::vector<MacroCall> notes_in(std::string_view preprocessed) {
  const std::vector<std::string_view> tokens = compiler::users_tokens(preprocessed);
  std::vector<MacroCall> notes;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (tokens[i] == "\"npusim.note\"") notes.emplace_back(unquoted(tokens[i + 1]));
  }
  return notes;
}

// By the numbers of ASCENDC_TPL_AIV_ONLY and its kin.
std::optional<BlockShape> core_numbered(std::uint64_t number) {
  const std::map<std::uint64_t, BlockShape> shapes = {{0, {false, 1}}, {1, {true, 0}}, {4, {false, 1}},
                                                      {5, {true, 0}},  {6, {true, 1}}, {7, {true, 2}}};
  return shapes.contains(number) ? std::optional(shapes.at(number)) : std::nullopt;
}

class Chooser {
 public:
  Chooser(const CaseFile& file, std::vector<MacroCall> notes)
      : file_(file), key_(file.tiling_key.value_or(0)), notes_(std::move(notes)) {}

  KernelChoice choose() {
    // A kernel may include the headers of other operators.
    auto declaration = notes_.end();
    for (auto note = notes_.begin(); note != notes_.end(); ++note) {
      if (note->name != "declare" || note->arguments.empty()) continue;
      if (declaration == notes_.end() || declaration->arguments[0] != file_.host->operator_type) declaration = note;
    }
    if (declaration != notes_.end()) {
      decode(*declaration);
      const auto selection = std::ranges::find(declaration, notes_.end(), "select", &MacroCall::name);
      if (selection != notes_.end()) select(*selection);
    }
    if (choice_.tiling_struct.empty()) choice_.tiling_struct = registered_struct();
    return choice_;
  }

 private:
  [[noreturn]] void refuse(const std::string& reason) const {
    file_.node_of("entry").fail(fmt::format("{} has no kernel for tiling key {}: {}", file_.entry, key_, reason));
  }

  Values numbers_of(const MacroCall& call, std::size_t first) const {
    Values numbers;
    for (const std::string& text : std::span(call.arguments).subspan(std::min(first, call.arguments.size()))) {
      const std::optional<Wide> number = evaluate(text, [](std::string_view word) {
        return word == "true" || word == "false" ? std::optional<Wide>(word == "true") : std::nullopt;
      });
      if (!number) refuse(fmt::format("{} takes numbers and macros, not {}", call.name, in_quotes(text)));
      numbers.push_back(*number);
    }
    return numbers;
  }

  void decode(const MacroCall& declaration) {
    std::vector<MacroCall> calls;
    TemplateKey layout;
    for (const std::string& text : std::span(declaration.arguments).subspan(1)) {
      const MacroCall& call = calls.emplace_back(text);
      const Values numbers = numbers_of(call, 1);
      if (numbers.empty()) refuse(fmt::format("{} declares no values", in_quotes(text)));
      layout.parameters.push_back(
          call.name.ends_with("_UINT_DECL")
              ? TemplateParameter::listed(call.arguments[0], numbers[0], {numbers.begin() + 1, numbers.end()})
              : TemplateParameter{call.arguments[0], call.name.ends_with("_BOOL_DECL") ? 1U : 8U});
    }
    const std::optional<Values> values = layout.decode(key_);
    if (!values) refuse("no values of its ASCENDC_TPL_ARGS_DECL give that key");
    std::vector<std::string> arguments;
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const std::uint64_t value = (*values)[i];
      values_[layout.parameters[i].name] = value;
      arguments.push_back(std::to_string(value));
      if (calls[i].name.ends_with("_KERNEL_TYPE_DECL")) choice_.core = core_numbered(value);
      if (!calls[i].name.ends_with("_DATATYPE_DECL")) continue;
      const VendorType* type = vendor_type_numbered(static_cast<std::int64_t>(value));
      if (type == nullptr) refuse(fmt::format("npusim lacks the type numbered {}", value));
      arguments.back() = type->spelling;
    }
    choice_.template_arguments = "<" + joined(arguments, ", ") + ">";
  }

  bool allows(const MacroCall& call) const {
    const auto value = call.arguments.empty() ? values_.end() : values_.find(call.arguments[0]);
    if (value == values_.end() || call.name.ends_with("_STRUCT_SEL")) return true;
    const Values numbers = numbers_of(call, 1);
    if (call.name.ends_with("_UINT_SEL"))
      return TemplateParameter::listed("", 0, numbers).code_of(value->second).has_value();
    return std::ranges::any_of(
        numbers, [&](std::uint64_t number) { return number == value->second || number >= first_tensor_reference; });
  }

  void select(const MacroCall& selection) {
    for (const std::string& text : selection.arguments) {
      const std::vector<std::string> parts = MacroCall(text).arguments;
      const std::vector<MacroCall> calls(parts.begin(), parts.end());
      if (!std::ranges::all_of(calls, [&](const MacroCall& call) { return allows(call); })) continue;
      for (const MacroCall& call : calls) {
        if (call.name == "ASCENDC_TPL_TILING_STRUCT_SEL") choice_.tiling_struct = call.from(0);
        if (call.name != "ASCENDC_TPL_KERNEL_TYPE_SEL" || call.arguments.empty()) continue;
        choice_.core = core_numbered(numbers_of(call, 0).front());
      }
      return;
    }
    refuse(fmt::format("its ASCENDC_TPL_SEL does not list {}{}", file_.entry, choice_.template_arguments));
  }

  std::string registered_struct() const {
    const HostChoices& host = *file_.host;
    std::string usual;
    for (const MacroCall& note : notes_) {
      if (note.name == "usual" && usual.empty()) usual = note.from(0);
      if (note.name != "when" || note.arguments.empty()) continue;
      const std::optional<Wide> holds = evaluate(unquoted(note.arguments[0]), [&](std::string_view name) {
        const auto value = values_.find(std::string(name));
        return name == "TILING_KEY_VAR" ? key_
               : value != values_.end() ? std::optional<Wide>(value->second)
                                        : std::nullopt;
      });
      // If the condition has macros in it, the struct that the host wrote tells.
      const auto last_name = [](const std::string& name) { return name.substr(name.rfind(':') + 1); };
      if (holds ? *holds != 0 : last_name(note.from(1)) == last_name(host.written_struct)) return note.from(1);
    }
    for (const std::string& user : {fmt::format("{}_{}", host.operator_type, key_), host.operator_type}) {
      if (usual.empty() && host.registered_structs.contains(user)) return host.registered_structs.at(user);
    }
    return usual;
  }

  const CaseFile& file_;
  std::uint64_t key_;
  std::vector<MacroCall> notes_;
  std::map<std::string, std::uint64_t> values_;  // of the template's parameters
  KernelChoice choice_;
};

}  // namespace

KernelChoice choose_by_key(const CaseFile& file, std::string_view preprocessed) {
  return Chooser(file, notes_in(preprocessed)).choose();
}

}  // namespace npusim::cases
