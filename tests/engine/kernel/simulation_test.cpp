#include <gmock/gmock.h>

#include "engine/kernel/policy.hpp"
#include "engine/kernel/view.hpp"
#include "engine/model/errors.hpp"
#include "engine/run/simulate.hpp"
#include "tests/support/schedule.hpp"

namespace farm::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

using Decide = std::function<void(const View&, Actions&)>;

PolicyFactory scripted(const Decide& decide) {
  struct Scripted final : Policy {
    explicit Scripted(Decide with) : script(std::move(with)) {}
    void decide(const View& view, Actions& actions) override { script(view, actions); }
    Decide script;
  };
  return [decide](const View&) { return std::make_unique<Scripted>(decide); };
}

const Piece first_gpu{.devices = 1, .device_count = 1, .share = one_gpu};

TEST(Simulation, AnArrivalSeesTheGpusFreedAtItsInstant) {
  EXPECT_THAT(run({nodes(1, 1)}, "fifo", {{.runtime = 10s}, {.arrival = 10s}}).starts, ElementsAre(0, 10));
}

TEST(Simulation, AJobThatCanNeverRunIsRejectedAndBlocksNothing) {
  const Schedule schedule = run({nodes(1, 8)}, "fifo", {{.gpus = 9}, {.gpus = 8}});
  EXPECT_THAT(schedule.starts, ElementsAre(-1, 0));
  EXPECT_EQ(schedule.output.metric("jobs"), 1);
  EXPECT_EQ(schedule.output.metric("jobs_rejected"), 1);
}

TEST(Simulation, OnlyALimitEndsAJobEarly) {
  const Schedule schedule =
      run({nodes(1, 8)}, "fifo",
          {{.runtime = 100s, .estimate = 10s}, {.runtime = 100s, .limit = 30s}, {.runtime = 30s, .limit = 30s}});
  EXPECT_THAT(schedule.ends, ElementsAre(100, 30, 30));
  EXPECT_EQ(schedule.output.metric("jobs_killed"), 1);
}

TEST(Simulation, AStoppedJobKeepsItsWorkAndPaysToRestart) {
  const auto policy = scripted([](const View& view, Actions& actions) {
    if (view.now() == 0s || view.now() == 50s) actions.start(0, {first_gpu});
    if (view.now() == 30s) actions.stop(0, {.restart = 7s});
    if (view.now() < 50s) actions.wake_at(view.now() + 10s);
  });
  const Schedule schedule = run(replay_of({nodes(1, 2)}, {{.runtime = 100s}}), policy);
  EXPECT_THAT(schedule.ends, ElementsAre(127));
  EXPECT_EQ(schedule.output.metric("wait_mean"), 20);
}

// It works for 10 s in vain, restarts for 5 s in vain, and then has a restart of 60 s and its limit of 100 s ahead.
TEST(Simulation, ARestartThatIsCutShortAddsOnlyItsOwnTimeToTheLimit) {
  const auto policy = scripted([](const View& view, Actions& actions) {
    if (view.now() == 0s || view.now() == 20s || view.now() == 35s) actions.start(0, {first_gpu});
    if (view.now() == 10s || view.now() == 25s) actions.stop(0, {.restart = 60s, .loses_unsaved = true});
    if (view.now() < 35s) actions.wake_at(view.now() + 5s);
  });
  EXPECT_THAT(run(replay_of({nodes(1, 2)}, {{.runtime = 1000s, .limit = 100s}}), policy).ends, ElementsAre(195));
}

TEST(Simulation, AnIntervalDelaysDecisionsToTheNextRound) {
  policies::PolicyChoice choice = policy_named("fifo");
  choice.interval = 60s;
  const auto settings = replay_of({nodes(1, 1)}, {{.arrival = 1s, .runtime = 61s}, {.arrival = 60s}});
  EXPECT_THAT(run(settings, factory_of(choice)).starts, ElementsAre(60, 180));
}

TEST(Simulation, APolicyThatStartsNothingStallsTheRun) {
  const auto idle = scripted([](const View&, Actions&) {});
  EXPECT_THAT([&] { run(replay_of({nodes(1, 1)}, {{}}), idle); }, ThrowsMessage<Stalled>(HasSubstr("job j0")));
}

TEST(Simulation, AnIllegalProposalFailsTheRun) {
  const auto refusal = [](const Allocation& second, JobId job = 1) -> std::string {
    try {
      run(replay_of({nodes(1, 2)}, {{}, {}}), scripted([&](const View& view, Actions& actions) {
            if (view.now() > 0s) return;
            actions.start(0, {first_gpu});
            actions.start(job, second);
          }));
    } catch (const RunError& error) {
      return error.what();
    }
    return "";
  };
  const Piece second_gpu{.devices = 2, .device_count = 1, .share = one_gpu};
  EXPECT_EQ(refusal({second_gpu}), "");
  EXPECT_THAT(refusal({first_gpu}), HasSubstr("not free"));
  EXPECT_THAT(refusal({second_gpu}, 0), HasSubstr("not waiting"));
  EXPECT_THAT(refusal({second_gpu}, 7), HasSubstr("not waiting"));
  EXPECT_THAT(refusal({}), HasSubstr("does not match"));
  EXPECT_THAT(refusal({{.devices = 2, .device_count = 1, .share = 500}}), HasSubstr("does not match"));
  EXPECT_THAT(refusal({{.devices = 4, .device_count = 1, .share = one_gpu}}), HasSubstr("does not match"));
  EXPECT_THAT(refusal({{.node = 1, .devices = 2, .device_count = 1, .share = one_gpu}}), HasSubstr("does not match"));
}

TEST(Simulation, StopsWhenCancelled) {
  const std::atomic<bool> cancel = true;
  const Scenario scenario(replay_of({nodes(1, 1)}, {{}}));
  EXPECT_THROW(simulate(scenario, factory_of(policy_named("fifo")), {.cancel = &cancel}), Cancelled);
}

}  // namespace
}  // namespace farm::testing
