#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "engine/effects/tenancy/account_limits.hpp"
#include "engine/effects/tenancy/held_jobs.hpp"
#include "policies/api/dispatcher.hpp"
#include "policies/slurm/cons_tres.hpp"
#include "policies/slurm/multifactor.hpp"

namespace farm::policies {

class Preemptor;

/// How long backfill expects a job to run: a year if nothing limits it.
inline SimTime backfill_length(const Job& job, const PartitionRule& partition, SimTime estimate) {
  return job.is_unlimited ? min_time(std::chrono::days{365}, partition.max_time) : estimate;
}

/// A waiting job in one of its partitions.
struct Pending {
  JobId job = no_job;
  ShapeId shape = 0;
  PartitionId partition = 0;
  int place = 0;  ///< Of that partition among its shape's.
  int kind = 0;   ///< Small, and equal for those of one shape and partition.
  int reservation = HeldJobs::no_reservation;
  int array = 0;
  int next = -1;  ///< The handle of the same job in its next partition.
  /// Equal only for jobs that have one kind, owner, QOS, array and reservation, and mostly so for those sent in a row.
  std::uint32_t series = 0;
  SimTime length{};  ///< Its time limit, as backfill counts it.
  SimTime eligible{};
  std::span<const NodeRequest> requests;
};

/// The waiting jobs in Slurm's order: those that can preempt, those with a reservation, then by partition tier,
/// priority, submission and id. Unlike the run's queue it is one array, which is sorted only when priorities change.
class PendingJobs {
 public:
  PendingJobs(const View& view, Order& order, NodeSelector& selector, const Preemptor& preemptor);

  /// A job that was requeued has been submitted anew.
  void add(JobId id, SimTime submitted, SimTime eligible);
  /// Does nothing if the job is not here.
  void remove(JobId job);
  /// Takes in what has changed in the order of the policy.
  void refresh();
  /// When that will next be by time alone, if this is known.
  SimTime next_refresh() const { return multifactor_ != nullptr ? multifactor_->next_calculation() : never; }

  /// One pass at a time goes through the jobs. It may remove any.
  void rewind() { cursor_ = 0; }
  const Pending* next() { return cursor_ < std::ssize(sorted_) ? &entries_[sorted_[cursor_++].handle] : nullptr; }
  /// Passes the jobs of its series that follow the last one, which must still be here. Says how many.
  std::int64_t skip_alike() {
    const auto first = sorted_.begin() + cursor_;
    const auto is_other = [series = first[-1].series](const Place& place) { return place.series != series; };
    const std::ptrdiff_t count = std::find_if(first, sorted_.end(), is_other) - first;
    cursor_ += count;
    return count;
  }

  int size() const { return static_cast<int>(sorted_.size()); }
  int size_of(PartitionId partition) const { return sizes_[partition]; }
  int kinds() const { return static_cast<int>(kinds_.size()); }
  double priority_of(const Pending& pending) const { return -keys_[&pending - entries_.data()].priority.rank; }

 private:
  /// All that the order depends on.
  struct Key {
    std::int32_t group;
    Priority priority;
    SimTime submitted;
    JobId job;
    int place;
    double fixed_points;
    SimTime eligible;
    int association;
  };
  struct Place {
    int handle;
    std::uint32_t series;
  };

  bool precedes(int one, int other) const;
  void rank(std::span<const Place> places);
  bool are_alike(const Pending& one, const Pending& other) const;
  void insert(int handle);
  std::vector<Place>::iterator position_of(int handle);
  int kind_of(ShapeId shape, int place);

  View view_;
  Order& order_;
  Multifactor* multifactor_;  ///< Null under another order.
  NodeSelector& selector_;
  const Preemptor& preemptor_;
  const HeldJobs* held_;
  const AccountLimits* limits_;
  std::vector<Pending> entries_;  ///< By handle, as are the keys.
  std::vector<Key> keys_;
  std::vector<int> spare_;
  std::vector<int> first_handle_;  ///< By job; -1 for none.
  std::vector<Place> sorted_;
  std::uint32_t last_series_ = 0;
  std::ptrdiff_t cursor_ = 0;
  std::vector<int> sizes_;
  std::vector<int> first_kind_;  ///< By shape.
  std::vector<std::span<const NodeRequest>> kinds_;
  SimTime ranked_at_ = -never;
};

}  // namespace farm::policies
