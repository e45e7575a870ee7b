#include "study/workers.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/interrupt.h"

namespace npusim {
namespace {

using Kind = JobOutcome::Kind;
using ::testing::HasSubstr;

std::vector<JobOutcome> outcomes_of(std::size_t count, int workers,
                                    const std::function<std::string(std::size_t)>& job) {
  std::vector<JobOutcome> outcomes(count);
  run_jobs(count, workers, job, [&](std::size_t index, JobOutcome outcome) { outcomes[index] = std::move(outcome); });
  return outcomes;
}

bool has_children() { return waitpid(-1, nullptr, WNOHANG) != -1; }

TEST(Workers, RepliesOfAnySizeReachTheirJobs) {
  const auto job = [](std::size_t index) { return std::string(index * 50'000, static_cast<char>(index)); };
  const auto outcomes = outcomes_of(7, 3, job);
  for (std::size_t index = 0; index < outcomes.size(); ++index) {
    EXPECT_EQ(outcomes[index].kind, Kind::Returned);
    EXPECT_TRUE(outcomes[index].text == job(index));
  }
  EXPECT_FALSE(has_children());
}

TEST(Workers, AFailureCostsOneJob) {
  const auto outcomes = outcomes_of(4, 2, [](std::size_t index) -> std::string {
    if (index == 0) std::raise(SIGKILL);
    if (index == 1) throw std::runtime_error("too big");
    if (index == 2) _exit(0);
    return "fine";
  });
  EXPECT_EQ(outcomes[0].kind, Kind::Died);
  EXPECT_THAT(outcomes[0].text, HasSubstr("Killed"));
  EXPECT_EQ(outcomes[1].kind, Kind::Threw);
  EXPECT_EQ(outcomes[1].text, "too big");
  EXPECT_EQ(outcomes[2].kind, Kind::Died);
  EXPECT_EQ(outcomes[3].text, "fine");
}

[[noreturn]] void interrupt_endless_jobs() {
  catch_interrupts();
  try {
    outcomes_of(4, 2, [](std::size_t index) -> std::string {
      if (index == 1) kill(getppid(), SIGINT);
      while (true) pause();
    });
  } catch (const Interrupted&) {
    _exit(has_children() ? 1 : 0);
  }
  _exit(2);
}

TEST(WorkersDeathTest, AnInterruptEndsEveryWorker) {
  EXPECT_EXIT(interrupt_endless_jobs(), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace npusim
