#include <gmock/gmock.h>

#include <set>

#include "tests/support/options.hpp"

// Schedules worked by hand from the rules in Slurm's documentation and source.
namespace farm::testing {
namespace {

using ::testing::ElementsAre;

const policies::Options builtin{{"SchedulerType", std::string("sched/builtin")}};
const policies::Options by_qos{{"PreemptType", std::string("preempt/qos")}};

ScenarioSettings with_terms(ScenarioSettings settings, std::vector<JobTerms> terms,
                            std::vector<Dependency> dependencies = {}) {
  auto trace = std::make_shared<Trace>(*settings.workload.trace);
  for (int row = 0; row < std::ssize(trace->jobs); ++row) trace->jobs[row].row = row;
  trace->terms = std::move(terms);
  trace->dependencies = std::move(dependencies);
  trace->reservations.add("class");
  settings.workload.trace = trace;
  return settings;
}

/// The second job is blocked until 100 s; the fourth fits beside the first.
ScenarioSettings gap(SimTime filler) {
  return replay_of({nodes(8, 1)}, {{.gpus = 6},
                                   {.arrival = 1s, .gpus = 7},
                                   {.arrival = 2s, .gpus = 8},
                                   {.arrival = 3s, .gpus = 1, .runtime = filler}});
}

TEST(Slurm, BackfillsAtItsInterval) {
  EXPECT_THAT(run_with(gap(20s), "slurm").starts, ElementsAre(0, 100, 200, 30));
  EXPECT_THAT(run_with(gap(20s), "slurm", {{"bf_interval", SimTime{10s}}}).starts, ElementsAre(0, 100, 200, 10));
  EXPECT_THAT(run_with(gap(20s), "slurm", builtin).starts, ElementsAre(0, 100, 200, 300));
}

TEST(Slurm, BackfillDelaysNoJobOfHigherPriority) {
  EXPECT_THAT(run_with(gap(500s), "easy").starts, ElementsAre(0, 100, 503, 3));
  EXPECT_THAT(run_with(gap(500s), "slurm").starts, ElementsAre(0, 100, 200, 300));
}

TEST(Slurm, BackfillLooksOnlySoDeepAndSoFarAhead) {
  EXPECT_EQ(run_with(gap(20s), "slurm", {{"bf_max_job_test", std::int64_t{2}}}).starts[3], 120);
  EXPECT_EQ(run_with(gap(500s), "slurm", {{"bf_window", std::int64_t{1}}}).starts[3], 30);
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

// The third job needs every node at 200 s, which a resolution of a minute rounds down to 180 s.
TEST(Slurm, APlanIsRoundedDownToTheResolution) {
  EXPECT_EQ(run_with(gap(160s), "slurm", {{"bf_resolution", SimTime{1s}}}).starts[3], 30);
  EXPECT_EQ(run_with(gap(160s), "slurm").starts[3], 300);
}

// EASY sees that the third job's GPU is not among the 7 that the second needs.
TEST(Slurm, APlannedJobHoldsWholeNodes) {
  const ScenarioSettings settings =
      replay_of({nodes(1, 8)}, {{.gpus = 6}, {.arrival = 1s, .gpus = 7}, {.arrival = 2s, .runtime = 500s}});
  EXPECT_EQ(run_with(settings, "easy").starts[2], 2);
  EXPECT_EQ(run_with(settings, "slurm").starts[2], 100);
}

// The windows end at 150 s, 180 s, 240 s and 360 s. The gang could start at 250 s, but is planned for 350 s.
TEST(Slurm, RunningJobsAreReleasedInWindowsThatDouble) {
  const auto filler_start = [](SimTime last_end) {
    return run_with(replay_of({nodes(4, 1)}, {{.runtime = 100s},
                                              {.runtime = 250s},
                                              {.runtime = last_end},
                                              {.arrival = 1s, .gpus = 3},
                                              {.arrival = 2s, .runtime = 300s}}),
                    "slurm", {{"bf_resolution", SimTime{1s}}})
        .starts[4];
  };
  EXPECT_EQ(filler_start(350s), 30);
  EXPECT_EQ(filler_start(370s), 350);
}

TEST(Slurm, BackfillTestsOnlySoManyJobsOfAUser) {
  const ScenarioSettings settings = replay_of({nodes(2, 1)}, {{.runtime = 600s},
                                                              {.arrival = 1s, .gpus = 2, .user = "a"},
                                                              {.arrival = 2s, .user = "a"},
                                                              {.arrival = 3s, .runtime = 500s, .user = "b"}});
  EXPECT_EQ(run_with(settings, "slurm").starts[2], 30);
  EXPECT_THAT(run_with(settings, "slurm", {{"bf_max_job_user", std::int64_t{1}}}).starts, ElementsAre(0, 600, 700, 30));
}

TEST(Slurm, AnEventTestsOnlySoManyJobs) {
  policies::Options options = builtin;
  options["default_queue_depth"] = std::int64_t{2};
  EXPECT_THAT(run_with(replay_of({nodes(1, 8)}, std::vector<TestJob>(5, {.arrival = 1s})), "slurm", options).starts,
              ElementsAre(1, 1, 1, 60, 60));
}

TEST(Slurm, JobsThatALimitHoldsCountTowardsTheDepthOfAnEvent) {
  std::vector<TestJob> jobs(5, {.arrival = 1s, .user = "a"});
  jobs.push_back({.arrival = 1s, .user = "b"});
  ScenarioSettings settings = replay_of({nodes(1, 8)}, jobs);
  settings.tenants.qos = {{.name = "others", .max_jobs_per_user = 1}};
  const auto start_of_last = [&](std::int64_t depth) {
    policies::Options options = builtin;
    options["default_queue_depth"] = depth;
    return run_with(settings, "slurm", options).starts.back();
  };
  EXPECT_EQ(start_of_last(5), 1);
  EXPECT_EQ(start_of_last(4), 60);
}

TEST(Slurm, ABlockedJobClosesItsNodesToOtherPartitionsAndTiersGoFirst) {
  ScenarioSettings settings = replay_of({nodes(1, 2, {.pools = {"long", "short"}})},
                                        {{.request = {.pool = "long"}},
                                         {.arrival = 1s, .gpus = 2, .request = {.pool = "long"}},
                                         {.arrival = 2s, .runtime = 50s, .request = {.pool = "short"}}});
  EXPECT_THAT(run_with(settings, "slurm", builtin).starts, ElementsAre(0, 100, 200));
  settings.tenants.partitions = {{.name = "short", .tier = 2}};
  EXPECT_THAT(run_with(settings, "slurm", builtin).starts, ElementsAre(0, 100, 2));
}

TEST(Slurm, AJobInSeveralPartitionsRunsWithinOneThatAdmitsIt) {
  const Request both{.pool = "a,b"};
  ScenarioSettings settings =
      replay_of({nodes(2, 1, {.pools = {"a"}}), nodes(2, 1, {.pools = {"b"}})}, {{.request = both},
                                                                                 {.gpus = 2, .request = both},
                                                                                 {.runtime = 200s, .request = both},
                                                                                 {.gpus = 3, .request = both}});
  settings.tenants.partitions = {{.name = "b", .tier = 2, .max_time = 100s}};
  const Schedule schedule = run_with(settings, "slurm");
  EXPECT_THAT(schedule.starts, ElementsAre(0, 0, 100, -1));
  EXPECT_THAT(schedule.nodes, ElementsAre(ElementsAre(2), ElementsAre(0, 1), ElementsAre(0), ElementsAre()));
}

TEST(ConsTres, TakesTheLightestNodesAndTheShortestRunThatSuffices) {
  const std::vector<NodeGroup> groups{nodes(3, 1), nodes(1, 1, {.weight = 5}), nodes(2, 1)};
  const auto nodes_for = [&](double gpus) { return run_with(replay_of(groups, {{.gpus = gpus}}), "slurm").nodes[0]; };
  EXPECT_THAT(nodes_for(1), ElementsAre(4));
  EXPECT_THAT(nodes_for(3), ElementsAre(0, 1, 2));
  EXPECT_THAT(nodes_for(4), ElementsAre(0, 1, 2, 4));
  EXPECT_THAT(nodes_for(6), ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST(ConsTres, ARunGoesOnPastNode63) {
  const NodeGroup heavy = nodes(1, 1, {.weight = 5});
  const std::vector<NodeGroup> groups{nodes(61, 1), heavy, nodes(4, 1), heavy, nodes(2, 1)};
  const auto nodes_for = [&](double gpus) { return run_with(replay_of(groups, {{.gpus = gpus}}), "slurm").nodes[0]; };
  EXPECT_THAT(nodes_for(2), ElementsAre(67, 68));
  EXPECT_THAT(nodes_for(3), ElementsAre(62, 63, 64));
}

TEST(ConsTres, GivesAJobTheNodesAndFeaturesThatItAsksFor) {
  const std::vector<NodeGroup> groups{nodes(1, 4, {.features = {"ib", "old"}}), nodes(1, 4, {.features = {"new"}}),
                                      nodes(1, 4, {.features = {"ib", "new"}})};
  const auto nodes_for = [&](const Request& request) {
    return run_with(replay_of(groups, {{.gpus = 2, .request = request}}), "slurm").nodes[0];
  };
  EXPECT_THAT(nodes_for({.workers = 2}), ElementsAre(0));
  EXPECT_THAT(nodes_for({.workers = 2, .one_worker_per_node = true, .constraint = "ib"}), ElementsAre(0, 2));
  EXPECT_THAT(nodes_for({.constraint = "ib&(new|newer)"}), ElementsAre(2));
  EXPECT_THAT(nodes_for({.constraint = "old&new"}), ElementsAre());
}

TEST(Slurm, AReservationKeepsItsNodesForItsJobs) {
  ScenarioSettings settings = with_terms(
      replay_of(
          {nodes(2, 1)},
          {{.runtime = 900s}, {.arrival = 1s}, {.arrival = 2s, .runtime = 500s}, {.arrival = 3s, .runtime = 50s}}),
      {{}, {.reservation = 1}});
  settings.tenants.reservations = {{.name = "class", .start = 200s, .duration = 400s, .nodes = {0}}};
  const Schedule schedule = run_with(settings, "slurm");
  EXPECT_THAT(schedule.starts, ElementsAre(0, 200, 600, 30));
  EXPECT_THAT(schedule.nodes, ElementsAre(ElementsAre(1), ElementsAre(0), ElementsAre(0), ElementsAre(0)));
}

TEST(HeldJobs, FollowTheSimulatedStartsAndEnds) {
  const JobTerms task{.array = 1, .throttle = 2};
  const ScenarioSettings settings =
      with_terms(replay_of({nodes(1, 8)}, {{}, {.runtime = 30s}, {}, {}, {}, {}, {.gpus = 9}, {}}),
                 {task, task, task, {}, {}, {.hold = 7s}},
                 {{3, 2}, {4, 0, Dependency::after_end, true}, {4, 2, Dependency::after_start, true, 5s}, {7, 6}});
  for (const char* policy : {"slurm", "easy"})
    EXPECT_THAT(run_with(settings, policy).starts, ElementsAre(0, 0, 30, 130, 35, 7, -1, 0)) << policy;
}

TEST(HeldJobs, KeepThePlaceThatTheirSubmissionGaveThem) {
  const ScenarioSettings settings =
      with_terms(replay_of({nodes(1, 1)}, {{}, {.arrival = 1s}, {.arrival = 2s}}), {}, {{1, 0}});
  EXPECT_THAT(run_with(settings, "slurm").starts, ElementsAre(0, 100, 200));
}

TEST(Slurm, AVictimIsSubmittedAnewAndHeld) {
  ScenarioSettings settings = replay_of(
      {nodes(1, 1)}, {{.qos = "low"}, {.arrival = 1s, .qos = "low"}, {.arrival = 10s, .runtime = 5s, .qos = "high"}});
  settings.tenants.qos = {{.name = "high", .preempts = {{"low"}}}, {.name = "low"}};
  EXPECT_THAT(run_with(settings, "slurm").ends, ElementsAre(100, 200, 205));
  policies::Options options = by_qos;
  EXPECT_THAT(run_with(settings, "slurm", options).ends, ElementsAre(10 + 121 + 100, 115, 15));
  options["PreemptExemptTime"] = SimTime{50s};
  options["cred_expire"] = SimTime{1s};
  EXPECT_THAT(run_with(settings, "slurm", options).ends, ElementsAre(255, 155, 55));
}

TEST(Slurm, TheVictimHasTheFewestNodesOrIsTheYoungest) {
  const Request low{.pool = "low"};
  ScenarioSettings settings = replay_of(
      {nodes(3, 1, {.pools = {"high", "low"}})},
      {{.request = low}, {.arrival = 1s, .gpus = 2, .request = low}, {.arrival = 10s, .request = {.pool = "high"}}});
  settings.tenants.partitions = {{.name = "high", .tier = 2}};
  policies::Options options{{"PreemptType", std::string("preempt/partition_prio")}};
  EXPECT_THAT(run_with(settings, "slurm", options).ends, ElementsAre(231, 101, 110));
  options["preempt_youngest_first"] = true;
  EXPECT_THAT(run_with(settings, "slurm", options).ends, ElementsAre(100, 231, 110));
  settings.tenants.partitions.push_back({.name = "low", .preemptible = false});
  EXPECT_THAT(run_with(settings, "slurm", options).ends, ElementsAre(100, 101, 200));
}

// `idle` has used nothing, but shares a division with `busy`, which has used more than the other division.
TEST(FairTree, RanksEachLevelBeforeTheNextByWhatWasBilled) {
  const auto job = [](SimTime arrival, SimTime runtime, Milli cpus, const char* project) {
    return TestJob{.arrival = arrival,
                   .runtime = runtime,
                   .request = {.cpus = cpus * one_cpu, .pool = "all"},
                   .user = "u",
                   .project = project};
  };
  ScenarioSettings settings = replay_of(
      {nodes(1, 1, {.cpus = 8 * one_cpu, .pools = {"all"}})},
      {job(0s, 200s, 8, "busy"), job(200s, 400s, 1, "other"), job(201s, 1s, 1, "idle"), job(202s, 1s, 1, "other")});
  settings.tenants.projects = {
      {.name = "busy", .parent = "division"}, {.name = "division"}, {.name = "idle", .parent = "division"}};
  const policies::Options options{{"PriorityWeightFairshare", std::int64_t{1000}}};
  EXPECT_THAT(run_with(settings, "slurm", options).starts, ElementsAre(0, 200, 601, 600));
  settings.tenants.partitions = {{.name = "all", .billing_weights = {{"gres/gpu", 1}}}};
  EXPECT_THAT(run_with(settings, "slurm", options).starts, ElementsAre(0, 200, 600, 601));
}

TEST(Slurm, WeighsSizePartitionAndResources) {
  ScenarioSettings settings = replay_of({nodes(1, 4, {.cpus = 32 * one_cpu, .pools = {"a", "b"}})},
                                        {{.gpus = 4},
                                         {.arrival = 1s, .gpus = 3, .request = {.cpus = one_cpu, .pool = "a"}},
                                         {.arrival = 2s, .gpus = 3, .request = {.cpus = 32 * one_cpu, .pool = "a"}},
                                         {.arrival = 3s, .gpus = 3, .request = {.cpus = one_cpu, .pool = "b"}},
                                         {.arrival = 4s, .gpus = 4, .request = {.cpus = one_cpu, .pool = "a"}}});
  settings.tenants.partitions = {{.name = "b", .job_factor = 2}};
  EXPECT_EQ(run_with(settings, "slurm", {{"PriorityWeightJobSize", std::int64_t{100}}}).starts[2], 100);
  EXPECT_EQ(run_with(settings, "slurm", {{"PriorityWeightPartition", std::int64_t{100}}}).starts[3], 100);
  EXPECT_EQ(run_with(settings, "slurm", {{"PriorityWeightTRES", std::string("GRES/gpu=100")}}).starts[4], 100);
}

TEST(Slurm, ReplicationsDrawThePhaseOfTheTimers) {
  policies::PolicyChoice choice = policy_named("slurm");
  choice.parts[0].options = {{"timer_phase", std::string("random")}};
  ScenarioSettings settings = gap(1s);
  settings.workload.jitter = {};
  std::set<double> starts;
  for (std::uint32_t replication = 0; replication < 10; ++replication)
    starts.insert(run(settings, factory_of(choice), {.replication = replication}).starts[3]);
  EXPECT_EQ(starts.size(), 10);
}

}  // namespace
}  // namespace farm::testing
