#include "engine/metrics/jobs/lower_bounds.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/kernel/run_state.hpp"

namespace farm {
namespace lower_bounds {

constexpr Quantity makespan{"makespan_bound", "s", Better::neither, "No schedule of these jobs has a lower makespan"};
constexpr Quantity jct_mean{"jct_mean_bound", "s", Better::neither, "No schedule of these jobs has a lower jct_mean"};

}  // namespace lower_bounds

void LowerBounds::Relaxation::add(double arrival, double run_time, double share) {
  const double area = run_time * share;
  if (arrival == arrival_) {
    other_areas_.push_back(area);
  } else {
    close_group();
    arrival_ = arrival;
    first_area_ = area;
  }
  group_run_time_ += run_time;
  longest_ = std::max(longest_, arrival + run_time);
  machine_end_ = std::max(machine_end_, arrival) + area;
  if (share > 0.5) wide_end_ = std::max(wide_end_, arrival) + run_time;  // No two of these overlap.
}

double LowerBounds::Relaxation::makespan() const { return std::max({longest_, machine_end_, wide_end_}); }

double LowerBounds::Relaxation::completion() {
  close_group();
  return completion_;
}

void LowerBounds::Relaxation::close_group() {
  completion_ += other_areas_.empty() ? group_run_time_ : std::max(group_run_time_, serve_group());
  group_run_time_ = 0;
}

// A job ends at least half its run time after the mean moment at which it is served. Among jobs that arrive together,
// the sum of those moments is least when the machine serves the smallest areas first.
[[gnu::noinline]] double LowerBounds::Relaxation::serve_group() {
  other_areas_.push_back(first_area_);
  std::sort(other_areas_.begin(), other_areas_.end());
  double served = 0;
  double clock = 0;
  for (const double area : other_areas_) {
    served += clock + area / 2;
    clock += area;
  }
  other_areas_.clear();
  return served + group_run_time_ / 2;
}

LowerBounds::LowerBounds(const RunState& state) {
  for (const Shape& shape : state.shapes) {
    loads_.push_back({shape.device_class, static_cast<double>(shape.gpus()) /
                                              static_cast<double>(state.cluster.capacity(shape.device_class))});
  }
}

std::vector<const Quantity*> LowerBounds::metrics() { return {&lower_bounds::makespan, &lower_bounds::jct_mean}; }

void LowerBounds::add(const JobOutcome& outcome) {
  const Submission& job = outcome.job;
  if (jobs_++ == 0) origin_ = job.arrival;
  const SimTime run_time = min_time(job.duration, outcome.ran);  // A time limit or a faster GPU shortens a job.
  const auto& [sort, share] = loads_[job.shape];
  sorts_[sort].add(static_cast<double>((job.arrival - origin_).count()), static_cast<double>(run_time.count()), share);
}

void LowerBounds::report(RunOutput& output) {
  // Rounded down to the clock's tick, so that a tight bound is not lifted above the run's own value.
  const auto seconds = [&](double ticks) {
    return jobs_ == 0 ? std::numeric_limits<double>::quiet_NaN() : std::floor(ticks) / 1e6;
  };
  auto& [main, npus] = sorts_;
  output.add(lower_bounds::makespan, seconds(std::max(main.makespan(), npus.makespan())));
  output.add(lower_bounds::jct_mean, seconds(main.completion() + npus.completion()) / static_cast<double>(jobs_));
}

}  // namespace farm
