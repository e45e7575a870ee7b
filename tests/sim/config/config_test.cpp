#include "sim/config/config.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "base/files.h"
#include "base/yaml.h"
#include "sim/config/timing.h"
#include "tests/support/scratch.h"

namespace npusim::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

std::string error_in(std::string_view text) {
  const ScratchFolder folder;
  return input_error_of([&] { load_machine(folder.write("my.yaml", text)); });
}

std::size_t count_values(const YamlNode& node) {
  if (node.is_scalar()) return 1;
  std::size_t count = 0;
  for (const YamlNode& entry : node.entries()) count += count_values(entry);
  return count;
}

TEST(Config, TheShippedChipsHaveTheirDocumentedCoresClocksAndCaches) {
  const auto summary = [](const std::string& name) {
    const Machine machine = load_machine(name);
    return std::tuple(machine.cube_cores, machine.vector_cores, machine.clock_mhz, machine.l2_bytes / mebibyte);
  };
  EXPECT_EQ(shipped_configs().size(), 7);
  EXPECT_EQ(summary("ascend.yaml"), std::tuple(24, 48, 1850, 192));
  EXPECT_EQ(summary("ascend910b1.yaml"), std::tuple(24, 48, 1850, 192));
  EXPECT_EQ(summary("ascend910b2.yaml"), std::tuple(24, 48, 1800, 192));
  EXPECT_EQ(summary("Ascend910B3"), std::tuple(20, 40, 1800, 192));
  EXPECT_EQ(summary("ascend910b4.yaml"), std::tuple(20, 40, 1650, 96));
  EXPECT_EQ(summary("ascend950pr"), std::tuple(32, 64, 1650, 128));
  EXPECT_EQ(summary("ascend950dt"), std::tuple(32, 64, 1650, 128));
}

TEST(Config, AFileKeepsTheArchitectureThatItExtends) {
  EXPECT_THAT(error_in("architecture: dav-3510"), HasSubstr("write 'extends: ascend950pr.yaml'"));
  const ScratchFolder folder;
  EXPECT_EQ(load_machine(folder.write("my.yaml", "extends: ascend950dt.yaml")).generation, Generation::A950);
}

TEST(Config, ACopyOfAShippedConfigOfAnotherArchitectureOpens) {
  const Machine copy = load_machine("configs/ascend950pr.yaml");
  EXPECT_EQ(copy.generation, Generation::A950);
  EXPECT_EQ(config_values(copy).size(), config_values(load_machine("ascend950pr")).size());
}

TEST(Config, AKeyOfTheOtherArchitectureIsRefused) {
  EXPECT_THAT(error_in("sync: {pair_cycles: 5}"), AllOf(HasSubstr("my.yaml:1"), HasSubstr("has no such part")));
  EXPECT_THAT(error_in("extends: ascend950pr.yaml\npaths: {l1_to_gm: {issue_cycles: 5}}"),
              HasSubstr("has no such part"));
}

TEST(Config, AValueIsAssumedUntilAnotherLineSetsIt) {
  const auto is_assumed = [](const Machine& machine) {
    return std::ranges::count(machine.timing->assumed_keys, "sync.cross_core_cycles") > 0;
  };
  const ScratchFolder folder;
  EXPECT_TRUE(is_assumed(load_machine("ascend910b4")));
  EXPECT_FALSE(is_assumed(load_machine(folder.write("my.yaml", "sync: {cross_core_cycles: 300}"))));
  EXPECT_TRUE(is_assumed(load_machine(folder.write("my.yaml", "sync: {cross_core_cycles: 300}  # [assumed]"))));
}

TEST(Config, TheBaseConfigSetsEveryKey) {
  // Besides its version, name and architecture.
  EXPECT_EQ(count_values(YamlNode::load("configs/ascend.yaml")) - 3, config_values(load_machine()).size());
}

TEST(Config, FilesLayerOverWhatTheyExtendAndOverridesOverFiles) {
  const ScratchFolder folder;
  folder.write("base.yaml", "extends: ascend910b4.yaml\nchip: {clock_mhz: 1000, cube_cores: 10}\n");
  const Machine machine =
      load_machine(folder.write("my.yaml", "extends: base.yaml\nchip.cube_cores: 8\n"), {"chip.clock_mhz=1200"});
  EXPECT_EQ(machine.l2_bytes, 96 * mebibyte);
  EXPECT_EQ(machine.cube_cores, 8);
  EXPECT_EQ(machine.clock_mhz, 1200);
}

TEST(Config, ErrorsNameTheFileLineKeyValueAndLimit) {
  EXPECT_THAT(error_in("chip:\n  clock_mhz: 900\n  cube_coers: 3\n"),
              AllOf(HasSubstr("my.yaml:3"), HasSubstr("'chip.cube_coers'"), HasSubstr("did you mean 'cube_cores'")));
  EXPECT_THAT(error_in("\nchip: {cube_cores: many}\n"),
              AllOf(HasSubstr("my.yaml:2"), HasSubstr("'many'"), HasSubstr("a whole number from 1 to")));
  EXPECT_THAT(error_in("memory: {l2: {line_bytes: 500}}"), HasSubstr("a power of two"));
  EXPECT_THAT(error_in("chip: {cube_cores: 25}"), AllOf(HasSubstr("my.yaml:1"), HasSubstr("twice as many")));
  EXPECT_THAT(error_in("chip: [1, 2]"), HasSubstr("my.yaml:1"));
  EXPECT_THAT(error_in("version: 2"), HasSubstr("version"));
  EXPECT_THAT(error_in("extends: my.yaml"), HasSubstr("circle"));
  EXPECT_THAT(error_in(""), HasSubstr("empty"));
  EXPECT_THAT(input_error_of([] { load_machine("ascend910b5.yaml"); }), HasSubstr("neither a file nor a shipped"));
  EXPECT_THAT(input_error_of([] { load_machine(default_config, {"chip.clock_mhz"}); }), HasSubstr("not key=value"));
}

TEST(Config, KeysOfEarlierReleasesStillOpen) {
  const ScratchFolder folder;
  const auto path =
      folder.write("my.yaml", "launch: {mixed_start_ns: 500, cold_mixed_start_ns: 15000}\nchip: {clock_mhz: 900}");
  const Machine machine = load_machine(
      path, {"memory.l2.write_cost=0.9", "memory.hbm.same_line_bytes=130", "dma.fixpipe_request_bytes=128"});
  EXPECT_EQ(machine.clock_mhz, 900);
  EXPECT_EQ(machine.timing->memory.l2_write_cost, 0.9);
}

TEST(Config, AFileSavedOnWindowsReadsTheSame) {
  const ScratchFolder folder;
  EXPECT_EQ(load_machine(folder.write("my.yaml",
                                      "\xEF\xBB\xBF"
                                      "Chip:\r\n\r\n  Clock_MHz: 900 \r\n"))
                .clock_mhz,
            900);
}

}  // namespace
}  // namespace npusim::testing
