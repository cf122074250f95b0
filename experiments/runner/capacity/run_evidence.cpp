#include "experiments/runner/capacity/run_evidence.hpp"

#include <algorithm>
#include <string_view>

namespace farm::experiments {

void RunEvidence::add(const analysis::RunRecord& record) {
  if (!record.ok()) return;
  const auto run = [&](std::string_view metric) { return record.metric(metric); };
  ++runs_;
  const double completed = run("jobs") - std::fmax(run("jobs_killed"), 0);  // Throughput counts only these.
  const double length = std::fmin(completed / run("throughput"), run("makespan"));
  const double mean_run_time = run("jct_mean") - run("wait_mean");
  // A queue that grows by 1% of the arrivals gives a mean wait of 0.5% of the run's length.
  const bool waits_are_short = run("wait_mean") <= 0.001 * length;
  const bool some_job_is_left = run("wait_max") > 0.9 * length;
  if (run("wait_max") == 0 || (waits_are_short && !some_job_is_left)) ++kept_up_;
  // In a short run, it may only have waited for a long job to end.
  const bool is_long = length > 100 * mean_run_time && length > run("makespan") / 3;
  if (some_job_is_left && !waits_are_short && is_long) {
    carried_when_starving_.push_back(std::fmin(run("gpu_utilization") / run("offered_load"), 1));
  }
}

analysis::Estimate RunEvidence::correct(analysis::Estimate probed, double load) const {
  if (2 * kept_up_ > runs_) {
    const double above = load + 1e-6;
    for (double* figure : {&probed.low, &probed.value, &probed.high}) *figure = std::fmax(*figure, above);
  } else if (2 * std::ssize(carried_when_starving_) > runs_ && !is_saturated(load, probed.high)) {
    probed.high = load;
    probed.value = std::fmin(probed.value, load * analysis::mean_of(carried_when_starving_));
    probed.low = std::fmin(probed.low, load * std::ranges::min(carried_when_starving_));
  }
  return probed;
}

}  // namespace farm::experiments
