#include <gmock/gmock.h>

#include <functional>

#include "engine/kernel/policy.hpp"
#include "engine/kernel/simulation.hpp"
#include "tests/support/invariants.hpp"
#include "tests/support/random_scenario.hpp"

namespace farm::testing {
namespace {

using ::testing::ElementsAre;

/// Eight GPUs as a pool, where reservations are counts, and as one node, where they name devices.
class ConservativeOn : public ::testing::TestWithParam<int> {
 protected:
  static ScenarioSettings eight_gpus(const std::vector<TestJob>& jobs) {
    return replay_of({nodes(8 / GetParam(), GetParam())}, jobs);
  }
  static std::vector<double> starts(const std::vector<TestJob>& jobs,
                                    const policies::PolicyChoice& policy = policy_named("conservative")) {
    return run_checked(eight_gpus(jobs), factory_of(policy)).starts;
  }
};
INSTANTIATE_TEST_SUITE_P(NodeSize, ConservativeOn, ::testing::Values(1, 8));

const std::vector<TestJob> two_blocked{
    {.arrival = 0s, .gpus = 6},
    {.arrival = 1s, .gpus = 6},
    {.arrival = 2s, .gpus = 8},
    {.arrival = 3s, .gpus = 2, .runtime = 250s},  // Would delay only the second in line.
    {.arrival = 4s, .gpus = 2, .runtime = 196s},  // Ends just in time.
};

TEST_P(ConservativeOn, BackfillingDelaysNoWaitingJob) {
  EXPECT_THAT(starts(two_blocked), ElementsAre(0, 100, 200, 300, 4));
}

TEST_P(ConservativeOn, JobsBeyondTheDepthAreNotProtected) {
  EXPECT_THAT(starts(two_blocked, {{{"conservative", {{"depth", std::int64_t{1}}}}}}),
              ElementsAre(0, 100, 253, 3, 353));
}

TEST_P(ConservativeOn, AnEarlyEndMovesReservationsUp) {
  EXPECT_THAT(starts({{.gpus = 8, .runtime = 10s, .estimate = 500s}, {.gpus = 8}, {.gpus = 7}}),
              ElementsAre(0, 10, 110));
}

TEST_P(ConservativeOn, AMoreUrgentJobTakesNoReservationAway) {
  EXPECT_THAT(starts({{.gpus = 8}, {.arrival = 1s, .gpus = 7}, {.arrival = 2s, .gpus = 7, .priority = 1}},
                     policy_named("priority+conservative")),
              ElementsAre(0, 100, 200));
}

TEST_P(ConservativeOn, AnOverrunRebuildsInThePolicysOrder) {
  EXPECT_THAT(
      starts({{.gpus = 8, .estimate = 50s}, {.arrival = 1s, .gpus = 7}, {.arrival = 2s, .gpus = 7, .priority = 1}},
             policy_named("priority+conservative")),
      ElementsAre(0, 200, 100));
}

TEST_P(ConservativeOn, ReservationsWaitForTheNextRound) {
  policies::PolicyChoice in_rounds = policy_named("conservative");
  in_rounds.interval = 60s;
  EXPECT_THAT(starts({{.gpus = 8}, {.gpus = 7}, {.gpus = 8}}, in_rounds), ElementsAre(0, 120, 240));
}

TEST(Conservative, ThePlacementChoosesAmongUnreservedPlaces) {
  const Schedule schedule = run({nodes(3, 4)}, "conservative",
                                {
                                    {.gpus = 3},
                                    {.gpus = 2, .runtime = 900s},
                                    {.gpus = 3, .runtime = 900s},
                                    {.gpus = 4},                   // Reserves node 0.
                                    {.gpus = 1, .runtime = 500s},  // Node 2 is the tighter of the others.
                                    {.gpus = 1, .runtime = 100s},  // Done in time on node 0.
                                });
  EXPECT_THAT(schedule.starts, ElementsAre(0, 0, 0, 100, 0, 0));
  EXPECT_THAT(schedule.nodes[4], ElementsAre(2));
  EXPECT_THAT(schedule.nodes[5], ElementsAre(0));
}

TEST(Conservative, FindsAGapThatThousandsOfLaterEndsHaveBuried) {
  std::vector<TestJob> jobs{{.gpus = 4096, .runtime = 10s, .estimate = 9000s}};
  for (int job = 0; job < 3 * 4096; ++job)
    jobs.push_back({.runtime = job % 4096 == 0 ? 1000s : 20s, .estimate = 1000s});
  jobs.push_back({.gpus = 4096});
  policies::PolicyChoice in_rounds = policy_named("conservative");
  in_rounds.interval = 60s;
  EXPECT_EQ(run(replay_of({nodes(4, 4096)}, jobs), factory_of(in_rounds)).starts.back(), 60);
}

TEST(Conservative, AFillDropsWhatDoesNotFit) {
  ScenarioSettings settings = replay_of({nodes(2, 8)}, {{.gpus = 3}, {.gpus = 7}, {.gpus = 0.5}});
  settings.workload.mode = Mode::fill;
  settings.workload.load = 2;
  const Schedule schedule = run_checked(settings, factory_of(policy_named("conservative")));
  EXPECT_THAT(schedule.starts, ::testing::Contains(-1));
  EXPECT_EQ(schedule.allocations, run(settings, "strict").allocations);
}

/// Steps conservative backfilling, and before each decision lets a test disturb the run as an effect would.
Schedule run_disturbed(const ScenarioSettings& settings, const std::function<void(World&, Actions&)>& disturb) {
  struct Handle final : Effect {
    void start(World& of_run) override { world = &of_run; }
    World* world = nullptr;
  } handle;
  const Scenario scenario(settings);
  const Workload& workload = scenario.workload();
  RunState state(scenario.cluster(), workload.shapes(), workload.texts(), {}, workload.draw({}).jobs);
  TimedArrivals source;
  InvariantChecker checker;
  Simulation simulation(state, {source, {&handle}, {&checker}, true, factory_of(policy_named("conservative"))});
  while (simulation.advance()) {
    disturb(*handle.world, simulation);
    simulation.decide();
  }
  Schedule schedule;
  simulation.finish(schedule.output);
  for (const Lifetime& lifetime : state.lifetimes) {
    schedule.starts.push_back(to_seconds(lifetime.start));
    schedule.ends.push_back(to_seconds(lifetime.end));
  }
  return schedule;
}

Piece device_piece(NodeId node, int device) {
  return {.node = node, .devices = std::uint64_t{1} << device, .device_count = 1, .share = one_gpu};
}

TEST_P(ConservativeOn, AJobThatNeedsAWithdrawnDeviceBlocksNothing) {
  const Piece last = device_piece(7 / GetParam(), 7 % GetParam());
  const auto fail = [&](World& world, Actions& actions) {
    const RunState& state = world.state();
    if (state.now == 0s) actions.wake_at(500s);
    if (state.now == 10s) world.withdraw(last);
    if (state.now == 500s) world.restore(last);
  };
  const std::vector<TestJob> jobs{{.gpus = 4}, {.gpus = 8}, {.arrival = 10s, .gpus = 3, .runtime = 300s}};
  EXPECT_THAT(run_disturbed(eight_gpus(jobs), fail).starts, ElementsAre(0, 500, 10));
}

TEST_P(ConservativeOn, ARequeuedJobGoesBackAheadOfLaterOnes) {
  const auto stop = [](World& world, Actions& actions) {
    const RunState& state = world.state();
    if (state.now == 10s) actions.stop(0, {.restart = 5s});
  };
  const std::vector<TestJob> jobs{{.gpus = 8}, {.gpus = 7}, {.arrival = 10s, .gpus = 8}};
  EXPECT_THAT(run_disturbed(eight_gpus(jobs), stop).ends, ElementsAre(105, 205, 305));
}

TEST(Conservative, EveryJobEndsThroughRandomFailuresAndStops) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const TestScenario scenario = random_scenario(seed);
    Random random({seed}, "failures");
    std::vector<std::pair<SimTime, Piece>> gone;
    const auto disturb = [&](World& world, Actions& actions) {
      const RunState& state = world.state();
      for (; !gone.empty() && gone.front().first <= state.now; gone.erase(gone.begin())) {
        world.restore(gone.front().second);
      }
      const auto job = static_cast<JobId>(random.below(state.job_count()));
      if (state.states[job].phase == Phase::running) actions.stop(job, {});
      const auto node = static_cast<NodeId>(random.below(state.cluster.node_count()));
      if (random.below(4) > 0 || state.space.idle_devices(node) == 0) return;
      gone.emplace_back(state.now + 15s, device_piece(node, std::countr_zero(state.space.idle_devices(node))));
      world.withdraw(gone.back().second);
      actions.wake_at(gone.back().first);
    };
    ASSERT_NO_THROW(run_disturbed(scenario.settings(), disturb)) << "seed " << seed << "\n" << describe(scenario);
  }
}

}  // namespace
}  // namespace farm::testing
