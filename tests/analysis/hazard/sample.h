#pragma once

// Runs a few lines of Ascend C as `--check` does.

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <string>

#include "ascendc/device_entry.h"
#include "ascendc/kernel_operator.h"
#include "tests/support/kernel_check.h"

namespace npusim::testing {

using Global = AscendC::GlobalTensor<float>;
using Local = AscendC::LocalTensor<float>;

// What a sample starts with: three tensors of 4096 floats, and a pipe.
struct Core {
  Global x;  // input
  Global z;  // output
  Global w;  // workspace
  AscendC::TPipe pipe;

  Local buffer(int floats = 64, NPUSIM_CALLER) {
    AscendC::TBuf<AscendC::TPosition::VECCALC> scratch;
    pipe.InitBuffer(scratch, floats * 4, line);
    return scratch.Get<float>();
  }
};

template <AscendC::HardEvent event>
void sync(NPUSIM_CALLER) {
  AscendC::SetFlag<event>(5, line);
  AscendC::WaitFlag<event>(5, line);
}

using Code = std::function<void(Core&)>;
using Report = std::vector<Diagnostic>;

class Sample : public Kernel {
 public:
  explicit Sample(std::vector<Launch> launches) : launches_(std::move(launches)) {}

  const KernelInfo& info() const override { return info_; }
  TilingSpace tiling_space(const Problem& /*problem*/) const override { return {}; }
  Plan plan(const Problem& /*problem*/, Settings /*tiling*/) const override {
    return {.tensors = {{"x", DType::Fp32, {4096}},
                        {"z", DType::Fp32, {4096}, TensorRole::Output},
                        {"w", DType::Fp32, {4096}, TensorRole::Workspace}},
            .launches = launches_};
  }

 private:
  KernelInfo info_{"sample"};
  std::vector<Launch> launches_;
};

inline KernelEntry entry_of(const Code& code) {
  if (!code) return nullptr;
  return device_entry([code](KernelArguments gm) {
    Core core;
    for (std::size_t i = 0; Global* tensor : {&core.x, &core.z, &core.w}) {
      tensor->SetGlobalBuffer(reinterpret_cast<float*>(gm[i++]));
    }
    code(core);
  });
}

inline Launch launch_of(const Code& cube, const Code& vector, std::int64_t blocks = 1) {
  return {"sample", blocks, entry_of(cube), entry_of(vector)};
}

inline Report check(std::vector<Launch> launches) {
  Report report =
      run(default_machine(), {.kernel = std::make_shared<Sample>(std::move(launches)), .check = true}).diagnostics;
  // Few samples store all of z.
  std::erase_if(report, [](const Diagnostic& each) { return !each.is_error() && each.locations.empty(); });
  return report;
}
inline Report check_vector(const Code& code, std::int64_t blocks = 1) {
  return check({launch_of(nullptr, code, blocks)});
}
inline Report check_cube(const Code& code) { return check({launch_of(code, nullptr)}); }

// `kinds` lists those of all the findings, in order. Each of `pieces` must be in some message.
inline ::testing::AssertionResult finds(const Report& report, std::string_view kinds,
                                        std::initializer_list<std::string> pieces = {}) {
  std::string found;
  std::string messages;
  for (const Diagnostic& diagnostic : report) {
    found += (found.empty() ? "" : " ") + std::string(name_of(diagnostic.kind));
    messages += "\n  " + diagnostic.message;
  }
  if (found != kinds) return ::testing::AssertionFailure() << "found '" << found << "':" << messages;
  for (const std::string& piece : pieces) {
    if (messages.find(piece) == std::string::npos) {
      return ::testing::AssertionFailure() << "no '" << piece << "' in:" << messages;
    }
  }
  return ::testing::AssertionSuccess();
}

inline ::testing::AssertionResult is_clean(const Report& report) { return finds(report, ""); }

}  // namespace npusim::testing
