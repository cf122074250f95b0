#include <gtest/gtest.h>

#include <cmath>

#include "engine/model/random.hpp"
#include "tests/support/schedule.hpp"

namespace farm::testing {
namespace {

TEST(LowerBounds, AreTightWhenEveryJobTakesTheWholeCluster) {
  const RunOutput output =
      run({nodes(1, 8)}, "sjf", {{.gpus = 8, .runtime = 30s}, {.gpus = 8, .runtime = 10s}, {.gpus = 8, .runtime = 20s}})
          .output;
  EXPECT_EQ(output.metric("makespan_bound"), 60);
  EXPECT_DOUBLE_EQ(output.metric("jct_mean_bound"), (10 + 30 + 60) / 3.0);
}

TEST(LowerBounds, CountLateWorkWideJobsAndTimeLimits) {
  const auto bound = [](const std::vector<TestJob>& jobs) {
    return run({nodes(1, 8)}, "fifo", jobs).output.metric("makespan_bound");
  };
  const TestJob late{.arrival = 1000s, .gpus = 4, .runtime = 100s};
  EXPECT_EQ(bound({{.runtime = 1s}, late, late, late}), 1150);
  EXPECT_EQ(bound({{.gpus = 5, .runtime = 100s}, {.gpus = 5, .runtime = 100s}}), 200);
  EXPECT_EQ(bound({{.runtime = 100s, .limit = 40s}, {.gpus = 99, .runtime = 500s}}), 40);
}

TEST(LowerBounds, AreBeatenByNoPolicy) {
  Random random({}, "jobs");
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<TestJob> jobs(1 + random.below(25));
    SimTime clock{};
    for (TestJob& job : jobs) {
      if (random.below(4) < trial % 4) clock += SimTime{random.below(50'000'000)};
      job = {.arrival = clock,
             .gpus = random.below(4) == 0 ? 0.25 : static_cast<double>(1 + random.below(8)),
             .runtime = SimTime{1 + random.below(100'000'000)}};
    }
    for (const char* policy : {"fifo", "easy", "sjf+skip"}) {
      const RunOutput output = run({nodes(2, 4)}, policy, jobs).output;
      EXPECT_LE(output.metric("makespan_bound"), output.metric("makespan")) << trial;
      EXPECT_LE(output.metric("jct_mean_bound"), output.metric("jct_mean")) << trial;
    }
  }
}

TEST(Cost, SplitsEachNodesPriceAmongItsGpus) {
  std::vector<NodeGroup> groups{nodes(1, 4), nodes(1, 4)};
  groups[0].price = 8;
  groups[1].price = 20;
  // The gang holds both nodes for an hour. Then half a GPU of the cheap node is busy for two.
  const RunOutput output = run(groups, "fifo", {{.gpus = 8, .runtime = 1h}, {.gpus = 0.5, .runtime = 2h}}).output;
  EXPECT_DOUBLE_EQ(output.metric("cost"), 3 * 28);
  EXPECT_DOUBLE_EQ(output.metric("cost_per_job"), 42);
  EXPECT_DOUBLE_EQ(output.metric("cost_idle"), 2 * 27);
}

TEST(Cost, IsNotReportedWithoutPrices) {
  EXPECT_TRUE(std::isnan(run({nodes(1, 4)}, "fifo", {{}}).output.metric("cost")));
}

}  // namespace
}  // namespace farm::testing
