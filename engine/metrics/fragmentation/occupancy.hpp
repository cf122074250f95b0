#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "engine/metrics/fragmentation/usable_capacity.hpp"
#include "engine/model/run_output.hpp"
#include "engine/model/space.hpp"

namespace farm {

inline constexpr int fragmentation_bins = 20;
inline int fragmentation_bin(double fragmentation) {
  return std::min(static_cast<int>(fragmentation * fragmentation_bins), fragmentation_bins - 1);
}
/// From the time spent in each bin.
Histogram fragmentation_histogram(const std::array<SimTime, fragmentation_bins>& times);

/// NaN if no node states its GPU memory.
double gpu_memory_of(const Cluster& cluster);

/// A count that is averaged over time. A change costs O(1), and the passing of time nothing.
class TimedCount {
 public:
  void add(std::int64_t change, SimTime clock) {
    count_ += change;
    moment_ += __int128{change} * clock.count();
  }
  /// Adds a multiple of another count, at all times.
  void add(const TimedCount& other, std::int64_t times) {
    count_ += times * other.count_;
    moment_ += times * other.moment_;
  }
  /// From clock 0 to `clock`; with no time between, the count as it stands.
  double mean(SimTime clock) const;

 private:
  __int128 moment_ = 0;  ///< The sum of each change times its clock.
  std::int64_t count_ = 0;
};

/// How a cluster's free capacity is broken up, followed piece by piece.
class Occupancy {
 public:
  /// The space is empty, and outlives this.
  Occupancy(const Space& space, const UsableCapacity& usable, int largest_node);

  /// Only the main class of devices is measured.
  bool measures(NodeId node) const { return cluster_.class_of(node) == main_class; }
  Milli capacity() const { return cluster_.capacity(main_class); }
  /// Of those devices, as is all below.
  Milli free() const { return free_; }

  /// A piece of them was just taken (`sign` 1) or given (-1). `clock` counts only measured time.
  void change(const Piece& piece, int sign, SimTime clock);

  /// Free thousandths that the typical request cannot use.
  double stranded() const { return static_cast<double>(free_ * total_weight_ - usable_now_) * per_weight_; }
  /// The same as a share of what is free, or 0 with nothing free.
  double fragmentation() const { return stranded() / static_cast<double>(std::max<Milli>(free_, 1)); }

  void report(SimTime clock, RunOutput& output) const;

 private:
  /// How a node differs from an empty one, as last seen.
  struct Use {
    std::int64_t usable_lost = 0;
    int busy_devices = 0;
  };

  /// The nodes of one type that are held whole, which reach the histograms only in the end.
  struct Bulk {
    TimedCount nodes;
    std::int64_t usable_when_empty = 0;
  };

  /// In place of `change_nodes`, where a node's idle devices tell all.
  void change_busy_devices(NodeId node, int change, SimTime clock);
  void change_nodes(const Piece& piece, int sign, SimTime clock);
  void change_node(NodeId node, SimTime clock);
  void move_node(int idle_before, int idle_now, SimTime clock) {
    nodes_by_idle_[idle_before].add(-1, clock);
    nodes_by_idle_[idle_now].add(1, clock);
  }
  void make_nodes();
  void change_share(const Piece& piece, int sign, SimTime clock);

  const Space& space_;
  const UsableCapacity& usable_;
  const Cluster& cluster_;
  Milli free_ = capacity();
  std::int64_t total_weight_ = usable_.total_weight();
  double per_weight_;
  std::int64_t usable_now_ = 0;
  std::vector<Bulk> bulk_;  ///< By type.
  std::vector<TimedCount> nodes_by_idle_;
  std::vector<TimedCount> devices_by_share_;
  TimedCount busy_devices_;                ///< Held whole, on nodes that are not held in bulk.
  std::vector<Use> nodes_;                 ///< Made when first needed, as is the next.
  std::vector<std::int16_t> used_shares_;  ///< By DeviceId.
};

inline void Occupancy::change(const Piece& piece, int sign, SimTime clock) {
  free_ -= sign * piece.gpus();
  if (piece.whole && space_.idle_means_empty()) {
    Bulk& bulk = bulk_[space_.cluster().type_id(piece.node)];
    const std::int64_t nodes = sign * piece.nodes;
    bulk.nodes.add(nodes, clock);
    usable_now_ -= nodes * bulk.usable_when_empty;
  } else if (space_.only_gpus_count()) {
    change_busy_devices(piece.node, sign * piece.device_count, clock);
  } else {
    change_nodes(piece, sign, clock);
  }
}

inline void Occupancy::change_busy_devices(NodeId node, int change, SimTime clock) {
  if (nodes_.empty()) make_nodes();
  const UsableTable& table = usable_.table(0);
  const int idle = space_.cluster().types().front().gpus - nodes_[node].busy_devices;
  nodes_[node].busy_devices += change;
  usable_now_ += table.on_idle_devices(table.top_row(), idle - change) - table.on_idle_devices(table.top_row(), idle);
  move_node(idle, idle - change, clock);
  busy_devices_.add(change, clock);
}

}  // namespace farm
