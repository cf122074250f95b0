#include "engine/metrics/lower_bounds.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/model/accelerators.hpp"
#include "engine/simulation/run_state.hpp"

namespace farm {
namespace lower_bounds {

constexpr Quantity makespan{"makespan_bound", "s", Better::neither, "No schedule of these jobs has a lower makespan"};
constexpr Quantity jct_mean{"jct_mean_bound", "s", Better::neither, "No schedule of these jobs has a lower jct_mean"};

/// The bounds relax the devices of one sort to one machine that does a job in its `area`: its run time times its share
/// of them. Times are microseconds from the first arrival.
class Relaxation {
 public:
  void add(double arrival, double run_time, double share) {
    if (arrival != arrival_) close_group();
    arrival_ = arrival;
    areas_.push_back(run_time * share);
    group_run_time_ += run_time;
    longest_ = std::max(longest_, arrival + run_time);
    machine_end_ = std::max(machine_end_, arrival) + run_time * share;
    if (share > 0.5) wide_end_ = std::max(wide_end_, arrival) + run_time;  // No two of these overlap.
  }

  double makespan() const { return std::max({longest_, machine_end_, wide_end_}); }
  /// The sum of the jobs' completion times.
  double completion() {
    close_group();
    return completion_;
  }

 private:
  // A job ends at least half its run time after the mean moment at which it is served. Among jobs that arrive together,
  // the sum of those moments is least when the machine serves the smallest areas first.
  void close_group() {
    double served = 0;
    if (areas_.size() > 1) {
      std::sort(areas_.begin(), areas_.end());
      double clock = 0;
      for (const double area : areas_) {
        served += clock + area / 2;
        clock += area;
      }
    }
    completion_ += std::max(group_run_time_, served + group_run_time_ / 2);
    areas_.clear();
    group_run_time_ = 0;
  }

  double longest_ = 0;
  double machine_end_ = 0;
  double wide_end_ = 0;
  double completion_ = 0;
  double arrival_ = 0;
  double group_run_time_ = 0;
  std::vector<double> areas_;
};

}  // namespace lower_bounds

void report_lower_bounds(const RunState& state, RunOutput& output) {
  const MainDevices devices(state.cluster);
  lower_bounds::Relaxation main;
  lower_bounds::Relaxation npus;  // Beside GPUs.
  SimTime origin = never;
  double jobs = 0;
  for (JobId id = 0; id < state.job_count(); ++id) {
    const Submission& job = state.job(id);
    if (!job.measured || state.states[id].phase == Phase::rejected) continue;
    ++jobs;
    origin = std::min(origin, job.arrival);
    // A time limit or a faster GPU shortens a job.
    const SimTime run_time = std::min(job.duration, state.states[id].ran);
    const Request& request = state.shape_of(id).request;
    (devices.include(request.accelerator) ? main : npus)
        .add(static_cast<double>((job.arrival - origin).count()), static_cast<double>(run_time.count()),
             static_cast<double>(request.gpus) / static_cast<double>(devices.capacity_for(request)));
  }
  // Rounded down to the clock's tick, so that a tight bound is not lifted above the run's own value.
  const auto seconds = [&](double ticks) {
    return jobs == 0 ? std::numeric_limits<double>::quiet_NaN() : std::floor(ticks) / 1e6;
  };
  output.add(lower_bounds::makespan, seconds(std::max(main.makespan(), npus.makespan())));
  output.add(lower_bounds::jct_mean, seconds(main.completion() + npus.completion()) / jobs);
}

std::vector<const Quantity*> lower_bound_metrics() { return {&lower_bounds::makespan, &lower_bounds::jct_mean}; }

}  // namespace farm
