#include <gmock/gmock.h>

#include <algorithm>

#include "tests/support/options.hpp"

// Each test holds farm to one statement or example of Kueue's documentation.
namespace farm::testing {
namespace {

using ::testing::ElementsAre;

/// The quotas of the borrowing examples in Kueue's page on ClusterQueues.
ScenarioSettings team_ab(const std::vector<TestJob>& jobs) {
  ScenarioSettings settings = replay_of({nodes(32, 1)}, jobs);
  settings.tenants.projects = {{.name = "a", .quota = 9 * one_gpu}, {.name = "b", .quota = 12 * one_gpu}};
  return settings;
}

std::int64_t admitted_at_once(const ScenarioSettings& settings) {
  return std::ranges::count(run_with(settings, "kueue").starts, 0);
}

TEST(Kueue, BorrowsWithinItsCohortAndLimits) {
  const ScenarioSettings base = team_ab(std::vector<TestJob>(30, {.project = "a"}));
  EXPECT_EQ(admitted_at_once(base), 21);
  ScenarioSettings settings = base;
  settings.tenants.projects[0].borrowing_limit = one_gpu;
  EXPECT_EQ(admitted_at_once(settings), 10);
  settings = base;
  settings.tenants.projects[1].lending_limit = 2 * one_gpu;
  EXPECT_EQ(admitted_at_once(settings), 11);
  settings.tenants.projects[1].cohort = "apart";
  EXPECT_EQ(admitted_at_once(settings), 9);
}

TEST(Kueue, AdmitsJobsWithinTheirQuotaBeforeBorrowers) {
  const ScenarioSettings settings =
      team_ab({{.gpus = 9, .project = "a"}, {.gpus = 12, .project = "a"}, {.gpus = 12, .project = "b"}});
  EXPECT_THAT(run_with(settings, "kueue").starts, ElementsAre(0, 100, 0));
}

TEST(Kueue, StrictFifoBlocksOnlyItsOwnQueue) {
  const ScenarioSettings settings = team_ab({{.gpus = 9, .project = "a"},
                                             {.arrival = 1s, .gpus = 20, .project = "a"},
                                             {.arrival = 2s, .runtime = 10s, .project = "a"},
                                             {.arrival = 3s, .runtime = 10s, .project = "b"}});
  EXPECT_THAT(run_with(settings, "kueue").starts, ElementsAre(0, 100, 2, 3));
  EXPECT_THAT(run_with(settings, "kueue", {{"queueingStrategy", std::string("StrictFIFO")}}).starts,
              ElementsAre(0, 100, 100, 3));
}

TEST(Kueue, ReclaimsByItsPolicy) {
  const auto start_of_owner = [](const char* policy, int priority, double gpus) {
    const ScenarioSettings settings =
        team_ab({{.gpus = 21, .project = "a"}, {.arrival = 10s, .gpus = gpus, .priority = priority, .project = "b"}});
    return run_with(settings, "kueue", {{"reclaimWithinCohort", std::string(policy)}}).starts[1];
  };
  EXPECT_EQ(start_of_owner("Never", 1, 12), 100);
  EXPECT_EQ(start_of_owner("LowerPriority", 0, 12), 100);
  EXPECT_EQ(start_of_owner("LowerPriority", 1, 12), 10);
  EXPECT_EQ(start_of_owner("Any", 0, 12), 10);
  EXPECT_EQ(start_of_owner("Any", 1, 13), 100);
}

TEST(Kueue, PreemptsTheLowestPriorityWithinAQueue) {
  const ScenarioSettings settings =
      team_ab({{.gpus = 12, .project = "b"},
               {.gpus = 4, .priority = 0, .project = "a"},
               {.arrival = 1s, .gpus = 5, .priority = 1, .project = "a"},
               {.arrival = 10s, .gpus = 4, .runtime = 10s, .priority = 2, .project = "a"}});
  EXPECT_THAT(run_with(settings, "kueue", {{"withinClusterQueue", std::string("LowerPriority")}}).ends,
              ElementsAre(100, 20 + 40 + 100, 101, 20));
}

// When a's first job ends, 9 of the cohort's 21 GPUs are unused: too few for b, and enough for a's third.
TEST(Kueue, AStrictHeadKeepsItsQuotaFromBorrowersUnlessItCanReclaim) {
  const ScenarioSettings settings = team_ab({{.gpus = 9, .priority = 1, .project = "a"},
                                             {.gpus = 12, .runtime = 200s, .priority = 1, .project = "a"},
                                             {.arrival = 1s, .gpus = 12, .project = "b"},
                                             {.arrival = 2s, .gpus = 9, .runtime = 900s, .project = "a"}});
  const auto starts = [&](const char* strategy, const char* reclaim) {
    return run_with(settings, "kueue",
                    {{"queueingStrategy", std::string(strategy)}, {"reclaimWithinCohort", std::string(reclaim)}})
        .starts;
  };
  EXPECT_THAT(starts("StrictFIFO", "Never"), ElementsAre(0, 0, 200, 200));
  EXPECT_THAT(starts("StrictFIFO", "LowerPriority"), ElementsAre(0, 0, 200, 200));
  EXPECT_THAT(starts("BestEffortFIFO", "Never"), ElementsAre(0, 0, 200, 100));
  EXPECT_EQ(starts("StrictFIFO", "Any")[2], 1);
}

}  // namespace
}  // namespace farm::testing
