#include <gmock/gmock.h>

#include "engine/kernel/run_state.hpp"
#include "tests/support/invariants.hpp"
#include "tests/support/random_scenario.hpp"

namespace farm::testing {
namespace {

using ::testing::ElementsAre;

Schedule defragmented(std::vector<NodeGroup> groups, const std::string& policy, const std::vector<TestJob>& jobs,
                      policies::Options options = {}) {
  policies::PolicyChoice choice = policy_named(policy + "+defragment");
  choice.parts.back().options = std::move(options);
  return run_checked(replay_of(std::move(groups), jobs), factory_of(choice));
}

TEST(Defragment, MovesTheSmallerJobAndChargesIt) {
  const Schedule schedule =
      defragmented({nodes(2, 4)}, "spread", {{.gpus = 2}, {.gpus = 1}, {.arrival = 10s, .gpus = 4, .runtime = 50s}},
                   {{"cost", SimTime{18s}}});
  EXPECT_THAT(schedule.starts, ElementsAre(0, 0, 10));
  EXPECT_THAT(schedule.ends, ElementsAre(100, 118, 60));
  EXPECT_THAT(schedule.nodes, ElementsAre(ElementsAre(0), ElementsAre(0), ElementsAre(1)));
  EXPECT_EQ(schedule.output.metric("moves"), 1);
  EXPECT_DOUBLE_EQ(schedule.output.metric("move_lost_time"), 18 / 3600.0);
}

TEST(Defragment, MovesNothingIfSomeJobWouldHaveNowhereToGo) {
  const Schedule schedule = defragmented({nodes(2, 4)}, "fifo", {{.gpus = 3}, {.gpus = 3}, {.arrival = 1s, .gpus = 2}});
  EXPECT_THAT(schedule.starts, ElementsAre(0, 0, 100));
  EXPECT_EQ(schedule.output.metric("moves"), 0);
}

TEST(Defragment, JoinsSharesToFreeADevice) {
  const Schedule schedule = defragmented({nodes(1, 2)}, "spread", {{.gpus = 0.5}, {.gpus = 0.25}, {.arrival = 1s}});
  EXPECT_THAT(schedule.starts, ElementsAre(0, 0, 1));
  EXPECT_THAT(schedule.ends, ElementsAre(100, 160, 101));
}

TEST(Defragment, ClearsSeveralNodesForAGangWithinItsLimit) {
  const std::vector<TestJob> jobs{{}, {}, {}, {}, {.arrival = 1s, .gpus = 12}};
  const Schedule enough = defragmented({nodes(4, 4)}, "spread", jobs, {{"max_moves", std::int64_t{3}}});
  EXPECT_EQ(enough.starts.back(), 1);
  EXPECT_EQ(enough.output.metric("moves"), 3);
  const Schedule too_few = defragmented({nodes(4, 4)}, "spread", jobs, {{"max_moves", std::int64_t{2}}});
  EXPECT_EQ(too_few.starts.back(), 100);
  EXPECT_EQ(too_few.output.metric("moves"), 0);
}

TEST(Defragment, MovesAJobOffTheModelThatAnotherNeeds) {
  const Schedule schedule = defragmented({nodes(1, 2, {.model = "H100"}), nodes(1, 2, {.model = "A100"})}, "fifo",
                                         {{.gpus = 2}, {.arrival = 1s, .gpus = 2, .request = {.models = {"H100"}}}});
  EXPECT_THAT(schedule.starts, ElementsAre(0, 1));
  EXPECT_THAT(schedule.nodes, ElementsAre(ElementsAre(1), ElementsAre(0)));
}

/// Checks that each round of moves is followed by the start of a job that was waiting, and leaves no job stopped.
class MoveChecker final : public Observer {
 public:
  void on_stop(const Running& running, StopReason reason) override {
    if (reason == StopReason::preempted) stopped_.push_back(running.job);
  }
  void on_start(const Running& running) override { is_owed_ = std::erase(stopped_, running.job) > 0; }
  void on_advance(const RunState& /*state*/, SimTime /*until*/) override { EXPECT_TRUE(stopped_.empty() && !is_owed_); }

 private:
  std::vector<JobId> stopped_;
  bool is_owed_ = false;
};

TEST(Defragment, EveryMoveLetsAJobStart) {
  double moves = 0;
  for (const char* policy : {"spread", "skip+random", "easy+fgd", "easy+gpu-clustering", "conservative+least-waste"}) {
    for (std::uint64_t seed = 0; seed < 25; ++seed) {
      const TestScenario scenario = random_scenario(seed, {.limits = false});
      SCOPED_TRACE(policy + ("\n" + describe(scenario)));
      MoveChecker checker;
      InvariantChecker invariants;
      const PolicyFactory factory = factory_of(policy_named(policy + std::string("+defragment")));
      moves += run(scenario.settings(), factory, {seed}, {&checker, &invariants}).output.metric("moves");
    }
  }
  EXPECT_GT(moves, 100);
}

}  // namespace
}  // namespace farm::testing
