#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "policies/api/dispatcher.hpp"
#include "tests/support/options.hpp"
#include "tests/support/random_scenario.hpp"

namespace farm::testing {
namespace {

using ::testing::ElementsAre;

constexpr SimTime long_patience = std::chrono::days{1000};

policies::Options with_headroom(SimTime patience = long_patience) { return {{"patience", patience}, {"keep", 0.25}}; }

/// 3,000 GPU-hours of light jobs, then ten heavy jobs for ten GPUs at 300 h, and a light job an hour later.
std::vector<TestJob> heavy_burst(int gpus_of_light_jobs) {
  std::vector<TestJob> jobs(300 / gpus_of_light_jobs, {.gpus = 1.0 * gpus_of_light_jobs, .runtime = 10h});
  jobs.insert(jobs.end(), 10, {.arrival = 300h, .runtime = 400h});
  jobs.push_back({.arrival = 301h, .runtime = 1h});
  return jobs;
}

TEST(GpuAware, HeavyJobsLeaveAQuarterOfTheClusterToLightOnes) {
  const ScenarioSettings settings = replay_of({nodes(10, 1)}, heavy_burst(1));
  const std::vector<double> starts = run_with(settings, "gpu-aware", with_headroom()).starts;
  EXPECT_EQ(std::count(starts.begin(), starts.end(), 300 * 3600), 7);
  EXPECT_EQ(starts.back(), 301 * 3600);
  EXPECT_EQ(run_with(settings, "gpu-aware", {{"patience", long_patience}}).starts.back(), 700 * 3600);
}

TEST(GpuAware, AHeldJobStartsOnceItIsDueThoughNothingElseHappens) {
  const double due = (300 + 1 / (1.0 / 4000 + 1.0 / 24)) * 3600;
  const Schedule schedule = run_with(replay_of({nodes(10, 1)}, heavy_burst(1)), "gpu-aware", with_headroom(24h));
  EXPECT_NEAR(schedule.starts[309], due, 0.001);
}

TEST(GpuAware, KeepsNothingWhereAllEstimatesAreAlike) {
  // At a day each, the jobs of 32 and 48 GPUs are heavy. Together they fill the cluster.
  std::vector<TestJob> jobs(80, {.runtime = 1h, .estimate = 24h});
  jobs.push_back({.arrival = 2h, .gpus = 32, .runtime = 5h, .estimate = 24h});
  jobs.push_back({.arrival = 3h, .gpus = 48, .runtime = 1h, .estimate = 24h});
  EXPECT_EQ(run_with(replay_of({nodes(10, 8)}, jobs), "gpu-aware", with_headroom()).starts.back(), 3 * 3600);
  jobs.front().estimate = 23h;
  EXPECT_EQ(run_with(replay_of({nodes(10, 8)}, jobs), "gpu-aware", with_headroom()).starts.back(), 7 * 3600);
}

TEST(GpuAware, KeepsNothingForJobsTooWideToUseIt) {
  EXPECT_EQ(run_with(replay_of({nodes(10, 1)}, heavy_burst(5)), "gpu-aware", with_headroom()).starts.back(),
            700 * 3600);
}

TEST(GpuAware, NpusNeitherCountAsHeadroomNorUseItUp) {
  std::vector<TestJob> jobs = heavy_burst(1);
  const std::vector<double> alone = run_with(replay_of({nodes(10, 1)}, jobs), "gpu-aware", with_headroom()).starts;
  jobs.insert(jobs.begin(), {.gpus = 40, .runtime = 1000h, .request = {.accelerator = Accelerator::npu}});
  const std::vector<NodeGroup> groups{nodes(10, 1), nodes(12, 8, {.accelerator = Accelerator::npu})};
  const std::vector<double> beside = run_with(replay_of(groups, jobs), "gpu-aware", with_headroom()).starts;
  EXPECT_EQ(std::vector(beside.begin() + 1, beside.end()), alone);
}

TEST(GpuAware, AStreamOfSmallJobsCannotStarveAGang) {
  // The gang weighs 120 h. It is due after 1 / (1/1,200 + 1/24,000) = 1,143 h, or with a patience of 48 h after 46.2 h.
  std::vector<TestJob> jobs{{.runtime = 2h}, {.arrival = 1s, .gpus = 16, .runtime = 15h}};
  for (int hour = 1; hour < 1200; ++hour) jobs.push_back({.arrival = hour * 1h, .runtime = 2h});
  const ScenarioSettings settings = replay_of({nodes(2, 8)}, jobs);
  EXPECT_EQ(run_with(settings, "sjf+skip").starts[1], 1201 * 3600);
  EXPECT_EQ(run_with(settings, "gpu-aware", {{"patience", long_patience}}).starts[1], 1144 * 3600);
  EXPECT_EQ(run_with(settings, "gpu-aware", {{"patience", SimTime{48h}}}).starts[1], 48 * 3600);
}

/// When a gang for the whole cluster starts, in hours, if it arrives at 100 h amid a small job every hour.
double start_of_gang(SimTime runtime, int overestimate) {
  std::vector<TestJob> jobs;
  jobs.reserve(301);
  for (int hour = 0; hour < 300; ++hour) {
    jobs.push_back({.arrival = hour * 1h, .runtime = 2h, .estimate = overestimate * 2h});
  }
  jobs.insert(jobs.begin() + 101,
              {.arrival = 100h, .gpus = 16, .runtime = runtime, .estimate = overestimate * runtime});
  return run_with(replay_of({nodes(2, 8)}, jobs), "gpu-aware").starts[101] / 3600;
}

TEST(GpuAware, PatienceFollowsTheBacklogAsItIsLikelyToTurnOut) {
  EXPECT_EQ(start_of_gang(15h, 1), 148);  // The least patience, 48 h: due after 1 / (1/1,200 + 1/48) = 46.2 h.
  EXPECT_EQ(start_of_gang(40h, 1), 208);  // 2.75 * 40 h = 110 h: due after 1 / (1/3,200 + 1/110) = 106.3 h.
  EXPECT_EQ(start_of_gang(40h, 2), 210);  // Still 110 h: due after 1 / (1/6,400 + 1/110) = 108.1 h.
}

TEST(GpuAware, StartsTheLongJobOfABatchInTime) {
  // It is due at once, as are the first four of the others. So the batch ends at 15 h, with no GPU ever idle.
  std::vector<TestJob> jobs(20, {.runtime = 1h});
  jobs.push_back({.runtime = 10h});
  const ScenarioSettings settings = replay_of({nodes(2, 1)}, jobs);
  EXPECT_EQ(run_with(settings, "gpu-aware").starts.back(), 2 * 3600);
  EXPECT_EQ(run_with(settings, "gpu-aware", {{"patience", long_patience}}).starts.back(), 10 * 3600);
}

TEST(GpuAware, LightJobsPreemptAHeavyOneOnlyUntilItHasWaitedItsShare) {
  // The patience is 2.75 * 100 h. The light jobs alone would keep the GPU busy until 1,000 h.
  std::vector<TestJob> jobs{{.runtime = 1h}, {.arrival = 100h, .runtime = 100h}};
  for (int hour = 101; hour < 1000; ++hour) jobs.push_back({.arrival = hour * 1h, .runtime = 1h});
  const ScenarioSettings settings = replay_of({nodes(1, 1)}, jobs);
  const Schedule schedule = run_with(settings, "gpu-aware+preempt");
  EXPECT_EQ(schedule.starts[2], 101 * 3600);
  EXPECT_LT(schedule.ends[1], (100 + 100 + 275) * 3600);
  EXPECT_GT(run_with(settings, "sjf+skip+preempt").ends[1], 1000 * 3600);
}

TEST(GpuAware, AJobThatHasOutlivedItsEstimateDoesNotCountAsTheLightest) {
  // Stopped at 30 h, it is taken to need 29 h more. So it neither takes the GPU back nor passes the third job.
  const std::vector<TestJob> jobs{
      {.runtime = 100h, .estimate = 1h}, {.arrival = 30h, .runtime = 30min}, {.arrival = 30h + 1min, .runtime = 2h}};
  const Schedule schedule =
      run_with(replay_of({nodes(1, 1)}, jobs), "preempt+gpu-aware", {{"patience", long_patience}});
  EXPECT_EQ(schedule.ends[1], 30.5 * 3600);
  EXPECT_EQ(schedule.ends[2], 32.5 * 3600);
}

TEST(GpuAware, KeepsNothingWithAPreemption) {
  // The job at 301 h is soon due, and may stop nobody. Its reservation spares the idle GPU for the last, heavy job.
  std::vector<TestJob> jobs(300, {.runtime = 10h});
  jobs.insert(jobs.end(), 7, {.arrival = 300h, .runtime = 400h});
  jobs.push_back({.arrival = 300h, .gpus = 2, .runtime = 20h});
  jobs.push_back({.arrival = 301h, .gpus = 2, .runtime = 1s});
  jobs.push_back({.arrival = 302h, .runtime = 400h});
  policies::PolicyChoice choice = policy_named("gpu-aware+preempt");
  choice.parts.front().options = with_headroom();
  choice.parts.back().options = {{"min_run", SimTime{100h}}};
  EXPECT_EQ(run_checked(replay_of({nodes(10, 1)}, jobs), factory_of(choice)).starts.back(), 302 * 3600);
}

TEST(Aligned, JoinsTheNodeThatStaysInUseLongest) {
  const ScenarioSettings settings =
      replay_of({nodes(3, 8)}, {{.gpus = 7, .runtime = 10s}, {.gpus = 2, .runtime = 500s}, {.arrival = 1s}});
  EXPECT_THAT(run_with(settings, "best-fit").nodes[2], ElementsAre(0));
  EXPECT_THAT(run_with(settings, "aligned").nodes[2], ElementsAre(1));
}

TEST(Aligned, PlacesSharesAsLeastWasteDoes) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    TestScenario scenario = random_scenario(seed);
    scenario.jobs.front() = {.gpus = 0.25};
    EXPECT_EQ(run(scenario.settings(), "aligned").allocations, run(scenario.settings(), "least-waste").allocations);
  }
}

TEST(LeastWaste, SparesTheOnlyNodeThatSuitsARareRequest) {
  // Jobs that need many CPUs for each GPU, or no GPU, are drawn to the node that has the most.
  std::vector<TestJob> jobs(4, {.runtime = 1000h, .request = {.cpus = 16 * one_cpu}});
  jobs.push_back({.gpus = 0, .runtime = 1000h, .request = {.cpus = 16 * one_cpu}});
  jobs.push_back({.arrival = 1h, .gpus = 8, .request = {.cpus = 120 * one_cpu}});
  const std::vector<NodeGroup> groups{nodes(1, 8, {.cpus = 128 * one_cpu}), nodes(2, 8, {.cpus = 96 * one_cpu})};
  EXPECT_EQ(run_with(replay_of(groups, jobs), "least-waste").starts.back(), 3600);
}

/// With times stretched until some jobs are heavy.
ScenarioSettings long_scenario(std::uint64_t seed) {
  TestScenario scenario = random_scenario(seed, {.jobs = 60, .large = false, .limits = false});
  for (TestJob& job : scenario.jobs) {
    for (SimTime* time : {&job.arrival, &job.runtime, &job.estimate}) *time *= 3600 * (1 + static_cast<int>(seed % 3));
  }
  return scenario.settings();
}

TEST(GpuAware, WithNoPatienceIsEasy) {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    const ScenarioSettings settings = long_scenario(seed);
    ASSERT_EQ(run_with(settings, "best-fit+gpu-aware", {{"patience", SimTime{}}}).starts, run(settings, "easy").starts)
        << seed;
  }
}

/// The rules of docs/reference/gpu-aware.md with a long patience and headroom, by scanning every waiting and running
/// job.
class PlainHeadroom final : public policies::Admission, private policies::Allowed, private Listener {
 public:
  explicit PlainHeadroom(const View& view) : view_(view) { view.listen(*this); }

 private:
  double hours_of(JobId job) const {
    return to_seconds(view_.job(job).estimate) / 3600 * std::pow(to_gpus(view_.shape_of(job).gpus()), 0.75);
  }
  void on_arrival(JobId job) override { arrived_.push_back(job); }

  bool is_held(JobId job) const {
    const double capacity = to_gpus(view_.cluster().capacity());
    double work = 0;
    double light_work = 0;
    double heavy_gpus = 0;
    for (const JobId other : arrived_) {
      const double gpus = to_gpus(view_.shape_of(other).gpus());
      work += gpus * to_seconds(view_.job(other).estimate);
      if (hours_of(other) <= 300 && gpus <= capacity / 4) light_work += gpus * to_seconds(view_.job(other).estimate);
      if (hours_of(other) > 300 && view_.is_running(other)) heavy_gpus += gpus;
    }
    const double others = capacity - to_gpus(view_.shape_of(job).gpus());
    const auto is_unlike = [&](JobId other) { return view_.job(other).estimate != view_.job(job).estimate; };
    return hours_of(job) > 300 && std::ranges::any_of(arrived_, is_unlike) &&
           view_.job(arrived_.front()).arrival < view_.job(arrived_.back()).arrival &&
           heavy_gpus > (1 - std::min(0.25, 0.6 * light_work / work)) * others + 1e-9;
  }

  bool fits_at(SimTime time, const Allocation& besides) const {
    Space future(view_.cluster(), view_.shapes());
    view_.for_each_running([&](const Running& running) {
      if (running.expected_end > time) future.take(running.allocation);
    });
    future.take(besides);
    return future.fits(view_.shape_of(reserved_));
  }
  bool admits(const Allocation& allocation) override { return fits_at(shadow_, allocation); }

  void admit(policies::Dispatcher& dispatcher) override {
    reserved_ = no_job;
    std::vector<bool> is_full(view_.shapes().size());
    for (const Waiting& next : view_.queue().in_order()) {
      const double hours_waited = to_seconds(view_.now() - view_.job(next.job).arrival) / 3600;
      const bool is_due = hours_waited >= 1 / (1 / (10 * hours_of(next.job)) + 1.0 / (1000 * 24));
      const ShapeId shape = view_.job(next.job).shape;
      if (view_.space().fits(view_.shapes()[shape])) {
        if (!is_due && is_held(next.job)) continue;
        dispatcher.try_start(next.job, reserved_ != no_job && view_.now() + next.estimate > shadow_ ? this : nullptr);
      } else if (!is_full[shape] && reserved_ == no_job && (is_due || hours_of(next.job) <= 100)) {
        reserved_ = next.job;
        shadow_ = never;
        view_.for_each_running([&](const Running& running) {
          const SimTime end = std::max(running.expected_end, view_.now());
          if (fits_at(end, {})) shadow_ = std::min(shadow_, end);
        });
      } else {
        is_full[shape] = true;
      }
    }
  }

  View view_;
  std::vector<JobId> arrived_;
  JobId reserved_ = no_job;
  SimTime shadow_{};
};

TEST(GpuAware, StartsEveryJobWhenAPlainScanDoes) {
  policies::Registry registry;
  registry.add({"plain", "", policies::maker<policies::Admission, PlainHeadroom>()});
  policies::PolicyChoice choice = policy_named("plain+aligned+aged-size");
  choice.parts.back().options = {{"patience", long_patience}};
  const PolicyFactory plain = registry.resolve(choice).factory;
  int changed_by_headroom = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const ScenarioSettings settings = long_scenario(seed);
    const std::vector<double> starts = run_with(settings, "gpu-aware", with_headroom()).starts;
    ASSERT_EQ(starts, run(settings, plain).starts) << seed;
    changed_by_headroom += int{starts != run_with(settings, "gpu-aware", {{"patience", long_patience}}).starts};
  }
  EXPECT_GT(changed_by_headroom, 10);
}

}  // namespace
}  // namespace farm::testing
