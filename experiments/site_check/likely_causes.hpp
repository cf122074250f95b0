#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "experiments/site_check/replayed_log.hpp"

namespace farm::experiments {

/// The share of one resource of the cluster that a schedule holds over time.
class UseOverTime {
 public:
  /// Of the log's jobs with these waits. `resource` is a place in `LoggedJob::shares`.
  UseOverTime(const ReplayedLog& log, std::span<const float> waits, std::size_t resource);

  /// The integral of the share.
  double between(double from, double to) const { return until(to) - until(from); }
  /// The highest share that lasts over a second. A log's times are whole seconds.
  double peak() const { return peak_; }

 private:
  struct Step {
    double time;
    double share;
    double before;  ///< The integral up to `time`.
  };
  double until(double time) const;

  std::vector<Step> steps_;
  double peak_ = 0;
};

/// Looks in a log and its first replay for why some jobs' simulated waits are off.
class LikelyCauses {
 public:
  /// The log must outlive this.
  explicit LikelyCauses(const ReplayedLog& log);

  /// A clause. `jobs` are places in the log's, rising.
  std::string of(std::span<const int> jobs, bool are_too_short, bool are_all_off_alike) const;

 private:
  struct Schedule {
    std::vector<float> waits;
    std::array<UseOverTime, 2> use;
  };
  static Schedule schedule_of(const ReplayedLog& log, std::vector<float> waits);
  /// How full the cluster was while the jobs waited, by the resource that each needs.
  double fullness(const Schedule& schedule, std::span<const int> jobs) const;
  /// Whether most of the missing wait is that of the log's first tenth of jobs.
  bool is_missing_at_first(std::span<const int> jobs) const;

  const ReplayedLog& log_;
  Schedule real_;
  Schedule simulated_;
};

}  // namespace farm::experiments
