#pragma once

#include <vector>

#include "engine/kernel/view.hpp"

namespace farm::policies {

/// Corrects each job's estimate by its peers': those of the jobs just before it, from the same user with the same
/// request and a like estimate. Such jobs are often one sweep, and run about equally long whatever their estimates say.
///
/// How far to trust the peers is learnt by least squares from the jobs that have finished. So nothing changes where
/// estimates are exact, or where peers say nothing of each other. Each job costs O(1).
class PeerEstimates final : private Listener {
 public:
  /// Must be made with its policy, before any job arrives.
  explicit PeerEstimates(const View& view);

  /// What to multiply the estimate of a job that has arrived by. It never changes.
  double factor(JobId job) const { return jobs_[job].factor; }

 private:
  // Times here are base-2 logarithms, and so their differences are ratios.

  /// The latest like jobs of one request.
  struct Peers {
    NameId user = 0;
    int count = 0;
    double estimate = 0;  ///< A moving mean.
  };
  struct Correction {
    float pull = 0;  ///< Its peers' estimate less its own.
    float factor = 1;
  };
  /// Over finished jobs. A job's error is its run time less its estimate.
  struct Sums {
    double jobs = 0;
    double error = 0;
    double error_squared = 0;
    double pull = 0;
    double pull_squared = 1;  ///< Starts above 0, so that the first few jobs prove little.
    double pull_times_error = 0;
  };

  void on_arrival(JobId id) override;
  void on_stop(const Running& running, StopReason reason) override;

  View view_;
  std::vector<Peers> peers_;  ///< By shape.
  std::vector<Correction> jobs_;
  Sums sums_;
};

}  // namespace farm::policies
