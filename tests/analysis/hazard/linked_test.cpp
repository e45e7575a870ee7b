// Kernels that are linked with the library. This source goes through the pass, as with npusim::device.

#include <gmock/gmock.h>

#include "tests/analysis/hazard/sample.h"

namespace npusim::testing {
namespace {

using ::testing::HasSubstr;

// A line for each finding and each limit.
std::string outcome_of(const KernelEntry& body, DeviceCode code) {
  const Launch launch{"linked", 1, nullptr, device_entry(body, SourceLine::here(), code)};
  const RunResult result =
      run(default_machine(), {.kernel = std::make_shared<Sample>(std::vector{launch}), .check = true});
  std::string text;
  for (const Diagnostic& each : result.diagnostics) text += each.is_error() ? "error: " + each.message + "\n" : "";
  for (const Diagnostic& each : result.limits) text += "limit: " + each.message + "\n";
  return text;
}

float* point_into_ub() {
  const Local tensor(AscendC::TPosition::VECCALC, 0, 8);
  return reinterpret_cast<float*>(tensor.GetPhyAddr());  // NOLINT(performance-no-int-to-ptr)
}

TEST(LinkedKernel, ItsRawPointersAreChecked) {
  const auto copy = [](const std::vector<int>& places) {
    return outcome_of(
        [places](KernelArguments gm) {
          float* const ub = point_into_ub();
          ub[0] = reinterpret_cast<const float*>(gm[0])[places[0]];
          if (ub[places[1]] > 2) AscendC::PipeBarrier<PIPE_ALL>();
        },
        code_of_this_source);
  };
  EXPECT_THAT(copy({4095, 0}), ::testing::Not(::testing::AnyOf(HasSubstr("error"), HasSubstr("not followed"))));
  EXPECT_THAT(copy({4096, 0}), HasSubstr("error: pointer load"));
  EXPECT_THAT(copy({0, 1}), HasSubstr("that nothing wrote"));
}

TEST(LinkedKernel, WithoutThePassARunSaysWhatIsNotFollowed) {
  const auto idle = [](KernelArguments) {};
  EXPECT_THAT(outcome_of(idle, DeviceCode::Plain), HasSubstr("limit: this kernel was built without npusim::device"));
  const auto points = [](KernelArguments) { [[maybe_unused]] const float* volatile kept = point_into_ub(); };
  EXPECT_THAT(outcome_of(points, DeviceCode::Counted), HasSubstr("limit: this kernel's raw pointers are not followed"));
}

}  // namespace
}  // namespace npusim::testing
