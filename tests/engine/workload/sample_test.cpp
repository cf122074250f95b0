#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/workload/fit.hpp"
#include "engine/workload/presets.hpp"
#include "tests/engine/workload/examples.hpp"

namespace farm::workload_examples {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::StartsWith;

Moments offered_loads(const Workload& workload, std::uint32_t replications) {
  Moments loads;
  for (std::uint32_t i = 0; i < replications; ++i) loads.add(workload.draw({.replication = i}).totals.offered_load);
  return loads;
}

WorkloadSettings two_presets(double load) {
  return {
      .mode = Mode::sample,
      .mix = {{"training", 0.7, find_preset("training")->source}, {"inference", 0.3, find_preset("inference")->source}},
      .jobs = 3000,
      .load = load};
}

TEST(Sample, PoissonGapsAreExponentialAtTheRateOfTheLoad) {
  const JobList list = measured_only(Workload(sample_of(hour_long_jobs(2), 50'000, 0.5), nodes_of_eight(1)).draw({}));
  ASSERT_EQ(list.jobs.size(), 45'000);
  Moments gaps;
  for (std::size_t i = 1; i < list.jobs.size(); ++i)
    gaps.add(to_seconds(list.jobs[i].arrival - list.jobs[i - 1].arrival));
  EXPECT_NEAR(gaps.mean() / 1800, 1, 0.02);
  EXPECT_NEAR(gaps.variance() / (1800 * 1800), 1, 0.06);
}

TEST(Sample, WarmStartIsTheSteadyStateOfAnInfiniteServerQueue) {
  // With run times of 10 hours, what is left of each is uniform.
  WorkloadSettings settings = sample_of({.sizes = {{.duration = Constant{36'000}}}}, 1, 0.5);
  settings.estimate_error = 1;
  const Workload workload(settings, nodes_of_eight(10));
  Moments running;
  Moments hours_left;
  for (std::uint32_t replication = 0; replication < 1000; ++replication) {
    JobList list = workload.draw({.replication = replication});
    list.jobs.pop_back();
    running.add(static_cast<double>(list.jobs.size()));
    for (const Submission& job : list.jobs) {
      ASSERT_TRUE(!job.measured && job.arrival == 0s && job.estimate == job.duration);
      hours_left.add(to_seconds(job.duration) / 3600);
    }
  }
  EXPECT_NEAR(running.mean(), 40, 0.8);
  EXPECT_NEAR(running.variance(), 40, 7);
  EXPECT_NEAR(hours_left.mean(), 5, 0.06);
}

TEST(Sample, ExpectedLoadHoldsWhenJobsOutlastTheRun) {
  std::vector<Row> rows(500);
  for (int i = 0; i < 500; ++i) rows[i] = {(i / 10) * 7h, (1 + i % 7) * 20h, i % 3 + 1.0};
  const Source long_jobs{
      .sizes = {{.gpus = Empirical{{{1, 3}, {8, 1}, {4096, 1}}}, .duration = Lognormal{200'000, 1}}}};
  std::vector<Source> sources(4, long_jobs);
  sources[1].arrivals = bursty_arrivals();
  sources[2].arrivals = daily_arrivals();
  sources[3].sizes[0].limit = 50h;
  sources.push_back({.trace = trace_of(rows)});
  for (const Source& source : sources) {
    EXPECT_NEAR(offered_loads(Workload(sample_of(source, 1000, 0.6), nodes_of_eight(400)), 200).mean(), 0.6, 0.012);
  }
}

TEST(Sample, WarmStartFollowsTheDailyCycle) {
  // One-hour jobs that arrive only before noon: none runs from 13:00 on, and twice the mean run from 01:00 to noon.
  const Source mornings{.sizes = {{.duration = Constant{3600}}}, .arrivals = {.daily = {1, 0}}};
  const Workload workload(sample_of(mornings, 1, 0.5), nodes_of_eight(10));
  Moments running;
  for (std::uint32_t replication = 0; replication < 1000; ++replication) {
    const JobList list = workload.draw({.replication = replication});
    ASSERT_LE(list.jobs.back().arrival % 24h, 12h);
    if (list.jobs.size() == 1) continue;
    const SimTime start = list.jobs.front().arrival;
    ASSERT_LT(start, 13h);
    if (start > 1h && start < 12h) running.add(static_cast<double>(list.jobs.size() - 1));
  }
  EXPECT_NEAR(running.mean(), 80, 2);
}

TEST(Sample, BurstsStartInTheirSteadyState) {
  Source source = hour_long_jobs();
  source.arrivals = {.burst_size = Uniform{0, 20}, .burst_time = 0.4};
  const Workload workload({.mode = Mode::sample, .mix = {{"a", 1, source}}, .jobs = 100, .warmup = 0, .rate = 1},
                          nodes_of_eight(1));
  Moments early;
  for (std::uint32_t replication = 0; replication < 4000; ++replication) {
    const auto arrivals = column(measured_only(workload.draw({.replication = replication})), &Job::arrival);
    early.add(static_cast<double>(std::lower_bound(arrivals.begin(), arrivals.end(), 3h) - arrivals.begin()));
  }
  EXPECT_NEAR(early.mean(), 3, 4 * early.standard_error());
}

TEST(Sample, EveryPresetOffersItsLoadOnLargeAndSmallClusters) {
  for (const Preset& preset : presets()) {
    for (const int nodes : {4, 768}) {
      const Cluster cluster({{.count = nodes, .type = {.gpus = 8, .accelerator = preset.source.sizes[0].accelerator}}});
      const Moments loads = offered_loads(Workload(sample_of(preset.source, 10'000, 0.5), cluster), 60);
      EXPECT_NEAR(loads.mean(), 0.5, 4 * loads.standard_error()) << preset.name << " on " << nodes;
      EXPECT_LT(loads.standard_error(), 0.02);
    }
  }
}

TEST(Sample, LoadsDifferOnlyInSpacingAndWarmStart) {
  const JobList light = measured_only(Workload(two_presets(0.3), nodes_of_eight(32)).draw({}));
  const JobList heavy = measured_only(Workload(two_presets(0.9), nodes_of_eight(32)).draw({}));
  EXPECT_EQ(column(light, &Submission::duration), column(heavy, &Submission::duration));
  EXPECT_EQ(column(light, &Job::estimate), column(heavy, &Job::estimate));
  EXPECT_EQ(column(light, &Job::shape), column(heavy, &Job::shape));
  EXPECT_GT(light.jobs.back().arrival, 2 * heavy.jobs.back().arrival);
}

TEST(Sample, DependsOnTheSeedButNotOnHowTheMixIsListed) {
  WorkloadSettings settings = two_presets(0.5);
  const auto arrivals = [&](Seed seed) {
    return column(Workload(settings, nodes_of_eight(8)).draw(seed), &Job::arrival);
  };
  const auto first = arrivals({});
  EXPECT_NE(first, arrivals({.value = 2}));
  EXPECT_NE(first, arrivals({.replication = 1}));
  std::swap(settings.mix[0], settings.mix[1]);
  settings.mix.push_back({"unused", 0, hour_long_jobs()});
  EXPECT_EQ(first, arrivals({}));
}

TEST(Sample, SharesAreOfJobsOrOfGpuTime) {
  WorkloadSettings settings{.mode = Mode::batch,
                            .mix = {{"big", 1, hour_long_jobs(4)}, {"small", 1, hour_long_jobs(1)}}};
  for (const auto& [by, big_share] : {std::pair(MixBy::jobs, 0.5), std::pair(MixBy::gpu_time, 0.2)}) {
    settings.mix_by = by;
    const Workload workload(settings, nodes_of_eight(1));
    const JobList list = workload.draw({});
    const auto sources = column(list, &Job::source);
    EXPECT_NEAR(workload.shapes()[1].job_share, big_share, 1e-12);
    EXPECT_NEAR(static_cast<double>(std::count(sources.begin(), sources.end(), 0)) / 10'000, big_share, 0.02);
    EXPECT_THAT(column(list, &Job::arrival), Each(0s));
    EXPECT_THAT(column(list, &Submission::measured), Each(true));
  }
}

TEST(Sample, JobsCarryWhatTheirSourceStates) {
  const Source source{.sizes = {{.gpus = Constant{4},
                                 .cpus = Constant{3},
                                 .cpus_are_per_gpu = true,
                                 .memory = Constant{1024},
                                 .workers = 2,
                                 .duration = Constant{10},
                                 .estimate_factor = Constant{3},
                                 .type = JobType::inference,
                                 .priority = {{5, 1}, {-1, 3}},
                                 .project = {{"vision", 1}}}},
                      .arrivals = bursty_arrivals()};
  const Workload workload(sample_of(source, 20'000, 0.5), nodes_of_eight(1));
  const JobList list = measured_only(workload.draw({}));
  EXPECT_EQ(workload.shapes().at(0).request, (Request{.gpus = 4000, .cpus = 12'000, .memory = 1024, .workers = 2}));
  EXPECT_THAT(column(list, &Job::estimate), Each(30s));
  EXPECT_THAT(column(list, &Job::type), Each(JobType::inference));
  EXPECT_THAT(column(list, &Job::project), Each(workload.names().projects.find("vision")));
  EXPECT_EQ(list.totals.invented_estimates, 0);
  Moments priorities;
  for (const Submission& job : list.jobs) priorities.add(job.priority);
  EXPECT_NEAR(priorities.mean(), 0.5, 0.15);
}

TEST(Sample, ContinuousResourcesMakeFewShapesAndKeepTheirMean) {
  Source source = hour_long_jobs();
  source.sizes[0].cpus = Uniform{1, 9};
  source.sizes[0].memory = Exponential{4096};
  const Workload workload(sample_of(source, 10, 0.5), nodes_of_eight(1));
  EXPECT_EQ(workload.shapes().size(), 16);
  double memory = 0;
  for (const Shape& shape : workload.shapes()) memory += shape.job_share * static_cast<double>(shape.request.memory);
  EXPECT_NEAR(memory, 4096, 1);
}

TEST(Sample, ResamplingKeepsATracesBurstsAndNames) {
  std::vector<Row> rows(1000);
  for (int i = 0; i < 1000; ++i) rows[i] = {(i / 10) * 1h, 60s, 1, 0s, "ann"};
  WorkloadSettings settings = sample_of({.trace = trace_of(rows)}, 1000, 0.5);
  settings.mix.push_back({"first", 1e-9, {.sizes = {{.duration = Constant{1}, .user = {{"bo", 1}}}}}});
  std::swap(settings.mix[0], settings.mix[1]);
  const Workload workload(settings, nodes_of_eight(1));
  const JobList list = measured_only(workload.draw({}));
  auto arrivals = column(list, &Job::arrival);
  EXPECT_EQ(std::unique(arrivals.begin(), arrivals.end()) - arrivals.begin(), 90);
  EXPECT_THAT(column(list, &Job::user), Each(workload.names().users.find("ann")));
}

TEST(Sample, ImpossibleSettingsAreRefusedWithTheirKey) {
  const auto refusal = [](auto change) {
    WorkloadSettings settings = sample_of(hour_long_jobs(), 100, 0.5);
    change(settings, settings.mix[0].source);
    return refusal_of(settings);
  };
  using Settings = WorkloadSettings;
  EXPECT_THAT(refusal([](Settings& all, Source&) { all.load = -1; }), StartsWith("workload.load:"));
  EXPECT_THAT(refusal([](Settings& all, Source&) { all.load = 1e-12; }), HasSubstr("years"));
  EXPECT_THAT(refusal([](Settings& all, Source&) { all.load = 1e12; }), HasSubstr("running at the start"));
  EXPECT_THAT(refusal([](Settings& all, Source&) { all.load.reset(); }), HasSubstr("a load or a rate"));
  EXPECT_THAT(refusal([](Settings& all, Source&) { all.rate = 5; }), StartsWith("workload.rate:"));
  EXPECT_THAT(refusal([](Settings& all, Source&) { all.jobs = most_jobs + 1; }), StartsWith("workload.jobs:"));
  EXPECT_THAT(refusal([](Settings& all, Source&) { all.mix[0].share = 0; }), StartsWith("workload.mix:"));
  EXPECT_THAT(refusal([](Settings&, Source& one) { one = hour_long_jobs(16); }), HasSubstr("offers no load"));
  EXPECT_THAT(refusal([](Settings&, Source& one) { one = hour_long_jobs(1.5); }), StartsWith("sources.only.gpus:"));
  EXPECT_THAT(refusal([](Settings&, Source& one) { one.sizes[0].workers = 3; }), HasSubstr("3 workers"));
  EXPECT_THAT(refusal([](Settings&, Source& one) { one.sizes[0] = {}; }), StartsWith("sources.only.duration:"));
  EXPECT_THAT(refusal([](Settings&, Source& one) { one.arrivals.daily = {0}; }),
              StartsWith("sources.only.arrivals.daily:"));
}

/// The trace that one replication of a source makes at 30 jobs an hour.
std::shared_ptr<Trace> trace_from(const Source& source) {
  const Workload workload({.mode = Mode::sample, .mix = {{"a", 1, source}}, .jobs = 200'000, .rate = 30},
                          nodes_of_eight(8));
  auto trace = std::make_shared<Trace>();
  for (const Shape& shape : workload.shapes()) trace->requests.push_back(shape.request);
  trace->jobs = measured_only(workload.draw({})).jobs;
  return trace;
}

TEST(Fit, RecoversTheSourceThatMadeATrace) {
  Source source{.sizes = {{.share = 0.8, .duration = Exponential{600}},
                          {.share = 0.2, .gpus = Constant{8}, .duration = Lognormal{7200, 1}}},
                .arrivals = daily_arrivals()};
  source.arrivals.burst_size = Pareto{1, 1, 100};
  source.arrivals.burst_time = 0.05;
  source.arrivals.similarity = 0.6;
  const Source fitted = fit_source(*trace_from(source));
  ASSERT_EQ(fitted.sizes.size(), 2);
  EXPECT_NEAR(fitted.sizes[1].share, 0.2, 0.01);
  const auto& duration = std::get<Quantiles>(fitted.sizes[1].duration);
  EXPECT_NEAR(duration.mean.value() / (7200 * std::exp(0.5)), 1, 0.05);
  EXPECT_NEAR(duration.points[3].value / 7200, 1, 0.05);
  const auto& bursts = std::get<Pareto>(fitted.arrivals.burst_size);
  EXPECT_NEAR(bursts.minimum, 1, 0.15);
  EXPECT_NEAR(bursts.maximum, 100, 15);
  EXPECT_NEAR(fitted.arrivals.burst_time, 0.05, 0.015);
  EXPECT_NEAR(fitted.arrivals.similarity, 0.6, 0.03);
  EXPECT_NEAR(fitted.arrivals.daily.at(14), 1.5, 0.15);
  EXPECT_NEAR(fitted.arrivals.daily.at(2), 0.5, 0.1);
}

TEST(Fit, FindsNoBurstsInPoissonArrivalsAndCopesWithOneJob) {
  EXPECT_TRUE(std::holds_alternative<Constant>(fit_source(*trace_from(hour_long_jobs())).arrivals.burst_size));
  EXPECT_EQ(refusal_of(sample_of(fit_source(*trace_of({{0s, 12'345s, 3}})), 10, 0.5)), "accepted");
  EXPECT_THROW(fit_source(*trace_of({{0s, 1s, 0}})), InputError);
}

}  // namespace
}  // namespace farm::workload_examples
