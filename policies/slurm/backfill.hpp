#pragma once

#include <array>
#include <map>
#include <vector>

#include "policies/slurm/backfill_plan.hpp"
#include "policies/slurm/controller.hpp"

namespace farm::policies {

/// A cycle of sched/backfill: the first jobs in order start if that delays none before them, and are otherwise planned.
///
/// Planning is the dear part. So it is put off until a job would start without it, and goes on only while that is so
/// and some job that is not yet planned could take one of its nodes in time. A job that is planned late sees
/// those that have started meanwhile, so how far planning is put off is part of the rules.
class Backfill {
 public:
  Backfill(Controller& controller, BackfillPlan& plan, const Options& options);

  /// Says whether it started any job.
  bool run();

 private:
  /// The least lengths with which jobs of one kind have failed in a cycle. Room only shrinks during one.
  struct Failures {
    std::int64_t cycle = -1;
    SimTime to_start = never;
    SimTime to_plan = never;
  };
  /// The jobs of overlapping partitions that could not start, in order.
  struct Passed {
    std::vector<const Pending*> jobs;
    std::size_t planned = 0;
  };

  bool is_within_counts(const Pending& pending);
  bool try_start(const Pending& job);
  bool has_room(const Pending& job);
  std::size_t end_of_rivals(const Pending& job, const Passed& passed);
  void plan_up_to(Passed& passed, std::size_t end);
  void plan(const Pending& job);
  void open_plan();
  Failures& failures_of(const Pending& job);

  Controller& controller_;
  BackfillPlan& plan_;
  View view_;
  std::int64_t most_tested_;
  std::int64_t most_started_;
  std::int64_t most_of_array_;
  /// The most jobs tested of one user, partition, user in a partition, and association; 0 for all.
  std::array<std::int64_t, 4> most_of_;

  std::int64_t cycle_ = 0;
  bool plan_is_open_ = false;
  std::vector<Failures> failures_;                        ///< By kind.
  std::vector<std::pair<std::int64_t, SimTime>> rivals_;  ///< By kind: in which contest, and up to which length.
  std::int64_t contest_ = 0;
  Failures unshared_;           ///< For a job with a reservation.
  std::vector<Passed> passed_;  ///< By region.
  std::array<std::map<std::pair<int, int>, std::int64_t>, 4> tested_of_;
};

}  // namespace farm::policies
