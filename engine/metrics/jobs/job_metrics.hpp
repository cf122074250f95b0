#pragma once

#include <array>
#include <vector>

#include "engine/metrics/jobs/job_outcome.hpp"
#include "engine/metrics/jobs/wait_sample.hpp"

namespace farm {

struct RunState;

/// The metrics and histograms of a finished timed run's measured jobs: waits, completion times and makespan.
class JobMetrics {
 public:
  JobMetrics(const RunState& state, std::size_t room, const JobTotals& totals = {});

  static std::vector<const Quantity*> metrics();
  static std::vector<const Quantity*> histograms();

  void add(const JobOutcome& outcome);
  void add_rejected() { ++rejected_; }
  void report(RunOutput& output) const;

 private:
  JobTotals totals_;
  std::vector<int> size_by_shape_;
  std::array<std::array<WaitBins, 4>, 2> bins_;  ///< By type and size.
  std::vector<SimTime> waits_;                   ///< Begins with those above 0.
  TimeSample completions_;
  std::size_t waited_ = 0;
  std::int64_t rejected_ = 0;
  std::int64_t killed_ = 0;
  double completion_ = 0;
  double slowdown_ = 0;
  SimTime longest_wait_{};
  SimTime first_arrival_ = never;
  SimTime last_end_ = -never;
};

}  // namespace farm
