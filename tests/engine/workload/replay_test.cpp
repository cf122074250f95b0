#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "engine/workload/replay/arrival_sorter.hpp"
#include "tests/engine/workload/examples.hpp"

namespace farm::workload_examples {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::shared_ptr<Trace> mixed_trace() {
  return trace_of(
      {{100s, 50s, 4, 70s}, {110s, 0s, 2}, {120s, 30s, 0}, {130s, 10s, 16}, {150s, 200s, 2}, {200s, 5s, 4}});
}

std::shared_ptr<Trace> regular_trace(int jobs, SimTime gap, SimTime duration) {
  std::vector<Row> rows(jobs);
  for (int i = 0; i < jobs; ++i) rows[i] = {1000s + i * gap, duration};
  return trace_of(rows);
}

TEST(Replay, KeepsTimesAndSkipsJobsWithoutTimeOrGpu) {
  const Workload workload({.trace = mixed_trace(), .estimate_error = 1}, nodes_of_eight(1));
  const JobList list = workload.draw({});
  EXPECT_THAT(column(list, &Job::arrival), ElementsAre(100s, 130s, 150s, 200s));
  EXPECT_THAT(column(list, &Job::estimate), ElementsAre(70s, 10s, 200s, 5s));
  EXPECT_EQ(list.totals.invented_estimates, 0) << "exact estimates are not invented";
  EXPECT_EQ(Workload({.trace = mixed_trace()}, nodes_of_eight(1)).draw({}).totals.invented_estimates, 0.75);
  EXPECT_EQ(workload.texts().id_of(list.jobs[1], 1), "job-3");
  EXPECT_THAT(workload.notes(), ElementsAre(HasSubstr("1 of 6 jobs, which never ran"), HasSubstr("no GPU")));
}

TEST(Replay, OfferedLoadCountsOnlyWhatCanRunInsideTheWindow) {
  const Workload workload({.trace = mixed_trace()}, nodes_of_eight(1));
  EXPECT_DOUBLE_EQ(workload.draw({}).totals.offered_load, (4 * 50 + 2 * 50) / (8 * 100.0));
}

TEST(Replay, ShapesAreSortedWithTheirShares) {
  const Workload workload({.trace = mixed_trace()}, nodes_of_eight(1));
  const auto& shapes = workload.shapes();
  ASSERT_EQ(shapes.size(), 3);
  EXPECT_THAT(column(workload.draw({}), &Job::shape), ElementsAre(1, 2, 0, 1));
  EXPECT_EQ(shapes[1].gpus(), 4000);
  EXPECT_DOUBLE_EQ(shapes[1].job_share, 0.5);
  EXPECT_DOUBLE_EQ(shapes[1].gpu_time_share, 220.0 / (400 + 220 + 160));
  EXPECT_FALSE(shapes[2].can_run());
}

TEST(Replay, CpuJobsRunUnmeasuredOrMeasuredOnRequest) {
  const auto measured = [](CpuJobs rule) {
    return column(Workload({.trace = mixed_trace(), .cpu_jobs = rule}, nodes_of_eight(1)).draw({}),
                  &Submission::measured);
  };
  EXPECT_THAT(measured(CpuJobs::background), ElementsAre(true, false, true, true, true));
  EXPECT_THAT(measured(CpuJobs::measure), ElementsAre(true, true, true, true, true));
}

TEST(Replay, StretchesToTheLoadAsked) {
  for (const double load : {0.01, 0.3, 0.6}) {
    const JobList list = Workload({.trace = mixed_trace(), .load = load}, nodes_of_eight(1)).draw({});
    EXPECT_NEAR(list.totals.offered_load, load, 1e-7);
    EXPECT_EQ(list.jobs.front().arrival, 100s);
  }
  EXPECT_NEAR(
      Workload({.trace = mixed_trace(), .load = 0.6, .load_on = 4}, nodes_of_eight(1)).draw({}).totals.offered_load,
      0.3, 1e-7);
}

TEST(Replay, RefusesALoadOutOfReachAndSaysTheHighest) {
  // Squeezed to nothing, 4 GPUs are held for the whole window and 2 for half of it.
  EXPECT_THAT(refusal_of({.trace = mixed_trace(), .load = 0.7}),
              ::testing::MatchesRegex("workload.load: .*below 0.625"));
  EXPECT_THAT(refusal_of({.trace = trace_of({{5s, 1s}, {5s, 2s}}), .load = 0.1}), HasSubstr("at once"));
}

TEST(Replay, StretchesToARate) {
  const JobList list = Workload({.trace = regular_trace(3, 1s, 1s), .rate = 2}, nodes_of_eight(1)).draw({});
  EXPECT_THAT(column(list, &Job::arrival), ElementsAre(1000s, 2800s, 4600s));
}

TEST(Replay, JitterStaysInBoundsAndInOrder) {
  for (const SimTime gap : {SimTime{0s}, SimTime{10ms}, SimTime{5s}, SimTime{100s}}) {
    const auto trace = regular_trace(5000, gap, 1h);
    const JobList list = Workload({.trace = trace}, nodes_of_eight(1)).draw({.replication = 1});
    const auto arrivals = column(list, &Job::arrival);
    EXPECT_TRUE(std::is_sorted(arrivals.begin(), arrivals.end()));
    EXPECT_GE(arrivals.front(), 1000s);
    std::vector<int> seen(5000);
    SimTime furthest{};
    for (const Submission& job : list.jobs) {
      ++seen[job.row];
      furthest = std::max(furthest, abs(job.arrival - trace->jobs[job.row].arrival));
    }
    EXPECT_THAT(seen, Each(1));
    EXPECT_GT(furthest, 59s);
    EXPECT_LE(furthest, 60s);
  }
}

TEST(ArrivalSorter, AgreesWithAStableSort) {
  Random random({}, "test");
  for (const int longest_gap : {1, 3, 40, 400}) {
    ArrivalSorter sorter;
    std::vector<std::pair<SimTime, int>> expected;
    std::vector<std::pair<SimTime, int>> got;
    const auto take = [&](const ArrivalSorter::Entry& entry) { got.emplace_back(entry.arrival, entry.index); };
    SimTime bound{};
    for (int index = 0; index < 5000; ++index) {
      bound += SimTime{random.below(longest_gap) * (random.below(500) == 0 ? 100 : 1)};
      sorter.release(bound, take);
      expected.emplace_back(bound + SimTime{random.below(100)}, index);
      sorter.add(expected.back().first, index);
    }
    sorter.release(never, take);
    std::sort(expected.begin(), expected.end());
    EXPECT_EQ(got, expected);
  }
}

TEST(Replay, InventedEstimatesAreLogUniformAndNewInEachReplication) {
  const Workload workload({.trace = regular_trace(20'000, 1s, 1h)}, nodes_of_eight(1));
  const auto estimates = column(workload.draw({}), &Job::estimate);
  Moments logs;
  for (const SimTime estimate : estimates) logs.add(std::log10(to_seconds(estimate) / 3600));
  EXPECT_NEAR(logs.mean(), 0.5, 0.01);
  EXPECT_NEAR(logs.variance(), 1 / 12.0, 0.003);
  EXPECT_GE(*std::min_element(estimates.begin(), estimates.end()), 1h);
  EXPECT_LE(*std::max_element(estimates.begin(), estimates.end()), 10h);
  const Submission later = workload.draw({.replication = 1}).jobs.back();
  EXPECT_NE(later.estimate, estimates[later.row]);
}

TEST(Replay, EachWindowIsAReplicationAtTheLoad) {
  WorkloadSettings settings{.trace = regular_trace(32, 1h, 90min), .windows = 10h};
  const Workload workload(settings, nodes_of_eight(1));
  EXPECT_EQ(workload.window_count(), 3);
  EXPECT_THAT(workload.notes(), Contains(HasSubstr("last 2 jobs")));
  const JobList second = workload.draw({.replication = 1});
  EXPECT_EQ(second.jobs.size(), 10);
  EXPECT_EQ(second.jobs.front().arrival, 1000s + 10h);
  EXPECT_THROW(workload.draw({.replication = 3}), RunError);
  settings.load = 0.4;
  EXPECT_NEAR(Workload(settings, nodes_of_eight(1)).draw({.replication = 2}).totals.offered_load, 0.4, 1e-7);
}

TEST(Batch, ATraceArrivesAtOnceAndLaterReplicationsShuffleIt) {
  const Workload workload({.mode = Mode::batch, .trace = regular_trace(40, 1h, 10s)}, nodes_of_eight(1));
  const JobList first = workload.draw({});
  EXPECT_THAT(column(first, &Job::arrival), Each(0s));
  EXPECT_DOUBLE_EQ(first.totals.offered_load, 5);
  const auto rows = column(first, &Job::row);
  const auto shuffled = column(workload.draw({.replication = 1}), &Job::row);
  EXPECT_TRUE(std::is_sorted(rows.begin(), rows.end()));
  EXPECT_NE(rows, shuffled);
  EXPECT_TRUE(std::is_permutation(rows.begin(), rows.end(), shuffled.begin(), shuffled.end()));
}

TEST(Fill, UsesEveryRowOnceAndThenDrawsUpToTheLoad) {
  const Workload workload({.mode = Mode::fill, .trace = mixed_trace(), .load = 1.3}, nodes_of_eight(20));
  EXPECT_DOUBLE_EQ(workload.shapes()[0].job_share, 1 / 6.0);
  for (std::uint32_t replication = 0; replication < 20; ++replication) {
    const JobList list = workload.draw({.replication = replication});
    const auto rows = column(list, &Job::row);
    EXPECT_THAT(std::vector(rows.begin(), rows.begin() + 6), ::testing::UnorderedElementsAre(0, 1, 2, 3, 4, 5));
    EXPECT_GE(list.totals.offered_load * 160, 208 - 1e-9);
    EXPECT_LT(list.totals.offered_load * 160, 208 + 16);
  }
}

TEST(Fill, DropsJobsOfATraceThatExceedsTheLoad) {
  const JobList list =
      Workload({.mode = Mode::fill, .trace = regular_trace(100, 0s, 0s), .load = 1.3}, nodes_of_eight(1)).draw({});
  EXPECT_EQ(list.jobs.size(), 10);
}

TEST(Fill, DrawsFromAMixThatHasNoRunTimes) {
  const Source halves{.sizes = {{.gpus = Constant{0.5}}}};
  EXPECT_EQ(Workload({.mode = Mode::fill, .mix = {{"a", 1, halves}}}, nodes_of_eight(2)).draw({}).jobs.size(), 32);
  EXPECT_THAT(refusal_of({.mode = Mode::fill, .trace = trace_of({{0s, 1s, 0}})}), HasSubstr("never fill"));
}

}  // namespace
}  // namespace farm::workload_examples
