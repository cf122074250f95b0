#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/model/shape.hpp"

namespace farm {

/// Where a policy puts a waiting job. Jobs go by their group's rank, then by key, lowest first, and then by arrival.
struct QueuePlace {
  std::int64_t key = 0;
  int group = 0;
  int limit_key = 0;  ///< Splits sub-queues without changing the order, so that a limit can close one whole.
};

/// Lets a policy reorder whole groups of waiting jobs, such as users, without touching the jobs.
struct GroupRanks {
  const std::vector<double>* by_group = nullptr;  ///< Lowest first. They may change at any time.
  double key_weight = 0;  ///< A job's key, times this, is added to its group's rank. Not negative.
  /// True promises a call of `Queue::note_new_rank` after each change, which spares most searches for the first job.
  bool are_noted = false;
};

/// A waiting job. A copy stays valid as a position after the job has left.
struct Waiting {
  std::int64_t key = 0;
  SimTime estimate{};  ///< Of its remaining run time.
  JobId job = no_job;
  int subqueue = 0;
  int turn = 0;  ///< How many jobs arrived before it.

  explicit operator bool() const { return job != no_job; }
};

/// The waiting jobs of one group, limit key and shape.
struct SubQueue {
  ShapeId shape;
  int group;
  int limit_key;
  Milli gpus;
  SimTime shortest;  ///< The least estimate.
  int head;          ///< The handle of the first in order.
  int root;
  int next_in_bucket;
};

/// The waiting jobs of a run.
///
/// Each sub-queue is a treap in queue order whose subtrees know their least estimate. So adding, removing, and finding
/// a sub-queue's first job that is short enough are O(log n), and nothing visits every job.
class Queue {
 public:
  explicit Queue(std::span<const Shape> shapes);

  bool empty() const { return size_ == 0; }
  int size() const { return size_; }
  /// The sub-queues that have jobs, by rising GPUs.
  std::span<const int> subqueues() const { return {active_.data() + first_active_, active_.data() + active_.size()}; }
  /// Whether groups or limits may give a shape several sub-queues.
  bool splits_shapes() const { return !buckets_.empty(); }
  /// How many of these sub-queues, which stand as in `subqueues`, have the shape of the first. O(log n).
  std::size_t count_alike(std::span<const int> subqueues) const {
    return splits_shapes() ? search_alike(subqueues) : 1;
  }
  const SubQueue& subqueue(int id) const { return subqueues_[id]; }
  /// The first job of a sub-queue that has any.
  const Waiting& head(int subqueue) const { return at(subqueues_[subqueue].head); }
  /// The smallest request of any waiting job; `unlimited` if there is none.
  Milli least_gpus() const { return least_gpus_; }

  /// Whether any job of the group waits. Only where groups are ranked.
  bool has_group(int group) const { return group < std::ssize(group_sizes_) && group_sizes_[group] > 0; }
  /// See `GroupRanks::are_noted`.
  void note_new_rank(int group) const {
    if (front_ == nil || !has_group(group)) return;
    if (key_weight_ > 0 || (*ranks_)[group] <= (*ranks_)[subqueues_[at(front_).subqueue].group]) front_ = nil;
  }

  bool precedes(const Waiting& one, const Waiting& other) const {
    if (ranks_ != nullptr) {
      const double first = (*ranks_)[subqueues_[one.subqueue].group] + key_weight_ * static_cast<double>(one.key);
      const double second = (*ranks_)[subqueues_[other.subqueue].group] + key_weight_ * static_cast<double>(other.key);
      if (first != second) return first < second;
    }
    return precedes_in_subqueue(one, other);
  }

  /// The first job of all, or none. Costs one step a sub-queue. This and the searches are valid until the queue
  /// changes.
  const Waiting& front() const { return at(front_ != nil && remembers_front_ ? front_ : find_front()); }
  SimTime least_estimate(int subqueue) const { return subqueues_[subqueue].shortest; }
  /// The sub-queue's first job after `after`, if that is a job, whose estimate is at most `longest`.
  const Waiting& first_within(int subqueue, SimTime longest, const Waiting& after) const {
    const Waiting& head = at(subqueues_[subqueue].head);
    if (after && !precedes_in_subqueue(after, head))
      return at(find_first_after(subqueues_[subqueue].root, longest, after));
    return head.estimate <= longest ? head : at(find_first(subqueues_[subqueue].root, longest));
  }
  /// The same with the sub-queue ordered by estimate first. Visits at worst the jobs no longer than `after`.
  const Waiting& shortest_within(int subqueue, SimTime longest, const Waiting& after) const;
  /// Every job, first to last. O(n log n).
  std::vector<Waiting> in_order() const;

  /// Returns a handle for `at` and `erase`.
  int push(JobId job, int turn, ShapeId shape, SimTime estimate, const QueuePlace& place);
  const Waiting& at(int handle) const { return entries_[handle].waiting; }
  void erase(int handle);
  void rank_groups_by(const GroupRanks& ranks) {
    ranks_ = ranks.by_group;
    key_weight_ = ranks.key_weight;
    remembers_front_ = ranks_ == nullptr || ranks.are_noted;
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

  static bool precedes_in_subqueue(const Waiting& one, const Waiting& other) {
    if (one.key == other.key) [[unlikely]]
      return one.turn < other.turn;
    return one.key < other.key;
  }

  int subqueue_for(ShapeId shape, const QueuePlace& place);
  int add_subqueue(ShapeId shape, const QueuePlace& place);
  int& bucket_of(ShapeId shape, int group, int limit_key);
  std::size_t search_alike(std::span<const int> subqueues) const;
  void note_ranked_job(int handle);
  void activate(int subqueue);
  void deactivate(int subqueue);
  void insert(int handle, SubQueue& subqueue);
  int add_entry();
  int find_front() const;
  int refresh(int tree);
  void split(int tree, const Waiting& at, int& before, int& after);
  int merge(int before, int after);
  int remove(int tree, int handle);
  int find_first(int tree, SimTime longest) const;
  int find_first_after(int tree, SimTime longest, const Waiting& after) const;
  void find_shortest(int tree, const Waiting& after, SimTime& longest, int& best) const;

  std::vector<Entry> entries_{1};
  int spare_entry_ = nil;            ///< The first of a chain through `left`.
  std::vector<SubQueue> subqueues_;  ///< First those of group 0 and limit key 0, by shape.
  std::size_t shape_count_;
  std::vector<int> buckets_;  ///< A hash table of the others: the first of each chain, or `nil`.
  /// The sub-queues that have jobs stand at the end, and shift toward the front, since small jobs come and go the most.
  std::vector<int> active_;
  std::size_t first_active_ = 0;
  Milli least_gpus_ = unlimited;
  const std::vector<double>* ranks_ = nullptr;
  double key_weight_ = 0;
  std::vector<int> group_sizes_;  ///< By group, if they are ranked.
  int size_ = 0;
  bool remembers_front_ = true;
  mutable int front_ = nil;  ///< Remembered until it leaves, or a new rank may have displaced it.
};

}  // namespace farm
