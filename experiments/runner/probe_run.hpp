#pragma once

#include "engine/simulation/scenario.hpp"
#include "engine/simulation/simulate.hpp"

namespace farm::experiments {

/// The sort of device that the load refers to.
Accelerator loaded_sort(const Scenario& scenario);

/// How far some jobs differ from their mean.
struct Tail {
  double mean_job = 1;  ///< Seconds.
  double long_job = 1;  ///< The mean run time of the job that holds a GPU at some moment.
  double variance = 0;  ///< Of a job's GPU time, over the square of its mean.
};
Tail tail_of(const Scenario& scenario, const JobList& list);

/// Runs of one policy that measure what it carries. Each ends at its last arrival or sooner, with no drain.
///
/// Load counts run times at full speed, so the GPU time that restarts and slowdowns add carries none.
struct ProbeRuns {
  const Scenario& scenario;
  const PolicyFactory& policy;
  const RunOptions& options;

  struct Backlogged {
    double carried = 0;  ///< NaN if the jobs bring no load.
    double ceiling = 0;  ///< The load at which the devices that it does not count, the NPUs beside GPUs, are full.
  };
  /// From `fewest` jobs on, it ends once the backlog has settled and the load has a standard error of `error`.
  Backlogged keep_backlog(JobList jobs, JobId fewest, double error) const;

  /// A *class* is the jobs of one request, size or project.
  struct Offered {
    double carried = 0;
    double least_served = 1;  ///< The least share of its run time that a class with a long queue has started.
    bool starves = false;     ///< Most of some class's jobs of the first half are still waiting at the end.
  };
  /// The jobs come at their own times. A queue is long from `crowd` jobs on, or half as many of the first half.
  Offered offer(JobList jobs, int crowd) const;
  /// The same as `offer(jobs, crowd).starves`, but it ends as soon as the answer is no.
  bool starves(JobList jobs, int crowd) const;
};

}  // namespace farm::experiments
