#include "study/output_judge.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/quantities.h"
#include "base/text.h"
#include "cases/case_tensor.h"
#include "study/program.h"
#include "study/summary.h"

namespace npusim {
namespace {

// Where the case marks no output, any tensor may be one.
std::vector<TensorSpec> outputs_of(const Plan& plan) {
  std::vector<TensorSpec> outputs;
  std::ranges::copy_if(plan.tensors, std::back_inserter(outputs), [](const TensorSpec& spec) {
    return spec.role == TensorRole::Output || spec.role == TensorRole::InOut;
  });
  if (!outputs.empty()) return outputs;
  std::ranges::copy_if(plan.tensors, std::back_inserter(outputs),
                       [](const TensorSpec& spec) { return spec.role == TensorRole::Input && !spec.is_control; });
  return outputs;
}

// A hazard alone leaves the values as the author meant them, or else no candidate will match.
bool has_usable_values(const RunResult& result) {
  return result.completed && result.exit_status.value_or(0) == 0 &&
         std::ranges::count(result.diagnostics, FaultKind::Mismatch, &Diagnostic::kind) == 0;
}

}  // namespace

OutputJudge::OutputJudge(const Machine& machine, RunRequest usual)
    : is_program_(dynamic_cast<const Program*>(usual.kernel.get()) != nullptr) {
  const Plan plan = plan_of(machine, usual);
  computes_data_ = plan.needs_data || !usual.inputs.empty();
  for (const TensorSpec& spec : outputs_of(plan)) standards_[spec.name].spec = spec;
  for (Expectation& expected : plan.reference ? plan.reference({}) : std::vector<Expectation>()) {
    Standard& standard = standards_.at(expected.tensor);
    standard.is_given = true;
    standard.values = std::move(expected);
  }
  if (is_program_ || !std::ranges::all_of(standards_, [](const auto& each) { return each.second.is_given; }))
    learn_from_default(machine, std::move(usual));
  if (standards_.empty()) warnings_.emplace_back("there is no output to compare, so wrong data would go unseen");
}

void OutputJudge::learn_from_default(const Machine& machine, RunRequest usual) {
  usual.check = true;
  ask_for_outputs(usual);
  RunResult result = run_any(machine, usual);
  const bool is_usable = has_usable_values(result);
  if (!is_usable) {
    warnings_.push_back(
        fmt::format("the default tiling fails, so outputs without 'expect' are only required to be stored: {}",
                    summary_of(machine, result).failure));
  }
  // A program may draw its inputs afresh each time.
  usual.check = false;
  const auto again = is_program_ && is_usable ? std::optional(run_any(machine, usual).outputs) : std::nullopt;
  for (auto& [name, bytes] : result.outputs) {
    Standard& standard = standards_[name];
    if (standard.is_given || (is_program_ && !is_usable)) continue;
    standard.spec = {name, result.output_types.at(name).dtype, result.output_types.at(name).shape};
    if (!is_usable) continue;
    standard.is_free = std::move(result.never_stored[name]);
    if (const auto free = std::count(standard.is_free.begin(), standard.is_free.end(), true); free > 0) {
      warnings_.push_back(fmt::format("the default tiling never stores {} of the {} B of {}, so those are not compared",
                                      count_text(free), count_text(std::ssize(bytes)), in_quotes(name)));
    }
    if (again && (!again->contains(name) || again->at(name) != bytes)) {
      warnings_.push_back(fmt::format(
          "{} differs from run to run, so only the program's exit status vouches for its values; seed its inputs",
          in_quotes(name)));
      continue;
    }
    standard.values = cases::expectation_like(standard.spec, {bytes.begin(), bytes.end()});
    standard.bytes = std::move(bytes);
  }
  std::erase_if(standards_, [](const auto& each) { return each.second.spec.name.empty(); });
}

void OutputJudge::ask_for_outputs(RunRequest& request) const {
  if (is_program_ || !(computes_data_ || request.check)) return;
  for (const auto& [name, standard] : standards_) request.outputs.push_back(name);
}

std::string OutputJudge::fault_of(const Standard& standard, std::string& bytes, std::vector<bool>& never_stored) {
  const std::string name = in_quotes(standard.spec.name);
  if (std::ssize(bytes) != standard.spec.bytes()) {
    return fmt::format("{} has {} B, not the default tiling's {} B; a change of the problem is no tiling", name,
                       count_text(std::ssize(bytes)), count_text(standard.spec.bytes()));
  }
  for (std::size_t i = 0; i < standard.is_free.size(); ++i) {
    if (standard.is_free[i] && !never_stored.empty()) never_stored[i] = false;
    if (standard.is_free[i] && standard.values) bytes[i] = standard.bytes[i];
  }
  const auto missing = std::count(never_stored.begin(), never_stored.end(), true);
  if (missing > 0)
    return fmt::format("{} of the {} B of {} are never stored", count_text(missing), count_text(std::ssize(bytes)),
                       name);
  if (!standard.values || bytes == standard.bytes) return "";
  const TensorComparison found =
      compare(standard.spec, {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()}, *standard.values);
  if (found.wrong == 0) return "";
  return fmt::format("{} elements ({}) of {} differ from {}: {}", count_text(found.wrong),
                     percent_text(share_of(found.wrong, found.elements)), name,
                     standard.is_given ? "'expect'" : "the default tiling's", found.first_mismatch);
}

std::string OutputJudge::fault_of(RunResult& result) const {
  for (const auto& [name, standard] : standards_) {
    if (!is_program_ && !result.outputs.contains(name)) continue;
    const std::string fault = fault_of(standard, result.outputs[name], result.never_stored[name]);
    if (fault.empty()) continue;
    const bool lacks_type =
        is_program_ && standard.spec.dtype == DType::Uint8 && fault.find(" differ from ") != fault.npos;
    return "wrong data: " + fault + (lacks_type ? "; with --dtype, rounding may differ" : "");
  }
  return "";
}

std::string OutputJudge::basis() const {
  std::set<std::string> parts;
  for (const auto& [name, standard] : standards_) {
    if (standard.values) parts.insert(standard.is_given ? "'expect'" : "the default tiling's outputs");
  }
  return joined({parts.begin(), parts.end()}, " and ");
}

}  // namespace npusim
