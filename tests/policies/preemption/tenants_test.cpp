#include <gmock/gmock.h>

#include <map>

#include "engine/kernel/run_state.hpp"
#include "engine/run/simulate.hpp"
#include "tests/support/options.hpp"
#include "tests/support/random_scenario.hpp"

namespace farm::testing {
namespace {

using ::testing::ElementsAre;

ScenarioSettings two_teams(const std::vector<TestJob>& jobs, int gpus = 8) {
  ScenarioSettings settings = replay_of({nodes(1, gpus)}, jobs);
  settings.tenants.projects = {{.name = "a", .quota = 4 * one_gpu}, {.name = "b", .quota = 4 * one_gpu}};
  return settings;
}

TEST(Quotas, AHeldJobDoesNotBlockOthersAndOneThatNeverCouldRunIsRejected) {
  ScenarioSettings settings = two_teams({{.gpus = 5, .project = "a"},
                                         {.gpus = 4, .project = "a"},
                                         {.gpus = 4, .project = "a"},
                                         {.gpus = 4, .project = "b"}});
  settings.tenants.projects[0].borrowing_limit = 0;
  for (const char* policy : {"fifo", "easy", "conservative", "gpu-aware", "slurm", "kueue"}) {
    EXPECT_THAT(run_with(settings, policy).starts, ElementsAre(-1, 0, 100, 0)) << policy;
  }
}

TEST(Reclaim, StopsTheLatestBorrowersAndOnlyDownToTheirQuota) {
  const ScenarioSettings settings = two_teams({{.gpus = 4, .project = "a"},
                                               {.arrival = 1s, .gpus = 2, .project = "a"},
                                               {.arrival = 2s, .gpus = 2, .project = "a"},
                                               {.arrival = 10s, .gpus = 2, .runtime = 500s, .project = "b"},
                                               {.arrival = 20s, .gpus = 2, .runtime = 500s, .project = "b"},
                                               {.arrival = 30s, .gpus = 2, .project = "b"}});
  const Schedule schedule = run_with(settings, "easy+reclaim");
  EXPECT_THAT(schedule.starts, ElementsAre(0, 1, 2, 10, 20, 221));
  EXPECT_THAT(schedule.ends, ElementsAre(100, 100 + 81 + 40, 100 + 92 + 40, 510, 520, 321));
}

TEST(Reclaim, FreesQuotaEvenWhereGpusAreIdle) {
  const ScenarioSettings settings = two_teams({{.gpus = 8, .project = "a"}, {.arrival = 10s, .project = "b"}}, 16);
  EXPECT_THAT(run_with(settings, "easy").starts, ElementsAre(0, 100));
  EXPECT_THAT(run_with(settings, "easy+reclaim").starts, ElementsAre(0, 10));
}

TEST(Qos, LimitsEachUserAndRaisesPriority) {
  ScenarioSettings settings = replay_of({nodes(1, 4)}, {{.user = "u"},
                                                        {.user = "u"},
                                                        {.user = "v"},
                                                        {.gpus = 2, .user = "u", .qos = "high"},
                                                        {.gpus = 2, .user = "u", .qos = "high"}});
  settings.tenants.qos = {{.name = "high", .priority = 5, .max_gpus_per_user = 3 * one_gpu},
                          {.name = "others", .max_jobs_per_user = 1}};
  EXPECT_THAT(run_with(settings, "priority").starts, ElementsAre(0, 100, 0, 0, 100));
}

TEST(Qos, SaysWhoMayBeStopped) {
  ScenarioSettings settings = replay_of({nodes(1, 3)}, {{.qos = "spot"},
                                                        {.qos = "normal"},
                                                        {.qos = "safe"},
                                                        {.arrival = 1s, .qos = "high"},
                                                        {.arrival = 2s, .qos = "high"}});
  settings.tenants.qos = {{.name = "high", .priority = 5, .preempts = {{"spot", "safe"}}},
                          {.name = "spot"},
                          {.name = "safe", .preemptible = false}};
  for (const char* policy : {"priority+preempt", "priority+preempt-qos"}) {
    EXPECT_THAT(run_with(settings, policy).ends, ElementsAre(239, 100, 100, 101, 200)) << policy;
  }
}

TEST(Qos, AJobThatMayStopNobodyDoesNotHideOneOfItsSizeThatMay) {
  ScenarioSettings settings =
      replay_of({nodes(1, 1)}, {{.qos = "spot"}, {.arrival = 1s, .qos = "spot"}, {.arrival = 2s, .qos = "high"}});
  settings.tenants.qos = {{.name = "high", .priority = 1, .preempts = {{"spot"}}}, {.name = "spot"}};
  EXPECT_EQ(run_with(settings, "fifo+skip+preempt-qos").starts[2], 2);
  settings.tenants.qos[0].preempts.reset();
  EXPECT_EQ(run_with(settings, "fifo+skip+reclaim", {{"withinClusterQueue", std::string("LowerPriority")}}).starts[2],
            2);
}

TEST(ProjectMetrics, AgreeWithAScheduleWorkedByHand) {
  NodeGroup dear = nodes(1, 4);
  dear.price = 8;
  NodeGroup cheap = nodes(1, 4);
  cheap.price = 4;
  ScenarioSettings settings = replay_of({dear, cheap}, {{.gpus = 8, .runtime = 1h, .project = "a"},
                                                        {.gpus = 2, .runtime = 2h, .project = "b"},
                                                        {.gpus = 4, .runtime = 1h, .project = "a"}});
  settings.tenants.projects = {{.name = "a", .share = 3}};
  const RunOutput output = run_with(settings, "fifo").output;
  EXPECT_EQ(output.metric("project_jobs", "a"), 2);
  EXPECT_EQ(output.metric("project_wait_mean", "a"), 1800);
  EXPECT_EQ(output.metric("project_wait_p95", "a"), 3600);
  EXPECT_EQ(output.metric("project_gpu_hours", "a"), 12);
  EXPECT_EQ(output.metric("project_cost", "a"), 12 + 4);
  EXPECT_EQ(output.metric("project_cost", "b"), 8);
  EXPECT_DOUBLE_EQ(output.metric("fairness_wait"), 0.9);
  EXPECT_DOUBLE_EQ(output.metric("fairness_usage"), 1);
}

/// Counts anew what project1 to project3 and their users hold, at every start.
class LimitChecker final : public Observer {
 public:
  void on_begin(const RunState& state) override { state_ = &state; }

  void on_start(const Running& /*running*/) override {
    const JobNames& names = state_->texts.names;
    std::map<std::string, Milli> held;
    std::map<NameId, int> spot_jobs;
    for (const Running& running : state_->slots) {
      if (running.job == no_job) continue;
      const Job& job = state_->job(running.job);
      held[names.projects[job.project]] += state_->shape_of(running.job).gpus();
      ASSERT_TRUE(names.qos[job.qos] != "spot" || ++spot_jobs[job.user] <= 2);
    }
    const Milli unit = state_->cluster.capacity() / 4;
    ASSERT_LE(held["project1"], unit + unit / 2);
    ASSERT_LE(held["project1"] + held["project2"] + std::max(held["project3"], unit - unit / 2), 3 * unit);
  }

  void on_stop(const Running& running, StopReason reason) override {
    const bool is_safe = state_->texts.names.qos[state_->job(running.job).qos] == "safe";
    ASSERT_TRUE(is_final(reason) || !is_safe);
  }

 private:
  const RunState* state_ = nullptr;
};

ScenarioSettings with_tenants(TestScenario scenario) {
  for (std::size_t job = 0; job < scenario.jobs.size(); ++job) {
    scenario.jobs[job].qos = std::array{"spot", "high", "spot", "safe", ""}[job % 5];
  }
  ScenarioSettings settings = scenario.settings();
  const Milli unit = Cluster(settings.nodes).capacity() / 4;
  settings.tenants = {.projects = {{.name = "project1", .quota = unit, .borrowing_limit = unit / 2},
                                   {.name = "project2", .quota = unit},
                                   {.name = "project3", .quota = unit, .lending_limit = unit / 2}},
                      .qos = {{.name = "high", .priority = 2, .preempts = {{"spot", "safe"}}},
                              {.name = "safe", .preemptible = false},
                              {.name = "spot", .max_jobs_per_user = 2}}};
  return settings;
}

TEST(Tenants, NoMixOfPartsBreaksALimitOrLosesAJob) {
  const std::vector<std::string> orders{"priority",   "las", "least-remaining", "aged-size",
                                        "fair-share", "drf", "multifactor"};
  const std::vector<std::string> admissions{"strict",   "skip",        "easy",  "conservative",
                                            "headroom", "slurm-loops", "cohort"};
  const std::vector<std::string> preemptions{"", "+preempt", "+preempt-qos", "+rerank", "+reclaim"};
  double stops = 0;
  for (std::uint64_t seed = 0; seed < 4 * 245; ++seed) {
    const std::string name = orders[seed % 7] + "+aligned+" + admissions[seed / 7 % 7] + preemptions[seed / 49 % 5];
    SCOPED_TRACE(name + " on seed " + std::to_string(seed));
    policies::PolicyChoice choice = policy_named(name);
    if (seed % 3 == 0) choice.interval = 7s;
    if (choice.parts.size() == 4) choice.parts.back().options = {{"lose_work", seed % 2 == 0}};
    if (name.ends_with("reclaim") && seed % 4 < 2) {
      choice.parts.back().options["withinClusterQueue"] = std::string("LowerOrNewerEqualPriority");
    }
    const TestScenario scenario = random_scenario(seed, {.large = false});
    InvariantChecker invariants;
    LimitChecker limits;
    const Scenario built(seed % 11 == 0 ? scenario.settings() : with_tenants(scenario));
    RunOptions options{.observers = {&invariants}};
    if (seed % 11 != 0) options.observers.push_back(&limits);
    ASSERT_NO_THROW(stops += simulate(built, factory_of(choice), options).metric("preemptions"));
  }
  EXPECT_GT(stops, 500);
}

}  // namespace
}  // namespace farm::testing
