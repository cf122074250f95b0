#include <gmock/gmock.h>

#include <cmath>
#include <tuple>

#include "engine/kernel/run_state.hpp"
#include "engine/model/errors.hpp"
#include "tests/support/invariants.hpp"

namespace farm::testing {
namespace {

using ::testing::ElementsAre;

constexpr double per_thousand_days = 1 / (1000 * 86'400.0);

ScenarioSettings with_faults(ScenarioSettings settings, std::vector<Outage> faults, SimTime restart = 5s) {
  settings.hardware.failures = FailureSettings{
      .trace = std::make_shared<const FaultTrace>(FaultTrace{.faults = std::move(faults)}), .restart = restart};
  return settings;
}

Schedule run_with_pauses(const ScenarioSettings& settings, std::string_view policy = "fifo") {
  return run_checked(settings, factory_of(policy_named(policy)), {}, InvariantChecker::Speeds::changing);
}

TEST(Failures, AGangResumesFromItsLastCheckpoint) {
  auto settings = with_faults(replay_of({nodes(2, 8)}, {{.gpus = 16}}), {{.start = 50s, .duration = 10s, .first = 1}});
  settings.hardware.checkpoints = CheckpointSettings{30s, 4s};
  const Schedule schedule = run_with_pauses(settings);
  // At 50 s it has saved 30 s and done 16 s more. It is back at 60 s, restarts, and does 70 s with two saves.
  EXPECT_THAT(schedule.ends, ElementsAre(143));
  EXPECT_EQ(schedule.output.metric("restarts"), 1);
  EXPECT_EQ(schedule.output.metric("faults"), 1);
  EXPECT_EQ(schedule.output.metric("wait_mean"), 10);
  EXPECT_DOUBLE_EQ(schedule.output.metric("lost_gpu_hours"), 16 * 16 / 3600.0);
  EXPECT_DOUBLE_EQ(schedule.output.metric("goodput"), 100 / 133.0);
  EXPECT_DOUBLE_EQ(schedule.output.metric("devices_down"), 0.5 * 10 / 143);
}

TEST(Failures, WithoutCheckpointsTrainingStartsAgainAndInferenceGoesOn) {
  const auto settings = with_faults(replay_of({nodes(1, 2)}, {{}, {.type = JobType::inference}}), {{.start = 50s}});
  EXPECT_THAT(run_with_pauses(settings).ends, ElementsAre(155, 105));
}

TEST(Failures, ADeviceTakesOnlyItsOwnJobsWithIt) {
  const auto settings = with_faults(replay_of({nodes(1, 2)}, {{}, {.gpus = 0.5}, {.gpus = 0.5}}),
                                    {{.start = 50s, .duration = 20s, .device = 1}});
  EXPECT_THAT(run_with_pauses(settings).ends, ElementsAre(100, 175, 175));
}

TEST(Failures, ADeviceIsUpOnlyOnceEveryCauseHasEnded) {
  const auto settings = with_faults(replay_of({nodes(1, 2)}, {{.runtime = 1s}, {.arrival = 25s}, {.arrival = 25s}}),
                                    {{.start = 10s, .duration = 60s, .device = 0},
                                     {.start = 20s, .duration = 20s},
                                     {.start = 30s, .duration = 20s},
                                     {.start = 35s, .duration = 5s, .device = 1}});
  EXPECT_THAT(run_with_pauses(settings).starts, ElementsAre(0, 50, 70));
}

TEST(Failures, AFailedNodeLendsNoCpus) {
  const auto settings =
      with_faults(replay_of({nodes(1, 1, {.cpus = 8 * one_cpu})}, {{}, {.gpus = 0, .request = {.cpus = one_cpu}}}),
                  {{.start = 10s, .duration = 30s}}, 0s);
  EXPECT_THAT(run_with_pauses(settings).ends, ElementsAre(140, 140));
}

TEST(Downtime, RepeatsAndLosesNoWork) {
  auto settings = replay_of({nodes(1, 8), {.name = "old", .type = {.gpus = 8}}}, {{.gpus = 8}, {.gpus = 8}});
  settings.hardware.failures = FailureSettings{
      .downtime = {{.start = 40s, .duration = 10s, .every = 50s, .group = "old", .count = std::nullopt}},
      .restart = 5s};
  const Schedule schedule = run_with_pauses(settings);
  // The second job does 40 s, then 35 s from 55 s, and its last 25 s from 105 s.
  EXPECT_THAT(schedule.ends, ElementsAre(100, 130));
  EXPECT_EQ(schedule.output.metric("lost_gpu_hours"), 0);
  EXPECT_EQ(schedule.output.metric("faults"), 0);
}

ScenarioSettings with_drain(ScenarioSettings settings, SimTime start, SimTime duration, SimTime every = {}) {
  const Outage window{.start = start, .duration = duration, .every = every, .count = std::nullopt, .is_drained = true};
  settings.hardware.failures = FailureSettings{.downtime = {window}, .restart = 5s};
  return settings;
}

TEST(Downtime, DrainingStartsOnlyJobsThatShouldEndInTime) {
  const auto jobs = replay_of({nodes(1, 4)}, {{.runtime = 10s, .estimate = 101s},
                                              {.runtime = 100s},
                                              {.arrival = 50s, .runtime = 60s},
                                              {.arrival = 60s, .runtime = 50s, .estimate = 30s}});  // Overruns.
  for (const char* policy : {"fifo", "easy", "conservative", "gpu-aware", "slurm", "srtf", "kueue"}) {
    const Schedule schedule = run_with_pauses(with_drain(jobs, 100s, 20s), policy);
    EXPECT_THAT(schedule.starts, ElementsAre(120, 0, 120, 60)) << policy;
    EXPECT_THAT(schedule.ends, ElementsAre(130, 100, 180, 135)) << policy;
  }
}

TEST(Downtime, AJobTooLongForAnyGapIsNotHeld) {
  const auto jobs = replay_of({nodes(1, 2)}, {{.runtime = 80s}, {.runtime = 81s}});
  EXPECT_THAT(run_with_pauses(with_drain(jobs, 50s, 20s, 100s)).starts, ElementsAre(70, 0));
}

TEST(Downtime, AJobIsNotHeldForAGapWhoseBeginningItMustMiss) {
  // The gaps run from 70 s to 150 s and so on, but the next round is at 120 s, and then at 180 s.
  EXPECT_THAT(
      run_with_pauses(with_drain(replay_of({nodes(1, 1)}, {{.runtime = 80s}}), 50s, 20s, 100s), "tiresias").starts,
      ElementsAre(0));
  auto settings = with_drain(replay_of({nodes(2, 1)}, {{.gpus = 2, .runtime = 75s}}), 50s, 20s, 100s);
  settings.hardware.failures->downtime.push_back({.start = 50s, .duration = 30s, .every = 100s});
  EXPECT_THAT(run_with_pauses(settings).ends, ElementsAre(110));
}

TEST(Downtime, AnUnfinishedRestartIsNotPaidTwice) {
  auto settings = replay_of({nodes(1, 1)}, {{}});
  settings.hardware.failures = FailureSettings{.downtime = {{.start = 10s}, {.start = 15s}}, .restart = 20s};
  EXPECT_THAT(run_with_pauses(settings).ends, ElementsAre(125));
}

TEST(Failures, AJobThatNeverReachesACheckpointStalls) {
  auto settings = replay_of({nodes(1, 1)}, {{.runtime = 1000h}});
  settings.hardware.failures = FailureSettings{.node_rate = 1e-3, .repair = Constant{0}};
  EXPECT_THROW(run(settings, "fifo"), Stalled);
}

TEST(Failures, AJobThatNeedsMoreNodesThanAreEverUpStalls) {
  auto settings = replay_of({nodes(200, 1)}, {{.gpus = 200}});
  settings.hardware.failures = FailureSettings{.node_rate = 1e-3, .repair = Exponential{1000}};
  EXPECT_THROW(run(settings, "fifo"), Stalled);
}

class OutageRecorder final : public Observer {
 public:
  void on_begin(const RunState& state) override { state_ = &state; }
  void on_withdraw(const Piece& piece) override {
    if (state_->now < 1000s) seen.emplace_back(state_->now, piece.node, piece.devices);
  }

  std::vector<std::tuple<SimTime, NodeId, std::uint64_t>> seen;

 private:
  const RunState* state_ = nullptr;
};

TEST(Failures, EveryPolicyMeetsTheSameOnes) {
  std::vector<TestJob> jobs;
  for (int job = 0; job <= 100; ++job) jobs.push_back({.arrival = job * 10s, .gpus = 1.0 + job % 7, .runtime = 80s});
  auto settings = replay_of({nodes(8, 4)}, jobs);
  settings.hardware.failures =
      FailureSettings{.node_rate = 2e-3, .device_rate = 1e-3, .repair = Exponential{30}, .restart = 1s};
  const auto faults_under = [&](std::string_view policy, Seed seed) {
    OutageRecorder recorder;
    run(settings, factory_of(policy_named(policy)), seed, {&recorder});
    return recorder.seen;
  };
  const auto usual = faults_under("fifo", {});
  EXPECT_GT(usual.size(), 30);
  for (const char* policy : {"easy+random", "sjf+skip+spread", "srtf"}) EXPECT_EQ(faults_under(policy, {}), usual);
  EXPECT_NE(faults_under("fifo", {.replication = 1}), usual);
}

// With spares at hand, T of work takes M e^(R/M) (e^((T+C)/M) - 1) on average (Daly, FGCS 2006).
TEST(Failures, EfficiencyAgreesWithTheClosedForm) {
  constexpr double save = 300;
  constexpr double restart = 600;
  constexpr double rate = 6.5 * per_thousand_days;
  const auto closed_form = [&](int gang) {
    const double mttf = 1 / (gang * rate);
    const double interval = std::sqrt(2 * save * mttf);
    return interval / (mttf * std::exp(restart / mttf) * std::expm1((interval + save) / mttf));
  };
  EXPECT_NEAR(closed_form(128), 0.9205, 5e-5);
  for (const int gang : {128, 2048}) {
    constexpr double faults = 20'000;
    const SimTime work = from_seconds(faults / (gang * rate));
    auto settings = replay_of({nodes(gang + 16, 8)}, {{.gpus = 8.0 * gang, .runtime = work}});
    settings.hardware.failures = FailureSettings{.node_rate = rate, .repair = Constant{3600}, .restart = 600s};
    settings.hardware.checkpoints = CheckpointSettings{.cost = 300s};
    const RunOutput output = run(settings, "fifo").output;
    EXPECT_EQ(output.metric("wait_mean"), 0);
    // The overhead is a sum over the faults, so its relative standard error is near 1 / sqrt(faults).
    EXPECT_NEAR(output.metric("goodput"), closed_form(gang), 3 * (1 - closed_form(gang)) / std::sqrt(faults)) << gang;
  }
}

TEST(Failures, TheShareDownAgreesWithTheClosedFormFromTheStart) {
  const auto share_down = [](double rate) { return rate * 5.535 / (1 + rate * 5.535); };
  const auto measured = [](FailureSettings failures, int size, SimTime length) {
    auto settings = replay_of({nodes(size, 4)}, {{.runtime = 1s}, {.arrival = length, .runtime = 1s}});
    settings.hardware.failures = std::move(failures);
    return run(settings, "fifo").output.metric("devices_down");
  };
  EXPECT_NEAR(measured({.node_rate = 50 * per_thousand_days}, 200, 24h * 4000), share_down(0.05), 0.01);
  EXPECT_NEAR(measured({.device_rate = 50 * per_thousand_days}, 50, 24h * 4000), share_down(0.05), 0.01);
  EXPECT_NEAR(measured({.node_rate = 50 * per_thousand_days}, 20'000, 24h * 5), share_down(0.05), 0.01);
  // Half of the nodes never fail, so the others do at twice the rate.
  EXPECT_NEAR(measured({.node_rate = 50 * per_thousand_days, .node_factor = Empirical{{{0, 1}, {7, 1}}}}, 20'000, 24h),
              share_down(0.1) / 2, 0.01);
}

}  // namespace
}  // namespace farm::testing
