#pragma once

#include <algorithm>
#include <vector>

#include "engine/kernel/view.hpp"
#include "policies/api/registry.hpp"

namespace farm::policies {

/// How `gpu-aware` weighs jobs, and how long it lets each wait. docs/reference/gpu-aware.md has the formulas.
///
/// A job's weight is its estimate times its GPUs to the power 3/4: between its time, which would put gangs too early,
/// and its GPU time, which would put them too late. Each job costs O(1).
class AgedSize final : public Listener {
 public:
  static Option patience_option() {
    return {
        "patience", never,
        "The longest that any job waits before it is due. Less shortens the longest wait and lengthens the mean, and "
        "0s gives the order of arrival. Unset, it is 2.75 times the recent peak of the backlog, and at least 2 days"};
  }

  /// Must be made with its policy, before any job arrives. The options must hold `patience`.
  AgedSize(const View& view, const Options& options);

  /// The longest estimate at which a job of that shape weighs no more than `weight`.
  SimTime longest_within(SimTime weight, ShapeId shape) const { return at_most(ticks(weight) / widths_[shape], never); }
  /// How long the job may wait before it is due. This nears the patience as the weight grows, and is not simply cut off
  /// there, so that lighter jobs stay ahead of heavier ones.
  ///
  /// A job that was stopped after it had outlived its estimate is taken to need as long again as it has overrun. It
  /// would otherwise weigh nothing, and so the longest jobs would come first.
  SimTime allowance(JobId job, SimTime estimate_left, double correction = 1) const {
    constexpr double wait_per_weight = 10;
    const SimTime needed = max_time(estimate_left, overrun(job));
    const double wait = wait_per_weight * ticks(needed) * correction * widths_[view_.job(job).shape];
    const Terms terms = patience_ == never ? keeper_->terms_[job] : Terms{ticks(patience_), patience_};
    return at_most(wait * terms.patience / std::max(wait + terms.patience, 1.0), terms.longest_wait);
  }
  /// When the job will have waited that long in all, if it does not run meanwhile.
  SimTime due(JobId job, SimTime allowance) const { return view_.job(job).arrival + view_.time_run(job) + allowance; }

 private:
  /// Fixed when a job arrives, so that no later backlog can put it off.
  struct Terms {
    double patience = 0;
    SimTime longest_wait{};
  };
  /// Of one class of devices. Work is in ticks times thousandths of a device.
  struct Backlog {
    double waiting_work = 0;    ///< By estimates.
    double ended_estimate = 1;  ///< The work of the jobs that have ended, by their estimates and as it turned out.
    double ended_work = 1;
    double peak = 0;  ///< In ticks.
    SimTime first_arrival = never;
    SimTime last_arrival{};
  };

  void on_arrival(JobId id) override;
  void on_start(const Running& running) override;
  void on_stop(const Running& running, StopReason reason) override;

  /// By how much the attempts that have ended outlasted the job's estimate; negative if they did not.
  SimTime overrun(JobId job) const {
    const SimTime attempt = view_.is_running(job) ? view_.now() - view_.running(job).start : SimTime{};
    return view_.time_run(job) - attempt - view_.job(job).estimate;
  }
  Backlog& backlog_of(const Job& job) { return backlogs_[view_.shapes()[job.shape].device_class]; }
  double work_of(const Job& job, SimTime time) const {
    return ticks(time) * static_cast<double>(view_.shapes()[job.shape].gpus());
  }
  static double ticks(SimTime time) { return static_cast<double>(time.count()); }
  static SimTime at_most(double time, SimTime most) {
    return time < ticks(most) ? SimTime{static_cast<std::int64_t>(time)} : most;
  }

  View view_;
  SimTime patience_;               ///< `never` if it follows the backlog.
  std::vector<double> widths_;     ///< By shape: the weight of a unit of time.
  const AgedSize* keeper_ = this;  ///< The first of the policy to follow the backlog, which does so for all.
  std::vector<Terms> terms_;       ///< By job, if the patience follows the backlog.
  ByDeviceClass<Backlog> backlogs_;
};

}  // namespace farm::policies
