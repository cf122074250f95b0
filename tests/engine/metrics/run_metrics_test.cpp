#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/metrics/jobs/wait_sample.hpp"
#include "tests/support/schedule.hpp"

namespace farm::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

template <class Reported>
const Reported& named(const std::vector<Reported>& all, std::string_view name) {
  return *std::find_if(all.begin(), all.end(), [&](const Reported& one) { return one.quantity->name == name; });
}

// The window is 0 to 100 s. One node has 2 GPUs free throughout; the other has 4 until 50 s, and then none.
// By GPU time the requests are 2 GPUs (1/4) and 4 GPUs (3/4).
RunOutput two_nodes() {
  return run({nodes(2, 4, {.gpu_memory = 1000})}, "fifo",
             {{.arrival = 0s, .gpus = 2, .runtime = 150s, .request = {.gpu_memory = 500}},
              {.arrival = 50s, .gpus = 4, .runtime = 100s},
              {.arrival = 75s, .gpus = 4, .runtime = 120s, .type = JobType::inference},
              {.arrival = 100s, .gpus = 4, .runtime = 5s}})
      .output;
}

TEST(RunMetrics, OfJobsWorkedByHand) {
  const RunOutput output = two_nodes();  // The waits are 0, 0, 75 and 50 s.
  EXPECT_EQ(output.metric("wait_mean"), 31.25);
  EXPECT_EQ(output.metric("wait_p50"), 0);
  EXPECT_EQ(output.metric("wait_p95"), 75);
  EXPECT_EQ(output.metric("wait_max"), 75);
  EXPECT_EQ(output.metric("wait_mean_inference"), 75);
  EXPECT_TRUE(std::isnan(output.metric("wait_mean_1_gpu")));
  EXPECT_EQ(output.metric("jct_mean"), (150 + 100 + 195 + 55) / 4.0);
  EXPECT_EQ(output.metric("jct_p50"), 100);
  EXPECT_EQ(output.metric("jct_p99"), 195);
  EXPECT_DOUBLE_EQ(output.metric("slowdown_mean"), (1 + 1 + 195 / 120.0 + 55 / 10.0) / 4);
  EXPECT_EQ(output.metric("makespan"), 270);
}

TEST(RunMetrics, OverTimeWorkedByHand) {
  const RunOutput output = two_nodes();
  EXPECT_DOUBLE_EQ(output.metric("gpu_utilization"), (2 + 6) / 16.0);
  EXPECT_DOUBLE_EQ(output.metric("gpu_memory_utilization"), (1 + 5) / 16.0);
  EXPECT_DOUBLE_EQ(output.metric("queue_mean"), 0.25);
  EXPECT_DOUBLE_EQ(output.metric("stranded_mean"), 0.75 * 2 / 8);
  EXPECT_DOUBLE_EQ(output.metric("fragmentation_mean"), (1.5 / 6 + 1.5 / 2) / 2);
  EXPECT_EQ(output.metric("throughput"), 0);
  EXPECT_THAT(named(output.histograms, "free_gpus_per_node").counts,
              Pointwise(DoubleNear(1e-12), {0.5, 0.0, 1.0, 0.0, 0.5}));
  EXPECT_EQ(named(output.histograms, "fragmentation").counts[5], 0.5);
  EXPECT_EQ(named(output.histograms, "fragmentation").counts[15], 0.5);
  const std::vector<float>& utilization = named(output.series, "gpu_utilization").points;
  EXPECT_FLOAT_EQ(utilization[49], 0.25);
  EXPECT_FLOAT_EQ(utilization[50], 0.75);
}

TEST(RunMetrics, ABatchIsMeasuredToItsLastEnd) {
  // Strict order leaves one GPU idle for 100 s that the third job would have fitted in.
  const RunOutput output = run({nodes(1, 2)}, "fifo", {{.gpus = 1}, {.gpus = 2}, {.gpus = 1, .runtime = 200s}}).output;
  EXPECT_DOUBLE_EQ(output.metric("throughput"), 3 / 400.0);
  EXPECT_DOUBLE_EQ(output.metric("gpu_utilization"), 500 / 800.0);
  EXPECT_DOUBLE_EQ(output.metric("blocked_idle"), 100 / 800.0);
  const std::vector<float>& queue = named(output.series, "queue_length").points;
  EXPECT_NEAR(queue[0], 2, 1e-6);
  EXPECT_NEAR(queue[40], 1, 1e-6);
  EXPECT_NEAR(queue[99], 0, 1e-6);
}

TEST(RunMetrics, AShareWithoutMemoryLeftIsStranded) {
  const auto stranded = [](MiB memory) {
    return run({nodes(1, 1, {.gpu_memory = 1000})}, "fifo", {{.gpus = 0.25, .request = {.gpu_memory = memory}}}).output;
  };
  EXPECT_EQ(stranded(500).metric("stranded_mean"), 0);
  EXPECT_DOUBLE_EQ(stranded(501).metric("stranded_mean"), 0.75);
  EXPECT_EQ(named(stranded(500).histograms, "free_share_per_gpu").counts[8], 1);
}

TEST(RunMetrics, PercentilesAreExactByNearestRank) {
  Random random({}, "test");
  std::vector<TestJob> jobs(333);
  for (int job = 0; job < std::ssize(jobs); ++job)
    jobs[job] = {.arrival = job * 5s, .runtime = 1ms * (1 + random.below(9900))};
  const Schedule schedule = run({nodes(1, 1)}, "fifo", jobs);
  std::vector<double> waits = schedule.starts;
  for (int job = 0; job < std::ssize(jobs); ++job) waits[job] -= job * 5;
  std::sort(waits.begin(), waits.end());
  EXPECT_NEAR(schedule.output.metric("wait_p50"), waits[166], 1e-9);
  EXPECT_NEAR(schedule.output.metric("wait_p95"), waits[316], 1e-9);
  EXPECT_NEAR(schedule.output.metric("wait_p99"), waits[329], 1e-9);

  const Histogram& histogram = named(schedule.output.histograms, "wait");
  for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin) {
    const auto inside = [&](double wait) { return wait >= histogram.edges[bin] && wait < histogram.edges[bin + 1]; };
    EXPECT_EQ(histogram.counts[bin], std::count_if(waits.begin(), waits.end(), inside));
  }
}

TEST(TimeSample, GivesThePercentilesOfASortedList) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a test must repeat.
  std::mt19937_64 bits(7);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<SimTime> times(1 + bits() % 400);
    TimeSample sample(times.size());
    const auto spread = 1 + trial % 50;  // From a few equal values to years.
    for (SimTime& time : times) sample.add(time = SimTime(bits() >> (63 - bits() % spread)));
    std::ranges::sort(times);
    const auto at = [&](std::size_t percent) { return to_seconds(times[(percent * times.size() + 99) / 100 - 1]); };
    EXPECT_EQ(sample.percentiles({50, 95, 99}), (std::array{at(50), at(95), at(99)}));
  }
}

}  // namespace
}  // namespace farm::testing
