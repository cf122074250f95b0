#include <gmock/gmock.h>

#include "engine/run/run.hpp"
#include "policies/api/dispatcher.hpp"
#include "tests/support/random_scenario.hpp"
#include "tests/support/schedule.hpp"

namespace farm::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

struct BestFit final : policies::Placement {
  std::optional<Spot> choose(policies::Search& search) override { return policies::best_fit(search); }
};

/// Starts the waiting jobs in turn, until one finds no room.
void start_in_turn(Simulation& simulation) {
  const View& view = simulation.view();
  while (const Waiting next = view.queue().front()) {
    Allocation allocation;
    {
      policies::Search search(view, simulation, next.job, view.shape_of(next.job), nullptr, allocation);
      if (!view.space().fits(search.shape()) || !BestFit().place(search)) return;
    }
    simulation.start(next.job, allocation);
  }
}

TEST(Stepping, WithNoPolicyMatchesFifo) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const Scenario scenario(random_scenario(seed).settings());
    farm::Run stepped(scenario, scenario.workload().draw({}), {}, {});
    while (stepped.advance()) start_in_turn(stepped.simulation());
    const RunOutput output = stepped.finish();
    const RunOutput fifo = simulate(scenario, factory_of(policy_named("fifo")), {});
    ASSERT_EQ(output.fingerprint, fifo.fingerprint) << "seed " << seed;
    ASSERT_EQ(output.metrics.size(), fifo.metrics.size());
  }
}

TEST(Stepping, ARunThatIsCutShortReportsOnlyItsTimeAverages) {
  const Scenario scenario(replay_of({nodes(1, 4)}, {{.gpus = 1}, {.arrival = 10s}, {.arrival = 1000s}}));
  farm::Run stepped(scenario, scenario.workload().draw({}), {}, {});
  while (stepped.simulation().view().now() < 10s && stepped.advance()) start_in_turn(stepped.simulation());
  const RunOutput output = stepped.finish();
  EXPECT_EQ(output.metric("gpu_utilization"), 0.25);
  EXPECT_TRUE(std::isnan(output.metric("wait_mean")));
}

TEST(Stepping, JobsWaitInTheOrderOfTheirArrivalAndNotOfTheirNumbers) {
  struct LastFirst final : JobSource {
    Arrival next(const RunState& state) override { return {state.now, state.job_count() - 1 - state.arrivals}; }
  } source;
  const Scenario scenario(replay_of({nodes(1, 1)}, {{}, {}, {}}));
  farm::Run stepped(scenario, scenario.workload().draw({}), factory_of(policy_named("fifo")), {.source = &source});
  while (stepped.advance()) stepped.simulation().decide();
  std::vector<SimTime> starts;
  for (const Lifetime& lifetime : stepped.simulation().state().lifetimes) starts.push_back(lifetime.start);
  EXPECT_THAT(starts, ElementsAre(200s, 100s, 0s));
}

TEST(View, TellsNothingOfAJobThatIsStillToCome) {
  const Scenario scenario(replay_of({nodes(1, 1)}, {{}, {.arrival = 10s}}));
  farm::Run stepped(scenario, scenario.workload().draw({}), {}, {});
  stepped.advance();
  const View& view = stepped.simulation().view();
  EXPECT_EQ(view.job(0).estimate, 100s);
  for (const JobId job : {1, 2, -1}) {
    EXPECT_THAT([&] { view.job(job); }, ThrowsMessage<RunError>(HasSubstr("has not arrived")));
    EXPECT_THROW(view.shape_of(job), RunError);
    EXPECT_THROW(view.time_needed(job), RunError);
  }
  EXPECT_THROW(view.setup(), RunError);
}

}  // namespace
}  // namespace farm::testing
