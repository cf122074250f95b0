#pragma once

#include "engine/kernel/run_state.hpp"

namespace farm {

/// Says which of a run's jobs arrives next, and when. Jobs need not come in the order of their numbers.
class JobSource {
 public:
  struct Arrival {
    SimTime time = never;
    JobId job = no_job;
    bool is_fixed = false;  ///< Nothing that happens before then can change it.
  };

  virtual ~JobSource() = default;

  /// Asked while jobs are still to come: at the start, and after each arrival. The time must not be past. Unless the
  /// answer is fixed, it is asked again after each instant's ends and after each decision.
  virtual Arrival next(const RunState& state) = 0;
  /// When the last job will come, or `never` if that depends on the run.
  virtual SimTime last_arrival(const RunState& /*state*/) const { return never; }
};

/// Each job comes at its own arrival time. They must be numbered in that order.
class TimedArrivals final : public JobSource {
  Arrival next(const RunState& state) override { return {state.job(state.arrivals).arrival, state.arrivals, true}; }
  SimTime last_arrival(const RunState& state) const override { return state.jobs.back().arrival; }
};

/// Jobs come in order, ever more slowly as the queue grows, which keeps a policy as busy as it can be. A job's
/// `arrival` is at first its gap from the job before. A queue of q jobs stretches that by 1 / (1 - q /
/// `longest_queue`).
class ThrottledArrivals final : public JobSource {
 public:
  explicit ThrottledArrivals(int longest_queue) : longest_queue_(longest_queue) {}

 private:
  Arrival next(const RunState& state) override {
    const JobId job = state.arrivals;
    const int room = longest_queue_ - state.queue.size();
    if (room <= 0) return {};
    if (job == 0) return {state.now, job};
    return {max_time(state.now, state.job(job - 1).arrival + state.job(job).arrival * longest_queue_ / room), job};
  }

  int longest_queue_;
};

}  // namespace farm
