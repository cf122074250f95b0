#pragma once

#include <span>
#include <vector>

#include "policies/slurm/cons_tres.hpp"
#include "policies/slurm/slurm_timer.hpp"

namespace farm::policies {

/// The future as Slurm's backfill sees it: running jobs hold their resources until their time limits, and planned jobs
/// hold whole nodes. The running jobs are kept from one cycle to the next, and the planned ones are not.
class BackfillPlan {
 public:
  BackfillPlan(const View& view, NodeSelector& selector, const Options& options);

  void add_running(const Running& running, SimTime end);
  void remove_running(const Running& running);
  void withdraw(const Piece& piece) { hold(piece, never, +1); }
  void restore(const Piece& piece) { hold(piece, never, -1); }

  /// Forgets the planned jobs and the advance reservations.
  void begin_cycle();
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
  bool reserve(std::span<const NodeRequest> requests, const NodeSet& usable, SimTime from, SimTime length, int owner);

 private:
  static constexpr int planned_job = -2;

  struct Amounts {
    Milli gpus = 0;
    Milli cpus = 0;
    MiB memory = 0;

    bool hold(const Demand& demand) const {
      return gpus >= demand.gpus() && cpus >= demand.cpus && memory >= demand.memory;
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
    int first_interval = -1;
    int offer = -1;          ///< Its place among the offers of the search that is under way.
    std::vector<Held> held;  ///< The last to end first.
  };
  /// A time at which consecutive nodes gain room.
  struct Opening {
    SimTime time;
    NodeId first;
    int count;

    auto operator<=>(const Opening&) const = default;  // NOLINT(modernize-use-nullptr)
  };
  class Sweep;

  Amounts free_at(NodeId node, SimTime time) const;
  void hold(const Piece& piece, SimTime end, int sign);

  View view_;
  NodeSelector& selector_;
  SimTime window_;
  SlurmTimer resolution_;
  SimTime horizon_{};
  std::vector<Node> nodes_;
  std::vector<SimTime> ends_;      ///< By slot.
  std::vector<Opening> releases_;  ///< Of running jobs, in order.
  std::vector<Opening> expiries_;  ///< Of intervals, in order.
  std::vector<Interval> intervals_;
  std::vector<NodeOffer> offers_;
  std::vector<SimTime> offers_until_;  ///< When the next interval on each offer's node begins.
  std::vector<NodeOffer> best_;
};

}  // namespace farm::policies
