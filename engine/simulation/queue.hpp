#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "engine/model/shape.hpp"

namespace farm {

inline constexpr JobId no_job = -1;

/// Where a policy puts a waiting job. Jobs go by their group's rank, then by key, then by number, lowest first.
struct QueuePlace {
  std::int64_t key = 0;
  int group = 0;
  int partition = 0;  ///< Splits lanes without changing the order, so that a gate can close one whole.
};

/// A waiting job. A copy stays valid as a position after the job has left.
struct Waiting {
  std::int64_t key = 0;
  SimTime estimate{};  ///< Of its remaining run time.
  JobId job = no_job;
  int lane = 0;

  explicit operator bool() const { return job != no_job; }
};

/// The waiting jobs of one group, partition and shape.
struct Lane {
  ShapeId shape;
  int group;
  int partition;
  Milli gpus;
  SimTime shortest;  ///< The least estimate.
  int head;          ///< The handle of the first in order.
  int root;
};

/// The waiting jobs of a run.
///
/// Each lane is a treap in queue order whose subtrees know their least estimate. So adding, removing, and finding a
/// lane's first job that is short enough are O(log n), and nothing visits every job.
class Queue {
 public:
  explicit Queue(std::span<const Shape> shapes);

  bool empty() const { return size_ == 0; }
  int size() const { return size_; }
  /// The lanes that have jobs, by rising GPUs.
  std::span<const int> lanes() const { return {active_.data() + first_active_, active_.data() + active_.size()}; }
  const Lane& lane(int id) const { return lanes_[id]; }
  /// The first job of a lane that has any.
  const Waiting& head(int lane) const { return at(lanes_[lane].head); }
  /// The smallest request of any waiting job; `unlimited` if there is none.
  Milli least_gpus() const { return least_gpus_; }

  bool precedes(const Waiting& one, const Waiting& other) const {
    if (ranks_ != nullptr) {
      const double first = (*ranks_)[lanes_[one.lane].group] + key_weight_ * static_cast<double>(one.key);
      const double second = (*ranks_)[lanes_[other.lane].group] + key_weight_ * static_cast<double>(other.key);
      if (first != second) return first < second;
    }
    return precedes_in_lane(one, other);
  }

  /// The first job of all, or none. Costs one step a lane. This and the searches are valid until the queue changes.
  const Waiting& front() const { return at(front_ != nil && ranks_ == nullptr ? front_ : find_front()); }
  SimTime least_estimate(int lane) const { return lanes_[lane].shortest; }
  /// The lane's first job after `after`, if that is a job, whose estimate is at most `limit`.
  const Waiting& first_within(int lane, SimTime limit, const Waiting& after) const {
    const Waiting& head = at(lanes_[lane].head);
    if (after && !precedes_in_lane(after, head)) return at(find_first_after(lanes_[lane].root, limit, after));
    return head.estimate <= limit ? head : at(find_first(lanes_[lane].root, limit));
  }
  /// The same with the lane ordered by estimate first. Visits at worst the jobs no longer than `after`.
  const Waiting& shortest_within(int lane, SimTime limit, const Waiting& after) const;
  /// Every job, first to last. O(n log n).
  std::vector<Waiting> in_order() const;

  /// Returns a handle for `at` and `erase`.
  int push(JobId job, ShapeId shape, SimTime estimate, const QueuePlace& place);
  const Waiting& at(int handle) const { return entries_[handle].waiting; }
  void erase(int handle);
  /// The ranks, by group, may change at any time, and must outlive the queue's use. A job's key, times
  /// `key_weight`, which is not negative, is added to its group's rank.
  void rank_groups_by(const std::vector<double>& ranks, double key_weight = 0) {
    ranks_ = &ranks;
    key_weight_ = key_weight;
  }

 private:
  static constexpr int nil = 0;  ///< An entry that stands for the empty tree.

  struct Entry {
    Waiting waiting;
    SimTime least_estimate = SimTime::max();
    int left = nil;
    int right = nil;
    std::uint32_t priority = 0;
  };

  static bool precedes_in_lane(const Waiting& one, const Waiting& other) {
    if (one.key == other.key) [[unlikely]]
      return one.job < other.job;
    return one.key < other.key;
  }

  int lane_for(ShapeId shape, const QueuePlace& place);
  void activate(int lane);
  void deactivate(int lane);
  void insert(int handle, Lane& lane);
  int add_entry();
  int find_front() const;
  int refresh(int tree);
  void split(int tree, const Waiting& at, int& before, int& after);
  int merge(int before, int after);
  int remove(int tree, int handle);
  int find_first(int tree, SimTime limit) const;
  int find_first_after(int tree, SimTime limit, const Waiting& after) const;
  void find_shortest(int tree, const Waiting& after, SimTime& limit, int& best) const;

  std::vector<Entry> entries_{1};
  int spare_entry_ = nil;    ///< The first of a chain through `left`.
  std::vector<Lane> lanes_;  ///< First those of group 0 and partition 0, by shape.
  std::map<std::tuple<ShapeId, int, int>, int> other_lanes_;
  /// The lanes that have jobs stand at the end, and shift toward the front, since small jobs come and go the most.
  std::vector<int> active_;
  std::size_t first_active_ = 0;
  Milli least_gpus_ = unlimited;
  const std::vector<double>* ranks_ = nullptr;
  double key_weight_ = 0;
  int size_ = 0;
  mutable int front_ = nil;  ///< Remembered until it leaves, unless groups are ranked.
};

}  // namespace farm
