#include "runtime/compiled_kernel.h"

#include <fmt/format.h>

#include <cstring>
#include <list>

#include "ascendc/api/core_state.h"
#include "ascendc/api/system.h"
#include "ascendc/device_entry.h"
#include "compiler/device_build.h"
#include "runtime/runtime.h"
#include "runtime/stray_signals.h"

namespace npusim {
namespace {

const compiler::KernelFacts* keep(const compiler::KernelFacts* facts, const std::string& symbol) {
  if (facts == nullptr) throw InputError(fmt::format("the kernel {} is defined only for the host", symbol));
  static std::list<compiler::KernelFacts> kept;
  return &kept.emplace_back(*facts);
}

Library& load_side(const compiler::Unit& unit, CoreKind kind, std::span<const compiler::Unit* const> others) {
  const compiler::DeviceCode& own = unit.side(kind);
  std::vector<std::string_view> objects = {own.object};
  bool has_globals = own.has_globals;
  const auto calls_out = [](const compiler::Reach& reach) { return reach.uses.contains("extern"); };
  if (std::ranges::any_of(own.kernels, calls_out, &compiler::KernelFacts::reach) ||
      std::ranges::any_of(own.exported, calls_out)) {
    for (const compiler::Unit* other : others) {
      const compiler::DeviceCode& more = other->side(kind);
      if (other == &unit || more.exported.empty()) continue;
      objects.push_back(more.object);
      has_globals = has_globals || more.has_globals;
    }
  }
  return Library::load(compiler::link_device_code(objects), has_globals);
}

}  // namespace

const Bytes system_workspace_bytes = AscendC::RESERVED_WORKSPACE;

CompiledKernel::CompiledKernel(const compiler::Unit& unit, const std::string& symbol,
                               std::span<const compiler::Unit* const> others, std::optional<compiler::BlockShape> shape)
    : facts_(keep(unit.find(symbol), symbol)), shape_(shape.value_or(compiler::shape_of(unit, symbol, others))) {
  for (const CoreKind kind : {CoreKind::Cube, CoreKind::Vector}) {
    if (!shape_.has(kind)) continue;
    if (unit.side(kind).find(symbol) == nullptr) {
      throw InputError(fmt::format("{} runs on {} cores, but the source does not define it for them", facts_->name,
                                   kind == CoreKind::Cube ? "cube" : "vector"));
    }
    Library& library = *(libraries_[index_of(kind)] = &load_side(unit, kind, others));
    entries_[index_of(kind)] = reinterpret_cast<void (*)(const void*)>(library.symbol("npusim_entry." + symbol));
  }
  catch_stray_signals();
}

KernelEntry CompiledKernel::entry(CoreKind kind, const LaunchArguments& arguments) const {
  if (!shape_.has(kind)) return {};
  const auto body = [library = libraries_[index_of(kind)], enter = entries_[index_of(kind)],
                     arguments](KernelArguments tensors) {
    api::CoreState& core = api::state();
    core.followed_image = library->image();
    core.image_in_gm = [](std::span<const std::byte> image) { return Runtime::launching().tensor_of_constants(image); };
    library->give_globals(core.core);
    // On the core's stack, where the kernel may read and change them.
    constexpr std::size_t alignment_bits = 64 * 8;
    auto* bytes = static_cast<std::byte*>(__builtin_alloca_with_align(arguments.bytes.size() + 1, alignment_bits));
    std::memcpy(bytes, arguments.bytes.data(), arguments.bytes.size());
    if (arguments.complete) core.system_workspace = arguments.complete(tensors, bytes);
    enter(bytes);
  };
  return device_entry(body, {facts_->location.file.c_str(), facts_->location.line}, DeviceCode::Followed);
}

Launch CompiledKernel::launch(std::int64_t blocks, const LaunchArguments& arguments, double patience) const {
  if (std::ssize(arguments.bytes) > max_argument_bytes) {
    throw InputError(fmt::format("the arguments of {} have {} B; the limit is {} B, so pass large ones through GM",
                                 facts_->name, arguments.bytes.size(), max_argument_bytes));
  }
  return {facts_->name,
          blocks,
          entry(CoreKind::Cube, arguments),
          entry(CoreKind::Vector, arguments),
          shape_.vectors,
          patience,
          facts_->auto_sync};
}

}  // namespace npusim
