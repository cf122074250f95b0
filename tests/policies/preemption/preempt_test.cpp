#include <gmock/gmock.h>

#include "tests/support/options.hpp"

namespace farm::testing {
namespace {

using ::testing::ElementsAre;

ScenarioSettings urgent_arrival(SimTime limit = never) {
  return replay_of({nodes(1, 8)}, {{.gpus = 8, .runtime = 1000s, .limit = limit},
                                   {.arrival = 360s, .gpus = 8, .runtime = 100s, .priority = 1}});
}

TEST(Preempt, TheVictimKeepsItsWorkAndPaysToSaveAndRestart) {
  const Schedule schedule =
      run_with(urgent_arrival(), "priority+preempt", {{"checkpoint", SimTime{30s}}, {"restart", SimTime{15s}}});
  EXPECT_THAT(schedule.ends, ElementsAre(1145, 460));
  EXPECT_EQ(schedule.output.metric("preemptions"), 1);
  EXPECT_DOUBLE_EQ(schedule.output.metric("preemption_overhead"), 0.1);
  EXPECT_EQ(schedule.output.metric("wait_max"), 100);
}

TEST(Preempt, LostWorkIsDoneAgainAndDoesNotUseUpTheLimit) {
  const Schedule schedule = run_with(urgent_arrival(1000s), "priority+preempt", {{"lose_work", true}});
  EXPECT_THAT(schedule.ends, ElementsAre(1480, 460));
  EXPECT_DOUBLE_EQ(schedule.output.metric("preemption_lost_work"), 0.8);
  EXPECT_EQ(schedule.output.metric("jobs_killed"), 0);
}

TEST(Preempt, WaitsOutTheMinimumRun) {
  EXPECT_THAT(run_with(urgent_arrival(), "priority+preempt", {{"min_run", SimTime{500s}}}).starts, ElementsAre(0, 500));
}

TEST(Preempt, AGangPaysMore) {
  const ScenarioSettings settings = replay_of({nodes(2, 8)}, {{.gpus = 16}, {.arrival = 10s, .priority = 1}});
  EXPECT_THAT(run_with(settings, "priority+preempt").ends, ElementsAre(260, 110));
}

TEST(Preempt, SparesJobsWhoseGpusWouldNotHelp) {
  // The lowest job shares its node with one that cannot be stopped.
  const ScenarioSettings settings =
      replay_of({nodes(2, 8)}, {{.gpus = 4, .priority = 9},
                                {.gpus = 4, .priority = 0},
                                {.arrival = 1s, .gpus = 8, .priority = 1},
                                {.arrival = 2s, .gpus = 8, .runtime = 10s, .priority = 5}});
  EXPECT_THAT(run_with(settings, "priority+preempt").ends, ElementsAre(100, 100, 151, 12));
}

TEST(Preempt, StopsNothingForAnEqualOrIfThatWouldNotDo) {
  const ScenarioSettings settings =
      replay_of({nodes(1, 8)}, {{.gpus = 4, .priority = 1}, {.gpus = 4}, {.arrival = 1s, .gpus = 8, .priority = 1}});
  EXPECT_THAT(run_with(settings, "priority+skip+preempt").ends, ElementsAre(100, 100, 200));
}

TEST(Preempt, AVictimMovesAtOnceIfThereIsRoomElsewhere) {
  const ScenarioSettings settings = replay_of({nodes(2, 8)}, {{.gpus = 6, .priority = 9},
                                                              {.gpus = 2, .runtime = 5s, .priority = 9},
                                                              {.gpus = 2},
                                                              {.arrival = 10s, .gpus = 8, .priority = 5}});
  for (const char* policy : {"priority+skip+preempt", "priority+easy+preempt", "priority+preempt"}) {
    EXPECT_THAT(run_with(settings, policy).ends, ElementsAre(100, 5, 140, 110)) << policy;
  }
}

TEST(Preempt, JobsThatTakeTurnsFinishEvenIfARoundIsShorterThanARestart) {
  const ScenarioSettings settings = replay_of({nodes(1, 1)}, {{.runtime = 1000s}, {.runtime = 1000s}});
  for (const char* policy : {"las+preempt", "las+rerank"}) {
    for (const bool lose_work : {false, true}) {
      EXPECT_GT(run_with(settings, policy, {{"lose_work", lose_work}}, 10s).output.metric("preemptions"), 4);
    }
  }
}

TEST(Srtf, ComparesWhatIsLeft) {
  const ScenarioSettings settings = replay_of(
      {nodes(1, 1)}, {{.runtime = 1000s}, {.arrival = 100s, .runtime = 300s}, {.arrival = 250s, .runtime = 200s}});
  EXPECT_THAT(run_with(settings, "srtf").ends, ElementsAre(1540, 400, 600));
}

TEST(Tiresias, DemotesAJobInTheFirstRoundAfterItsThreshold) {
  // 8 GPUs reach 18,000 GPU-seconds after 2,250 s.
  const ScenarioSettings settings = replay_of({nodes(1, 8)}, {{.gpus = 8, .runtime = 3000s}, {.arrival = 5s}});
  const Schedule schedule = run_with(settings, "tiresias");
  EXPECT_THAT(schedule.starts, ElementsAre(0, 2280));
  EXPECT_THAT(schedule.ends, ElementsAre(2400 + 720 + 40, 2380));
}

// The count of GPUs allows the job of 4 in place of the two longest, but those are on different nodes.
TEST(NamedBaselines, StopNoJobForOneThatFindsNoPlace) {
  const ScenarioSettings settings = replay_of({nodes(2, 4)}, {{.gpus = 2, .runtime = 100s},
                                                              {.gpus = 2, .runtime = 9000s},
                                                              {.arrival = 1s, .gpus = 2, .runtime = 100s},
                                                              {.arrival = 1s, .gpus = 2, .runtime = 9000s},
                                                              {.arrival = 2s, .gpus = 4, .runtime = 200s}});
  EXPECT_EQ(run_with(settings, "srtf").output.metric("preemptions"), 1);
  EXPECT_EQ(run_with(settings, "srtf").starts.back(), 100);
  EXPECT_GT(run_with(settings, "srtf+rerank").output.metric("preemptions"), 1);
}

}  // namespace
}  // namespace farm::testing
