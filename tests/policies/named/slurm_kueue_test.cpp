#include <gmock/gmock.h>

#include <algorithm>

#include "tests/support/options.hpp"

// Each test holds farm to one statement or example of Slurm's or Kueue's documentation.
namespace farm::testing {
namespace {

using ::testing::ElementsAre;

/// The second job is blocked until 100 s; the fourth fits beside the first.
ScenarioSettings gap(SimTime filler) {
  return replay_of({nodes(8, 1)}, {{.gpus = 6},
                                   {.arrival = 1s, .gpus = 7},
                                   {.arrival = 2s, .gpus = 8},
                                   {.arrival = 3s, .gpus = 1, .runtime = filler}});
}

TEST(Slurm, BackfillsAtItsInterval) {
  EXPECT_THAT(run_with(gap(50s), "slurm").starts, ElementsAre(0, 100, 200, 30));
  EXPECT_THAT(run_with(gap(50s), "slurm", {{"bf_interval", SimTime{10s}}}).starts, ElementsAre(0, 100, 200, 10));
  EXPECT_THAT(run_with(gap(50s), "slurm", {{"SchedulerType", std::string("sched/builtin")}}).starts,
              ElementsAre(0, 100, 200, 300));
}

TEST(Slurm, BackfillDelaysNoJobOfHigherPriority) {
  EXPECT_THAT(run_with(gap(500s), "easy").starts, ElementsAre(0, 100, 503, 3));
  EXPECT_THAT(run_with(gap(500s), "slurm").starts, ElementsAre(0, 100, 200, 300));
}

TEST(Slurm, BackfillLooksOnlySoDeepAndSoFarAhead) {
  EXPECT_EQ(run_with(gap(50s), "slurm", {{"bf_max_job_test", std::int64_t{2}}}).starts[3], 120);
  EXPECT_EQ(run_with(gap(500s), "slurm", {{"bf_window", std::int64_t{2}}}).starts[3], 30);
}

TEST(Slurm, APendingJobBlocksOnlyItsPartition) {
  const ScenarioSettings settings =
      replay_of({nodes(1, 2, {.pools = {"a", "all"}}), nodes(1, 2, {.pools = {"all", "b"}})},
                {{.arrival = 1s, .request = {.pool = "a"}},
                 {.arrival = 1s, .gpus = 2, .request = {.pool = "a"}},
                 {.arrival = 1s, .runtime = 10s, .request = {.pool = "a"}},
                 {.arrival = 1s, .gpus = 2, .request = {.pool = "b"}}});
  EXPECT_THAT(run_with(settings, "slurm").starts, ElementsAre(1, 101, 30, 1));
}

TEST(Slurm, AnEventStartsOnlySoManyJobs) {
  const policies::Options options{{"default_queue_depth", std::int64_t{2}},
                                  {"SchedulerType", std::string("sched/builtin")}};
  EXPECT_THAT(run_with(replay_of({nodes(1, 8)}, std::vector<TestJob>(5, {.arrival = 1s})), "slurm", options).starts,
              ElementsAre(1, 1, 60, 60, 60));
}

TEST(Slurm, JobsThatCanPreemptGoFirstAndTheirVictimsBeginAgain) {
  ScenarioSettings settings = replay_of(
      {nodes(1, 1)}, {{.qos = "low"}, {.arrival = 1s, .qos = "low"}, {.arrival = 10s, .runtime = 5s, .qos = "high"}});
  settings.tenants.qos = {{.name = "high", .preempts = {{"low"}}}, {.name = "low"}};
  EXPECT_THAT(run_with(settings, "slurm").ends, ElementsAre(100, 200, 205));
  policies::Options options{{"PreemptType", std::string("preempt/qos")}};
  EXPECT_THAT(run_with(settings, "slurm", options).ends, ElementsAre(135, 235, 15));
  options["PreemptExemptTime"] = SimTime{50s};
  EXPECT_THAT(run_with(settings, "slurm", options).ends, ElementsAre(175, 275, 55));
}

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
