#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <numeric>

#include "engine/effects/power/power.hpp"
#include "engine/run/simulate.hpp"
#include "tests/policies/power/powered.hpp"
#include "tests/support/random_scenario.hpp"

namespace farm::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;

double sum_of_job_column(const RunOutput& output, std::string_view name) {
  const auto column = std::ranges::find(output.jobs, name, [](const JobColumn& one) { return one.quantity->name; });
  return std::accumulate(column->numbers.begin(), column->numbers.end(), 0.0);
}

/// Adds up every chip's draw from the running jobs, afresh at each step.
class PlainIntegral final : public Observer {
 public:
  double joules = 0;
  double peak = 0;

 private:
  void on_window_open(const RunState&, SimTime) override { is_open_ = true; }
  void on_window_close(const RunState&) override { is_open_ = false; }
  void on_advance(const RunState& state, SimTime until) override {
    if (!is_open_ || until == state.now) return;
    const double watts = watts_in(state, *state.find<Power>());
    joules += watts * to_seconds(until - state.now);
    peak = std::max(peak, watts);
  }

  static double watts_in(const RunState& state, const Power& power) {
    const Chips& chips = power.actual();
    const bool is_full = power.settings().draw == Draw::full;
    const auto cpus_on = [&](NodeId node) {
      const Milli cpus = state.cluster.type_of(node).cpus;
      return static_cast<double>(cpus == unlimited ? 64'000 : cpus);
    };
    std::map<DeviceId, double> gpu_watts;
    std::map<NodeId, double> cpu_loads;
    for (const Running& running : state.slots) {
      if (running.job == no_job) continue;
      const JobProfile& profile = power.profile_of(running.job);
      const bool asks_for_cpus = state.shape_of(running).request.cpus > 0;
      for (const Piece& piece : running.allocation) {
        for (NodeId node = piece.node; node < piece.node + piece.nodes; ++node) {
          cpu_loads[node] += profile.cpu_intensity * static_cast<double>(piece.cpus);
        }
        piece.for_each_device([&](NodeId node, int device) {
          const DeviceId id = state.cluster.first_device(node) + device;
          double watts = chips.gpu_spans[id] * profile.gpu_intensity;
          if (!chips.headroom.empty()) watts = std::min(watts, chips.headroom[id]);
          gpu_watts[id] = is_full ? watts : gpu_watts[id] + watts * piece.share / 1000;
          if (asks_for_cpus) return;
          cpu_loads[node] +=
              profile.cpu_intensity * cpus_on(node) / state.cluster.type_of(node).gpus * piece.share / 1000;
        });
      }
    }
    double watts = chips.idle_watts;
    for (const auto& entry : gpu_watts) watts += entry.second;
    for (const auto& [node, load] : cpu_loads) {
      const double level =
          is_full ? std::ceil(std::round(load) / 32'000) / std::ceil(cpus_on(node) / 32'000) : load / cpus_on(node);
      watts += chips.cpu_spans[node] * std::min(level, 1.0);
    }
    return watts;
  }

  bool is_open_ = false;
};

PowerSettings varied_power(std::uint64_t seed) {
  PowerSettings power{.draw = seed % 3 == 0 ? Draw::full : Draw::proportional};
  power.profiles.push_back({.name = "hungry", .gpu_intensity = 1, .cpu_intensity = 0.9, .share = 1});
  power.profiles.push_back({.name = "light", .gpu_intensity = 0.2, .sensitivity = 0.2, .share = 1});
  if (seed % 4 == 0) power.cap = PowerCap{.watts = 200};
  if (seed % 5 == 0) power.gpu_time = Variation{.spread = 0.025, .stragglers = 0.1};
  return power;
}

TEST(Energy, IsTheIntegralOfPowerAndTheSumOfJobsAndIdle) {
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    const Scenario scenario(powered(random_scenario(seed).settings(), varied_power(seed), 50, 300));
    PlainIntegral plain;
    const RunOutput output = simulate(scenario, policy_with(seed % 2 == 0 ? "easy+thrifty" : "srtf"),
                                      {.seed = {seed}, .record_jobs = true, .observers = {&plain}});
    const double error = 1e-9 * plain.joules;
    EXPECT_NEAR(output.metric("energy"), plain.joules, error);
    EXPECT_NEAR(output.metric("power_peak"), plain.peak, 1e-9 * plain.peak);
    EXPECT_NEAR(sum_of_job_column(output, "energy_in_window") + output.metric("energy_idle"), plain.joules, error);
  }
}

TEST(Energy, MetricsOfARunWorkedByHand) {
  PowerSettings power = plain_power();
  power.cpu = {.idle_watts = 10, .max_watts = 110};
  power.profiles.push_back({.name = "light", .gpu_intensity = 0.5, .cpu_intensity = 0.2});
  power.price = 0.36;
  const std::vector<TestJob> jobs{{.runtime = 100s},
                                  {.arrival = 50s, .runtime = 100s, .job_class = "light"},
                                  {.arrival = 110s, .runtime = 1000s}};  // Closes the window.
  const RunOutput output = run(powered(replay_of({nodes(1, 2)}, jobs), power, 50, 250), "fifo").output;
  // Idle: 2 x 50 + 2 x 10 W. The first job adds 200 + 100 W for 100 s, and the second 100 + 20 W for 60 s.
  const double joules = 120 * 110 + 300 * 100 + 120 * 60;
  EXPECT_DOUBLE_EQ(output.metric("energy"), joules);
  EXPECT_DOUBLE_EQ(output.metric("energy_active"), 37'200);
  EXPECT_DOUBLE_EQ(output.metric("energy_per_job"), joules);
  EXPECT_DOUBLE_EQ(output.metric("energy_per_gpu_hour"), joules / 160 * 3600);
  EXPECT_DOUBLE_EQ(output.metric("energy_cost"), joules / 1e7);
  EXPECT_DOUBLE_EQ(output.metric("power_mean"), joules / 110);
  EXPECT_DOUBLE_EQ(output.metric("power_peak"), 540);
}

TEST(Energy, TheBoundMatchesHungryJobsToFrugalGpusAtEveryMoment) {
  PowerSettings power = plain_power();
  power.gpu_power = factors({1.1, 0.9});
  power.profiles.push_back({.name = "light", .gpu_intensity = 0.5});
  power.finds_bound = true;
  const auto settings =
      powered(replay_of({nodes(2, 1)}, {{.runtime = 1s}, {.runtime = 2s, .job_class = "light"}}), power);
  EXPECT_NEAR(run(settings, "first-fit").output.metric("energy_bound"), (90 + 55) + 45, 1e-9);
}

TEST(Variation, ARandomGangSlowsByTheExpectedMaximum) {
  constexpr double sigma = 0.025;
  constexpr int gangs = 3000;
  for (const auto& [gpus, maximum] : {std::pair{2, 0.564}, {4, 1.029}, {8, 1.424}}) {
    PowerSettings power = plain_power();
    power.gpu_time = Variation{.spread = sigma};
    const std::vector<TestJob> jobs(gangs, {.gpus = 1.0 * gpus, .runtime = 1s});
    const Schedule schedule = run(powered(replay_of({nodes(gangs, gpus)}, jobs), power), "first-fit");
    EXPECT_NEAR(schedule.output.metric("jct_mean"), 1 + maximum * sigma, 0.05 * sigma) << gpus;
  }
}

TEST(Variation, AGangRunsAtItsSlowestGpuAsFarAsItsClassFeelsIt) {
  PowerSettings power = plain_power();
  power.gpu_time = factors({1, 1.5, 0.9, 2});
  power.profiles.push_back({.name = "memory", .sensitivity = 0.2});
  const auto settings = powered(replay_of({nodes(1, 4)}, {{.gpus = 2}, {.gpus = 2, .job_class = "memory"}}), power);
  EXPECT_THAT(run(settings, "first-fit").ends, ElementsAre(DoubleNear(150, 1e-5), DoubleNear(120, 1e-5)));
}

TEST(Cap, SlowsOnlyTheJobsThatReachIt) {
  PowerSettings power = plain_power();
  power.cap = PowerCap{.watts = 100};
  power.profiles.push_back({.name = "light", .gpu_intensity = 0.25});
  const Schedule schedule =
      run(powered(replay_of({nodes(1, 2)}, {{}, {.job_class = "light"}}), power, 50, 250), "first-fit");
  EXPECT_THAT(schedule.ends, ElementsAre(200, 100));  // A quarter of the watts above idle gives half the speed.
  EXPECT_DOUBLE_EQ(schedule.output.metric("power_peak"), 200);
}

TEST(Cap, EqualSpeedsFinishAGangSoonerOnTheSameWatts) {
  PowerSettings power = plain_power();
  power.gpu_power = factors({0.9, 1.1});
  for (const auto& [split, time] :
       {std::pair{CapSplit::equal_watts, 100 * std::sqrt(220.0 / 45)}, {CapSplit::equal_speed, 200}}) {
    power.cap = PowerCap{.share = 0.4, .split = split};
    const Schedule schedule = run(powered(replay_of({nodes(1, 2)}, {{.gpus = 2}}), power, 50, 250), "first-fit");
    EXPECT_NEAR(schedule.ends[0], time, 1e-5);
    EXPECT_DOUBLE_EQ(schedule.output.metric("power_peak"), 200);
  }
}

TEST(Budget, HoldsHungryJobsLetsLightOnesPassAndRejectsTheImpossible) {
  PowerSettings power = plain_power();
  power.budget = 4 * 50 + 300;
  power.profiles.push_back({.name = "light", .gpu_intensity = 0.25});
  const std::vector<TestJob> jobs{{}, {}, {.job_class = "light"}, {.gpus = 2}};
  const Schedule schedule = run(powered(replay_of({nodes(1, 4)}, jobs), power, 50, 250), "fifo");
  EXPECT_THAT(schedule.starts, ElementsAre(0, 100, 0, -1));
}

TEST(Budget, IsNeverPassedWhenPredictionsAreExact) {
  int binding = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const char* policy = std::array{"fifo", "easy+worst-power", "conservative", "energy-match", "srtf"}[seed % 5];
    const ScenarioSettings plain = random_scenario(seed).settings();
    PowerSettings power = varied_power(seed / 2);
    const RunOutput free = run(powered(plain, power, 50, 300), policy).output;
    const double idle = free.metric("power_mean") * free.metric("energy_idle") / free.metric("energy");
    power.budget = idle + 0.7 * (free.metric("power_peak") - idle);
    const RunOutput held = run(powered(plain, power, 50, 300), policy).output;
    EXPECT_LE(held.metric("power_peak"), *power.budget * (1 + 1e-12)) << seed;
    binding += static_cast<int>(held.metric("energy_active") > 0 && held.fingerprint != free.fingerprint);
  }
  EXPECT_GT(binding, 50);
}

}  // namespace
}  // namespace farm::testing
