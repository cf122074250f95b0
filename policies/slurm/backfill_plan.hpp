#pragma once

#include <span>
#include <utility>
#include <vector>

#include "policies/slurm/cons_tres.hpp"
#include "policies/slurm/slurm_timer.hpp"

namespace farm::policies {

/// The future as Slurm's backfill sees it: running jobs hold their resources until their time limits, and planned jobs
/// hold whole nodes. The running jobs are kept from one cycle to the next, and the planned ones are not.
class BackfillPlan {
 public:
  BackfillPlan(const View& view, NodeSelector& selector, const Options& options);

  /// Equal for partitions that are joined by shared nodes, and below their number. Regions are planned apart.
  int region_of(PartitionId partition) const { return region_of_[partition]; }

  void add_running(const Running& running, SimTime end);
  void remove_running(const Running& running);
  void withdraw(const Piece& piece) { hold(piece, never, +1); }
  void restore(const Piece& piece) { hold(piece, never, -1); }

  /// Forgets the planned jobs and the advance reservations.
  void begin_cycle();
  /// To be called if a job stops during a cycle.
  void forget_bounds();
  /// No job that would start after this is planned.
  SimTime horizon() const { return horizon_; }
  /// Keeps a node for an advance reservation, whose number is `owner`.
  void set_aside(NodeId node, SimTime start, SimTime end, int owner);
  /// When the first thing that is planned on a node and lasts beyond `from` begins, the advance reservation `owner`
  /// apart.
  SimTime clear_until(NodeId node, SimTime from, int owner) const {
    SimTime until = 2 * never;
    for (int place = nodes_[node].first_interval; place >= 0; place = intervals_[place].next) {
      const Interval& interval = intervals_[place];
      if (interval.end > from && interval.owner != owner) until = min_time(until, interval.start);
    }
    return until;
  }
  bool is_clear(NodeId node, SimTime start, SimTime end, int owner) const {
    return clear_until(node, start, owner) > end;
  }
  /// Plans a job at its earliest time on some nodes, not before `from`. Says whether that is within the horizon.
  bool reserve(PartitionId partition, std::span<const NodeRequest> requests, const NodeSet& usable, SimTime from,
               SimTime length, int owner);

  /// Notes a node that a job could have from now to `end`, and that is clear until `until`.
  void contest(NodeId node, SimTime end, SimTime until);
  void forget_contested() { contested_.clear(); }
  /// A job with these requests could be planned in the way on one of those nodes only if it is shorter than this.
  SimTime longest_rival(std::span<const NodeRequest> requests) const;

 private:
  static constexpr int planned_job = -2;

  struct Amounts {
    Milli gpus = 0;
    Milli cpus = 0;
    MiB memory = 0;

    static Amounts of(const Demand& demand) { return {demand.gpus(), demand.cpus, demand.memory}; }
    /// Without branches, since each comparison alone is hard to predict.
    bool hold(const Amounts& need) const {
      return ((gpus - need.gpus) | (cpus - need.cpus) | (memory - need.memory)) >= 0;
    }
  };
  /// What all that end at one time hold on a node.
  struct Held {
    SimTime end;
    Amounts amounts;
  };
  struct Interval {
    SimTime start;
    SimTime end;
    int owner;
    int next;  ///< On the same node, or -1.
  };
  struct Node {
    Amounts capacity;
    int region = 0;
    int first_interval = -1;
    int offer = -1;          ///< Its place among the offers of the search that is under way.
    std::vector<Held> held;  ///< The last to end first.
  };
  /// A time at which consecutive nodes gain room.
  struct Opening {
    SimTime time;
    NodeId first;
    int count;

    /// The most that any of them then has free, and the latest that one is clear until, as last seen in this cycle.
    /// Both only shrink, so they let a search pass over most openings at a glance.
    Amounts free{unlimited, unlimited, unlimited};
    SimTime until = 2 * never;

    bool operator<(const Opening& other) const { return std::pair(time, first) < std::pair(other.time, other.first); }
  };
  struct Region {
    std::vector<Opening> releases;  ///< Of running jobs, in order.
    std::vector<Opening> expiries;  ///< Of intervals, in order of time.
    bool has_stale_bounds = false;
  };
  struct Contested {
    NodeId node;
    Amounts free;  ///< At the last time that a rival could start.
    SimTime clear;
  };
  class Sweep;

  Amounts free_at(NodeId node, SimTime time) const;
  void find_regions();
  void choose_offers(const NodeRequest& request);
  void hold(const Piece& piece, SimTime end, int sign);

  View view_;
  NodeSelector& selector_;
  SimTime window_;
  SlurmTimer resolution_;
  SimTime horizon_{};
  std::vector<Node> nodes_;
  std::vector<SimTime> ends_;   ///< By slot.
  std::vector<int> region_of_;  ///< By partition.
  std::vector<Region> regions_;
  std::vector<Interval> intervals_;
  std::vector<NodeOffer> offers_;
  std::vector<SimTime> offers_until_;  ///< When the next interval on each offer's node begins.
  std::vector<Contested> contested_;
  NodeSet offered_;
  std::vector<NodeOffer> in_order_;
  std::vector<NodeOffer> best_;
};

}  // namespace farm::policies
