// On a cluster of GPUs and NPUs, nothing adds the one sort to the other.
#include <gmock/gmock.h>

#include "tests/support/options.hpp"
#include "tests/support/random_scenario.hpp"

namespace farm::testing {
namespace {

using ::testing::ElementsAre;

const Request npu_request{.accelerator = Accelerator::npu};

std::vector<NodeGroup> both_sorts(int gpus, int npus) {
  return {nodes(1, gpus), nodes(1, npus, {.accelerator = Accelerator::npu})};
}

TEST(NpusApart, ProjectsHaveHoursOfEachSortAndPayForBoth) {
  std::vector<NodeGroup> groups = both_sorts(4, 8);
  groups[0].price = 40;
  groups[1].price = 8;
  ScenarioSettings settings = replay_of(groups, {{.gpus = 2, .runtime = 1h, .project = "a"},
                                                 {.gpus = 8, .runtime = 1h, .request = npu_request, .project = "a"},
                                                 {.gpus = 2, .runtime = 1h, .project = "b"}});
  settings.tenants.projects = {{.name = "a"}, {.name = "b"}};
  const RunOutput output = run_with(settings, "fifo").output;
  EXPECT_EQ(output.metric("project_gpu_hours", "a"), 2);
  EXPECT_EQ(output.metric("project_npu_hours", "a"), 8);
  EXPECT_EQ(output.metric("project_npu_hours", "b"), 0);
  EXPECT_EQ(output.metric("project_cost", "a"), 20 + 8);
  EXPECT_EQ(output.metric("fairness_usage"), 1);
}

TEST(NpusApart, EachSortHasItsOwnLowerBounds) {
  std::vector<TestJob> jobs(4, {.runtime = 10s});
  jobs.resize(6, {.gpus = 8, .runtime = 15s, .request = npu_request});
  const RunOutput output = run(both_sorts(1, 8), "skip", jobs).output;
  EXPECT_EQ(output.metric("makespan_bound"), 40);
  EXPECT_DOUBLE_EQ(output.metric("jct_mean_bound"), (10 + 20 + 30 + 40 + 15 + 30) / 6.0);
}

TEST(NpusApart, FaultsLoseGpuHoursAndGoodputOnlyOnGpus) {
  ScenarioSettings settings = replay_of(both_sorts(2, 8), {{.gpus = 2}, {.gpus = 8, .request = npu_request}});
  const FaultTrace trace{.faults = {{.start = 25s}, {.start = 90s, .first = 1}}};
  settings.hardware.failures = FailureSettings{.trace = std::make_shared<const FaultTrace>(trace), .restart = 0s};
  const Schedule schedule = run(settings, "fifo");
  EXPECT_THAT(schedule.ends, ElementsAre(125, 190));
  EXPECT_DOUBLE_EQ(schedule.output.metric("lost_gpu_hours"), 2 * 25 / 3600.0);
  EXPECT_DOUBLE_EQ(schedule.output.metric("goodput"), 100 / 125.0);
}

TEST(NpusApart, StoppingAnNpuJobCostsNoGpuHours) {
  const ScenarioSettings settings =
      replay_of(both_sorts(1, 8), {{},
                                   {.gpus = 8, .request = npu_request},
                                   {.arrival = 1s, .priority = 1},
                                   {.arrival = 1s, .gpus = 8, .request = npu_request, .priority = 1}});
  const RunOutput output = run_with(settings, "priority+preempt").output;
  EXPECT_EQ(output.metric("preemptions"), 2);
  EXPECT_DOUBLE_EQ(output.metric("preemption_overhead"), 40 / 3600.0);
}

TEST(NpusApart, NpuTimeDoesNotLowerAFairShareOfGpus) {
  const ScenarioSettings settings = replay_of(both_sorts(1, 8), {{.gpus = 8, .request = npu_request, .user = "a"},
                                                                 {.runtime = 600s, .user = "b"},
                                                                 {.arrival = 1s, .user = "b"},
                                                                 {.arrival = 2s, .user = "a"}});
  for (const char* order : {"fair-share", "multifactor"}) {
    EXPECT_THAT(run_with(settings, order).starts, ElementsAre(0, 0, 700, 600)) << order;
  }
}

TEST(NpusApart, DominantSharesAreOfEachSort) {
  // When a GPU comes free, a holds a quarter of the NPUs and b half of the GPUs.
  const ScenarioSettings settings =
      replay_of(both_sorts(2, 16), {{.gpus = 4, .runtime = 900s, .request = npu_request, .user = "a"},
                                    {.runtime = 900s, .user = "b"},
                                    {.user = "c"},
                                    {.arrival = 1s, .user = "b"},
                                    {.arrival = 2s, .user = "a"}});
  EXPECT_THAT(run_with(settings, "drf").starts, ElementsAre(0, 0, 0, 200, 100));
}

TEST(NpusApart, AnIdleNpuNodeChangesNoSchedule) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    ScenarioSettings plain = random_scenario(seed, {.large = false, .cpu_jobs = false}).settings();
    plain.tenants.projects = {{.name = "project1", .quota = 2 * one_gpu}, {.name = "project2", .quota = 2 * one_gpu}};
    plain.hardware.measured_on = {"V100"};
    ScenarioSettings with_npus = plain;
    with_npus.nodes.push_back(nodes(1, 4, {.accelerator = Accelerator::npu}));
    for (const char* policy : {"easy", "easy+aligned", "skip+least-waste", "easy+fastest", "skip+fastest", "easy+fgd",
                               "conservative", "gpu-aware", "kueue", "slurm", "srtf", "srtf+rerank"}) {
      const Schedule one = run(plain, policy);
      const Schedule other = run(with_npus, policy);
      EXPECT_EQ(one.starts, other.starts) << policy << ", seed " << seed;
      EXPECT_EQ(one.nodes, other.nodes) << policy << ", seed " << seed;
    }
  }
}

TEST(ModelNames, MatchInAnyCase) {
  const std::vector<NodeGroup> groups{nodes(1, 2, {.model = "T4"}), nodes(1, 2, {.model = "H100"}),
                                      nodes(1, 2, {.model = "h100"})};
  const Schedule schedule = run(groups, "fifo", {{.gpus = 4, .request = {.models = {"h100"}}}});
  EXPECT_THAT(schedule.nodes[0], ElementsAre(1, 2));
}

}  // namespace
}  // namespace farm::testing
