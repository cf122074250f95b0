#pragma once

#include <functional>
#include <span>
#include <tuple>
#include <vector>

#include "policies/slurm/pending_jobs.hpp"

namespace farm::policies {

/// Slurm's preempt/qos and preempt/partition_prio: whose jobs may be requeued for a job, and which of them are.
class Preemptor {
 public:
  Preemptor(const View& view, const Options& options, const Partitions& partitions);

  /// Above that of every job that its QOS preempts.
  int level_of(const Job& job) const { return levels_.empty() ? 0 : levels_[job.qos]; }
  bool could_preempt(const Pending& pending) const {
    return by_partition_ ? partitions_[pending.partition].tier > lowest_tier_
                         : !levels_.empty() && levels_[view_.job(pending.job).qos] > 0;
  }
  /// The running jobs that must stop for `has_room()` to hold, or none if all that may would not do. Those of the
  /// lowest QOS or tier go first, and among them those on the fewest nodes. Valid until the next call.
  std::span<const JobId> victims_for(const Pending& pending, const NodeSet& nodes, Actions& actions,
                                     const std::function<bool()>& has_room);

 private:
  int find_level(NameId qos);
  void list_candidates(const Pending& pending, const NodeSet& nodes, Actions& actions);

  View view_;
  const Qos* qos_;
  const Partitions& partitions_;
  bool by_partition_;
  bool youngest_first_;
  SimTime exempt_time_;
  int lowest_tier_;
  std::vector<int> levels_;                  ///< By QOS; empty unless preemption is by QOS.
  std::vector<std::vector<bool>> preempts_;  ///< By QOS, and the victim's.
  SimTime next_wake_ = -never;
  std::vector<std::tuple<std::int64_t, int, JobId>> candidates_;
  std::vector<JobId> victims_;
};

}  // namespace farm::policies
