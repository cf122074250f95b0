#pragma once

#include <cstdint>
#include <vector>

#include "engine/effects/elastic/scaling.hpp"

namespace farm {

/// Finish-time fairness (Mahajan et al., NSDI 2020), resizes and GPU time, over the measured jobs.
///
/// A job's fairness is its completion time over the time that it would need on a private 1/J of every model, where J is
/// the mean number of jobs present during its life.
class ElasticMeter final : public Effect {
 public:
  ElasticMeter(const RunState& state, const Scaling& scaling)
      : state_(state), scaling_(scaling), job_time_at_arrival_(state.job_count()) {}

  static std::vector<const Quantity*> metrics();

 private:
  void on_arrival(JobId job) override;
  void on_stop(const Running& running, StopReason reason) override;
  void on_advance(const RunState& state, SimTime until) override;
  void report(const RunState& state, RunOutput& output) override;

  /// The job's speed on 1/`jobs` of each type that it can use, at the best of its sizes near that share.
  double private_speed(JobId job, double jobs) const;
  /// The same at one size. A job that is larger than its share runs for a part of the time.
  double private_speed(JobId job, double jobs, int gpus) const;

  const RunState& state_;
  const Scaling& scaling_;
  double job_time_ = 0;  ///< The integral of the number of jobs present, in seconds.
  std::vector<double> job_time_at_arrival_;
  int present_ = 0;

  std::int64_t ended_ = 0;
  std::int64_t unfair_ = 0;
  std::int64_t resizes_ = 0;
  double fairness_ = 0;
  double worst_ = 0;
  double gpu_seconds_ = 0;
};

}  // namespace farm
