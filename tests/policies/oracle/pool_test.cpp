#include <gtest/gtest.h>

#include "engine/run/simulate.hpp"
#include "tests/support/schedule.hpp"

namespace farm::testing {
namespace {

// A run that is watched names its nodes, as those compared with the oracle do. One that is not keeps only their count.
TEST(FlatPool, GivesTheSameResultsAsACount) {
  Random random({}, "test");
  std::vector<TestJob> jobs(300);
  for (int job = 0; job < std::ssize(jobs); ++job) {
    const int size = 1 + static_cast<int>(random.below(job % 5 == 0 ? 70 : 6));
    jobs[job] = {.arrival = job * 10s,
                 .gpus = 2.0 * size,
                 .runtime = 10s * (1 + random.below(12)),
                 .estimate = 10s * (1 + random.below(20)),
                 .request = {.workers = job % 3 == 0 ? size : 0}};
  }
  for (int job = 0; job < std::ssize(jobs); job += 35) jobs[job].estimate = 400h;  // Too heavy for headroom to reserve.
  const ScenarioSettings settings = replay_of({nodes(66, 2)}, jobs);
  for (const char* policy : {"fifo", "sjf+skip+spread", "easy", "easy-sjbf+random", "conservative+first-fit",
                             "headroom", "aged-size+headroom"}) {
    const RunOutput named = run(settings, policy).output;
    const RunOutput counted = simulate(Scenario(settings), factory_of(policy_named(policy)), {});
    EXPECT_EQ(counted.fingerprint, named.fingerprint) << policy;
    EXPECT_GT(counted.metric("wait_mean"), 0);
    EXPECT_EQ(counted.metric("gpu_utilization"), named.metric("gpu_utilization"));
    EXPECT_EQ(counted.metric("stranded_mean"), named.metric("stranded_mean"));
  }
}

}  // namespace
}  // namespace farm::testing
