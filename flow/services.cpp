#include "flow/services.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "cases/case.h"
#include "graph/onnx/import.h"

namespace npusim::flow {
namespace {

std::string types_text(const std::vector<TensorType>& types) {
  std::vector<std::string> texts;
  texts.reserve(types.size());
  for (const TensorType& type : types) texts.push_back(type.text());
  return joined(texts, ", ");
}

// A batch of messages that have a batch axis already is one longer batch, and a lone message is a batch of one.
Shape with_rank(Shape shape, std::size_t rank) {
  if (shape.size() == rank + 1 && rank > 0) {
    shape[1] *= shape[0];
    shape.erase(shape.begin());
  }
  if (shape.size() + 1 == rank) shape.insert(shape.begin(), 1);
  return shape;
}

}  // namespace

Services::Services(const Graph& graph, mapping::LaunchCache& cache) : cache_(cache) {
  for (const Work& work : graph.works) {
    try {
      open(work);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", work.place, error.what()));
    }
  }
}

void Services::open(const Work& work) {
  if (work.kind == Work::Kind::Kernel) {
    const std::shared_ptr<const Kernel> kernel = find_kernel(work.target);
    Assignments fixed = work.params;
    std::erase_if(fixed, [](const auto& param) { return param.second.find('$') != std::string::npos; });
    Settings::resolve(kernel->info().params, fixed, "parameter");
    Settings::resolve(kernel->info().tiling_keys, work.tiling, "tiling key");
  } else if (work.kind == Work::Kind::Case && !cases_.contains(work.target)) {
    cases_.emplace(work.target, load_case(work.target, {.generation = cache_.machine().generation}));
  } else if (work.kind == Work::Kind::Onnx && !models_.contains(work.target)) {
    models_.emplace(work.target, model::load_model(work.target));
  }
}

Service Services::serve(const Work& work, const std::vector<TensorType>& inputs) {
  mapping::Program program;
  mapping::Operators operators(cache_, program);
  Mapped mapped;
  try {
    mapped = work.kind == Work::Kind::Kernel ? Mapped{map_kernel(work, inputs, operators)}
             : work.kind == Work::Kind::Case ? map_case(work, inputs, operators)
                                             : map_model(work, inputs, operators);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: on {}: {}", work.place, types_text(inputs), error.what()));
  }
  const mapping::TimedSteps steps = cache_.time(program, work.is_warm ? L2State::Warm : L2State::Cold);
  if (const std::string failure = mapping::failure_of(steps); !failure.empty()) {
    throw KernelFailure(fmt::format("{}: {}", work.place, failure));
  }
  if (mapped.runs > 1) {
    warnings_.insert(
        fmt::format("{}: {} has a fixed size, so it runs several times over a larger batch", work.place, work.target));
    for (TensorType& output : mapped.outputs) {
      if (output.rank() > 0) output.shape[0] = element_count({output.shape[0], mapped.runs});
    }
  }
  const double time = mapping::time_us_of(steps) * 1e3 * static_cast<double>(mapped.runs);
  return {std::llround(std::min<double>(time, end_of_time)), std::move(mapped.outputs)};
}

Services::Mapped Services::map_case(const Work& work, const std::vector<TensorType>& inputs,
                                    mapping::Operators& operators) {
  Mapped mapped;
  const RunRequest request{
      .kernel = cases_.at(work.target), .params = params_for(work, inputs.front()), .tiling = work.tiling};
  for (mapping::Value& value : operators.launch(request, {})) {
    mapped.outputs.push_back(std::move(value.type));
  }
  const std::vector<TensorSpec>& tensors = operators.program().steps.front().launch->tensors;
  const auto first = std::ranges::find(tensors, TensorRole::Input, &TensorSpec::role);
  if (first != tensors.end() && first->bytes() > 0) {
    mapped.runs = std::max<std::int64_t>(1, ceil_div(inputs.front().elements(), element_count(first->shape)));
  }
  return mapped;
}

Services::Mapped Services::map_model(const Work& work, const std::vector<TensorType>& inputs,
                                     mapping::Operators& operators) {
  const model::ModelFile& file = models_.at(work.target);
  if (inputs.size() > file.inputs.size()) {
    throw InputError(fmt::format("{} takes {} inputs, not {}", file.path, file.inputs.size(), inputs.size()));
  }
  Mapped mapped;
  model::ImportOptions options{.dims = work.dims,
                               .skip_unsupported = work.skip_unsupported,
                               .dims_option = "dims:",
                               .skip_option = "'skip_unsupported: true'"};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const model::Declared& declared = file.inputs[i];
    TensorType type{declared.dtype.value_or(inputs[i].dtype), inputs[i].shape};
    if (type.dtype != inputs[i].dtype) {
      warnings_.insert(fmt::format("{}: {} takes {} but gets {}; the conversion is not timed", work.place, file.path,
                                   name_of(type.dtype), name_of(inputs[i].dtype)));
    }
    if (declared.dims) type.shape = with_rank(type.shape, declared.dims->size());
    if (declared.dims && !declared.dims->empty() && declared.dims->front().size > 0 && type.rank() > 0) {
      mapped.runs = std::max(mapped.runs, ceil_div(type.shape[0], declared.dims->front().size));
      type.shape[0] = declared.dims->front().size;
    }
    options.inputs[declared.name] = {.type = type};
  }
  const model::Import imported = model::import_model(file, options, operators);
  for (const std::string& note : imported.notes) warnings_.insert(fmt::format("{}: {}", work.place, note));
  for (const model::NamedValue& output : imported.outputs) {
    if (output.value) mapped.outputs.push_back(output.value->type);
  }
  return mapped;
}

}  // namespace npusim::flow
