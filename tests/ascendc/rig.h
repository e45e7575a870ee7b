#pragma once

// Runs a few lines of Ascend C with data on one core, with direct access to its memories.

#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "ascendc/device_entry.h"
#include "ascendc/kernel_operator.h"
#include "sim/config/config.h"
#include "sim/core/device.h"

namespace npusim::testing::rig {

using namespace AscendC;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;
using ::testing::StartsWith;

using Code = std::function<void()>;

inline constexpr Bytes gm_bytes = 256 * kibibyte;
inline std::uint8_t* gm_pointer = nullptr;
inline std::uint8_t* gm_data = nullptr;

// Returns the findings, a line each: "error range: ...".
inline std::string findings_on(CoreKind kind, const Code& code) {
  static Device device(load_machine(default_config, {}));
  static const TensorId tensor = device.memory().allocate("g", gm_bytes, Storage::Data);
  gm_data = device.memory().bytes(tensor).data();
  std::memset(gm_data, 0, gm_bytes);
  Launch launch{"rig"};
  (kind == CoreKind::Cube ? launch.cube : launch.vector) = device_entry([&](KernelArguments arguments) {
    gm_pointer = arguments[0];
    code();
    InitSocState();
  });
  std::string text;
  for (const Diagnostic& found : device.simulate(launch, {&tensor, 1}, {DataMode::Full, true}).diagnostics) {
    text += std::string(name_of(found.severity)) + " " + std::string(name_of(found.kind)) + ": " + found.message + "\n";
  }
  return text;
}

inline void on_vector(const Code& code) { EXPECT_EQ(findings_on(CoreKind::Vector, code), ""); }
inline void on_cube(const Code& code) { EXPECT_EQ(findings_on(CoreKind::Cube, code), ""); }

template <class T>
LocalTensor<T> local(TPosition position, Bytes offset = 0, Bytes bytes = 64) {
  return {position, offset, api::elements_in<T>(bytes)};
}

// One of eleven places in UB, of 16 KiB each.
template <class T = float>
LocalTensor<T> ub(int place) {
  return local<T>(TPosition::VECCALC, place * 16 * kibibyte, 16 * kibibyte);
}

template <class T = float>
GlobalTensor<T> gm(Bytes offset = 0) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<T*>(gm_pointer + offset));
  return tensor;
}

template <class T>
void* bytes_at(const LocalTensor<T>& tensor) {
  PipeBarrier<PIPE_ALL>();
  return reinterpret_cast<void*>(tensor.GetPhyAddr());  // NOLINT(performance-no-int-to-ptr)
}
template <class T>
void* bytes_at(const GlobalTensor<T>& tensor) {
  PipeBarrier<PIPE_ALL>();
  return gm_data + tensor.operand().address.offset;
}

template <class Tensor>
Tensor put(Tensor tensor, const std::vector<typename Tensor::PrimType>& values) {
  std::memcpy(bytes_at(tensor), values.data(), values.size() * sizeof(values[0]));
  return tensor;
}

// As doubles, which hold every type that the tests compare, and print well.
template <class Tensor>
std::vector<double> get(const Tensor& tensor, std::size_t count) {
  std::vector<typename Tensor::PrimType> values(count);
  std::memcpy(values.data(), bytes_at(tensor), count * sizeof(values[0]));
  return {values.begin(), values.end()};
}

template <class T = double, class Formula>
std::vector<T> tabulate(int count, Formula formula) {
  std::vector<T> values(count);
  for (int i = 0; i < count; ++i) values[i] = static_cast<T>(formula(i));
  return values;
}

// Whole numbers from -8 to 7, which every type holds.
template <class T>
std::vector<T> small_numbers(int count, int seed) {
  std::mt19937 random(seed);
  return tabulate<T>(count, [&](int) { return static_cast<int>(random() % 16) - 8; });
}

// A rule of the reference: code that breaks or just keeps it, and the start of the finding that it gives, if any.
struct Rule {
  const char* finding;
  Code code;
};

inline void expect_rules(CoreKind kind, const std::vector<Rule>& rules) {
  for (const Rule& rule : rules) {
    const std::string found = findings_on(kind, rule.code);
    if (*rule.finding == '\0' ? !found.empty() : !found.starts_with(rule.finding)) {
      ADD_FAILURE() << "expected '" << rule.finding << "', but found '" << found << "' in row " << &rule - rules.data();
    }
  }
}

}  // namespace npusim::testing::rig
