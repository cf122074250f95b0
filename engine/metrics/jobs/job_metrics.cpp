#include "engine/metrics/jobs/job_metrics.hpp"

#include <array>
#include <limits>

#include "engine/kernel/run_state.hpp"
#include "engine/metrics/quantities.hpp"

namespace farm {
namespace per_job {

using quantity::jobs;
using quantity::offered_load;
using quantity::rejected;

constexpr MetricTraits delay{.grows_with_backlog = true};
constexpr MetricTraits guarded_delay{.guards = {.arrivals = true}, .grows_with_backlog = true};

constexpr MetricTraits percentile_of(int percent, MetricTraits traits = delay) {
  traits.percentile = percent;
  return traits;
}

constexpr Quantity killed{"jobs_killed",
                          "jobs",
                          Better::lower,
                          "Measured jobs that were killed at their time limit",
                          {.guards = {.arrivals = true, .batch = true}}};
constexpr Quantity invented{"invented_estimates", "share", Better::neither,
                            "Share of measured jobs that came without a run-time estimate, so that farm invented one"};
constexpr Quantity wait_mean{"wait_mean", "s", Better::lower,
                             "Mean wait: all the time that a job spends off the GPUs between its arrival and its end",
                             delay};
constexpr Quantity wait_p50{"wait_p50", "s", Better::lower, "Median wait", worded(percentile_of(50), "median wait")};
constexpr Quantity wait_p95{"wait_p95", "s", Better::lower, "95th percentile of wait", percentile_of(95)};
constexpr Quantity wait_p99{"wait_p99", "s", Better::lower, "99th percentile of wait",
                            percentile_of(99, guarded_delay)};
constexpr Quantity wait_max{"wait_max", "s", Better::lower, "Longest wait", guarded_delay};
constexpr Quantity jct_mean{"jct_mean",
                            "s",
                            Better::lower,
                            "Mean job completion time, from arrival to end",
                            {.guards = {.arrivals = true, .batch = true}, .grows_with_backlog = true}};
constexpr Quantity jct_p50{"jct_p50", "s", Better::lower, "Median job completion time",
                           worded(percentile_of(50), "median completion time")};
constexpr Quantity jct_p95{"jct_p95", "s", Better::lower, "95th percentile of job completion time", percentile_of(95)};
constexpr Quantity jct_p99{"jct_p99", "s", Better::lower, "99th percentile of job completion time", percentile_of(99)};
constexpr Quantity slowdown_mean{"slowdown_mean", "ratio", Better::lower,
                                 "Mean bounded slowdown: max(1, completion time / max(run time, 10 s))", delay};
constexpr Quantity makespan{"makespan",
                            "s",
                            Better::lower,
                            "Time from the first measured arrival to the last measured end",
                            {.guards = {.batch = true}, .set_by_arrivals = true, .with_more_nodes = Tendency::falls}};
constexpr Quantity wait_histogram{"wait",
                                  "jobs",
                                  Better::neither,
                                  "Measured jobs by wait; the last bin has no upper end",
                                  {.topic = Topic::wait_by_class, .label = "all"}};

/// A type or size of job whose waits are reported apart.
struct JobClass {
  Quantity mean;
  Quantity histogram;
};

constexpr JobClass job_class_of(std::string_view mean, std::string_view histogram, std::string_view label,
                                std::string_view description, MetricTraits traits = delay) {
  traits.topic = Topic::wait_by_class;
  traits.label = label;
  return {{mean, "s", Better::lower, description, traits},
          {histogram, "jobs", Better::neither, "Such jobs by wait", {.topic = traits.topic, .label = label}}};
}

constexpr std::array types{
    job_class_of("wait_mean_training", "wait_training", "training", "Mean wait of training jobs"),
    job_class_of("wait_mean_inference", "wait_inference", "inference", "Mean wait of inference jobs")};
constexpr std::array sizes{
    job_class_of("wait_mean_under_1_gpu", "wait_under_1_gpu", "<1 GPU", "Mean wait of jobs with less than one GPU"),
    job_class_of("wait_mean_1_gpu", "wait_1_gpu", "1 GPU", "Mean wait of jobs with one GPU"),
    job_class_of("wait_mean_2_to_8_gpus", "wait_2_to_8_gpus", "2–8 GPUs",
                 "Mean wait of jobs with over one GPU and up to 8"),
    job_class_of("wait_mean_over_8_gpus", "wait_over_8_gpus", ">8 GPUs", "Mean wait of jobs with over 8 GPUs",
                 guarded_delay)};

int size_of(Milli gpus) { return int{gpus >= one_gpu} + int{gpus > one_gpu} + int{gpus > 8 * one_gpu}; }

void report_class(const JobClass& job_class, const WaitBins& bins, RunOutput& output) {
  output.add(job_class.mean, bins.mean());
  output.histograms.push_back(bins.histogram(job_class.histogram, 3));
}

}  // namespace per_job

JobMetrics::JobMetrics(const RunState& state, std::size_t room, const JobTotals& totals)
    : totals_(totals), waits_(room), completions_(room) {
  for (const Shape& shape : state.shapes) size_by_shape_.push_back(per_job::size_of(shape.gpus()));
}

void JobMetrics::add(const JobOutcome& outcome) {
  constexpr SimTime shortest_run = std::chrono::seconds{10};
  const auto completion = static_cast<double>((outcome.wait + outcome.ran).count());
  const auto run_time = static_cast<double>(max_time(outcome.ran, shortest_run).count());
  bins_[static_cast<int>(outcome.job.type)][size_by_shape_[outcome.job.shape]].add(outcome.wait);
  waits_[waited_] = outcome.wait;
  waited_ += static_cast<int>(outcome.wait > SimTime{});
  killed_ += static_cast<int>(outcome.killed);
  completions_.add(outcome.wait + outcome.ran);
  completion_ += completion;
  slowdown_ += std::max(completion, run_time) / run_time;
  longest_wait_ = max_time(longest_wait_, outcome.wait);
  first_arrival_ = min_time(first_arrival_, outcome.job.arrival);
  last_end_ = max_time(last_end_, outcome.end());
}

void JobMetrics::report(RunOutput& output) const {
  using namespace per_job;
  WaitBins all;
  std::array<WaitBins, types.size()> by_type;
  std::array<WaitBins, sizes.size()> by_size;
  for (std::size_t type = 0; type < types.size(); ++type) {
    for (std::size_t size = 0; size < sizes.size(); ++size) {
      for (WaitBins* sum : {&all, &by_type[type], &by_size[size]}) *sum += bins_[type][size];
    }
  }
  const auto count = static_cast<double>(all.jobs());
  const auto if_any = [&](SimTime time) {
    return count > 0 ? to_seconds(time) : std::numeric_limits<double>::quiet_NaN();
  };
  const auto percentile = [&](int percent) { return all.percentile(percent, std::span(waits_).first(waited_)); };

  output.add(jobs, count);
  output.add(rejected, static_cast<double>(rejected_));
  output.add(killed, static_cast<double>(killed_));
  output.add(offered_load, totals_.offered_load);
  output.add(invented, totals_.invented_estimates);
  output.add(wait_mean, all.mean());
  output.add(wait_p50, percentile(50));
  output.add(wait_p95, percentile(95));
  output.add(wait_p99, percentile(99));
  output.add(wait_max, if_any(longest_wait_));
  output.add(jct_mean, completion_ / 1e6 / count);
  const auto [median, p95, p99] = completions_.percentiles({50, 95, 99});
  output.add(jct_p50, median);
  output.add(jct_p95, p95);
  output.add(jct_p99, p99);
  output.add(slowdown_mean, slowdown_ / count);
  output.add(makespan, if_any(last_end_ - first_arrival_));
  output.histograms.push_back(all.histogram(wait_histogram));
  for (std::size_t type = 0; type < types.size(); ++type) report_class(types[type], by_type[type], output);
  for (std::size_t size = 0; size < sizes.size(); ++size) report_class(sizes[size], by_size[size], output);
}

std::vector<const Quantity*> JobMetrics::metrics() {
  using namespace per_job;
  std::vector<const Quantity*> metrics{&jobs,     &rejected, &killed,        &offered_load, &invented, &wait_mean,
                                       &wait_p50, &wait_p95, &wait_p99,      &wait_max,     &jct_mean, &jct_p50,
                                       &jct_p95,  &jct_p99,  &slowdown_mean, &makespan};
  for (const JobClass& job_class : types) metrics.push_back(&job_class.mean);
  for (const JobClass& job_class : sizes) metrics.push_back(&job_class.mean);
  return metrics;
}

std::vector<const Quantity*> JobMetrics::histograms() {
  using namespace per_job;
  std::vector<const Quantity*> histograms{&wait_histogram};
  for (const JobClass& job_class : types) histograms.push_back(&job_class.histogram);
  for (const JobClass& job_class : sizes) histograms.push_back(&job_class.histogram);
  return histograms;
}

}  // namespace farm
