#pragma once

#include <cmath>
#include <deque>
#include <vector>

#include "engine/effects/tenancy/partitions.hpp"
#include "policies/api/parts.hpp"
#include "policies/slurm/fair_tree.hpp"
#include "policies/slurm/slurm_timer.hpp"

namespace farm {
class Qos;
}

namespace farm::policies {

/// The options of `multifactor`, under their names in slurm.conf and with Slurm's defaults, in which no factor has any
/// weight.
std::vector<Option> slurm_priority_options();

/// Slurm's priority/multifactor: a weighted sum of factors, plus the job's own priority.
///
/// As an order it never re-sorts a job as time passes. The parts of the sum that differ between an association's jobs
/// are fixed, and make the key; the parts that move are the same for all of them, and make the group's rank. A job that
/// has reached the greatest age moves once, to its association's second group.
class Multifactor final : public Order, private Listener {
 public:
  Multifactor(const View& view, const Options& options);

  /// For an admission that keeps the jobs in order itself, by the calls below. Spares keeping the run's queue in order.
  void leave_queue_unordered() { orders_queue_ = false; }
  /// The part of a job's priority that never changes.
  double fixed_points(JobId id, PartitionId partition) const;
  int association_of(JobId job) const { return jobs_[job].association; }
  double share_points(int association) { return share_weight_ > 0 ? share_weight_ * tree_.factor(association) : 0; }
  /// The whole number that Slurm gave a job at the last calculation.
  double priority(double fixed_points, double share_points, SimTime eligible) const {
    const SimTime age = min_time(max_time(calculated_ - eligible, SimTime{}), max_age_);
    return std::floor(fixed_points + age_points(age) + share_points);
  }
  /// When priorities were last calculated, and when they next will be; `never` if they do not change.
  SimTime calculated() const { return calculated_; }
  SimTime next_calculation() const { return next_calculation_; }

 private:
  struct JobFacts {
    int association = 0;
    bool is_oldest = false;
  };

  QueuePlace place_of(const View& view, JobId job) override;
  Priority priority_of(const View& view, JobId job) override;
  void update(const View& view, Actions& actions) override;
  void sort_queue(const View& /*view*/, Actions& /*actions*/) override;
  SimTime next_change(const View& view) override { return next_calculation_ == never ? never : view.now(); }
  void on_arrival(JobId job) override;
  void on_start(const Running& running) override;
  void on_stop(const Running& running, StopReason reason) override;

  double age_points(SimTime age) const { return points_per_tick_ * static_cast<double>(age.count()); }
  double size_factor(const Job& job) const;
  QueuePlace unranked_place(JobId id) const;
  void refresh(int group);
  void refresh_waiting();
  void catch_up();
  void calculate_up_to(SimTime time);
  void take_past_usage(const StartingState& start);

  View view_;
  const Qos* qos_;
  Partitions partitions_;
  double age_weight_;
  double share_weight_;
  double size_weight_;
  double qos_weight_;
  double association_weight_;
  double partition_weight_;             ///< For each point of a partition's factor.
  std::vector<TresList> tres_weights_;  ///< By partition, for each unit.
  double cluster_cpus_;
  bool favors_small_;
  bool is_size_by_time_;
  bool bills_largest_;
  SimTime max_age_;
  double points_per_tick_;
  SlurmTimer timer_;
  SimTime origin_;

  FairTree tree_;
  const StartingState* start_ = view_.find<StartingState>();  ///< Until its usage has been taken in.
  SimTime calculated_;
  SimTime next_calculation_;
  std::vector<JobFacts> jobs_;
  std::vector<Milli> billing_;  ///< By slot.

  bool orders_queue_ = true;
  bool ranks_are_stale_ = false;
  std::vector<int> joined_;   ///< The groups of the jobs that have joined since ranks were last refreshed.
  std::deque<JobId> ageing_;  ///< In order of arrival.
  bool oldest_wait_ = false;  ///< Some may be in the queue, and their ranks move all the time.
  std::vector<double> ranks_;
};

}  // namespace farm::policies
