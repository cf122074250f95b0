#pragma once

#include <array>
#include <vector>

#include "engine/metrics/jobs/job_outcome.hpp"
#include "engine/model/run_output.hpp"

namespace farm {

struct RunState;

/// What no schedule of a finished run's measured jobs could beat, with or without preemption.
class LowerBounds {
 public:
  explicit LowerBounds(const RunState& state);

  static std::vector<const Quantity*> metrics();

  /// In order of arrival.
  void add(const JobOutcome& outcome);
  void report(RunOutput& output);

 private:
  /// The devices of one class, relaxed to one machine that does a job in its `area`: its run time times its share of
  /// them. Times are microseconds from the first arrival.
  class Relaxation {
   public:
    void add(double arrival, double run_time, double share);
    double makespan() const;
    /// The sum of the jobs' completion times.
    double completion();

   private:
    void close_group();
    double serve_group();

    double longest_ = 0;
    double machine_end_ = 0;
    double wide_end_ = 0;
    double completion_ = 0;
    // The jobs that arrived last, together.
    double arrival_ = -1;
    double group_run_time_ = 0;
    double first_area_ = 0;
    std::vector<double> other_areas_;
  };

  struct Load {
    int sort;
    double share;
  };

  std::vector<Load> loads_;          ///< By shape.
  std::array<Relaxation, 2> sorts_;  ///< The main devices, and NPUs beside GPUs.
  SimTime origin_ = never;
  std::int64_t jobs_ = 0;
};

}  // namespace farm
