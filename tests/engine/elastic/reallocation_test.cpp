#include <gmock/gmock.h>

#include <map>
#include <memory>

#include "engine/effects/elastic/speed_table.hpp"
#include "engine/kernel/view.hpp"
#include "tests/support/schedule.hpp"

namespace farm::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Script = std::map<SimTime, std::vector<Grant>>;

class Scripted final : public Policy {
 public:
  Scripted(const View& view, Script script) : script_(std::move(script)) { view.setup().resizes_jobs = true; }

  void decide(const View& view, Actions& actions) override {
    if (const auto due = script_.extract(view.now())) actions.reallocate(due.mapped());
    if (!script_.empty()) actions.wake_at(script_.begin()->first);
  }

 private:
  Script script_;
};

Schedule follow(const ScenarioSettings& settings, const Script& script) {
  return run(settings, [&](const View& view) { return std::make_unique<Scripted>(view, script); });
}

TestJob elastic_job(double gpus, SimTime runtime) {
  return {.gpus = gpus, .runtime = runtime, .request = {.min_gpus = one_gpu, .max_gpus = 16 * one_gpu}};
}

TEST(Reallocation, AResizeCostsARestartAndAFirstStartDoesNot) {
  // 100 s at half speed do 50 s of work. After 30 s, the other 150 take 50 s at three times the speed.
  const Schedule schedule = follow(replay_of({nodes(3, 4)}, {elastic_job(2, 200s)}),
                                   {{0s, {{0, {{0, 1}}}}}, {100s, {{0, {{0, 3}, {1, 2}, {2, 1}}}}}});
  EXPECT_THAT(schedule.ends, ElementsAre(180));
  EXPECT_EQ(schedule.output.metric("resizes"), 1);
  EXPECT_DOUBLE_EQ(schedule.output.metric("gpu_hours_per_job"), (100 + 6 * 80) / 3600.);
  EXPECT_EQ(schedule.output.metric("wait_mean"), 0);
}

TEST(Reallocation, JobsSwapNodesAndOneThatStaysPaysNothing) {
  const Schedule schedule = follow(
      replay_of({nodes(3, 1)}, {{}, {}, {}}),
      {{0s, {{0, {{0, 1}}}, {1, {{1, 1}}}, {2, {{2, 1}}}}}, {10s, {{0, {{1, 1}}}, {1, {{0, 1}}}, {2, {{2, 1}}}}}});
  EXPECT_THAT(schedule.ends, ElementsAre(130, 130, 100));
}

TEST(Reallocation, ARestartReplacesOneThatIsUnderWay) {
  const Schedule schedule =
      follow(replay_of({nodes(2, 1)}, {{}}),
             {{0s, {{0, {{0, 1}}}}}, {10s, {{0, {{1, 1}}}}}, {20s, {{0}}}, {50s, {{0, {{0, 1}}}}}});
  EXPECT_THAT(schedule.ends, ElementsAre(50 + 30 + 90));
}

TEST(Reallocation, FollowsAmdahlAndThePenaltyAcrossNodes) {
  ScenarioSettings settings = replay_of({nodes(2, 4)}, {elastic_job(1, 800s)});
  settings.hardware.speeds = std::make_shared<SpeedSettings>(SpeedSettings{.serial = 0.2, .across_nodes = 1.5});
  EXPECT_NEAR(follow(settings, {{0s, {{0, {{0, 4}}}}}}).ends[0], 320, 1e-5);
  EXPECT_NEAR(follow(settings, {{0s, {{0, {{0, 2}, {1, 2}}}}}}).ends[0], 480, 1e-5);
}

TEST(Reallocation, FollowsATableBetweenAndBeyondItsRows) {
  SpeedSettings speeds;
  speeds.table.add("", "", 2, 10);
  speeds.table.add("", "", 6, 30);
  ScenarioSettings settings = replay_of({nodes(1, 8)}, {elastic_job(2, 600s)});
  settings.hardware.speeds = std::make_shared<SpeedSettings>(speeds);
  for (const auto& [gpus, end] : std::map<int, double>{{1, 1200}, {4, 300}, {8, 200}}) {
    EXPECT_NEAR(follow(settings, {{0s, {{0, {{0, gpus}}}}}}).ends[0], end, 1e-5);
  }
}

TEST(Reallocation, AShrunkenJobIsNotKilledByTheLimitOfItsFullSize) {
  TestJob job = elastic_job(4, 100s);
  job.limit = 120s;
  EXPECT_THAT(follow(replay_of({nodes(1, 4)}, {job}), {{0s, {{0, {{0, 1}}}}}}).ends, ElementsAre(400));
}

TEST(Reallocation, AJobTooLargeForTheClusterRunsOnlyUnderAPolicyThatResizes) {
  const ScenarioSettings settings = replay_of({nodes(1, 4)}, {elastic_job(8, 100s)});
  EXPECT_THAT(follow(settings, {{0s, {{0, {{0, 4}}}}}}).ends, ElementsAre(200));
  EXPECT_EQ(run(settings, "fifo").output.metric("jobs_rejected"), 1);
}

TEST(Reallocation, TakesCpusInProportionAndLeavesAJobWaitingWithoutThem) {
  TestJob job = elastic_job(1, 100s);
  job.request.cpus = 4 * one_cpu;
  const Schedule schedule =
      follow(replay_of({nodes(1, 4, {.cpus = 8 * one_cpu})}, {job}), {{0s, {{0, {{0, 4}}}}}, {10s, {{0, {{0, 2}}}}}});
  EXPECT_THAT(schedule.ends, ElementsAre(60));
  EXPECT_EQ(schedule.allocations[0].front().cpus, 8 * one_cpu);
}

TEST(Reallocation, RefusesWhatAJobCannotRunOn) {
  const ScenarioSettings settings = replay_of({nodes(2, 4)}, {{.gpus = 2}, elastic_job(1, 100s)});
  const auto granting = [&](const Grant& grant) { return [=] { follow(settings, {{0s, {grant}}}); }; };
  EXPECT_THAT(granting({0, {{0, 3}}}), ThrowsMessage<RunError>(HasSubstr("3 GPUs, but it runs on 2 to 2")));
  EXPECT_THAT(granting({1, {{0, 5}}}), ThrowsMessage<RunError>(HasSubstr("fewer idle")));
  EXPECT_THAT(granting({1, {{2, 1}}}), ThrowsMessage<RunError>(HasSubstr("where it may not run")));
}

// Alone with 1.5 jobs on average, the second would have had 2/3 of the GPU, and so have needed 150 s.
TEST(FinishTimeFairness, ComparesWithAPrivateShare) {
  ScenarioSettings settings = replay_of({nodes(1, 1)}, {{}, {}});
  settings.hardware.speeds = std::make_shared<SpeedSettings>();
  const RunOutput output = run(settings, "fifo").output;
  EXPECT_DOUBLE_EQ(output.metric("ftf_max"), 200. / 150);
  EXPECT_DOUBLE_EQ(output.metric("ftf_mean"), (100. / 200 + 200. / 150) / 2);
  EXPECT_EQ(output.metric("ftf_unfair"), 0.5);
}

}  // namespace
}  // namespace farm::testing
