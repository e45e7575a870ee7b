#include "ascendc/api/core_state.h"

#include "ascendc/device_entry.h"

namespace npusim::api {

bool CoreState::report_unbound(Line line) {
  core.report(FaultKind::Bounds,
              "a tensor is used that has no memory; call SetGlobalBuffer, or take it from an initialised queue or TBuf",
              line);
  return false;
}

bool CoreState::report_misplaced(Space actual, Space wanted, const char* role, Line line) {
  report(FaultKind::Range, line, "the {} lies in {}, but must be in {}", role, name_of(actual), name_of(wanted));
  return false;
}

bool CoreState::report_range(const char* field, std::int64_t value, std::int64_t limit, Line line) {
  report(FaultKind::Range, line, "{} is {}, outside its range of 0 to {}", field, value, limit);
  return false;
}

}  // namespace npusim::api

namespace npusim {

KernelEntry device_entry(KernelEntry body, SourceLine line) {
  return [body = std::move(body), line](KernelArguments arguments) {
    api::CoreState state{*isa::running_core};
    state.core.api_state = &state;
    state.core.spend(ScalarClass::Arguments, line);
    body(arguments);
  };
}

}  // namespace npusim
