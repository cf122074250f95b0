#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>

#include "policies/order/decayed_usage.hpp"
#include "tests/support/options.hpp"

namespace farm::testing {
namespace {

using ::testing::ElementsAre;

TEST(SizeOrders, WeighGpusDifferently) {
  // Behind a job that ends at 10 s, on a node that holds one of them at a time.
  const Request all_cpus{.cpus = one_cpu};
  const ScenarioSettings settings =
      replay_of({nodes(1, 4, {.cpus = one_cpu})}, {{.runtime = 10s, .request = all_cpus},
                                                   {.arrival = 1s, .gpus = 1, .runtime = 100s, .request = all_cpus},
                                                   {.arrival = 1s, .gpus = 4, .runtime = 30s, .request = all_cpus},
                                                   {.arrival = 1s, .gpus = 4, .runtime = 60s, .request = all_cpus}});
  EXPECT_THAT(run_with(settings, "sjf").starts, ElementsAre(0, 100, 10, 40));
  EXPECT_THAT(run_with(settings, "aged-size", {{"patience", SimTime{24000h}}}).starts,
              ElementsAre(0, 40, 10, 140));                                      // Weights 100, 85, 170.
  EXPECT_THAT(run_with(settings, "qssf").starts, ElementsAre(0, 10, 110, 140));  // 100, 120, 240.
}

TEST(AgedSize, AJobThatIsDueGoesBeforeLighterNewcomers) {
  const ScenarioSettings settings = replay_of({nodes(1, 1)}, {{.runtime = 1000s},
                                                              {.arrival = 1s, .runtime = 100s},
                                                              {.arrival = 880s, .runtime = 10s},
                                                              {.arrival = 920s, .runtime = 10s}});
  EXPECT_THAT(run_with(settings, "aged-size", {{"patience", SimTime{24000h}}}).starts,
              ElementsAre(0, 1010, 1000, 1110));  // Due at 1001, 980, 1020.
  EXPECT_THAT(run_with(settings, "aged-size", {{"patience", SimTime{400s}}}).starts, ElementsAre(0, 1000, 1100, 1110));
}

/// One user's jobs have estimates of 256 s and 1,024 s in turn. Then, behind a long job, another user's job with an
/// estimate of 800 s arrives together with one more of 1,024 s. Says whether that one goes first.
bool peers_reverse_the_order(SimTime short_run, SimTime long_run) {
  std::vector<TestJob> jobs;
  for (int pair = 0; pair < 30; ++pair) {
    jobs.push_back({.arrival = pair * 2h, .runtime = short_run, .estimate = 256s, .user = "sweep"});
    jobs.push_back({.arrival = pair * 2h + 1h, .runtime = long_run, .estimate = 1024s, .user = "sweep"});
  }
  jobs.push_back({.arrival = 60h, .gpus = 2, .runtime = 10h});
  jobs.push_back({.arrival = 61h, .gpus = 1, .estimate = 1024s, .user = "sweep"});
  jobs.push_back({.arrival = 61h, .gpus = 1, .estimate = 800s, .user = "other"});
  for (TestJob& job : jobs) job.request.cpus = one_cpu;
  const Schedule schedule = run_with(replay_of({nodes(1, 2, {.cpus = one_cpu})}, jobs), "aged-size");
  return schedule.starts[61] < schedule.starts[62];
}

TEST(AgedSize, TrustsAJobsPeersOnlyIfFinishedJobsBearThemOut) {
  EXPECT_TRUE(peers_reverse_the_order(128s, 128s));    // All ran equally long, whatever their estimates.
  EXPECT_FALSE(peers_reverse_the_order(256s, 1024s));  // Exact estimates.
  EXPECT_FALSE(peers_reverse_the_order(16s, 256s));    // Poor estimates, but the longer did run longer.
}

TEST(DecayedUsage, HalvesEachHalfLifeAndSurvivesLongRuns) {
  for (const SimTime start : {SimTime{0s}, SimTime{25'500s}, SimTime{10'000'000s}}) {
    policies::DecayedUsage usage(100s, 0s);
    usage.advance(start);
    usage.change(0, 4 * one_gpu);
    usage.advance(start + 100s);
    usage.change(0, -4 * one_gpu);
    usage.change(1, one_gpu);
    usage.advance(start + 300s);
    // Four GPUs from 3 to 2 half-lives ago, against one GPU for the last 2.
    EXPECT_NEAR(usage.of(0) / usage.of(1), 4 * (0.25 - 0.125) / (1 - 0.25), 1e-9);
  }
}

TEST(FairShare, ServesTheLeastUsedAndForgets) {
  const ScenarioSettings settings = replay_of({nodes(1, 1)}, {{.runtime = 100s, .user = "early"},
                                                              {.arrival = 1000s, .runtime = 20s, .user = "late"},
                                                              {.arrival = 1001s, .runtime = 5s, .user = "early"},
                                                              {.arrival = 1002s, .runtime = 5s, .user = "late"}});
  EXPECT_THAT(run_with(settings, "fair-share").starts, ElementsAre(0, 1000, 1025, 1020));
  EXPECT_THAT(run_with(settings, "fair-share", {{"half_life", SimTime{100s}}}).starts,
              ElementsAre(0, 1000, 1020, 1025));
}

TEST(FairShare, RanksAStoppedJobByWhatItsUserHasHadUntilThen) {
  // At 109 s user a has had 198 GPU-seconds and b has had 10, so b's job gets the GPU that the urgent one leaves.
  ScenarioSettings settings = replay_of({nodes(1, 2)}, {{.runtime = 10s, .user = "b"},
                                                        {.arrival = 10s, .gpus = 2, .user = "a", .qos = "low"},
                                                        {.arrival = 109s, .user = "c", .qos = "high"},
                                                        {.arrival = 109s, .user = "b"}});
  settings.tenants.qos = {{.name = "high", .priority = 5, .preempts = {{"low"}}}, {.name = "low"}};
  for (const std::string order : {"fair-share+strict", "fair-share+easy", "fair-share+conservative"}) {
    EXPECT_THAT(run_with(settings, order + "+preempt-qos").starts, ElementsAre(0, 10, 109, 109)) << order;
    EXPECT_THAT(run_with(settings, order + "+reshuffle").starts, ElementsAre(0, 10, 109, 109)) << order;
    EXPECT_THAT(run_with(settings, order + "+reclaim", {{"withinClusterQueue", std::string("LowerPriority")}}).starts,
                ElementsAre(0, 10, 109, 109))
        << order;
  }
}

TEST(FairShare, SplitsABusyClusterByShares) {
  std::vector<TestJob> jobs(200, {.runtime = 10s, .project = "large"});
  jobs.resize(400, {.runtime = 10s, .project = "small"});
  ScenarioSettings settings = replay_of({nodes(1, 1)}, jobs);
  settings.tenants.projects = {{.name = "large", .share = 3}, {.name = "small"}};
  const std::vector<double> starts = run_with(settings, "fair-share").starts;
  EXPECT_NEAR(std::count_if(starts.begin(), starts.begin() + 200, [](double start) { return start < 2000; }), 150, 1);
}

// The example of Ghodsi et al., section 4.1, with GPUs for its CPUs: 9 and 18 GB, and tasks of (1, 4) and (3, 1).
TEST(Drf, GivesThePublishedAllocation) {
  std::vector<TestJob> jobs(5, {.gpus = 1, .request = {.memory = 4096}, .user = "a"});
  jobs.resize(10, {.gpus = 3, .request = {.memory = 1024}, .user = "b"});
  const std::vector<double> starts = run_with(replay_of({nodes(1, 9, {.memory = 18 * 1024})}, jobs), "drf").starts;
  EXPECT_EQ(std::count(starts.begin(), starts.begin() + 5, 0), 3);
  EXPECT_EQ(std::count(starts.begin() + 5, starts.end(), 0), 2);
}

TEST(Drf, PreemptsUntilTheSharesAreEvenAndNoFurther) {
  // User a fills the node. Then b wants as much, and a's further jobs bring decisions.
  std::vector<TestJob> jobs(8, {.runtime = 1000s, .user = "a"});
  jobs.resize(16, {.arrival = 10s, .runtime = 1000s, .user = "b"});
  for (int late = 0; late < 20; ++late) jobs.push_back({.arrival = 20s + late * 10s, .runtime = 1000s, .user = "a"});
  for (const char* policy : {"drf+preempt", "drf+skip+preempt", "drf+skip+rerank"}) {
    const Schedule schedule = run_with(replay_of({nodes(1, 8)}, jobs), policy);
    EXPECT_EQ(std::count(schedule.ends.begin(), schedule.ends.begin() + 8, 1000), 4) << policy;
    EXPECT_EQ(std::count(schedule.ends.begin() + 8, schedule.ends.begin() + 16, 1010), 4) << policy;
  }
}

TEST(Drf, RerankSharesOutAmongManyUsersWhoArriveTogether) {
  // 40 users ask for three GPUs each, and 80 of the 82 can be had from the one who holds them all.
  std::vector<TestJob> jobs(82, {.runtime = 1000s, .user = "first"});
  for (int job = 0; job < 120; ++job) jobs.push_back({.arrival = 10s, .user = std::to_string(job / 3)});
  const Schedule schedule = run_with(replay_of({nodes(82, 1)}, jobs), "drf+skip+rerank");
  for (int job = 0; job < 120; ++job) EXPECT_EQ(schedule.starts[82 + job] == 10, job % 3 < 2) << job;
}

TEST(Multifactor, AlwaysStartsTheJobWithTheHighestSumByTheFormula) {
  std::vector<TestJob> jobs;
  jobs.reserve(150);
  for (int job = 0; job < 150; ++job) {
    jobs.push_back({.arrival = job * 37s,
                    .gpus = 5.0 + job * 7 % 4,
                    .runtime = 61s,
                    .priority = job * 31 % 97,
                    .qos = job % 5 == 0 ? "high" : "low"});
  }
  ScenarioSettings settings = replay_of({nodes(1, 8)}, jobs);
  settings.tenants.qos = {{.name = "high", .priority = 40}, {.name = "low", .priority = 10}};
  const std::vector<double> starts = run_with(settings, "multifactor",
                                              {{"PriorityWeightAge", std::int64_t{500}},
                                               {"PriorityWeightQOS", std::int64_t{300}},
                                               {"PriorityWeightJobSize", std::int64_t{800}},
                                               {"PriorityMaxAge", SimTime{900s}}})
                                         .starts;
  const auto sum = [&](const TestJob& job, double now) {
    return job.priority + 500 * std::min(1.0, (now - to_seconds(job.arrival)) / 900) + 800 * job.gpus / 8 +
           300 * (job.qos == "high" ? 1 : 0.25);
  };
  for (std::size_t started = 0; started < jobs.size(); ++started) {
    const double now = starts[started];
    for (std::size_t other = 0; other < jobs.size(); ++other) {
      if (to_seconds(jobs[other].arrival) > now || starts[other] <= now) continue;
      ASSERT_GE(sum(jobs[started], now) + 0.002, sum(jobs[other], now)) << started << " before " << other;
    }
  }
}

// Fair Tree: every user of a less served account ranks above every user of a more served one.
TEST(Multifactor, RanksProjectsBeforeTheirUsers) {
  const ScenarioSettings settings =
      replay_of({nodes(1, 1)}, {{.runtime = 400s, .user = "busy", .project = "light"},
                                {.arrival = 400s, .runtime = 500s, .user = "other", .project = "heavy"},
                                {.arrival = 401s, .runtime = 1s, .user = "idle", .project = "heavy"},
                                {.arrival = 402s, .runtime = 1s, .user = "busy", .project = "light"},
                                {.arrival = 403s, .runtime = 1s, .user = "new", .project = "light"}});
  EXPECT_THAT(run_with(settings, "multifactor").starts, ElementsAre(0, 400, 902, 901, 900));
}

TEST(Multifactor, AlwaysStartsAJobOfTheLeastServedUserOfTheLeastServedProject) {
  // Jobs start only as priorities are calculated. Run times differ, so no two projects that have run are tied.
  Random random({}, "fair tree");
  std::vector<TestJob> jobs;
  jobs.reserve(200);
  for (int job = 0; job < 200; ++job) {
    const auto user = random.below(40);
    jobs.push_back({.arrival = job * 2min,
                    .runtime = 1ms * (1 + random.below(900'000)),
                    .user = std::to_string(user),
                    .project = std::to_string(user % 4)});
  }
  const policies::Options only_fair_share{{"PriorityWeightAge", std::int64_t{0}}, {"PriorityDecayHalfLife", SimTime{}}};
  const std::vector<double> starts =
      run_with(replay_of({nodes(3, 1)}, jobs), "multifactor", only_fair_share, 5min).starts;
  for (std::size_t started = 0; started < jobs.size(); ++started) {
    const double now = starts[started];
    std::map<std::string, double> by_project;
    std::map<std::string, double> by_user;
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      const double used = std::clamp(now - starts[job], 0.0, to_seconds(jobs[job].runtime));
      by_project[jobs[job].project] += used;
      by_user[jobs[job].user] += used;
    }
    const auto served = [&](const TestJob& job) { return std::pair(by_project[job.project], by_user[job.user]); };
    for (std::size_t other = 0; other < jobs.size(); ++other) {
      if (to_seconds(jobs[other].arrival) > now || starts[other] <= now) continue;
      ASSERT_LE(served(jobs[started]), served(jobs[other])) << started << " before " << other;
    }
  }
}

TEST(ScoreOrders, RankAnyNumberOfJobsThatAreStoppedTogether) {
  // All have waited 99 s when the last job has them placed afresh, so the shorter the estimate, the earlier the node.
  constexpr int count = 50;
  std::vector<TestJob> jobs{{.gpus = count, .runtime = 100s}};
  for (int job = 1; job <= count; ++job) jobs.push_back({.arrival = 1s, .runtime = 500s, .estimate = 1000s - job * 1s});
  jobs.push_back({.arrival = 200s});
  const ScenarioSettings settings = replay_of({nodes(count, 1)}, jobs);
  for (const std::string order : {"wfp3", "unicep"}) {
    const Schedule schedule = run_with(settings, order + "+strict+reshuffle");
    for (int job = 1; job <= count; ++job) EXPECT_THAT(schedule.nodes[job], ElementsAre(count - job)) << order;
  }
}

TEST(Rounds, AnyPolicyStartsJobsOnlyAtMultiplesOfItsInterval) {
  const ScenarioSettings settings = replay_of({nodes(1, 1)}, {{.arrival = 10s, .runtime = 70s}, {.arrival = 20s}});
  for (const char* policy : {"fifo", "gpu-aware", "slurm", "kueue", "fair-share+easy", "qssf+conservative"}) {
    EXPECT_THAT(run_with(settings, policy, {}, 60s).starts, ElementsAre(60, 180)) << policy;
  }
}

TEST(Estimates, HistoryPredictsFromTheUsersFinishedJobs) {
  ScenarioSettings settings = replay_of({nodes(1, 1)}, {{.runtime = 10s, .user = "quick"},
                                                        {.runtime = 100s, .user = "slow"},
                                                        {.arrival = 200s, .runtime = 50s, .user = "third"},
                                                        {.arrival = 201s, .runtime = 1s, .user = "slow"},
                                                        {.arrival = 202s, .runtime = 2s, .user = "new"},
                                                        {.arrival = 203s, .runtime = 500s, .user = "quick"}});
  settings.workload.estimates = Estimates::history;  // The last three get 100 s, 55 s and 10 s.
  EXPECT_THAT(run_with(settings, "sjf").starts, ElementsAre(0, 10, 200, 752, 750, 250));
  settings.workload.estimates = Estimates::none;
  EXPECT_EQ(run_with(settings, "sjf").starts, run_with(settings, "fifo").starts);
}

}  // namespace
}  // namespace farm::testing
